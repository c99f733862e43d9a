"""Sentences and tables as Markdown and as LaTeX, in which names stay plain text."""

import re
from collections.abc import Callable, Iterable, Sequence

from evenhand.problems.messages import printable
from evenhand.results.tables import Table

# An underscore inside a word is plain, and so is a full stop that can't make a list or a link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s)")
_LATEX = str.maketrans(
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


def markdown(parts: Sequence[str | Table]) -> str:
    def plain(text: str) -> str:
        return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", printable(text).strip()))

    def table(one: Table) -> list[str]:
        head, *body = (f"| {' | '.join(map(plain, line))} |" for line in _lines(one))
        rule = "".join("|---:" if column.spec else "|---" for column in one.columns) + "|"
        return [head, rule, *body]

    return _document(parts, plain, table)


def latex(parts: Sequence[str | Table]) -> str:
    """For `\\input`. The tables need the packages booktabs and longtable."""

    def plain(text: str) -> str:
        return printable(text).translate(_LATEX)

    def table(one: Table) -> list[str]:
        head, *body = (" & ".join(map(plain, line)) + r" \\" for line in _lines(one))
        sides = "".join("r" if column.spec else "l" for column in one.columns)
        top = [rf"\begin{{longtable}}{{{sides}}}", r"\toprule", head, r"\midrule", r"\endhead"]
        return [*top, *body, r"\bottomrule", r"\end{longtable}"]

    return "% Needs \\usepackage{booktabs,longtable}\n" + _document(parts, plain, table)


def _lines(table: Table) -> Iterable[Sequence[str]]:
    return [[column.heading for column in table.columns], *table.lines()]


def _document(
    parts: Sequence[str | Table], plain: Callable[[str], str], table: Callable[[Table], list[str]]
) -> str:
    paragraphs = []
    for part in parts:
        if isinstance(part, str):
            paragraphs.append(plain(part))
        else:
            paragraphs += [plain(part.caption), "\n".join(table(part))]
    return "\n\n".join(filter(None, paragraphs)) + "\n"
