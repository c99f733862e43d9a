"""An `UncertaintyResult`, for the figures and tables of a balance or an equilibrium."""

from collections.abc import Sequence

import numpy as np

from evenhand.problems.messages import listing, with_sides
from evenhand.problems.numeric import Floats
from evenhand.reports.figures.drawing import INK
from evenhand.reports.figures.strategy_bars import Series
from evenhand.results.tables import Column, Table, number_spec
from evenhand.results.uncertainty import UncertaintyResult
from evenhand.results.wording import AGAINST_THE_AVERAGE


class Intervals:
    def __init__(self, found: UncertaintyResult) -> None:
        self._found = found
        self.label = f"{100 * found.confidence:g}% interval"

    @property
    def handicap_intervals(self) -> Floats:
        return self._found._shown_intervals

    def element_intervals(self, names: Sequence[str]) -> Floats | None:
        """Return these elements' intervals, or None if the charts were not balanced with them."""
        known = self._found.element_intervals or {}
        return np.array([known[name] for name in names]) if known.keys() == set(names) else None

    def play_rates(self, side: int, label: str = "") -> Series:
        """The intervals of the rows, which are side 0, or of the columns."""
        intervals = (self._found.row_play_intervals, self._found.col_play_intervals)[side]
        return Series(f"{label}{self.label}", INK, intervals, is_interval=True)

    def advice(self, has_verdicts: bool) -> list[str]:
        """Say which changes are sure, unless verdicts already do, and what to playtest."""
        found, advice = self._found, []
        if found.element_intervals or not has_verdicts:
            enough = 1 - (1 - found.confidence) / 2 / len(self._chances("nerf"))  # By Bonferroni.
            sure = [
                f"a {verb} for {listing(names, 6)}"
                for verb in ("nerf", "buff")
                if (names := [name for name, p in self._chances(verb).items() if p >= enough])
            ]
            verdict = f"support {', and '.join(sure)}" if sure else "confirm no change"
            advice.append(
                f"With {100 * found.confidence:g}% confidence, the games played {verdict}."
            )
        if found.playtests:
            matchups = listing(f"{one.row} against {one.col}" for one in found.playtests[:3])
            advice.append(f"The matchups most worth more playtesting: {matchups}.")
        return advice

    def _chances(self, verb: str) -> dict[str, float]:
        """Those of the elements that are told apart, if there are any, or else the strategies'."""
        found = self._found
        elements = found.element_nerf_chances if verb == "nerf" else found.element_buff_chances
        confounded = set(found.confounded_elements)
        known = {name: p for name, p in (elements or {}).items() if name not in confounded}
        return known or dict(zip(self._names, self._column(f"{verb}_chance"), strict=True))

    def tables(self) -> dict[str, Table]:
        low, high = self.handicap_intervals[: len(self._names)].T.tolist()
        spec = number_spec(low + high, digits=3)
        columns = [
            Column("Strategy", self._names),
            Column("Needs a nerf", self._column("nerf_chance"), ".0%"),
            Column("Needs a buff", self._column("buff_chance"), ".0%"),
            Column("Handicap from", low, spec),
            Column("Handicap to", high, spec),
            Column("Play rate from", self._column("play_low"), ".0%"),
            Column("Play rate to", self._column("play_high"), ".0%"),
        ]
        caption = (
            f"Chances and {self.label}s, from {self._found.samples:,} charts that fit the games "
            "played. Play rates are those before any handicap."
        )
        if self._found.row_relative_intervals is not None:
            caption += f" {AGAINST_THE_AVERAGE}"
        order = np.argsort(-np.add(low, high), kind="stable").tolist()
        return {
            "Uncertainty": Table(columns, caption).picked(order),
            **dict(zip(["Uncertainty of elements"], self._found._element_tables(), strict=False)),
            **({"Playtests": self._found._playtest_table()} if self._found.playtests else {}),
        }

    @property
    def _names(self) -> list[str]:
        found = self._found
        return list(found.rows) if found.symmetric else with_sides(found.rows, found.cols)

    def _column(self, key: str) -> list[float]:
        return list(self._found._records()[key][: len(self._names)])
