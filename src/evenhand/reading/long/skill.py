"""The columns of a log that say who played, or how well they were rated."""

import unicodedata
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.messages import AboutObserved, counted
from evenhand.problems.numeric import Floats, Ints, Mask, first_cell
from evenhand.problems.options import option
from evenhand.reading.long import patches
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.sides import beside, is_reversed
from evenhand.reading.long.table import CodedColumn, LongTable, first_entries, shared_codes
from evenhand.reading.long.tally import Matchups
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Kind
from evenhand.reading.text.grid import shorten

_NO_PLAYER = {"", "-", "?", "n/a", "#n/a", "nan", "null", "none", "unknown", "anonymous"}


def skill_columns(headings: Headings, options: Options) -> dict[str, tuple[int, int]]:
    """The columns that `ratings` and `players` name, each with the row's first."""
    found = {}
    for keyword, given in (("ratings", options.ratings), ("players", options.players)):
        if given is None:
            continue
        first, second = (headings.place(column, keyword) for column in given)
        if first == second or {first, second} & set(headings.sides):
            sides = " and ".join(map(headings.label, headings.sides))
            raise InputError(
                f"{option(keyword)} needs two different columns, other than those of the "
                f"strategies. If those are not {sides}, "
                f"name them with {option('columns')}."
            )
        found[keyword] = beside(headings.header, headings.sides, (first, second))
    return found


def columns_in_use(
    headings: Headings, options: Options
) -> dict[str, tuple[tuple[int, ...], tuple[int, ...]]]:
    """Each side's columns of ratings and of players, as the options name them or by their roles."""
    found = {}
    for keyword in ("ratings", "players"):
        if ours := headings.columns(f"row_{keyword[:-1]}"):
            found[keyword] = ours, headings.columns(f"col_{keyword[:-1]}")
    return found | {x: ((j,), (k,)) for x, (j, k) in skill_columns(headings, options).items()}


def note_unused(headings: Headings, notes: list[str]) -> None:
    """Point out unused columns of ratings or players, without which win rates can mislead."""
    found = columns_in_use(headings, Options()).items()
    if advice := [headings.as_option(x, ours + theirs) for x, (ours, theirs) in found]:
        note = (
            "These win rates mix the strategies' strength with their players' skill, which the "
            f"log has columns for. For win rates at equal skill, give {' or '.join(advice)}."
        )
        notes.append(AboutObserved(note))


def matches(
    matchups: Matchups, games: GameCounts, figures: Figures, is_twice: bool, notes: list[str]
) -> Matches:
    """The entries with their ratings and players. `is_twice` if each game has a line a side."""
    options, headings, table = figures.options, figures.headings, matchups.table
    results = games.counts * (table.repeats / (2 if is_twice else 1))[:, None]
    slots: dict[str, Any] = {"members": np.column_stack([matchups.first, matchups.second])}
    for keyword, ((j,), (k,)) in columns_in_use(headings, options).items():
        columns = [table.columns[j], table.columns[k]]
        if keyword == "ratings":
            slots[keyword] = ratings_in(columns, figures.decimal)
            missing = np.isnan(slots[keyword])
        else:
            slots[keyword] = player_numbers(columns)
            missing = slots[keyword] == NOBODY
        if getattr(options, keyword):
            _note_missing(keyword, missing, columns, table, notes)
        elif missing.all(axis=0).any():
            del slots[keyword]
    has_both = bool(results[:, 0].any() and results[:, 1].any())
    if is_reversed(headings.header, headings.sides) and matchups.is_one_roster(options.symmetric):
        # The first player comes first.
        slots, results = {x: own[:, ::-1] for x, own in slots.items()}, results[:, [1, 0, 2]]
    found = Matches(
        names=tuple(matchups.roster),
        results=results,
        is_ordered=has_both and not (headings.is_by_result or is_twice),
        **{keyword: own[:, :, None] for keyword, own in slots.items()},
        **patches.of(table, headings, options),
    )
    # In a mirror match, the winning strategy's name does not tell which side won.
    is_told = (matchups.first != matchups.second) | (games.spelling != "name")
    return found.only(is_told & results.any(axis=1))


def _note_missing(
    keyword: str, missing: Mask, columns: list[CodedColumn], table: LongTable, notes: list[str]
) -> None:
    if not (cell := first_cell(missing)):
        return
    k, side = cell
    lacking, first = missing[:, 0] | missing[:, 1], shorten(columns[side][k])
    if lacking.all():
        raise InputError(
            f"No line has both {keyword}: line {table.lines[k]} has {first}. Give "
            f"{option(keyword)} other columns."
        )
    notes.append(
        f"Found no {keyword[:-1]} for a side on "
        f"{counted(int(table.repeats[lacking].sum()), 'line')}: "
        f"{table.name_lines(lacking)}. The first has {first}."
    )


def ratings_in(columns: list[CodedColumn], decimal: str) -> Floats:
    def numbers(column: CodedColumn) -> Floats:
        cells = column.meanings(decimal)
        ratings: Floats = np.where(cells.kinds == Kind.NUMBER, cells.numbers, np.nan)[:, 0]
        return ratings.take(column.codes)

    return np.column_stack(list(map(numbers, columns)))


def player_numbers(columns: list[CodedColumn]) -> Ints:
    """Number the players as they appear, with -1 for none. Case counts, as it does in many ids."""

    keys = {
        text: unicodedata.normalize("NFKC", text).strip().removesuffix(".0")
        for text in set().union(*(column.texts for column in columns))
    }
    nobodies = {text for text, key in keys.items() if key.lower() in _NO_PLAYER}
    codes = np.column_stack(shared_codes(columns, keys.__getitem__))
    is_known = ~np.column_stack([column.meets(nobodies.__contains__) for column in columns])
    known, numbers = codes[is_known], np.full(codes.max() + 1, NOBODY, np.int32)
    order = known[first_entries(known, len(numbers))]
    numbers[order] = np.arange(len(order))
    return numbers[codes]
