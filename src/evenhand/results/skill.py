"""Raw win rates beside those at equal skill, as every result of a fitted log shows them."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.fitted import Fit
from evenhand.problems.game import Game, fit_of, matches_of
from evenhand.problems.matches import from_the_other_side
from evenhand.problems.messages import listing, with_sides
from evenhand.problems.numeric import Floats
from evenhand.results.tables import Column, Table

_RISK = 0.05
_POINTS = np.array([1, 0, 0.5])  # For a win, a loss and a draw.


@dataclass(frozen=True)
class SkillLine:
    """One strategy of a log. Its win rates run from 0 to 1, and are against an even field.

    Attributes:
        side: "row", or "col" if the sides differ. A column's win rates are still the row player's.
        name: The strategy.
        pick_rate: Its share of its side's picks.
        raw: Its win rate as the games went.
        equal_skill: Its win rate between equally good players.
        interval: The lowest and the highest such rate that fit the log. All strategies' intervals
            hold at once with 95% confidence.
    """

    side: str
    name: str
    pick_rate: float
    raw: float
    equal_skill: float
    interval: tuple[float, float]


@dataclass(frozen=True)
class SkillReport:
    """What a fit at equal skill found. It is the `skill` of `read`, `nash` and `balance`.

    Attributes:
        by: "ratings", "players" or both.
        solver: Who found the fit.
        strategies: A `SkillLine` for each strategy, the rows first.
        first_player: The win rate of the side that is listed first, all else being even. None if
            the log can't tell, as one of winners and losers can't.
        first_player_interval: Its 95% interval, or None.
    """

    by: tuple[str, ...]
    solver: str
    strategies: tuple[SkillLine, ...]
    first_player: float | None
    first_player_interval: tuple[float, float] | None

    @property
    def _names(self) -> list[str]:
        rows, cols = ([x.name for x in self.strategies if x.side == k] for k in ("row", "col"))
        return with_sides(rows, cols)

    @property
    def _rate_name(self) -> str:
        return "The row player's win rate" if self.strategies[-1].side == "col" else "Win rate"

    @property
    def _equal(self) -> str:
        return "rating" if self.by == ("ratings",) else "skill"

    def _table(self) -> Table:
        lines = self.strategies
        columns = [
            Column("Strategy", self._names),
            Column("Pick rate", [line.pick_rate for line in lines], ".1%"),
            Column("Raw", [line.raw for line in lines], ".1%"),
            Column(f"Equal {self._equal}", [line.equal_skill for line in lines], ".1%"),
            Column("From", [line.interval[0] for line in lines], ".1%"),
            Column("To", [line.interval[1] for line in lines], ".1%"),
        ]
        return Table(columns, f"{self._rate_name}s against an even field, with 95% intervals:")

    def _summary(self) -> str:
        fitted = (
            f"The chart is at equal {self._equal}, by {listing(self.by)} (solver {self.solver})."
        )
        if self.first_player_interval is None:
            return fitted
        low, high = self.first_player_interval
        return (
            f"{fitted}\nAll else being even, the side that is listed first wins "
            f"{self.first_player:.1%} ({low:.1%} to {high:.1%})."
        )


def raw_rates(game: Game, fit: Fit, field: Floats) -> tuple[list[float], list[float]]:
    """Return each strategy's games and raw win rate. A duel's is against the field that it met."""
    matches = matches_of(game)
    if matches and not matches.is_of_duels:
        games = matches.records.sum(axis=1)
        rates = _shares(matches.records @ _POINTS, games)
        return (0 * games if matches.has_assumed_games else games).tolist(), rates.tolist()
    counts = np.zeros((*field.shape, 3))
    if matches and matches.patch_names:  # The chart pools the patches.
        np.add.at(counts, tuple(matches.members[:, :, 0].T), matches.results)
        counts += from_the_other_side(counts)
    elif game.counts is not None:
        counts[: fit.height, fit.cols] = game.counts
        counts[fit.height :] = from_the_other_side(counts)[fit.height :]
    else:  # A saved fit may have only its observed chart.
        raw = fit.raw_payoffs / (game.out_of or 1)
        rates = np.r_[raw @ field[0, fit.cols], 1 - field[-1, : fit.height] @ raw]
        return fit.games.tolist(), rates[: len(field)].tolist()
    is_mirror = np.eye(len(field), dtype=bool)
    counts[is_mirror] = 1, 1, 0
    played = counts.sum(axis=2)
    weights = field * (played > 0)
    points = (weights * (counts @ _POINTS) / np.where(played > 0, played, 1)).sum(axis=1)
    rates = _shares(points, weights.sum(axis=1))
    return (played * ~is_mirror).sum(axis=1).tolist(), rates.tolist()


def _shares(points: Floats, games: Floats) -> Floats:
    """A strategy with no games counts as even."""
    return np.asarray(np.divide(points, games, out=np.full(len(games), 0.5), where=games > 0))


def skill_parts(report: SkillReport | None) -> list[str | Table]:
    return [report._table(), report._summary()] if report else []


def skill_report(game: Game) -> SkillReport | None:
    """Report on the chart's fit at equal skill, or return None if it has none."""
    if (fit := fit_of(game)) is None or not fit.by:
        return None
    top, field, size = game.out_of or 1.0, fit.field(), len(fit.games)
    strategies = [*(("row", x) for x in game.rows), *(("col", x) for x in game.cols)][:size]
    shown = np.r_[game.payoffs.mean(axis=1), game.payoffs.mean(axis=0)][:size] / top
    raw = np.array(raw_rates(game, fit, field)[1])
    raw[fit.height :] = 1 - raw[fit.height :]
    intervals = fit.intervals(field, _RISK)
    intervals[fit.height :] = 1 - intervals[fit.height :, ::-1]
    figures = np.c_[fit.picks, raw, shown, intervals]
    lines = (
        SkillLine(side, name, picks, before, after, (low, high))
        for (side, name), (picks, before, after, low, high) in zip(
            strategies, figures.tolist(), strict=True
        )
    )
    edge = fit.first_player
    return SkillReport(fit.by, fit.solver, tuple(lines), edge and edge[0], edge and edge[1:])
