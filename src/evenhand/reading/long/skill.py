"""The columns of a log that say who played, or how well they were rated."""

import unicodedata
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted
from evenhand.problems.numeric import Floats, Ints, first_cell
from evenhand.problems.options import option
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.reading.long.figures import Figures, GameCounts
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.roles import beside
from evenhand.reading.long.sides import find_pairs, is_reversed
from evenhand.reading.long.table import CodedColumn, LongTable, first_entries, shared_codes
from evenhand.reading.long.tally import Matchups
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Kind, is_value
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


def note_unused(headings: Headings, notes: list[str]) -> None:
    """Point out unused columns of ratings or players, without which win rates can mislead."""
    roles = headings.roles
    pairs = [x for x in find_pairs(headings.header) if not {*x.columns} & {*headings.sides}]
    players = [(roles["row_player"], roles["col_player"])] if "row_player" in roles else []
    rated = [x for x in pairs if x.holds_ratings] + [x for x in pairs if x.stem == ("rank",)]
    found = {
        "ratings": [x.columns for x in rated if _has_numbers(headings, x.first)],
        "players": players + [x.columns for x in pairs if x.holds_players],
    }
    advice = []
    for keyword, candidates in found.items():
        if usable := [pair for pair in candidates if _goes_with_sides(headings, pair)]:
            advice.append(headings.as_option(keyword, usable[0]))
    if advice:
        notes.append(
            "These win rates mix the strategies' strength with their players' skill, which the "
            f"log has columns for. For win rates at equal skill, give {' or '.join(advice)}."
        )


def _has_numbers(headings: Headings, j: int) -> bool:
    return any(map(is_value, headings.sample.text[headings.top :, j].tolist()))


def _goes_with_sides(headings: Headings, pair: tuple[int, int]) -> bool:
    try:
        beside(headings.header, headings.sides, pair)
    except InputError:
        return False
    return True


def match_log(
    matchups: Matchups, games: GameCounts, figures: Figures, is_twice: bool, notes: list[str]
) -> MatchLog:
    """The entries with their ratings and players. `is_twice` if each game has a line a side."""
    options, headings = figures.options, figures.headings
    options.refuse("A fit of skill takes the log's lines as they are", ["transpose", "average"])
    won, lost, drawn = games.counts.T * matchups.table.repeats / (2 if is_twice else 1)
    log = MatchLog(
        names=tuple(matchups.roster),
        first=matchups.first,
        second=matchups.second,
        wins=won + drawn / 2,
        games=won + lost + drawn,
        is_ordered=not (headings.is_by_result or is_twice) and bool(won.any() and lost.any()),
    )
    log = _with_columns(log, figures, matchups.table, notes)
    if is_reversed(headings.header, headings.sides) and matchups.is_one_roster(options.symmetric):
        log = _swapped(log)
    # In a mirror match, the winning strategy's name does not tell which side won.
    return log.lines(log.first != log.second) if games.spelling == "name" else log


def _swapped(log: MatchLog) -> MatchLog:
    """Swap the sides of every line, so that the first player comes first."""
    return replace(
        log,
        first=log.second,
        second=log.first,
        wins=log.games - log.wins,
        ratings=None if log.ratings is None else log.ratings[:, ::-1],
        players=None if log.players is None else log.players[:, ::-1],
    )


def _with_columns(log: MatchLog, figures: Figures, table: LongTable, notes: list[str]) -> MatchLog:
    for keyword, pair in skill_columns(figures.headings, figures.options).items():
        columns = [table.columns[j] for j in pair]
        if keyword == "ratings":
            ratings = _ratings(columns, figures.decimal)
            log, missing = replace(log, ratings=ratings), np.isnan(ratings)
        else:
            players = _players(columns)
            log, missing = replace(log, players=players), players < 0
        if cell := first_cell(missing):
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
    return log


def _ratings(columns: list[CodedColumn], decimal: str) -> Floats:
    def numbers(column: CodedColumn) -> Floats:
        cells = column.meanings(decimal)
        ratings: Floats = np.where(cells.kinds == Kind.NUMBER, cells.numbers, np.nan)[:, 0]
        return ratings.take(column.codes)

    return np.column_stack(list(map(numbers, columns)))


def _players(columns: list[CodedColumn]) -> Ints:
    """Number the players as they appear, with -1 for none. Case counts, as it does in many ids."""

    def key(cell: str) -> str:
        return unicodedata.normalize("NFKC", cell).strip().removesuffix(".0")

    codes = np.column_stack(shared_codes(columns, key))
    is_known = ~np.column_stack([x.meets(lambda x: key(x).lower() in _NO_PLAYER) for x in columns])
    known, numbers = codes[is_known], np.full(codes.max() + 1, -1)
    order = known[first_entries(known, len(numbers))]
    numbers[order] = np.arange(len(order))
    return numbers[codes]
