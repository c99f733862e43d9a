"""What surrounds a wide chart: titles, legends and remarks."""

import re

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Mask
from evenhand.reading.layout.wide_headers import Frame, name_keys
from evenhand.reading.layout.wide_totals import without_totals
from evenhand.reading.text.cells import Cells
from evenhand.reading.text.grid import Table, shorten
from evenhand.reading.text.labels import abbreviates, heading_key, is_total

_REMARK_HEADING = re.compile(
    r"(?:\w+_)?(?:notes?|comments?|remarks?|description|key|legend|source|tier|rank|grade|type"
    r"|class|role|group|category|id|name|author|patch|version|url|link)"
)
_PAYOFF_WORD = re.compile(
    r"\W*(?:inf(?:inity|inite)?|∞|w|l|d|win|los[es]s?|draw|tie|even|zero|one|two|three|half)\W*"
)


def trimmed(
    frame: Frame, table: Table, cells: Cells, totals: bool | None, notes: list[str]
) -> Frame:
    """The frame with nothing in it but the chart."""
    if not frame.rows:
        raise InputError("There is nothing under the header. Fill the chart in, or check --names.")
    top = frame.rows[0] if frame.header is None else frame.header
    kept = _chart_rows(frame, table, cells)
    table.note_skipped([*range(top), *sorted(set(frame.rows) - set(kept))], notes)
    frame = frame.keeping(kept, frame.cols)
    frame = _without_remarks(frame, cells, notes)
    if not frame.rows or not frame.cols:
        raise InputError("The chart has names but no cells. Fill it in, or check --names.")
    if totals is not False:
        frame = without_totals(frame, cells, totals, notes)
    _check_named(frame, table, cells)
    return frame


def _chart_rows(frame: Frame, table: Table, cells: Cells) -> list[int]:
    part = cells.part(frame.rows, frame.cols)
    headings = [name for name in frame.col_names or [] if name.strip()]
    opponents = name_keys(headings)
    awaited, width = set(opponents), len(headings) or len(frame.cols)
    has_values = np.asarray(part.values.any(axis=1))
    last = int(np.flatnonzero(has_values).max(initial=-1))
    is_roster = _is_roster(frame.row_names or [], has_values, headings)
    kept: list[int] = []
    for k, i in enumerate(frame.rows):
        name = frame.row_names[k] if frame.row_names else ""
        filled, words = part.filled[k].sum(), part.words[k].sum()
        is_apart = bool(kept) and table.lines[i] > table.lines[kept[-1]] + 1
        is_surplus = bool(opponents) and not awaited
        if name_key(name) in opponents:
            keep = True
        elif frame.row_names and not name.strip() and not part.values[k].any():
            keep = False
        elif filled >= width:
            keep = frame.header is None or table.line(i) != table.line(frame.header)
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
            awaited.discard(name_key(name))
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


def _without_remarks(frame: Frame, cells: Cells, notes: list[str]) -> Frame:
    """Drop columns of words, and a column that only numbers the lines."""
    part, strategies = cells.part(frame.rows, frame.cols), name_keys(frame.row_names)
    is_roster = bool(strategies) and strategies <= name_keys(frame.col_names)
    has_both = bool(frame.col_names and frame.row_names)
    payoffs = np.flatnonzero(part.values.any(axis=0)).tolist()
    kept, ignored = [], []
    for k, j in enumerate(frame.cols):
        name = frame.col_names[k].strip() if frame.col_names else ""
        if name_key(name) in strategies:
            kept.append(j)
            continue
        has_values = part.values[:, k].any()
        is_remark = bool(payoffs and not has_values and part.words[:, k].any())
        if (
            is_remark
            and not _REMARK_HEADING.fullmatch(heading_key(name))
            and (name or not is_roster)
        ):
            is_inside = payoffs[0] < k < payoffs[-1] and not is_roster
            is_remark = not is_inside and not _are_mistyped(part.text[:, k].tolist())
        if is_remark or (j == 0 and has_both and name in ("", "#")):
            ignored.append(shorten(name) if name else "one without a heading")
        elif name or has_values or (part.words if frame.col_names else part.filled)[:, k].any():
            kept.append(j)
    if ignored:
        notes.append(f"Ignored columns that hold no payoffs: {listing(ignored)}.")
    return frame.keeping(frame.rows, kept)


def _check_named(frame: Frame, table: Table, cells: Cells) -> None:
    for i, name in zip(frame.rows, frame.row_names or [], strict=False):
        if not name.strip():
            raise InputError(f"Line {table.lines[i]} has cells but no name. Name it, or delete it.")
    for j, name in zip(frame.cols, frame.col_names or [], strict=False):
        if name.strip():
            continue
        strays = np.flatnonzero(cells.values[frame.rows, j] | cells.words[frame.rows, j]).tolist()
        if len(strays) == len(frame.rows) > 1:
            raise InputError(
                "A column of numbers has no name. Name it or delete it, and check that the header "
                "begins with a corner cell and that decimal commas are in quotation marks."
            )
        owners = [f"{name.strip()}'s row" for name in frame.row_names or []]
        lines = [
            f"{owners[k] if owners else 'a row'} (line {table.lines[frame.rows[k]]})"
            for k in strays
        ]
        raise InputError(
            f"There is a cell under no column's name in {listing(lines)}, so its cells seem to be "
            "shifted. Delete the stray cell, or name the column."
        )
