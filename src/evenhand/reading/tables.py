"""Several tables on one sheet: blocks between empty lines, each with its own header and names."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import combinations, pairwise

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import inflected, listing
from evenhand.problems.numeric import Ints
from evenhand.problems.options import option
from evenhand.reading.layout.wide_headers import name_keys
from evenhand.reading.text.cells import Cells, classify
from evenhand.reading.text.grid import TextGrid
from evenhand.reading.text.ranges import range_name
from evenhand.reading.text.vocabulary import name_role

_LAST_COLUMN = 18_278  # ZZZ


@dataclass(frozen=True)
class _FoundTable:
    """A block that is a table. `is_list` marks a legend or a mix, with one figure for each name."""

    rows: range
    cols: range
    headings: set[str]
    names: set[str]
    is_long: bool
    is_list: bool


def only_table(grid: TextGrid, notes: list[str]) -> TextGrid:
    """The grid without the lists that stand beside its chart. Several charts are refused."""
    if grid.columns is None or grid.columns[-1] > _LAST_COLUMN:
        return grid
    if all(np.ptp(numbers) < len(numbers) for numbers in (grid.lines, grid.columns)):
        return grid  # No empty line or column parts it.
    cells = classify(grid, ".")
    blocks = list(_blocks(grid, cells, *map(range, grid.text.shape)))
    if len(blocks) == 1:
        return grid
    tables = list(filter(None, (_table(grid, cells, *block) for block in blocks)))
    charts, lists = ([x for x in tables if x.is_list is wanted] for wanted in (False, True))

    def ranges(tables: list[_FoundTable]) -> list[str]:
        return [range_name(grid, table.rows, table.cols) for table in tables]

    if not all(_are_parts(*pair) for pair in combinations(charts[:50], 2)):
        raise InputError(
            f"It holds {len(tables)} tables, at {listing(ranges(tables), 20)}. Choose one, such "
            f"as {option('range', ranges(charts)[0])}."
        )
    if not charts or not lists:
        return grid
    text = np.array(grid.text)
    for table in lists:
        text[np.ix_(table.rows, table.cols)] = ""
    which = f"{inflected(len(lists), 'list')} at {listing(ranges(lists))}"
    notes.append(
        f"Skipped the {which}, as not part of the table; {option('range')} overrides that."
    )
    return replace(grid, text=text, meanings=None).trimmed()


def _blocks(
    grid: TextGrid, cells: Cells, rows: range, cols: range
) -> Iterator[tuple[range, range]]:
    """Cut along empty rows and columns, until no piece has any."""
    assert grid.columns is not None
    pending = [(rows, cols)]
    while pending:
        rows, cols = pending.pop()
        filled = cells.filled[rows.start : rows.stop, cols.start : cols.stop]
        bands = _runs(rows.start + np.flatnonzero(filled.any(axis=1)), grid.lines)
        strips = _runs(cols.start + np.flatnonzero(filled.any(axis=0)), grid.columns)
        if len(bands) == len(strips) == 1:
            yield bands[0], strips[0]
        elif len(bands) > 1:
            pending += [(band, cols) for band in reversed(bands) if len(band) > 2]
        else:
            pending += [(rows, strip) for strip in reversed(strips) if len(strip) > 1]


def _runs(places: Ints, numbers: Ints) -> list[range]:
    """Group the grid's places into those that are next to each other in the file."""
    cuts = [0, *(1 + np.flatnonzero(np.diff(numbers[places]) > 1)), len(places)]
    return [range(places[a], places[b - 1] + 1) for a, b in pairwise(cuts) if b > a]


def _table(grid: TextGrid, cells: Cells, rows: range, cols: range) -> _FoundTable | None:
    across = slice(cols.start, cols.stop)
    top = next((i for i in rows if cells.filled[i, across][1:].any()), rows.stop)
    if rows.stop - top < 3:
        return None
    header, body = grid.line(top)[across], slice(top + 1, rows.stop)
    labels = grid.column(cols.start, range(top + 1, rows.stop))
    headings, names = name_keys(header[1:]), name_keys(labels)
    roles = set(map(name_role, header[:50]))
    is_long = roles >= {"row", "col"} or roles >= {"winner", "loser"}
    values = cells.values[body, across]
    figures = int((values.any(axis=0) & cells.filled[top, across])[1:].sum())
    has_words = not cells.values[top, across].any() and cells.words[top, across][1:].any()
    has_names = has_words and 2 * cells.words[body, cols.start].sum() > len(labels)
    if not is_long and not (figures and (has_names or (headings == names and not header[0]))):
        return None
    is_list = not is_long and len(cols) == 2 and not headings <= names
    return _FoundTable(range(top, rows.stop), cols, headings, names, is_long, is_list)


def _are_parts(one: _FoundTable, other: _FoundTable) -> bool:
    """Whether they are one table, broken off and taken up again under a repeated header."""
    if one.cols == other.cols and one.headings == other.headings:
        return one.is_long or one.names.isdisjoint(other.names)
    is_beside = one.rows == other.rows and one.names == other.names
    return is_beside and not one.headings & other.headings and other.headings <= one.names
