"""One description of a table, shown as text, HTML or Markdown. Names stay plain text."""

import html
import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

from evenhand.problems.messages import printable
from evenhand.problems.numeric import Floats

if TYPE_CHECKING:
    import pandas as pd

# An underscore inside a word is plain, and so is a full stop that can't make a list or a link.
_MARKDOWN = re.compile(r"[\\`*\[\]<>|&~$#@]|(?<![^\W_])_|_(?![^\W_])|:(?=//)|(?<=www)\.|^[-+]")
_LIST_NUMBER = re.compile(r"^(\d+)([.)])(?=\s)")


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[Any]
    spec: str | None = None  # How numbers are formatted. Text has none, and stands to the left.

    def texts(self) -> list[str]:
        spec = self.spec or ""
        return ["" if cell is None else printable(format(cell, spec)) for cell in self.cells]


@dataclass(frozen=True)
class Table:
    columns: Sequence[Column]
    caption: str = ""
    # If it is too long to show: how many lines at the top matter at both their ends, as changes
    # from the largest nerf to the largest buff do. None is all, and with 0 only the top matters.
    leading: int | None = None

    def lines(self) -> list[tuple[str, ...]]:
        return list(zip(*(column.texts() for column in self.columns), strict=True))

    def headings(self) -> tuple[str, ...]:
        return tuple(printable(column.heading) for column in self.columns)

    def picked(self, lines: Sequence[int]) -> "Table":
        """Only these lines, in this order."""
        columns = [replace(one, cells=[one.cells[k] for k in lines]) for one in self.columns]
        return Table(columns, self.caption)

    def changes_first(self, is_changed: Sequence[bool], order: Iterable[int] = ()) -> "Table":
        """The changed lines and then the others, each in this order or else as they stand."""
        lines = sorted(list(order) or range(len(is_changed)), key=lambda k: not is_changed[k])
        return replace(self.picked(lines), leading=sum(is_changed))

    def as_text(self) -> str:
        from rich.cells import cell_len  # East Asian letters are two cells wide.

        padded = []
        for column in self.columns:
            texts = [printable(column.heading), *column.texts()]
            width = max(map(cell_len, texts))
            texts.insert(1, "-" * width)
            gaps = [" " * (width - cell_len(text)) for text in texts]
            pairs = zip(gaps, texts, strict=True)
            padded.append([gap + text if column.spec else text + gap for gap, text in pairs])
        lines = ["  ".join(cells).rstrip() for cells in zip(*padded, strict=True)]
        return "\n".join([printable(self.caption, keep="\n"), *lines] if self.caption else lines)

    def as_html(self) -> str:
        def line(tag: str, texts: Sequence[str]) -> str:
            sides = ["right" if column.spec else "left" for column in self.columns]
            cells = (
                f'<{tag} style="text-align: {side}">{html.escape(text)}</{tag}>'
                for side, text in zip(sides, texts, strict=True)
            )
            return f"<tr>{''.join(cells)}</tr>"

        head = line("th", self.headings())
        body = "".join(line("td", texts) for texts in self.lines())
        caption = f"<caption>{html.escape(self.caption)}</caption>" if self.caption else ""
        return f"<table>{caption}<thead>{head}</thead><tbody>{body}</tbody></table>"

    def as_markdown(self) -> str:
        lines = [self.headings(), *self.lines()]
        head, *body = (f"| {' | '.join(map(_for_markdown, line))} |" for line in lines)
        rule = "".join("|---:" if column.spec else "|---" for column in self.columns) + "|"
        return _paragraphs([_for_markdown(self.caption), "\n".join([head, rule, *body])])


@dataclass(frozen=True)
class Page:
    """Sentences and tables, in reading order."""

    parts: Sequence[str | Table]

    def as_text(self) -> str:
        return "\n\n".join(
            printable(part, keep="\n") if isinstance(part, str) else part.as_text()
            for part in self.parts
        )

    def as_html(self) -> str:
        body = "\n".join(
            f"<p>{html.escape(part)}</p>" if isinstance(part, str) else part.as_html()
            for part in self.parts
        )
        # These classes keep a notebook's MathJax from typesetting a name such as $x$.
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'

    def as_markdown(self) -> str:
        parts = (_for_markdown(x) if isinstance(x, str) else x.as_markdown() for x in self.parts)
        return _paragraphs(parts) + "\n"


def _for_markdown(text: str) -> str:
    return _LIST_NUMBER.sub(r"\1\\\2", _MARKDOWN.sub(r"\\\g<0>", printable(text).strip()))


def _paragraphs(texts: Iterable[str]) -> str:
    return "\n\n".join(filter(None, texts))


def grid(cells: Floats, rows: Sequence[str], cols: Sequence[str], caption: str, spec: str) -> Table:
    """A matrix, with its rows' names in a first column."""
    columns = (Column(name, col, spec) for name, col in zip(cols, cells.T, strict=True))
    return Table([Column("", rows), *columns], caption)


def play_rates(heading: str, names: Sequence[str], mix: Floats) -> Table:
    return Table([Column(heading, names), Column("Play rate", mix.tolist(), ".2%")])


def told_apart(elements: Iterable[str], confounded: Sequence[str]) -> list[Column]:
    """A column that marks the confounded elements, if there are any."""
    marked = set(confounded)
    cells = ["no" if name in marked else "yes" for name in elements]
    return [Column("Told apart", cells)] if marked else []


def number_spec(numbers: Sequence[float], digits: int = 4, noise: float = 0) -> str:
    """A format with one count of decimals for all, fit for the size and spread of the numbers."""
    numbers = [number if abs(number) > noise else 0.0 for number in numbers]
    largest = max(map(abs, numbers), default=0.0)
    spread = max(numbers, default=0.0) - min(numbers, default=0.0)
    if largest >= 1e15 or 0 < largest < 1e-4:
        return f"z.{digits - 1}e"
    decimals = digits - 1 - math.floor(math.log10(largest or 1))
    if spread > 1e-13 * largest:
        decimals = max(decimals, min(1 - math.floor(math.log10(spread)), 3))
    return f"z.{max(decimals, 0)}f"


def data_frame(columns: dict[str, Sequence[Any]]) -> "pd.DataFrame":
    try:
        import pandas as pd
    except ImportError as error:
        raise ImportError("This needs pandas. Run: pip install pandas") from error
    return pd.DataFrame(columns)
