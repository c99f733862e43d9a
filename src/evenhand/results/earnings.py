"""What strategies earn against the target mix, as win rates wherever the chart holds those."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.results.tables import Column, number_spec


@dataclass(frozen=True)
class Earnings:
    out_of: float | None  # The payoff of a sure win, if the cells are win rates.
    rounding: float

    @property
    def are_win_rates(self) -> bool:
        return self.out_of is not None

    @property
    def least_shown(self) -> float:
        """A win rate that is nearer its goal than this is printed as that goal."""
        return 0.0005 * (self.out_of or 0)

    @property
    def caption(self) -> str:
        if self.are_win_rates:
            return "Wins are against the target mix."
        return "Before and After are mean payoffs to the row, against the target mix."

    def own(self, of_rows: Floats, of_cols: Floats) -> Floats:
        """The rows' and then the columns'. A column's win rate is its own, and not the row's."""
        if self.out_of is None:
            return np.concatenate([of_rows, of_cols])
        return np.concatenate([of_rows, self.out_of - of_cols]) / self.out_of

    def columns(self, before: Floats, after: Floats, lines: slice) -> list[Column]:
        """Make the columns Before and After, for this part of what `own` returns."""
        headings, spec = ("Wins before", "Wins after"), ".1%"
        if not self.are_win_rates:
            headings, spec = ("Before", "After"), number_spec([*before, *after], 4, self.rounding)
        return [
            Column(heading, cells[lines].tolist(), spec)
            for heading, cells in zip(headings, (before, after), strict=True)
        ]

    def level(self, payoff: float) -> str:
        return f"{payoff:z.6g}" if self.out_of is None else f"{payoff / self.out_of:.1%}"

    def distance(self, payoff: float, digits: int = 3) -> str:
        if self.out_of is None:
            return f"{payoff:.{digits}g}"
        points = f"{100 * payoff / self.out_of:.{digits}g}"
        return "1 point" if points == "1" else f"{points} points"

    def span(self, payoffs: Sequence[float] | Floats) -> str:
        low, high = self.level(min(payoffs)), self.level(max(payoffs))
        return low if low == high else f"between {low} and {high}"
