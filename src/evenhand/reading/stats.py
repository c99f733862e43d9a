"""A game's stats, from a table with a line for each stat or a sheet with a line for each name."""

import math
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from decimal import Decimal
from os import PathLike
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key, position, suggestion
from evenhand.problems.numeric import number_or_none, to_number, to_positive
from evenhand.problems.options import option_name
from evenhand.problems.tune.document import LANGUAGES
from evenhand.problems.tune.problem import MOST_STRATEGIES, wrong_number_of_strategies
from evenhand.problems.tune.stats import (
    SHARED,
    Range,
    SheetSpelling,
    Stat,
    StatSheet,
    Verbatim,
    number_or_text,
    without_dust,
)
from evenhand.reading.formats.load import Source, errors_naming, stored
from evenhand.reading.nested.sheet import nested_sheet
from evenhand.reading.records import Lines, Records, read_lines, records_in
from evenhand.reading.sizes import STATS, STATS_OF_STRATEGIES, limited_to
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import clean_name, first_spellings, heading_key
from evenhand.reading.text.vocabulary import is_patch

_LONG, _RANGE = ("name", "stat", "value"), ("min", "max", "step")
_NAME_HEADINGS = ("name", "unit", "fighter", "character", "hero", "card", "strategy", "id")
_RANGE_HEADING = re.compile(r"(?P<end>min|max|step)_(?P<stat>.+)|(?P<of>.+)_(?P<last>min|max|step)")
_MOST_STATS = 1_000_000
_SWITCHES = {"true": True, "false": False}


def read_stats(
    source: Source, vary: Mapping[str, Any] | None, sheet: str | None, has_elements: bool = True
) -> StatSheet:
    """Read a sheet of stats. Its names are the strategies unless it `has_elements`.

    `vary` gives ranges by stat, or by "NAME:STAT", which replace those of the table.
    """
    limit = STATS if has_elements else STATS_OF_STRATEGIES
    with errors_naming(source), limited_to(limit):
        nested = _nested(source, vary, sheet)
    if nested:
        _check_counts([one.name for one in nested.stats], has_elements)
        return varied(nested, vary)
    lines = read_lines(source, sheet=sheet, offers_sheet=True, limit=limit)
    with errors_naming(source, lines.notes):
        try:
            table = sheet_in(lines, has_elements)
        except InputError as error:
            if not any(is_patch(cell) for _, cells in lines.rows[:1] for cell in cells):
                raise
            history = option_name("history")
            raise InputError(
                f"{error} If it has past patches, give their log as {history}."
            ) from None
    return varied(table, vary)


def sheet_in(lines: Lines, has_elements: bool = True) -> StatSheet:
    is_long = any({"stat", "value"} <= {*map(heading_key, cells)} for _, cells in lines.rows)
    table = _long(lines, has_elements) if is_long else _wide(lines, has_elements)
    return replace(table, stats=_with_switches(table.stats))


def _nested(source: Source, vary: object, path: str | None) -> StatSheet | None:
    """Return the records of a JSON or YAML file, unless the source is to be read as a table."""
    if not isinstance(source, str | PathLike):
        return None
    if not (language := LANGUAGES.get(Path(source).suffix.lower())):
        return None
    keys = list(vary) if isinstance(vary, Mapping) else []
    nested = nested_sheet(stored(source), language, path, keys)
    if nested is None and language == "YAML":
        raise InputError(
            "It has no two records with the same stat. Give a mapping of each name to its stats, "
            "or a list of mappings that have a name or an id."
        )
    if nested is None or (language == "JSON" and _is_table_of_text(nested, keys)):
        return None
    return _with_own_ranges(nested)


def _is_table_of_text(sheet: StatSheet, varied: Sequence[str]) -> bool:
    """Whether flat records have text, such as "15%", for a stat that is to vary."""
    quoted = [x for x in sheet.stats if isinstance(x.value, str)]
    is_flat = not any("." in one.stat for one in sheet.stats)
    return is_flat and any(
        one.answers_to(key) for key in varied if key not in sheet.names for one in quoted
    )


def _with_own_ranges(sheet: StatSheet) -> StatSheet:
    """Take such keys as min_hp and max_hp for ranges, in flat records, as in a wide sheet."""
    columns = list(map(str, sheet.lines[0][1:]))
    ends = dict(_range_columns([column for column in columns if "." not in column]))
    todays, of_ranges = sheet.todays, set(ends.values())
    stats = []
    for one in sheet.stats:
        limits = [str(todays[one.name].get(ends.get((one.stat, end), ""), "")) for end in _RANGE]
        if any(limits[:2]):
            stats.append(_stat(one.cell[0], one.name, one.stat, str(one.value), one.cell, limits))
        elif one.stat not in of_ranges:
            stats.append(one)
    return replace(sheet, stats=tuple(_with_usual_steps(stats, ends)))


def _has_suffix(source: object, *suffixes: str) -> bool:
    return str(source).lower().endswith(suffixes)


def varied(table: StatSheet, vary: Mapping[str, Any] | None) -> StatSheet:
    if vary is not None and not isinstance(vary, Mapping):
        raise InputError(
            f"{option_name('vary')} is {vary!r}. Give a dict, such as {{'hp': (300, 900)}}."
        )
    stats, steps = list(table.stats), last_places(table.stats)
    ranges = [
        (key, ends, [k for k, one in enumerate(stats) if one.answers_to(key)])
        for key, ends in (vary or {}).items()
    ]
    signs: dict[str, set[int]] = {}
    for one in stats:
        if not isinstance(one.value, str):
            signs.setdefault(one.stat, set()).add((one.value > 0) - (one.value < 0))
    # Apply the range of a single stat last, so that it overrides a range for everyone.
    for key, ends, chosen in sorted(ranges, key=lambda one: len(one[2]) == 1):
        if not chosen:
            position(key, list(dict.fromkeys(one.stat for one in stats)), "stat")
        for k in chosen:
            stats[k] = replace(stats[k], range=_range_from(key, ends, stats[k], steps, signs))
    return _with_kinds_checked(replace(table, stats=tuple(stats)))


def _long(lines: Lines, has_elements: bool) -> StatSheet:
    records = records_in(lines, _LONG, _RANGE)
    for heading in records.ignored:
        if hint := suggestion(heading[:4], [x for x in _RANGE if x not in records.columns]):
            raise InputError(f"The column {shorten(heading)} would be ignored.{hint}")
    names, kinds = (first_spellings(row[key] for _, row in records.rows) for key in _LONG[:2])
    _check_counts([names[row["name"]] for _, row in records.rows], has_elements)
    stats: dict[tuple[str, str], Stat] = {}
    for place, (line, row) in enumerate(records.rows, 1):
        key = names[row["name"]], kinds[row["stat"]]
        if blank := [column for column in _LONG if not row[column]]:
            raise InputError(f"Line {line} has no {listing(blank, last='or')}. Fill it in.")
        if key in stats:
            raise InputError(f"Line {line} gives the {key[1]} of {key[0]} again. Keep one line.")
        cell = place, records.places["value"]
        stats[key] = _stat(line, *key, row["value"], cell, [row.get(end, "") for end in _RANGE])
    notes = tuple(note for note in records.notes if not note.startswith("Ignored"))
    return _sheet(stats.values(), lines, replace(records, notes=notes))


def _wide(lines: Lines, has_elements: bool) -> StatSheet:
    header = _wide_header(lines)
    name, *columns = sorted(header, key=lambda cell: rank_as_names(heading_key(cell)))
    records = records_in(lines, [name], columns)
    ends = dict(_range_columns(columns))
    of_ranges = set(ends.values())
    columns = [column for column in columns if column not in of_ranges]
    holders = [row[name] for _, row in records.rows for column in columns if row[column]]
    _check_counts(holders, has_elements)
    stats: list[Stat] = []
    seen: set[str] = set()
    for place, (line, row) in enumerate(records.rows, 1):
        if not row[name] or name_key(row[name]) in seen:
            raise InputError(
                f"Line {line} has a blank or repeated {name}. Give each one line, or use the "
                f"columns {listing(_LONG + _RANGE)}."
            )
        seen.add(name_key(row[name]))
        for column in columns:
            if row[column]:
                cell = place, records.places[column]
                limits = [row.get(ends.get((column, end), ""), "") for end in _RANGE]
                stats.append(_stat(line, row[name], column, row[column], cell, limits))
    return _sheet(_with_usual_steps(stats, ends), lines, records)


def _with_usual_steps(stats: Sequence[Stat], ends: Container[tuple[str, str]]) -> Iterator[Stat]:
    """Give a range without a column of steps the last decimal place of its stat's numbers."""
    steps = last_places(stats)
    for one in stats:
        if one.range and (one.stat, "step") not in ends:
            yield replace(one, range=replace(one.range, step=steps[one.stat]))
        else:
            yield one


def _check_counts(holders: Sequence[str], has_elements: bool) -> None:
    """Refuse too many strategies or stats, before any is built. `holders` has each stat's name."""
    if not has_elements and (strategies := len(set(holders) - {SHARED})) > MOST_STRATEGIES:
        raise wrong_number_of_strategies(strategies)
    if len(holders) > _MOST_STATS:
        raise InputError(
            f"It has {len(holders):,} stats, and the limit is {_MOST_STATS:,}. {STATS.advice}"
        )


def _wide_header(lines: Lines) -> list[str]:
    """The last line of several words before the numbers begin."""
    header: list[str] = []
    for _, cells in lines.rows:
        has_numbers = any(number_or_none(cell) is not None for cell in cells)
        if has_numbers and header and sum(map(bool, cells)) > 1:
            if cells[0] and not header[0]:
                header[0] = "name"  # In `lines` too. A sheet may leave its corner blank.
            return [cell for cell in header if cell]
        words = [cell for cell in cells if re.search(r"\w", cell) and cell[0] not in "(["]
        least_words = 2 if cells[0] else 1
        if not has_numbers and len(words) >= max(least_words, sum(map(bool, header))):
            header = cells
    raise InputError(
        f"It has no header with numbers under it. Give the columns {listing(_LONG + _RANGE)}, or "
        "a column of names and one for each stat."
    )


def rank_as_names(key: str) -> int:
    return _NAME_HEADINGS.index(key) if key in _NAME_HEADINGS[:-1] else len(_NAME_HEADINGS)


def _range_columns(columns: Sequence[str]) -> Iterator[tuple[tuple[str, str], str]]:
    """Find such pairs as min_hp and max_hp beside hp. One without the other is its own stat."""
    by_key = {heading_key(column): column for column in columns}
    found = {
        (by_key[stat], match["end"] or match["last"]): column
        for key, column in by_key.items()
        if (match := _RANGE_HEADING.fullmatch(key))
        and (stat := match["stat"] or match["of"]) in by_key
    }
    for (stat, end), column in found.items():
        if {(stat, "min"), (stat, "max")} <= found.keys():
            yield (stat, end), column


def _stat(
    line: int, name: str, stat: str, text: str, cell: tuple[int, int], ends: Sequence[str]
) -> Stat:
    try:
        if not any(ends[:2]):
            return Stat(name, stat, number_or_text(text), cell)
        low, high = (to_number(ends[k], f"The {_RANGE[k]} of {name}:{stat}") for k in (0, 1))
        step = to_number(ends[2], f"The step of {name}:{stat}") if ends[2] else None
        return Stat(name, stat, number_or_text(text), cell, Range(low, high, step or None))
    except InputError as error:
        raise InputError(f"Line {line}: {error}") from None


def _sheet(stats: Iterable[Stat], lines: Lines, records: Records) -> StatSheet:
    """Build the sheet, with its cells as values and as typed. Such a cell as 007 stays text."""
    places = {line: place for place, (line, _) in enumerate(lines.rows)}
    values, typed = [], []
    kept = [records.top, *(places[line] for line, _ in records.rows)]
    for place in kept:
        plain = lines.rows[place][1]
        values.append(tuple(x if re.match(r"0\d", x) else number_or_text(x) for x in plain))
        typed.append(tuple(map(_typed_cell, lines.grid.line(place), plain)))
    separator = ";" if lines.grid.has_semicolons else ","
    has_points = any(isinstance(x, Verbatim) and "." in x for line in typed for x in line)
    decimal = "," if separator == ";" and not has_points else lines.decimal
    # A CSV file's own cells are no more formulas than they were. Another format's text could be.
    if _has_suffix(lines.source, ".csv") and lines.grid.columns is not None:
        typed = [tuple(map(Verbatim, lines.grid.text[place].tolist())) for place in kept]
    spelling = SheetSpelling(tuple(typed), decimal, separator)
    return StatSheet(tuple(stats), tuple(values), spelling, records.notes)


def _typed_cell(cell: str, plain: str) -> Verbatim | str:
    return clean_name(cell) if number_or_none(plain) is None else Verbatim(cell)


def _with_switches(stats: Sequence[Stat]) -> tuple[Stat, ...]:
    """Make a `bool` of each stat that is always TRUE or FALSE. As text, both would be true."""
    switches = [_SWITCHES.get(str(one.value).casefold()) for one in stats]
    pairs = list(zip(stats, switches, strict=True))
    others = {one.stat for one, switch in pairs if switch is None}
    return tuple(one if one.stat in others else replace(one, value=bool(x)) for one, x in pairs)


def _with_kinds_checked(sheet: StatSheet) -> StatSheet:
    """Refuse text in a stat that is tuned for others, and note it in one that is only a number."""
    numeric = {one.stat for one in sheet.stats if one.is_number}
    tuned = {one.stat for one in sheet.stats if one.range}
    texts = [one for one in sheet.stats if isinstance(one.value, str) and one.stat in numeric]
    for one in texts:
        if one.stat in tuned:
            raise InputError(
                f"{one.label} is {shorten(str(one.value))}, where others have a number. Correct it."
            )
    if not texts:
        return sheet
    cells = listing(f"{one.label} ({shorten(str(one.value))})" for one in texts)
    return replace(
        sheet, notes=(*sheet.notes, f"Kept as text, though others are numbers: {cells}.")
    )


def _range_from(
    key: str, ends: Any, one: Stat, steps: Mapping[str, float], signs: Mapping[str, set[int]]
) -> Range:
    given = ends.split(",") if isinstance(ends, str) else ends
    if not isinstance(given, Sequence) or len(given) not in (2, 3):
        raise InputError(
            f"The range of {key} is {ends!r}. Give two ends and any step, as in "
            '"300,900,10" or "50%,200%".'
        )
    today = to_number(str(one.value), f"{one.label}, which is to vary,")
    if isinstance(one.value, str):
        raise InputError(f"{one.label} is the text {one.value!r}. Write it as a plain number.")
    low, high = (str(end).strip() for end in given[:2])
    are_changes = high.startswith("+")

    def amount(end: str) -> float:
        number = to_number(end.removesuffix("%"), f"An end of the range of {key}")
        if are_changes:
            return today + number * (abs(today) / 100 if end.endswith("%") else 1)
        return number * today / 100 if end.endswith("%") else number

    pair = [without_dust(amount(end)) for end in (low, high)]
    if len(given) == 3:
        step = None if given[2] in (None, 0, "0") else to_positive(given[2], f"The step of {key}")
    else:
        step = one.range.step if one.range else steps[one.stat]
    if today < 0 and high.endswith("%") and not are_changes:
        pair.reverse()  # The larger share of a negative number is the lower end.
    least = _least_size(today, step or steps[one.stat], signs[one.stat]) if are_changes else 0
    sides = {1 if today > 0 else -1} if today else signs[one.stat] - {0}
    # Only an end that is given outright may change the sign.
    if sides == {1} and (are_changes or low.endswith("%")):
        pair[0] = max(pair[0], least)
    if sides == {-1} and (are_changes or low.endswith("%")):
        pair[1] = min(pair[1], 0 - least)
    return Range(pair[0], pair[1], step)


def _least_size(today: float, step: float, signs: set[int]) -> float:
    """Return how near to 0 changes take a stat: to its last step before 0, unless some have 0."""
    if 0 in signs:
        return 0
    return without_dust(abs(today) - step * (math.ceil(without_dust(abs(today) / step)) - 1))


def last_places(stats: Sequence[Stat]) -> dict[str, float]:
    """Find the step that each stat's numbers have: 1 if whole, and 0.01 for 0.7 and 0.85."""
    places: dict[str, int] = {}
    for one in stats:
        if one.is_number:
            own = -int(Decimal(repr(one.value)).as_tuple().exponent)
            places[one.stat] = max(places.get(one.stat, 0), own)
    return {stat: float(f"1e-{min(count, 6)}") for stat, count in places.items()}
