"""Tables that are not charts: lines of cells, records under a header, and weights."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, partial

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import inflected, listing, name_key, suggestion
from evenhand.problems.numeric import number_or_none
from evenhand.reading.formats.arrays import from_array
from evenhand.reading.formats.load import Source, errors_naming, load
from evenhand.reading.options import Options
from evenhand.reading.sizes import TABLE, SizeLimit, limited_to
from evenhand.reading.text.cells import decimal_mark, plain_number
from evenhand.reading.text.grid import TextGrid, check_overflow, shorten
from evenhand.reading.text.labels import clean_name, heading_key, is_total

_HEADINGS = {
    "weight": {"weight", "weights", "share", "play_rate", "pick_rate", "target"},
    "cost": {"cost", "costs", "points", "price"},
}


@dataclass(frozen=True)
class Lines:
    """A table's lines that are not empty, each with its number in the file.

    All have the same length. Cells are stripped, and `to_number` reads those that are numbers.
    `grid` has the cells as they were typed, with `decimal` as their decimal mark.
    """

    source: str
    rows: list[tuple[int, list[str]]]
    notes: tuple[str, ...]
    grid: TextGrid
    decimal: str


@dataclass(frozen=True)
class Records:
    """The lines under a header, each with its number in the file and its cells by column."""

    source: str
    columns: tuple[str, ...]
    rows: list[tuple[int, dict[str, str]]]
    notes: tuple[str, ...]
    ignored: dict[str, list[str]]  # The cells of the other columns, by heading.
    top: int  # The header's place among the lines.
    places: dict[str, int]  # Each column's place in a line.


def read_lines(
    source: Source,
    *,
    sheet: str | int | None = None,
    offers_sheet: bool = False,
    limit: SizeLimit = TABLE,
) -> Lines:
    """Read any container as lines of text, with decimal commas and percents resolved.

    A last line that is called a total, and is one, is left out. Errors advise choosing a sheet
    only if the caller `offers_sheet`.
    """
    notes: list[str] = []
    with errors_naming(source) as name, limited_to(limit):
        options = Options(sheet=sheet, offered=("sheet",) if offers_sheet else ())
        grid = load(source, options, notes)
        if isinstance(grid, Game):
            raise InputError("It is a game. Give a table, such as a CSV file.")
        if not isinstance(grid, TextGrid):
            grid = from_array(grid)
        mark = decimal_mark(grid, "Leave the separator out, or add a 0 to the decimals.")
    plain = cache(lambda cell: plain_number(cell, mark) or clean_name(cell))
    numbered = zip(grid.lines.tolist(), grid.text.tolist(), strict=True)
    rows = [(number, list(map(plain, line))) for number, line in numbered]
    if _ends_in_column_sums(rows):
        notes.append(_skipped_note(name, [rows.pop()[0]]))
    return Lines(name, rows, tuple(notes), grid, mark)


def _ends_in_column_sums(rows: list[tuple[int, list[str]]]) -> bool:
    """Whether the last line is called a total, and each of its numbers is its column's sum."""
    *body, last = (cells for _, cells in rows)
    words = [cell for cell in last if cell and not _is_number(cell)]
    totals = {j: x for j, x in enumerate(map(number_or_none, last)) if x is not None}
    if len(words) != 1 or not is_total(words[0]):
        return False
    parts = [[x for cells in body if (x := number_or_none(cells[j])) is not None] for j in totals]
    pairs = zip(map(sum, parts), totals.values(), strict=True)
    return any(len(x) > 1 for x in parts) and all(math.isclose(*x, rel_tol=1e-3) for x in pairs)


def read_records(
    source: Source,
    required: Sequence[str],
    optional: Sequence[str] = (),
    *,
    sheet: str | int | None = None,
    offers_sheet: bool = False,
    limit: SizeLimit = TABLE,
) -> Records:
    """Read the named columns, in any order, from under the line that names them."""
    lines = read_lines(source, sheet=sheet, offers_sheet=offers_sheet, limit=limit)
    with errors_naming(source, lines.notes):
        return records_in(lines, required, optional)


def records_in(lines: Lines, required: Sequence[str], optional: Sequence[str]) -> Records:
    notes = list(lines.notes)
    top, places = _find_header(lines, required, optional)
    header, body = lines.rows[top][1], lines.rows[top + 1 :]
    check_overflow(header, partial(_numeric_lines, body))
    skipped = [number for number, _ in lines.rows[:top]]
    rows = []
    for number, cells in body:
        record = {name: cells[place] for name, place in places.items()}
        if cells == header or _is_units(record.values()):
            skipped.append(number)
        else:
            rows.append((number, record))
    while rows and _is_footer(list(rows[-1][1].values())):
        skipped.append(rows.pop()[0])
    if not rows:
        raise InputError("There is nothing under the header. Add a line for each record.")
    if skipped:
        notes.append(_skipped_note(lines.source, skipped))
    used = set(places.values())
    others = [(j, name) for j, name in enumerate(header) if name and j not in used]
    ignored: dict[str, list[str]] = {}
    for j, name in others:  # Two columns may have one heading.
        ignored.setdefault(name, []).extend(cells[j] for _, cells in body)
    if ignored:
        notes.append(f"Ignored these columns of {lines.source}: {listing(map(shorten, ignored))}.")
    return Records(lines.source, tuple(places), rows, tuple(notes), ignored, top, places)


def _skipped_note(source: str, numbers: list[int]) -> str:
    which = f"{inflected(len(numbers), 'line')} {listing(map(str, sorted(numbers)))}"
    return f"Skipped {which} of {source}, as not part of the table."


def _find_header(
    lines: Lines, required: Sequence[str], optional: Sequence[str]
) -> tuple[int, dict[str, int]]:
    wanted = {heading_key(name) for name in required}
    top, most = 0, 0
    for index, (_, cells) in enumerate(lines.rows):
        if (found := len(wanted.intersection(map(heading_key, cells)))) > most:
            top, most = index, found
        if most == len(wanted):
            break
    number, header = lines.rows[top]
    keys = [heading_key(cell) for cell in header]
    if missing := [name for name in required if heading_key(name) not in keys]:
        spare = [cell for cell, key in zip(header, keys, strict=True) if key not in wanted]
        raise InputError(
            f"There is no column called {listing(map(repr, missing), last='or')}."
            f"{suggestion(missing[0], spare)} The header must name {listing(required, 20)}."
        )
    uses, places = Counter(keys), {key: j for j, key in enumerate(keys)}
    present = [name for name in (*required, *optional) if heading_key(name) in places]
    for name in present:
        if uses[heading_key(name)] > 1:
            raise InputError(f"Line {number} has two columns called {name!r}. Keep one.")
    return top, {name: places[heading_key(name)] for name in present}


def _numeric_lines(body: list[tuple[int, list[str]]], column: int) -> list[int]:
    return [number for number, cells in body if _is_number(cells[column])]


def _is_units(cells: Iterable[str]) -> bool:
    """Whether a line has nothing but dashes and units, such as % or (hp)."""
    return all(re.fullmatch(r"[-%$€£¥]*|\(\D*\)|\[\D*\]", cell) for cell in cells)


def _is_footer(cells: list[str]) -> bool:
    """Whether a line is a total or a lone remark. A record that merely lacks cells is neither."""
    words = [cell for cell in cells if cell and not _is_number(cell)]
    if len(words) != 1 or all(cells):
        return False
    is_lone = sum(map(bool, cells)) == 1
    is_remark = words[0].startswith(("#", "*")) or ": " in words[0] or words[0].count(" ") > 2
    return is_total(words[0]) or (is_lone and is_remark)


def read_weights(
    path: Source,
    *,
    sheet: str | int | None = None,
    notes: list[str] | None = None,
    noun: str = "weight",
) -> list[str] | dict[str, str]:
    """Read `name,weight` lines with or without a header, or bare numbers in one line or column.

    What was guessed or skipped is added to `notes`. With the `noun` "cost" it reads costs.
    """
    lines = read_lines(path, sheet=sheet)
    with errors_naming(path, lines.notes):
        weights, skipped = _weights(lines.rows, noun)
    if notes is not None:
        notes += lines.notes
        if skipped:
            notes.append(_skipped_note(lines.source, skipped))
    return weights


def _weights(
    rows: list[tuple[int, list[str]]], noun: str
) -> tuple[list[str] | dict[str, str], list[int]]:
    numeric = [i for i, (_, cells) in enumerate(rows) if any(map(_is_number, cells))]
    if not numeric:
        raise InputError(f"It holds no numbers. Give each strategy a line of the form name,{noun}.")
    headed = (i for i, (_, cells) in enumerate(rows[: numeric[-1]]) if _headed(cells, noun))
    top = max(headed, default=numeric[0] - 1)
    header = rows[top][1] if top >= 0 else []
    body, skipped = rows[top + 1 :], [number for number, _ in rows[: max(top, 0)]]
    if _is_units(body[0][1]):
        skipped.append(body.pop(0)[0])
    while len(body) > 1 and (_is_footer(body[-1][1]) or _ends_in_total_weight(body)):
        skipped.append(body.pop()[0])
    if any(header) and _headed(header, noun):
        check_overflow(header, partial(_numeric_lines, body))
    columns = {j: list(cells) for j, cells in enumerate(zip(*(x for _, x in body), strict=True))}
    columns = {j: cells for j, cells in columns.items() if any(cells)}
    if len(columns) == 1:
        if len(body) > 1 and header and header[0] and 0 not in columns:
            raise InputError(f"The column {shorten(header[0])} is empty. Fill it in, or delete it.")
        return next(iter(columns.values())), skipped
    if len(body) == 1 and all(_is_number(cells[0]) for cells in columns.values()):
        across = [cells[0] for cells in columns.values()]
        names = [header[j] for j in columns] if header else []
        return (_by_name(names, across) if names and all(names) else across), skipped
    return _by_name(*_name_and_weight(columns, header, noun)), skipped


def _name_and_weight(
    columns: dict[int, list[str]], header: list[str], noun: str
) -> list[list[str]]:
    numeric = [j for j, cells in columns.items() if 2 * sum(map(_is_number, cells)) >= len(cells)]
    weight = [j for j in _headed(header, noun) if j in columns] or numeric
    if len(columns) == 2 and len(weight) != 1:
        weight = list(columns)[1:]
    others = sorted(columns.keys() - set(weight))
    if len(weight) != 1 or not others:
        raise InputError(
            f"It is unclear which column holds the {noun}s. Head it '{noun}', or give each "
            f"strategy one line of the form name,{noun}."
        )
    return [columns[min(set(others) - set(numeric), default=others[0])], columns[weight[0]]]


def _headed(cells: list[str], noun: str) -> list[int]:
    if any(map(_is_number, cells)):
        return []
    return [j for j, cell in enumerate(cells) if heading_key(cell) in _HEADINGS[noun]]


def _ends_in_total_weight(body: list[tuple[int, list[str]]]) -> bool:
    """Whether the last line totals the weights, roughly: 33, 33 and 33 may total 100."""
    if not any(map(is_total, body[-1][1])):
        return False
    *parts, total = (sum(number_or_none(cell) or 0 for cell in cells) for _, cells in body)
    return abs(sum(parts) - total) <= 0.02 * abs(total)


def _by_name(names: list[str], weights: list[str]) -> dict[str, str]:
    uses = Counter(map(name_key, names))
    if repeated := sorted({name for name in names if uses[name_key(name)] > 1}):
        raise InputError(f"{listing(repeated)} is listed twice. Keep one line.")
    return dict(zip(names, weights, strict=True))


def _is_number(cell: str) -> bool:
    return number_or_none(cell) is not None
