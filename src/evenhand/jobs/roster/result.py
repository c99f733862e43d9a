"""The result of balancing a roster, and how it reads."""

from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.results.base import Result
from evenhand.results.earnings import Earnings
from evenhand.results.shortfall import binding_summary, nothing_helps
from evenhand.results.tables import Column, Table, grid
from evenhand.solvers.balance.core.solution import Binding

PRECISION = 1e-4  # Edges are shown in hundredths of a percentage point.
_in_points = Earnings(out_of=1, rounding=0).distance


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class RosterResult(Result):
    """New hit points, and what they do. Win rates are from 0 to 1, with a draw as half a win.

    Attributes:
        status: "balanced" if every win rate is 50%. Whole hit points mostly give "closest".
        fighters: The names, in the order of the other attributes.
        hp, hp_before, min_hp, max_hp: The new hit points, today's, and their ranges.
        weights: The target field.
        chart, chart_before: Each row's win rate against each column, under optimal play.
        win_rates, win_rates_before: Each fighter's against the field, mirror match included.
        residual, residual_before: The largest distance of those from 50%.
        rms: The root mean square of those distances.
        worst_matchup: The `winner`, `loser` and `win_rate` of the most lopsided one that remains.
        stuck: The fighters at an end of their range, as "min" or "max".
        unused: For each fighter, the moves that it plays at no state of any new matchup.
        objective, optimal, bound, binding, refined: As for `BalanceResult`.
        stages: A `Stage` for all that ran, in order. The duels' solver comes first.
        format, solver, notes: The JSON format's version, who solved, and the choices made.

    Example:
        >>> import evenhand as eh
        >>> blows = [("hit", "hit", 0.5, 0, 2), ("hit", "hit", 0.5, 1, 0)]  # Ogre deals double.
        >>> roster = eh.Roster({"Ogre": (2, 1, 3), "Imp": (2, 2, 2)}, {("Ogre", "Imp"): blows})
        >>> result = eh.balance_roster(roster)
        >>> result.hp_before, result.win_rates_before.round(3).tolist()
        ((2, 2), [0.625, 0.375])
        >>> result.hp, result.win_rates.round(3).tolist()
        ((1, 2), [0.5, 0.5])
        >>> result.stuck
        {'Ogre': 'min'}
    """

    status: Literal["balanced", "closest"]
    fighters: tuple[str, ...]
    hp: tuple[int, ...]
    hp_before: tuple[int, ...]
    min_hp: tuple[int, ...]
    max_hp: tuple[int, ...]
    weights: Floats
    chart_before: Floats
    chart: Floats
    win_rates_before: Floats
    win_rates: Floats
    residual_before: float
    residual: float
    rms: float
    worst_matchup: dict[str, Any]
    stuck: dict[str, str]
    unused: dict[str, tuple[str, ...]]
    objective: str
    optimal: bool
    binding: tuple[Binding, ...]
    bound: float | None = None
    refined: bool = False
    _cut_bounds: Floats  # The fewest and the most hit points that the limits let each one lose.

    def _parts(self) -> list[str | Table]:
        names, changes = self.fighters, np.subtract(self.hp, self.hp_before).tolist()
        patch = self._patch_columns([f"{one:+d}" if one else "" for one in changes], "s")
        before = "Before: how often the row beats the column."
        proof = "proved optimal" if self.optimal else "not proved optimal"
        floor = ""
        if self.bound and not self.optimal:
            floor = f" No patch takes that below {100 * self.bound:.2g} percentage points."
        return [
            self._headline(),
            Table(patch).changes_first(list(map(bool, changes))),
            grid(self.chart_before, names, names, before, ".1%"),
            grid(self.chart, names, names, "After:", ".1%"),
            "\n".join(self._findings()),
            *([binding_summary(self.binding, 1e-9, PRECISION, _in_points)] if self.binding else []),
            f"Solver {self.solver}; {proof} for {self.objective}.{floor}",
        ]

    def _patch_columns(self, changes: list[Any], spec: str) -> list[Column]:
        return [
            Column("Fighter", self.fighters),
            Column("HP before", self.hp_before, "d"),
            Column("HP after", self.hp, "d"),
            Column("Change", changes, spec),
            Column("Wins before", self.win_rates_before.tolist(), ".1%"),
            Column("Wins after", self.win_rates.tolist(), ".1%"),
        ]

    @property
    def _nothing_helps(self) -> bool:
        return self.hp == self.hp_before and self.residual >= PRECISION

    def _headline(self) -> str:
        if self._nothing_helps:
            return nothing_helps(self.binding, self.residual, PRECISION, _in_points)
        return (
            f"These hit points take the worst edge from {100 * self.residual_before:.2f} to "
            f"{100 * self.residual:.2f} percentage points."
        )

    def _findings(self) -> list[str]:
        worst = self.worst_matchup
        findings = [
            f"The worst matchup left: {worst['winner']} wins {worst['win_rate']:.1%} against "
            f"{worst['loser']}.",
            *(
                f"{name} is at the {'top' if end == 'max' else 'bottom'} of its range."
                for name, end in self.stuck.items()
            ),
            *(
                f"{name} never uses {listing(moves, 50, 'or')}."
                for name, moves in self.unused.items()
                if moves
            ),
        ]
        if not any(self.unused.values()):
            findings.append("Every fighter uses all of its moves.")
        return findings

    def _records(self) -> dict[str, Any]:
        return {
            "fighter": self.fighters,
            "hp_before": self.hp_before,
            "hp": self.hp,
            "win_rate_before": self.win_rates_before,
            "win_rate": self.win_rates,
        }

    def _sheet(self) -> list[list[Any]]:
        lines = zip(self.fighters, self.hp, self.min_hp, self.max_hp, strict=True)
        return [["fighter", "hp", "min_hp", "max_hp"], *map(list, lines)]
