"""What surrounds a wide chart: titles, legends, remarks and totals."""

import re
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.names import listing, name_key
from evenhand.problems.numeric import Floats
from evenhand.reading.cells import Cells
from evenhand.reading.frame import Frame
from evenhand.reading.labels import abbreviates, heading_key, is_total
from evenhand.reading.table import Table, shorten

# Headings of figures about a row, as opposed to its payoffs.
_STATISTICS = {"rank", "tier", "games", "matches", "score", "id", "index"}
_STATISTICS |= {"win", "wins", "win_rate", "winrate", "wr"}


def trimmed(
    frame: Frame, table: Table, cells: Cells, totals: bool | None, notes: list[str]
) -> Frame:
    """The frame with nothing in it but the chart."""
    if not frame.rows:
        raise InputError("There is nothing under the header. Fill the chart in, or check --names.")
    top = frame.rows[0] if frame.header is None else frame.header
    kept = _chart_rows(frame, table, cells)
    table.note_skipped([*range(top), *sorted(set(frame.rows) - set(kept))], notes)
    frame = _keeping(frame, kept, frame.cols)
    frame = _without_remarks(frame, cells, notes)
    if not frame.rows or not frame.cols:
        raise InputError("The chart has names but no cells. Fill it in, or check --names.")
    if totals is not False:
        frame = _without_totals(frame, cells, totals, notes)
    _check_named(frame, table, cells)
    return frame


def _keeping(frame: Frame, rows: list[int], cols: list[int]) -> Frame:
    def names(given: list[str] | None, old: list[int], new: list[int]) -> list[str] | None:
        by_place = dict(zip(old, given or [], strict=given is not None))
        return None if given is None else [by_place[place] for place in new]

    return replace(
        frame,
        rows=rows,
        cols=cols,
        row_names=names(frame.row_names, frame.rows, rows),
        col_names=names(frame.col_names, frame.cols, cols),
    )


def _keys(names: list[str] | None) -> set[str]:
    return set(map(name_key, names or [])) - {""}


def _chart_rows(frame: Frame, table: Table, cells: Cells) -> list[int]:
    part = cells.part(frame.rows, frame.cols)
    headings = [name for name in frame.col_names or [] if name.strip()]
    opponents = _keys(headings)
    awaited, width = set(opponents), len(headings) or len(frame.cols)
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
            keep = not is_apart and not is_surplus and _are_mistyped(part.text[k].tolist())
        else:  # The first or last row of a triangle has nothing but its name.
            keep = len(kept) < len(headings) and abbreviates(headings[len(kept)], name)
        if keep:
            kept.append(i)
            awaited.discard(name_key(name))
    return kept


def _are_mistyped(cells: list[str]) -> bool:
    """Whether these are such words as "55 pts" and "#REF!", which were meant to be payoffs."""
    return all(re.match(r"\s*(?:[-+.,]?\d|[#=]|$)", cell) for cell in cells)


def _without_remarks(frame: Frame, cells: Cells, notes: list[str]) -> Frame:
    """Drop columns of words, and a column that only numbers the lines."""
    part, strategies = cells.part(frame.rows, frame.cols), _keys(frame.row_names)
    is_roster = bool(strategies) and strategies <= _keys(frame.col_names)
    has_both, has_payoffs = bool(frame.col_names and frame.row_names), part.values.any()
    kept, ignored = [], []
    for k, j in enumerate(frame.cols):
        name = frame.col_names[k].strip() if frame.col_names else ""
        if name_key(name) in strategies:
            kept.append(j)
            continue
        has_values = part.values[:, k].any()
        is_remark = bool(has_payoffs and not has_values and part.words[:, k].any())
        is_remark = is_remark and (is_roster or not _are_mistyped(part.text[:, k].tolist()))
        if is_remark or (j == 0 and has_both and name in ("", "#")):
            ignored.append(shorten(name) if name else "one without a heading")
        elif name or has_values or (frame.col_names is None and part.filled[:, k].any()):
            kept.append(j)
    if ignored:
        notes.append(f"Ignored columns that hold no payoffs: {listing(ignored)}.")
    return _keeping(frame, frame.rows, kept)


def _without_totals(frame: Frame, cells: Cells, asked: bool | None, notes: list[str]) -> Frame:
    numbers = cells.part(frame.rows, frame.cols).numbers
    rows = _totals(frame.row_names, frame.col_names, numbers, asked)
    cols = _totals(frame.col_names, frame.row_names, numbers.T, asked)
    dropped = [
        f"the {side} {shorten(names[k])}" if names and names[k].strip() else f"the last {side}"
        for side, names, found in (
            ("row", frame.row_names, rows),
            ("column", frame.col_names, cols),
        )
        for k in found
    ]
    if dropped:
        notes.append(f"Left out {listing(dropped)} as totals; --no-totals overrides that.")
    return _keeping(
        frame,
        [i for k, i in enumerate(frame.rows) if k not in rows],
        [j for k, j in enumerate(frame.cols) if k not in cols],
    )


def _totals(
    names: list[str] | None, others: list[str] | None, numbers: Floats, asked: bool | None
) -> list[int]:
    """Which rows of `numbers` summarise the rest. `others` are the names of its columns."""
    if names is None or len(names) < 2:
        return []
    opposite, last = _keys(others), len(names) - 1
    is_roster = 2 * len(opposite & _keys(names)) > len(opposite) > 1
    suspects = [
        k
        for k, name in enumerate(names)
        if is_total(name)
        or (is_roster and heading_key(name) in _STATISTICS and name_key(name) not in opposite)
    ]
    if len(suspects) == len(names):
        return []
    plain = [k for k in range(len(names)) if k not in suspects]
    inner = [j for j in range(numbers.shape[1]) if not (others and is_total(others[j]))]
    found = []
    for k in suspects:
        is_clear = asked or name_key(names[k]) not in opposite
        # Scores such as 6-4 have no number to add up.
        is_clear = is_clear or (k > plain[-1] and np.isnan(numbers[k]).all())
        if is_clear or _adds_up(numbers, k, plain, inner):
            found.append(k)
        elif k > plain[-1]:
            raise InputError(
                f"{shorten(names[k])} is named like a summary, but is not the sum or mean of the "
                "other cells. Give --totals to leave it out, or --no-totals if it is a strategy."
            )
    # Whatever its name, the last line is a summary if it is one too many and adds up.
    is_extra = not names[last].strip() or (is_roster and name_key(names[last]) not in opposite)
    if not suspects and (asked or is_extra):
        adds_up = last > 1 and len(inner) > 1 and _adds_up(numbers, last, plain[:-1], inner)
        found += [last] * bool(adds_up or (asked and is_extra))
    return found


def _adds_up(numbers: Floats, k: int, rows: list[int], cols: list[int]) -> bool:
    """Whether row k is the sum or the mean of `rows`, with or without an even mirror match."""
    line, rest = numbers[k, cols], numbers[np.ix_(rows, cols)]
    known = ~np.isnan(rest)
    if not known.any() or np.isnan(line).any():
        return False
    sums, count, even = np.nansum(rest, axis=0), known.sum(axis=0), np.nanmean(rest)
    blanks = len(rows) - count
    candidates = [sums, sums / count, sums + even * blanks, (sums + even * blanks) / len(rows)]
    candidates.append((sums - even) / (count - 1))
    slack = 0.012 * np.nanmax(np.abs(rest))
    return any((np.abs(line - candidate) <= slack).all() for candidate in candidates)


def _check_named(frame: Frame, table: Table, cells: Cells) -> None:
    for i, name in zip(frame.rows, frame.row_names or [], strict=False):
        if not name.strip():
            raise InputError(f"Line {table.lines[i]} has cells but no name. Name it, or delete it.")
    for j, name in zip(frame.cols, frame.col_names or [], strict=False):
        if name.strip():
            continue
        strays = np.flatnonzero(cells.values[frame.rows, j]).tolist()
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
