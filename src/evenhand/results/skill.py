"""Raw win rates beside those at equal skill, as every result of a fitted log shows them."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.game import Game, skill_of
from evenhand.problems.messages import listing, with_sides
from evenhand.problems.symmetry import is_symmetric
from evenhand.results.tables import Column, Table

_RISK = 0.05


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

    def _table(self) -> Table:
        lines = self.strategies
        columns = [
            Column("Strategy", self._names),
            Column("Pick rate", [line.pick_rate for line in lines], ".1%"),
            Column("Raw", [line.raw for line in lines], ".1%"),
            Column("Equal skill", [line.equal_skill for line in lines], ".1%"),
            Column("From", [line.interval[0] for line in lines], ".1%"),
            Column("To", [line.interval[1] for line in lines], ".1%"),
        ]
        return Table(columns, f"{self._rate_name}s against an even field, with 95% intervals:")

    def _summary(self) -> str:
        fitted = f"The chart is at equal skill, by {listing(self.by)} (solver {self.solver})."
        if self.first_player_interval is None:
            return fitted
        low, high = self.first_player_interval
        return (
            f"{fitted}\nAll else being even, the side that is listed first wins "
            f"{self.first_player:.1%} ({low:.1%} to {high:.1%})."
        )


def skill_parts(report: SkillReport | None) -> list[str | Table]:
    return [report._table(), report._summary()] if report else []


def skill_report(game: Game) -> SkillReport | None:
    """Report on the chart's fit at equal skill, or return None if it has none."""
    if (skill := skill_of(game)) is None:
        return None
    # These load SciPy.
    from evenhand.problems.review.evidence import Evidence
    from evenhand.problems.review.intervals import ComparedMatchups, win_rate_intervals

    top, symmetric = game.out_of or 1.0, is_symmetric(game)
    chart, raw = Evidence.of(game, top), skill.raw_payoffs / top
    strategies = [("row", name) for name in game.rows]
    if symmetric:
        chart = chart.among(game.rows, game.rows)
    else:
        strategies += [("col", name) for name in game.cols]
    matchups, field = ComparedMatchups(raw.shape, symmetric), np.ones(len(strategies), bool)
    figures = np.c_[
        np.r_[skill.row_picks, skill.col_picks][: len(strategies)],
        matchups.means(raw, field),
        matchups.means(chart.cells, field),
        win_rate_intervals(chart, symmetric, field, _RISK),
    ]
    lines = (
        SkillLine(side, name, picks, before, after, (low, high))
        for (side, name), (picks, before, after, low, high) in zip(
            strategies, figures.tolist(), strict=True
        )
    )
    edge = skill.first_player
    return SkillReport(skill.by, skill.solver, tuple(lines), edge and edge[0], edge and edge[1:])
