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
    rates, are_percentages = _numbers(figures, "value")
    if are_percentages:  # They have their own scale, whatever the chart's is to be.
        rates = rates * (figures.options.out_of or 1)
    outcomes = figures.shares_of_outcomes(rates)
    if "games" in figures.roles:
        games, _ = _numbers(figures, "games")
    else:
        games = np.full(len(rates), _games_as_exact_as(outcomes[:, 0]))
        if "picked" in figures.roles:  # They weight the lines of one strategy, such as its roles.
            picked, _ = _numbers(figures, "picked")
            games *= picked / picked[picked > 0].min(initial=np.inf)
        notes.append(
            "The table has no numbers of games, so its win rates are taken as exact to their last "
            "digit, as in any chart without them. To allow for chance, add a column called games."
        )
    return np.asarray(np.nan_to_num(outcomes * games[:, None]))


def _games_as_exact_as(shares: Floats) -> float:
    """Return the games whose variance, 1/4n, is that of rounding these win rates, step²/12."""
    percents = 100 * shares[~np.isnan(shares)]
    step = 0.01 if np.allclose(percents, percents.round()) else 0.001
    return 3 / step**2


def _numbers(figures: Figures, role: str) -> tuple[Floats, bool]:
    """Return a column's numbers, and whether percent signs have made them shares of 1."""
    column = figures.table.columns[figures.roles[role]]
    cells = column.meanings(figures.decimal)
    kinds, numbers = cells.kinds[column.codes, 0], cells.numbers[column.codes, 0]
    is_other = (kinds > Kind.MIRROR) & ~np.isin(kinds, (Kind.NUMBER, Kind.PERCENT))
    if (k := first_true(is_other | (numbers < 0))) is not None:
        raise InputError(
            f"Line {figures.table.lines[k]} has {shorten(column[k])} under "
            f"{figures.headings.label(figures.roles[role])}. Give a number of 0 or more."
        )
    has_signs, is_bare = bool((kinds == Kind.PERCENT).any()), kinds == Kind.NUMBER
    if has_signs and (numbers[is_bare] > 1).any():
        numbers = np.where(is_bare, numbers / 100, numbers)
    return numbers, has_signs
