"""The rectangle of text that every format is read into."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evenhand.problems.errors import InputError
from evenhand.problems.messages import inflected, listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.reading.sizes import check_size, check_spread
from evenhand.reading.text.labels import is_remark_heading

_EMPTY = "It is empty. Give a file with a table in it."

Texts: TypeAlias = np.ndarray[Any, Any]

# A short cell takes 16 bytes in this type, against about 70 as a Python string in a list.
TEXT = np.dtypes.StringDType()


@dataclass(frozen=True)
class TextGrid:
    """The lines that are not empty, with their numbers in the file.

    Cells keep their spaces, which may be all that tells two spellings of a name apart.

    Attributes:
        names: Which sides have names, as for the option `names`, if the format marks them.
        has_semicolons: The separator is a semicolon, which suggests that 1.234 means 1234.
        columns: Each column's number in the file, from 1, if it has such ranges as A1:D9.
        widths: For each line, how many of the columns it has a cell for, if lines can be short.
        meanings: Each cell's kind and number, if a large file was parsed in bulk. Then `text` is an
            `UnsplitTexts`.
    """

    text: Texts
    lines: Ints
    names: str | None = None
    has_semicolons: bool = False
    columns: Ints | None = None
    widths: Ints | None = None
    meanings: tuple[NDArray[np.int8], Floats] | None = None

    def line(self, i: int) -> list[str]:
        return [cell.strip() for cell in self.text[i].tolist()]

    def is_repeat(self, i: int, of: int) -> bool:
        return self.text[i, 0].strip() == self.text[of, 0].strip() and self.line(i) == self.line(of)

    def column(self, j: int, rows: Iterable[int]) -> list[str]:
        cells = self.text[:, j].tolist()
        return [cells[i] for i in rows]

    def head(self, size: int) -> "TextGrid":
        widths = None if self.widths is None else self.widths[:size]
        return replace(self, text=self.text[:size], lines=self.lines[:size], widths=widths)

    def trimmed(self) -> "TextGrid":
        """Drop the lines and columns that are empty."""
        filled = self.text != ""
        rows, cols = filled.any(axis=1), filled.any(axis=0)
        if rows.all() and cols.all():
            return self
        if not rows.any():
            raise InputError(_EMPTY)
        columns = None if self.columns is None else self.columns[cols]
        text, lines = self.text[np.ix_(rows, cols)], self.lines[rows]
        return replace(self, text=text, lines=lines, columns=columns, widths=None)

    def note_skipped(self, rows: Iterable[int], notes: list[str]) -> None:
        shown = [f"{self.lines[i]} ({shorten(next(filter(None, self.line(i))))})" for i in rows]
        if shown:
            which = inflected(len(shown), "line")
            notes.append(f"Skipped {which} {listing(shown, 5)}, as not part of the table.")


def grid_of(
    lines: Iterable[tuple[int, Sequence[str]]],
    names: str | None = None,
    *,
    is_typed: bool = False,
    is_sheet: bool = False,
) -> TextGrid:
    """Gather numbered lines of any length, leaving out empty lines and empty columns.

    Args:
        is_typed: The format writes out empty cells too, so a short line is a sign of a fault.
        is_sheet: Cells have such names as A1.
    """
    numbers: list[int] = []
    widths: list[int] = []
    blocks: list[Texts] = []
    pending: list[Sequence[str]] = []
    width = given = letters = 0
    for number, cells in lines:
        length = len(cells)
        given += length
        while length and not cells[length - 1].strip():
            length -= 1
        if not length:
            continue
        numbers.append(number)
        widths.append(len(cells))
        pending.append(cells[:length])
        width = max(width, length)
        if not is_typed:  # A workbook or a DataFrame may store one text for many cells.
            letters += sum(map(len, cells))
        check_size(len(numbers) * width, len(numbers), letters)
        if len(pending) * width > 100_000:
            blocks.append(_block(pending))
            pending = []
    if not numbers:
        raise InputError(_EMPTY)
    check_spread(len(numbers) * width, given)
    text, used, top = np.zeros((len(numbers), width), TEXT), np.zeros(width, bool), 0
    for block in [*blocks, _block(pending)]:
        text[top : top + len(block), : block.shape[1]] = block
        used[: block.shape[1]] |= (np.strings.strip(block) != "").any(axis=0)
        top += len(block)
    columns = 1 + np.flatnonzero(used)
    return TextGrid(
        text if used.all() else text[:, used],
        np.array(numbers),
        names,
        columns=columns if is_sheet else None,
        widths=np.searchsorted(columns, widths, "right") if is_typed else None,
    )


def _block(lines: list[Sequence[str]]) -> Texts:
    width = max(map(len, lines), default=0)
    try:
        block = np.array([[*line, *[""] * (width - len(line))] for line in lines], TEXT)
    except UnicodeError:
        raise InputError("A cell holds text that is not valid Unicode. Retype it.") from None
    return block.reshape(len(lines), width)


def check_header(grid: TextGrid, header: int) -> None:
    """Refuse a header that is wider than all its lines, since any heading may be the spare one."""
    if grid.widths is None or len(widths := np.unique(grid.widths[header + 1 :])) != 1:
        return
    headings = grid.line(header)
    while headings and (not headings[-1] or is_remark_heading(headings[-1])):
        headings.pop()
    if len(headings) > widths[0] and len(grid.lines) > header + 2:
        raise InputError(
            f"Line {grid.lines[header]} has {len(headings)} headings over lines of {widths[0]} "
            "cells, so it is unclear which heading belongs to which. Delete the spare heading, or "
            "give each line the missing cell, even if it is empty."
        )


def check_overflow(header: list[str], lines_with_numbers: Callable[[int], Iterable[int]]) -> None:
    """Refuse a number just right of the header, which shows that a line's cells have moved.

    `lines_with_numbers` takes a column, and gives the file's lines that have a number in it.
    """
    end = max((j for j, cell in enumerate(header) if cell), default=0) + 1
    if end < len(header) and (lines := list(lines_with_numbers(end))):
        raise InputError(
            f"Line {lines[0]} has a number under no heading. Look for a stray cell, or a decimal "
            "comma without quotation marks."
        )


def shorten(cell: str) -> str:
    """A cell as it is quoted in a message."""
    cell = cell.strip()
    return repr(cell if len(cell) <= 40 else f"{cell[:37]}...")
