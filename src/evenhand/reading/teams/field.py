"""Tables of each strategy's record against the field, which name no opponents."""

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.numeric import Floats, first_true
from evenhand.reading.long import patches
from evenhand.reading.long import read as long
from evenhand.reading.long.figures import Figures
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.table import LongTable
from evenhand.reading.options import Options
from evenhand.reading.teams import members
from evenhand.reading.text.cells import Kind
from evenhand.reading.text.grid import shorten

_ASSUMED_GAMES = 2500  # For the average line of a table that does not count its games.


def read(
    table: LongTable, headings: Headings, mark: str, options: Options, notes: list[str]
) -> Matches:
    table = long.filtered(table, headings, options, mark, notes)
    names, (picks,) = members.strategies([[table.columns[headings.roles["row"]]]], options, notes)
    is_named = picks[:, 0] >= 0
    table, picks = table.without(~is_named, "without a strategy", notes), picks[is_named]
    if not table.size:
        raise InputError("No line has a strategy and a record. Fill them in.")
    figures = Figures(table, headings, mark, options)
    results = _from_rates(figures, notes) if "value" in headings.roles else figures.games().counts
    table.without(results.sum(axis=1) == 0, "without games", notes)
    notes.append(
        "Took each line as a record against the field. Such a table can't show counters, and its "
        "win rates mix strength with the players' skill."
    )
    return Matches(
        names=tuple(names),
        members=np.stack([picks, np.full_like(picks, NOBODY)], axis=1),
        results=results * table.repeats[:, None],
        is_ordered=False,
        has_assumed_games="value" in headings.roles and "games" not in headings.roles,
        **patches.of(table, headings, options),
    )


def _from_rates(figures: Figures, notes: list[str]) -> Floats:
    rates = _numbers(figures, "value")
    top = figures.options.out_of or (100 if np.nanmax(rates, initial=0) > 1 else 1)
    outcomes = figures.shares_of_outcomes(rates, top)
    if "games" in figures.roles:
        games = _numbers(figures, "games")
    else:
        picked = _numbers(figures, "picked") if "picked" in figures.roles else np.ones(len(rates))
        games = _ASSUMED_GAMES * picked / np.nanmean(picked)
        shares = ", shared out by pick rate" if "picked" in figures.roles else ""
        notes.append(
            f"The table has no numbers of games, so it was taken to have {_ASSUMED_GAMES:,} a line"
            f"{shares}. Intervals are only as good as that guess: add a column called games."
        )
    return np.asarray(np.nan_to_num(outcomes * games[:, None]))


def _numbers(figures: Figures, role: str) -> Floats:
    column = figures.table.columns[figures.roles[role]]
    cells = column.meanings(figures.decimal)
    kinds, numbers = cells.kinds[column.codes, 0], cells.numbers[column.codes, 0]
    is_other = (kinds > Kind.MIRROR) & ~np.isin(kinds, (Kind.NUMBER, Kind.PERCENT))
    if (k := first_true(is_other | (numbers < 0))) is not None:
        raise InputError(
            f"Line {figures.table.lines[k]} has {shorten(column[k])} under "
            f"{figures.headings.label(figures.roles[role])}. Give a number of 0 or more."
        )
    has_both = (kinds == Kind.PERCENT).any() and (numbers[kinds == Kind.NUMBER] > 1).any()
    return np.asarray(np.where(has_both & (kinds == Kind.NUMBER), numbers / 100, numbers))
