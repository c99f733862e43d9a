"""What surrounds a wide chart: titles, legends and remarks."""

import re

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Mask
from evenhand.problems.options import option
from evenhand.reading.layout.wide_headers import ChartArea, name_keys
from evenhand.reading.layout.wide_totals import without_totals
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.labels import abbreviates, is_remark_heading, is_total

_PAYOFF_WORD = re.compile(
    r"\W*(?:inf(?:inity|inite)?|∞|w|l|d|win|los[es]s?|draw|tie|even|zero|one|two|three|half)\W*"
)


def without_margins(
    area: ChartArea, grid: TextGrid, cells: Cells, totals: bool | None, notes: list[str]
) -> ChartArea:
    """The area without titles, legends, remarks and totals."""
    if not area.rows:
        raise InputError(
            f"There is nothing under the header. Fill the chart in, or check {option('names')}."
        )
    top = area.rows[0] if area.header is None else area.header
    kept = _chart_rows(area, grid, cells)
    grid.note_skipped([*range(top), *sorted(set(area.rows) - set(kept))], notes)
    area = area.keeping(kept, area.cols)
    area = _without_remarks(area, cells, notes)
    if not area.rows or not area.cols:
        raise InputError(
            f"The chart has names but no cells. Fill it in, or check {option('names')}."
        )
    if totals is not False:
        area = without_totals(area, cells, totals, notes)
    _check_named(area, grid, cells)
    return area


def _chart_rows(area: ChartArea, grid: TextGrid, cells: Cells) -> list[int]:
    part = cells.part(area.rows, area.cols)
    headings = [name for name in area.col_names or [] if name.strip()]
    opponents = name_keys(headings)
    without_row, width = set(opponents), len(headings) or len(area.cols)
    has_values = np.asarray(part.values.any(axis=1))
    last = int(np.flatnonzero(has_values).max(initial=-1))
    is_roster = _is_roster(area.row_names or [], has_values, headings)
    kept: list[int] = []
    for k, i in enumerate(area.rows):
        name = area.row_names[k] if area.row_names else ""
        filled, words = np.count_nonzero(part.filled[k]), np.count_nonzero(part.words[k])
        is_apart = bool(kept) and grid.lines[i] > grid.lines[kept[-1]] + 1
        is_surplus = bool(opponents) and not without_row
        if name_key(name) in opponents:
            keep = True
        elif area.row_names and not name.strip() and not part.values[k].any():
            keep = False
        elif filled >= width:
            keep = area.header is None or not grid.is_repeat(i, area.header)
        elif filled > words:
            # After every column has had its row, a line that stands apart or has words is a legend.
            keep = not (is_surplus and (is_apart or words))
        elif words:
            is_inside = not is_surplus and (k < last or not is_apart)
            is_strategy = k < last and not is_roster and _may_name_a_strategy(name)
            keep = is_strategy or (is_inside and _are_mistyped(part.text[k].tolist()))
        elif len(kept) < len(headings) and abbreviates(headings[len(kept)], name):
            keep = True  # The first or last row of a triangle has nothing but its name.
        else:
            # In a roster a strategy has a column. Elsewhere any name may be one, with gaps.
            is_inside = k < last or not (is_apart or len(name.split()) > 2)
            keep = is_inside and not is_roster and _may_name_a_strategy(name)
        if keep:
            kept.append(i)
            without_row.discard(name_key(name))
    return kept


def _is_roster(names: list[str], has_values: Mask, headings: list[str]) -> bool:
    """Whether the columns name the rows that have cells, in full or in short."""
    rows = [name for name, is_given in zip(names, has_values, strict=False) if is_given]
    if 2 * len(name_keys(headings) & name_keys(names)) > len(headings):
        return True
    return len(rows) == len(headings) > 1 and all(map(abbreviates, headings, rows))


def _may_name_a_strategy(name: str) -> bool:
    is_remark = re.search(r"^\W|:(?: |$)", name.strip()) or len(name.split()) > 4
    return bool(name.strip()) and not is_remark and not is_total(name)


def _are_mistyped(cells: list[str]) -> bool:
    """Whether most are such words as "55 pts", "$1", "inf" and "#REF!", meant to be payoffs."""
    given = [cell.strip().casefold() for cell in cells if cell.strip()]
    return 2 * sum(map(_is_mistyped, given)) >= len(given)


def _is_mistyped(cell: str) -> bool:
    has_figure = re.search(r"\d", cell) and len(re.findall(r"[^\W\d]+", cell)) < 2
    return bool(has_figure or re.match(r"[-+.,]?\d|[#=]", cell) or _PAYOFF_WORD.fullmatch(cell))


def _without_remarks(area: ChartArea, cells: Cells, notes: list[str]) -> ChartArea:
    """Drop columns of words, and a column that only numbers the lines."""
    part, strategies = cells.part(area.rows, area.cols), name_keys(area.row_names)
    is_roster = bool(strategies) and strategies <= name_keys(area.col_names)
    has_both = bool(area.col_names and area.row_names)
    payoffs = np.flatnonzero(part.values.any(axis=0)).tolist()
    kept, ignored = [], []
    for k, j in enumerate(area.cols):
        name = area.col_names[k].strip() if area.col_names else ""
        if name_key(name) in strategies:
            kept.append(j)
            continue
        has_values = part.values[:, k].any()
        is_remark = bool(payoffs and not has_values and part.words[:, k].any())
        if is_remark and not is_remark_heading(name) and (name or not is_roster):
            is_inside = payoffs[0] < k < payoffs[-1] and not is_roster
            is_remark = not is_inside and not _are_mistyped(part.text[:, k].tolist())
        if is_remark or (j == 0 and has_both and name in ("", "#")):
            ignored.append(shorten(name) if name else "one without a heading")
        elif name or has_values or (part.words if area.col_names else part.filled)[:, k].any():
            kept.append(j)
    if ignored:
        notes.append(f"Ignored columns that hold no payoffs: {listing(ignored)}.")
    return area.keeping(area.rows, kept)


def _check_named(area: ChartArea, grid: TextGrid, cells: Cells) -> None:
    for i, name in zip(area.rows, area.row_names or [], strict=False):
        if not name.strip():
            raise InputError(f"Line {grid.lines[i]} has cells but no name. Name it, or delete it.")
    names = zip(area.cols, area.col_names or [], strict=False)
    if unnamed := [j for j, name in names if not name.strip()]:
        j = unnamed[0]
        strays = np.flatnonzero(cells.values[area.rows, j] | cells.words[area.rows, j]).tolist()
        if len(strays) == len(area.rows) > 1:
            raise InputError(
                "A column of numbers has no name. Name it or delete it, and check that the header "
                "begins with a corner cell and that decimal commas are in quotation marks."
            )
        owners = [f"{name.strip()}'s row" for name in area.row_names or []]
        lines = [
            f"{owners[k] if owners else 'a row'} (line {grid.lines[area.rows[k]]})" for k in strays
        ]
        raise InputError(
            f"There is a cell under no column's name in {listing(lines)}, so its cells seem to be "
            "shifted. Delete the stray cell, or name the column."
        )
