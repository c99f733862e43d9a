"""The first lines of a table, on which its layout is settled."""

import numpy as np

from evenhand.problems.messages import name_key
from evenhand.reading.layout.wide_headers import TITLE_LINES
from evenhand.reading.long.headings import Headings, Roles
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.grid import TextGrid, check_header

SAMPLE_LINES = 1000
MOST_COLUMNS = 50  # A long table with more needs headings that tell.
FEW_VALUES = 4  # A column of results has no more: a win, a loss, a draw and a blank.


def below(cells: Cells, top: int, end: int | None = None) -> Cells:
    height, width = cells.text.shape
    return cells.part(list(range(top, end or height)), list(range(width)))


def headed(grid: TextGrid, top: int, has_header: bool, roles: Roles) -> Headings:
    if has_header:
        check_header(grid, top - 1)
    header = grid.line(top - 1) if has_header else [""] * grid.text.shape[1]
    return Headings(grid, top, header, roles)


def first_full_line(cells: Cells) -> int:
    widths = cells.filled[: 10 * TITLE_LINES].sum(axis=1)
    return int((widths >= min(3, np.median(widths[len(widths) // 2 :]))).argmax())


def names_rows(grid: TextGrid, header: int) -> bool:
    """Whether the headings recur down the first columns, as a wide chart's do."""
    keys = list(map(name_key, grid.line(header)))
    headings, whole = set(keys[1:]) - {""}, set(keys) - {""}
    below: set[str] = set()
    for line in grid.text[header + 1 : header + 200, :3].tolist():
        cells = {name_key(cell.lstrip("\ufeff")) for cell in line}
        if len(cells) < 2 or not cells <= whole:  # Files that were joined repeat their header.
            below |= cells
    return 2 * len(headings & below) > len(headings)


def without_roles(grid: TextGrid, cells: Cells, names: str | None) -> Headings:
    """Find a log's header, if any. A first line of data repeats what its columns have below."""
    top = first_full_line(cells)
    lines = grid.text[top + 1 :]
    # Joined files repeat a header, perhaps after a byte order mark.
    starts_alike = np.strings.find(lines[:, 0], grid.text[top, 0]) >= 0
    lines = lines[~(starts_alike & (lines[:, 1:] == grid.text[top, 1:]).all(axis=1))]
    columns = [set(map(str.strip, column)) for column in lines.T.tolist()]
    recurs = np.array([cell in own for cell, own in zip(grid.line(top), columns, strict=True)])
    is_filled = cells.filled[top]
    is_telling = is_filled & (np.array(list(map(len, columns))) <= FEW_VALUES)
    is_data = 2 * recurs[is_telling].sum() > is_telling.sum()
    is_data |= 2 * recurs[is_filled].sum() > is_filled.sum()
    has_header = names == "columns" if names else not is_data
    header = grid.line(top) if has_header else [""] * len(columns)
    return Headings(grid, top + has_header, header, {})
