"""Where a wide chart's names are: in a header, in a column, in both or in neither."""

import re
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.labels import is_total

# How far down a header is looked for.
TITLE_LINES = 60
_NUMBER_WITH_SYMBOLS = re.compile(r"\W*(?:\d[\d.,]*|inf)\W*|\W*∞", re.IGNORECASE)


@dataclass(frozen=True)
class ChartArea:
    """The grid's rows and columns that hold cells, their names if any, and the header's row."""

    rows: list[int]
    cols: list[int]
    row_names: list[str] | None
    col_names: list[str] | None
    header: int | None

    def keeping(self, rows: list[int], cols: list[int]) -> Self:
        def names(given: list[str] | None, old: list[int], new: list[int]) -> list[str] | None:
            by_place = dict(zip(old, given or [], strict=given is not None))
            return None if given is None else [by_place[place] for place in new]

        row_names = names(self.row_names, self.rows, rows)
        col_names = names(self.col_names, self.cols, cols)
        return replace(self, rows=rows, cols=cols, row_names=row_names, col_names=col_names)


def name_keys(names: list[str] | None) -> set[str]:
    return set(map(name_key, names or [])) - {""}


def find_area(grid: TextGrid, cells: Cells, names: str | None) -> ChartArea:
    if not cells.values.any() and not (cells.words[1:, 1:].any() and names != "none"):
        raise InputError(
            "It holds no table of numbers. Give a chart with a line for each strategy, or name "
            f"what stands between its cells with {option('separator')}, or its encoding with "
            f"{option('encoding')}."
        )
    height, width = grid.text.shape
    top, label = 0, None
    if grid.names is None:
        header = _header_of_words(grid, cells)
        top = header if header is not None else _first_line_of_cells(cells)
        label = _column_of_words(grid, cells, top + (header is not None))
        names = names or _guess_names(grid, cells, top, header is not None, label)
    names = names or grid.names
    has_header, has_labels = names not in ("rows", "none"), names not in ("columns", "none")
    label = (label or 0) if has_labels else None
    rows = list(range(top + has_header, height))
    cols = [j for j in range(width) if j != label]
    row_names = None if label is None else grid.column(label, rows)
    col_names = None
    if has_header:
        line = grid.text[top].tolist()
        if label == 0 and _lacks_corner(line, row_names or [], cells, rows):
            line = ["", *line[:-1]]
        col_names = [line[j] for j in cols]
    return ChartArea(rows, cols, row_names, col_names, top if has_header else None)


def _header_of_words(grid: TextGrid, cells: Cells) -> int | None:
    """The line of words that names the most columns of values, among titles and legends."""
    values, filled = cells.values, cells.filled
    labels = set(map(name_key, grid.text[:, 0].tolist())) - {""}
    best, most, reach = None, (0, 0), 0
    for i in range(min(TITLE_LINES, len(values) - 1)):
        numeric = values[i, 1:].sum()
        may_name = not numeric or cells.words[i, 1:].any()
        keys = [name_key(cell) for cell in grid.line(i)[1:]] if may_name else []
        matches = len(labels.intersection(keys))
        is_named = cells.words[i, 1:].sum() >= max(numeric, 1) and not _is_data_line(cells, i, best)
        # Names such as NA and 21 look like gaps and numbers, but recur down the first column.
        is_named |= 2 * matches > filled[i, 1:].sum()
        if is_named and filled[i].nonzero()[0][-1] >= reach:
            covered = np.flatnonzero(values[i + 1 :, 1:].any(axis=0))
            merit = (len({keys[j] for j in covered} - {""}), matches)
            if merit > most or best is None:
                best, most = i, merit
        elif numeric:
            # Values above a header are metadata only if the header is wider than they are.
            reach = max(reach, values[i].nonzero()[0][-1] + 1)
    return best


def _is_data_line(cells: Cells, i: int, header: int | None) -> bool:
    """Whether a line with both words and numbers is like the lines around it."""
    if not cells.values[i, 1:].any():
        return False
    return header is not None or bool((cells.kinds[i] == cells.kinds[i + 1]).all())


def _first_line_of_cells(cells: Cells) -> int:
    """The first line that is no title, in a table without a header of words."""
    marked = (cells.filled & ~cells.words)[:TITLE_LINES]
    return int(marked.any(axis=1).argmax())


def _column_of_words(grid: TextGrid, cells: Cells, top: int) -> int | None:
    """The column of row names: the one that repeats the header, or the first made of words."""
    body = top + np.flatnonzero(cells.values[top:].any(axis=1))
    if not body.size:
        return 0
    marked = body[np.isin(cells.kinds[body, 0], (Kind.GAP, Kind.MIRROR))]
    if len(marked) < len(body) and not cells.words[body, 0].any():
        marked = marked[:0]
    words, values = (x[body].sum(axis=0, dtype=np.int32) for x in (cells.words, cells.values))
    # In the first column, such marks as NA and X are names.
    words[0] += sum(cell.strip().isalpha() for cell in grid.column(0, marked.tolist()))
    header = set(map(name_key, grid.line(top - 1))) - {""} if top else set()
    matches = {
        j: len(header.intersection(map(name_key, grid.column(j, body.tolist()))))
        for j in np.flatnonzero((words > 0) | (values == 0)).tolist()
        if j == 0 or words[j] > values[j]
    }
    found = [j for j in matches if matches[j] or words[j] >= max(values[j], 1)]
    return max(found, key=matches.__getitem__, default=None)


def _guess_names(
    grid: TextGrid, cells: Cells, top: int, has_header: bool, label: int | None
) -> str:
    """Which sides have names, where numbers could be either names or payoffs."""
    if label is not None:
        _check_labels(grid, cells, top, has_header, label)
    if has_header and label is not None:
        return "both"
    corner = cells.kinds[top, label or 0]
    body = cells.values[top + has_header :].any(axis=1)
    numbers = cells.numbers[top + has_header :][body]
    if not has_header and label is None:
        if corner >= Kind.NUMBER:
            return "none"
        across, down = grid.line(top)[1:], grid.column(0, range(top + 1, len(grid.text)))
        has_blank_diagonal = len(across) > 0 and np.isnan(numbers.diagonal()).all()
        is_marked = corner != Kind.TEXT and (has_blank_diagonal or "" in across or "" in down)
        return "none" if is_marked and across != [cell.strip() for cell in down] else "both"
    if corner == Kind.EMPTY:
        return "both"
    if has_header and not cells.filled[top + 1 :, 0].any():
        raise InputError(
            f"The first column, {shorten(grid.line(top)[0])}, is empty. Fill in the rows' names, "
            f"or give {option('names', 'columns')} if it is a strategy."
        )
    if has_header:
        numbers, names = numbers.T, grid.line(top)
    else:
        numbers = np.delete(numbers, label or 0, axis=1)
        names = grid.column(label or 0, (top + np.flatnonzero(body)).tolist())
    if names and is_total(names[-1]):
        # Judge the chart without its totals, which the other side may have too.
        numbers = numbers[:-1, : -1 if len(numbers) == numbers.shape[1] else None]
    if numbers.size and _may_be_names(numbers):
        side, other = ("column", "columns") if has_header else ("line", "rows")
        raise InputError(
            f"The first {side} holds numbers, which may be payoffs or names. Give "
            f"{option('names', 'both')} if they are names, or {option('names', other)} if only the "
            f"{other} have names."
        )
    return "columns" if has_header else "rows"


def _check_labels(grid: TextGrid, cells: Cells, top: int, has_header: bool, label: int) -> None:
    """Refuse row names such as $1 and (2) where they could as well be a column of payoffs."""
    start = top + 1 if has_header else top
    body = (start + np.flatnonzero(cells.values[start:].any(axis=1))).tolist()
    labels = grid.column(label, body)
    if not labels or not all(map(_NUMBER_WITH_SYMBOLS.fullmatch, labels)):
        return
    header = grid.line(top)
    if not has_header or (header[label] and name_keys(header).isdisjoint(name_keys(labels))):
        raise InputError(
            f"Cells such as {shorten(labels[0])} may be names or payoffs. Write payoffs as finite "
            f"numbers, or give {option('names', 'both' if has_header else 'rows')} if they are "
            "names."
        )


def _may_be_names(numbers: Floats) -> bool:
    """Whether the first line of these could name the columns of the rest."""
    first = numbers[0]
    if len(numbers) == 1 or np.isnan(first).any():
        return False
    if numbers.shape[0] != numbers.shape[1]:
        return True
    # Numbers that are names don't repeat, and have few decimals.
    if len(np.unique(first)) < len(first) or (np.round(first, 3) != first).any():
        return False
    # A square of numbers is a chart, unless its first line is in order or apart from the rest.
    steps, rest = np.diff(first), numbers[1:]
    is_ordered = len(first) > 2 and bool((steps > 0).all() or (steps < 0).all())
    is_ordered |= first.tolist() == [1, 2]
    is_apart = first.min() > rest[~np.isnan(rest)].max(initial=0)
    return bool(is_ordered or is_apart) and not _looks_symmetric(numbers)


def _looks_symmetric(numbers: Floats) -> bool:
    """Whether the diagonal is even, and at least half of the uneven pairs mirror each other."""
    even, spread = np.median(numbers.diagonal()), np.nanmax(numbers) - np.nanmin(numbers)
    if not (np.abs(numbers.diagonal() - even) <= 0.05 * spread).all():
        return False
    uneven = np.abs(numbers - numbers.T) > 0
    if not uneven.any():
        return bool((numbers == even)[~np.isnan(numbers)].all() or np.isnan(numbers).any())
    ones, others = numbers[uneven], numbers.T[uneven]
    mirrored = np.abs(ones + others - 2 * even) <= 0.05 * spread
    mirrored |= (even == 1) & (np.abs(ones * others - 1) <= 0.05)
    return bool(mirrored.mean() >= 0.5)


def _lacks_corner(header: list[str], row_names: list[str], cells: Cells, rows: list[int]) -> bool:
    """Whether the header has no corner cell, as in R's files and in text aligned by spaces."""
    if header[-1].strip() or not header[0].strip():
        return False
    is_a_row = name_key(header[0]) in set(map(name_key, row_names))
    return is_a_row and bool(cells.filled[rows, -1].any())
