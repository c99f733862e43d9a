"""How a balanced roster is shown."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.nash import play_rates
from evenhand.jobs.roster.result import PRECISION, RosterResult
from evenhand.reports.figures.drawing import Drawing
from evenhand.reports.figures.scales import largest_first
from evenhand.reports.figures.strategy_bars import Bars, Scale
from evenhand.reports.view import Charts, Figures, Standings, View
from evenhand.results import wording
from evenhand.results.shortfall import binding_tables
from evenhand.results.tables import Column, Table


class RosterView(View[RosterResult]):
    title = "Roster report"

    def _advice(self) -> list[str]:
        result = self.result
        if result._nothing_helps:
            return [result._headline(), " ".join(result._findings())]
        changes = list(zip(result.fighters, self._words(), strict=True))
        cuts = np.subtract(result.hp_before, result.hp, dtype=float)
        order = largest_first(np.abs(cuts), np.sign(cuts) * result.win_rates_before)
        return [
            *wording.patch_summary([changes[k] for k in order]),
            f"After that, the furthest win rate from 50% is {100 * result.residual:.1f} points "
            f"off, against {100 * result.residual_before:.1f} today.",
            " ".join(result._findings()),
        ]

    def _tables(self) -> dict[str, Table]:
        result = self.result
        cuts = np.subtract(result.hp_before, result.hp)
        columns = result._patch_columns((-cuts).tolist(), "+d")
        table = Table(columns, "Wins are against the field, with a draw as half.")
        order = largest_first(cuts.astype(float), result.win_rates_before).tolist()
        return {
            "Changes": table.changes_first((cuts != 0).tolist(), order),
            **binding_tables(result.binding, PRECISION),
        }

    def standings(self) -> Standings:
        result = self.result
        rates = result.win_rates_before, result.win_rates
        standings = Standings.of_win_rates(result.fighters, *rates, self._words())
        return replace(standings, settings=Column("Hit points", result.hp, "d"))

    def charts(self) -> Charts:
        return Charts.of_win_rates(
            self.result.fighters, self.result.chart_before, self.result.chart
        )

    def _charts(self) -> Drawing:
        return self.charts().drawing("The matchups before and after")

    def _hit_points(self) -> Drawing:
        result, today = self.result, np.array(self.result.hp_before, float)
        allowed = np.clip(today - result._cut_bounds[::-1], result.min_hp, result.max_hp)
        bars = Bars(
            "Hit points",
            result.fighters,
            np.array(result.hp) - today,
            self._words(),
            Scale("Change in hit points", unchanged=0),
            limits=(allowed - today).T,
            nerf_sign=-1,
            strengths=result.win_rates_before,
        )
        return Drawing("The size of each change", "Nerfs are red, and buffs are blue.", [[bars]])

    def _play_rates(self) -> Drawing:
        before, after = (
            play_rates.sides_of(play_rates.solved(game), is_shared=True)
            for game in self.charts().games.values()
        )
        return play_rates.before_and_after(before, after, self.result.status == "balanced")

    def figures(self) -> Figures:
        return {
            "charts": self._charts,
            "hit-points": self._hit_points,
            "play-rates": self._play_rates,
        }

    def _words(self) -> list[str]:
        return list(map(wording.hit_point_change, self.result.hp_before, self.result.hp))
