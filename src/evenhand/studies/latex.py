"""A study's tables as a LaTeX fragment that fits any page, with names in any script."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from evenhand.problems.messages import printable
from evenhand.results.tables import Table

_HEADER = r"% Needs \usepackage[T1]{fontenc} for pdfLaTeX, and \usepackage{booktabs,graphicx}"
_MOST_ROWS = 36  # Of one tabular, which can't break across pages.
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
    """Return the parts as LaTeX, for `\\input`."""
    blocks = (_blocks(part) if isinstance(part, Table) else [_escaped(part)] for part in parts)
    body = "\n\n".join(block for own in blocks for block in own)
    top = [_HEADER, r"\begingroup\raggedright\setlength{\parskip}{\medskipamount}"]
    return "\n".join([*top, *_fallback_letters(body), body, r"\par\endgroup", ""])


def _fallback_letters(text: str) -> Iterator[str]:
    """Define each letter by its code, or pdfLaTeX would stop at one that it does not know."""
    for letter in sorted(letter for letter in set(text) if not letter.isascii()):
        name = rf"\csname u8:\detokenize{{{letter}}}\endcsname"
        yield rf"\expandafter\providecommand{name}{{\allowbreak[U+{ord(letter):04X}]}}"


def _blocks(table: Table) -> Iterator[str]:
    """Yield a table in pieces that fit a page. What rows share is a heading above them."""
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
        for first in range(0, len(cells), _MOST_ROWS):
            more = [rf"\midrule{title} \\", *cells[first : first + _MOST_ROWS]]
            if rows and len(rows) + len(more) > _MOST_ROWS:
                yield _tabular(own, rows)
                rows = []
            rows += more
    yield _tabular(own, rows)


def _tabular(table: Table, rows: list[str]) -> str:
    """Return a tabular, which is shrunk only if it is wider than the text."""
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
