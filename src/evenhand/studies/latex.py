"""A study's tables as a LaTeX fragment that fits any page, with names in any script."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from evenhand.problems.messages import printable
from evenhand.results.tables import Table

_HEADER = r"% Needs \usepackage[T1]{fontenc} for pdfLaTeX, and \usepackage{booktabs,graphicx}"
_MOST_LINES = 36  # Of one tabular, which can't break across pages.
_GROUP_HEADINGS = ("Problem", "Task", "Accuracy")
_ESCAPES = str.maketrans(
    {
        **{letter: f"\\{letter}" for letter in "&%$#_{}"},
        # After the end of a line, LaTeX would take these as its arguments.
        **{letter: f"{{{letter}}}" for letter in "[]*"},
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
        "`": r"\textasciigrave{}",
    }
)


def fragment(parts: Sequence[str | Table]) -> str:
    """For `\\input`."""
    blocks = (_blocks(part) if isinstance(part, Table) else [_escaped(part)] for part in parts)
    body = "\n\n".join(block for own in blocks for block in own)
    top = [_HEADER, r"\begingroup\raggedright\setlength{\parskip}{\medskipamount}"]
    return "\n".join([*top, *_stand_ins(body), body, r"\par\endgroup", ""])


def _stand_ins(text: str) -> Iterator[str]:
    """pdfLaTeX stops at a letter that it does not know. The Unicode engines never read these."""
    for letter in sorted(letter for letter in set(text) if not letter.isascii()):
        name = rf"\csname u8:\detokenize{{{letter}}}\endcsname"
        yield rf"\expandafter\providecommand{name}{{\allowbreak[U+{ord(letter):04X}]}}"


def _blocks(table: Table) -> Iterator[str]:
    """What many lines share stands above them, which leaves the width to the figures."""
    shared = Table([one for one in table.columns if one.heading in _GROUP_HEADINGS])
    own = Table([one for one in table.columns if one.heading not in _GROUP_HEADINGS])
    lines = list(zip(shared.lines(), own.lines(), strict=True))
    if table.caption:
        yield _escaped(table.caption) + r"\nopagebreak"
    rows: list[str] = []
    for names, group in groupby(lines, lambda line: line[0]):
        cells = [_row(line) for _, line in group]
        # A paragraph, so that a long name wraps and does not widen the table.
        span = rf"\multicolumn{{{len(own.columns)}}}{{p{{0.7\linewidth}}}}"
        title = rf"{span}{{\bfseries {_escaped(', '.join(names))}}}"
        for first in range(0, len(cells), _MOST_LINES):
            more = [rf"\midrule{title} \\", *cells[first : first + _MOST_LINES]]
            if rows and len(rows) + len(more) > _MOST_LINES:
                yield _tabular(own, rows)
                rows = []
            rows += more
    yield _tabular(own, rows)


def _tabular(table: Table, rows: list[str]) -> str:
    """It is shrunk only if it is still wider than the line."""
    sides = "".join("r" if column.spec else "l" for column in table.columns)
    return "\n".join(
        [
            r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%",
            rf"\footnotesize\setlength{{\tabcolsep}}{{3pt}}\begin{{tabular}}{{{sides}}}",
            r"\toprule",
            _row(table.headings()),
            *rows,
            r"\bottomrule",
            r"\end{tabular}}",
        ]
    )


def _row(cells: Sequence[str]) -> str:
    return " & ".join(map(_escaped, cells)) + r" \\"


def _escaped(text: str) -> str:
    return printable(text).translate(_ESCAPES)
