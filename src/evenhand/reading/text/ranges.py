"""Ranges of a sheet, such as A1:D9."""

from collections.abc import Iterable, Sequence
from typing import TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.options import option
from evenhand.reading.text.grid import TextGrid

NumberedLines: TypeAlias = Iterable[tuple[int, Sequence[str]]]


def cropped(lines: NumberedLines, area: str | None) -> NumberedLines:
    """Numbered lines with nothing left outside the range. Their cells keep their places."""
    if area is None:
        return lines
    left, top, right, bottom = bounds(area)
    kept = [
        (number, [*[""] * (left - 1), *cells[left - 1 : right]])
        for number, cells in lines
        if top <= number <= (bottom or number)
    ]
    if not any(cell.strip() for _, cells in kept for cell in cells):
        raise InputError(f"The range {area} is empty. Give {option('range')} the table's corners.")
    return kept


def bounds(area: str) -> tuple[int, int, int | None, int | None]:
    """The left, top, right and bottom ends, from 1. Such a range as A:D has no bottom."""
    from openpyxl.utils import range_boundaries

    try:
        left, top, right, bottom = range_boundaries(str(area).replace(" ", ""))
        is_range = ":" in area and (left or 0) <= (right or 0) and (top or 0) <= (bottom or 0)
    except (ValueError, TypeError):
        is_range = False
    if not is_range:
        raise InputError(
            f"{area!r} is not a range. Give the top left and the bottom right cell, such as "
            f"{option('range', 'A1:D9')}."
        )
    return left or 1, top or 1, right, bottom


def range_name(grid: TextGrid, rows: range, cols: range) -> str:
    from openpyxl.utils import get_column_letter

    assert grid.columns is not None
    left, right = (get_column_letter(int(grid.columns[j])) for j in (cols[0], cols[-1]))
    return f"{left}{grid.lines[rows[0]]}:{right}{grid.lines[rows[-1]]}"
