"""The strategies, players and ratings in a table's slots, as arrays with a column for each slot."""

import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

from evenhand.problems.errors import InputError
from evenhand.problems.matches import NOBODY
from evenhand.problems.numeric import Floats, Ints, Mask, first_true
from evenhand.reading.long.body import is_unknown
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.skill import player_numbers, ratings_in
from evenhand.reading.long.table import CodedColumn, LongTable
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.labels import spellings
from evenhand.reading.text.lists import FLAGS, NAME_BREAK, flag_key, mostly_flags, splitter

UNKNOWN = -2  # A slot that someone filled, though the log does not say who.
_EMPTY = ("", "-", "none", "null", "nan", "n/a", "-1")


def slot_columns(table: LongTable, headings: Headings, columns: Sequence[int]) -> list[CodedColumn]:
    """Return a column for each slot. A column of lists gives as many as its longest has."""
    slots = []
    for j in columns:
        # A side whose lists mostly have one member is split as the other side is.
        alike = (j, *headings.sides) if j in headings.sides else (j,)
        column = table.columns[j]
        split = next(filter(None, (splitter(headings.body(k)) for k in alike)), None)
        if split is None:
            slots.append(column)
            continue
        column = column.compacted()
        lists = list(map(split, column.texts))
        width = max([1, *map(len, lists)])
        check_size(width * len(column.codes))
        for k in range(width):
            slot = CodedColumn.of(own[k] if k < len(own) else "" for own in lists)
            slots.append(CodedColumn(slot.texts, slot.codes.astype(np.int32)[column.codes]))
    return slots


def strategies(
    sides: Sequence[Sequence[CodedColumn]], options: Options, notes: list[str]
) -> tuple[list[str], list[Ints]]:
    """Return the names, and for each side the place among them of each entry's members."""
    cells = {x: _as_id(x) for column in chain(*sides) for x in column.compacted().texts}
    codes = {x: NOBODY for x in cells if x.strip().casefold() in _EMPTY}
    codes |= {x: UNKNOWN for x in cells if x not in codes and is_unknown(x, options)}
    name = spellings((cells[x] for x in cells if x not in codes), options.rename, notes)
    names = list(dict.fromkeys(name.values()))
    if all(map(str.isdecimal, names)):
        names.sort(key=int)
    places = {one: k for k, one in enumerate(names)}
    codes |= {x: places[name[cells[x]]] for x in cells if x not in codes}
    # A large log's memory and time depend on this type.
    kind = np.int16 if len(names) < 2**15 - 1 else np.int32
    return names, [_stacked(side, codes, kind) for side in sides]


def _as_id(cell: str) -> str:
    """Drop the .0 that pandas adds to the ids of a column with blanks."""
    return (
        cell.strip()[:-2] if cell.strip().removesuffix(".0").isdecimal() and "." in cell else cell
    )


def _stacked(columns: Sequence[CodedColumn], codes: dict[str, int], kind: DTypeLike) -> Ints:
    stacked = np.empty((len(columns), len(columns[0].codes)), kind)
    for slot, column in zip(stacked, columns, strict=True):
        slot[:] = np.array([codes.get(x, NOBODY) for x in column.texts], kind)[column.codes]
    return stacked.T


def by_signs(
    table: LongTable, headings: Headings, options: Options, notes: list[str]
) -> tuple[list[str], list[Ints]]:
    """As `strategies`, from a column for each strategy with +1 and −1 for the two sides."""
    columns = headings.slots["signs"]
    titles = [headings.header[j] or str(k) for k, j in enumerate(columns, 1)]
    name = spellings(titles, options.rename, notes)
    names = list(dict.fromkeys(name.values()))
    signs = np.empty((len(table.lines), len(columns)), np.int8)
    for k, j in enumerate(columns):
        column = table.columns[j]
        meanings = column.meanings(".")
        numbers = np.where(meanings.filled, meanings.numbers, 0)[:, 0]
        if (bad := first_true(~np.isin(numbers, (-1, 0, 1))[column.codes])) is not None:
            raise InputError(
                f"Line {table.lines[bad]} has {shorten(column[bad])} under {headings.label(j)}. "
                "Give 1 for the first team, -1 for the second, and otherwise 0."
            )
        signs[:, k] = np.nan_to_num(numbers).astype(np.int8)[column.codes]
    places = np.array([names.index(name[title]) for title in titles], np.int32)
    sides = []
    for sign in (1, -1):
        entries, picks = np.nonzero(signs == sign)
        sides.append(spread(np.bincount(entries, minlength=len(signs)), places[picks], NOBODY))
    return names, sides


def are_flags(headings: Headings, columns: Sequence[int]) -> bool:
    """Whether a side has a column for each strategy, with 1 if it was picked and otherwise 0."""
    cells = [x for j in columns for x in headings.body(j) if x != headings.header[j]]
    return len(columns) > 2 and mostly_flags(cells)


def by_flags(
    table: LongTable,
    headings: Headings,
    sides: Sequence[Sequence[int]],
    options: Options,
    notes: list[str],
) -> tuple[list[str], list[Ints]]:
    """As `strategies`, from such columns. A name is its heading without the side's part."""
    titles = [_without_affixes([headings.header[j] for j in side]) for side in sides]
    name = spellings(chain(*titles), options.rename, notes)
    names, found = list(dict.fromkeys(name.values())), []
    for side, own in zip(sides, titles, strict=True):
        is_picked = np.column_stack([_flags(table, headings, j) for j in side])
        places = np.array([names.index(name[title]) for title in own], np.int32)
        found.append(spread(is_picked.sum(axis=1), places[np.nonzero(is_picked)[1]], NOBODY))
    return names, found


def _without_affixes(headings: list[str]) -> list[str]:
    """Drop the words that all the headings start with, and those that they all end with."""
    if not all(headings):
        return [str(k + 1) for k in range(len(headings))]
    start, end = _shared_start(headings), _shared_start([x[::-1] for x in headings])
    return [x[start : len(x) - end] or x for x in headings]


def _shared_start(texts: list[str]) -> int:
    """Return the length of the whole words that all the texts start with."""
    ends = (at.end() for at in re.finditer(NAME_BREAK, texts[0]))
    return max((k for k in ends if all(x.startswith(texts[0][:k]) for x in texts)), default=0)


def _flags(table: LongTable, headings: Headings, j: int) -> Mask:
    column = table.columns[j]
    if (bad := first_true(column.meets(lambda x: flag_key(x) not in FLAGS))) is not None:
        raise InputError(
            f"Line {table.lines[bad]} has {shorten(column[bad])} under {headings.label(j)}. Give 1 "
            "if the side picked it, and otherwise 0."
        )
    return column.meets(lambda x: FLAGS.get(flag_key(x)))


def spread(sizes: Ints, items: Any, blank: float) -> Any:
    """Deal the items in order into rows that take so many each, and fill those up with blanks."""
    count = len(sizes)
    check_size(count * int(sizes.max(initial=0)))
    if sizes.min() == sizes.max() > 0:
        return items.reshape(count, -1)
    rows = np.full((count, max(sizes.max(initial=0), 1), *items.shape[1:]), blank, items.dtype)
    rows[np.arange(rows.shape[1]) < sizes[:, None]] = items
    return rows.reshape(count, -1)


def players(sides: Sequence[Sequence[CodedColumn]]) -> list[Ints]:
    numbers = player_numbers(list(chain(*sides))).astype(np.int32)
    return np.split(numbers, np.cumsum([len(side) for side in sides])[:-1], axis=1)


def ratings(sides: Sequence[Sequence[CodedColumn]], decimal: str) -> list[Floats]:
    return [ratings_in(list(side), decimal) for side in sides]
