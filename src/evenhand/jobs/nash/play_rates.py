"""Equilibria for figures, with their ranges where those are quick to find."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass

from evenhand.jobs.nash.function import nash
from evenhand.jobs.nash.result import NashResult
from evenhand.problems.errors import SolverError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.reports.figures.drawing import BLUE, ORANGE, Drawing
from evenhand.reports.figures.strategy_bars import Ranges, Series
from evenhand.reports.intervals import Intervals

# Ranges take two LPs for each strategy, and the equilibrium takes one in all.
_MOST_CELLS_FOR_RANGES, _MOST_CELLS_FOR_A_PAGE = 12_500, 40_000
_SECONDS_FOR_RANGES = 60

ONE_OF_MANY = "Ranges are slow to find for this chart, so this is one equilibrium of perhaps many."
_RANGES = (
    "A bar runs from the lowest to the highest play rate over all equilibria, and is a dot where "
    "they all agree."
)
_INEXACT = " The balance is not exact, and the slightest edge can take a play rate to 0."


@dataclass(frozen=True)
class Side:
    """One side's play rates. `ranges` are its lowest and highest, if they are known."""

    title: str
    names: tuple[str, ...]
    rates: Floats
    ranges: Floats | None


def has_quick_ranges(game: Game) -> bool:
    return game.payoffs.size <= _MOST_CELLS_FOR_RANGES


def is_quick(game: Game) -> bool:
    return game.payoffs.size <= _MOST_CELLS_FOR_A_PAGE


def solved(game: Game) -> NashResult:
    if has_quick_ranges(game):
        with suppress(SolverError):  # A figure without ranges says so, and is better than none.
            return nash(
                game, ranges=True, as_observed=True, samples=0, time_limit=_SECONDS_FOR_RANGES
            )
    return nash(game, as_observed=True, samples=0)


def sides_of(found: NashResult, is_shared: bool, ranged: NashResult | None = None) -> list[Side]:
    """List the sides, or one if they are alike. The ranges come from `ranged`, if it is given."""
    ranged = ranged or found
    rows = Side("Rows", found.rows, found.row_strategy, ranged.row_ranges)
    if is_shared:
        return [Side("Play rates", rows.names, rows.rates, rows.ranges)]
    return [rows, Side("Columns", found.cols, found.col_strategy, ranged.col_ranges)]


def before_and_after(
    before: Sequence[Side],
    after: Sequence[Side],
    is_balanced: bool,
    uncertainty: Intervals | None = None,
) -> Drawing:
    def series(label: str, colour: str, side: Side) -> Series:
        if side.ranges is None:
            return Series(f"{label}, one equilibrium", colour, rates=side.rates)
        return Series(label, colour, side.ranges)

    panels = []
    for side, (old, new) in enumerate(zip(before, after, strict=True)):
        intervals = [uncertainty.play_rates(side, "Before, ")] if uncertainty else []
        shown = [series("Before", ORANGE, old), *intervals, series("After", BLUE, new)]
        panels.append(Ranges(old.title, old.names, shown))
    caption = ONE_OF_MANY if before[0].ranges is None or after[0].ranges is None else _RANGES
    if not is_balanced:
        caption += _INEXACT
    return Drawing("What optimal players choose", caption, [panels])
