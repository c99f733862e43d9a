"""How sure an answer from counts of games is, and how that reads."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.results.base import Result, strategy_columns
from evenhand.results.tables import Column, Table, number_spec, told_apart
from evenhand.results.wording import AGAINST_THE_AVERAGE

_RELATIVE_KEYS = ("relative_low", "relative_high")


@dataclass(frozen=True)
class Playtest:
    """A matchup that is worth more games.

    Attributes:
        row, col: The two strategies.
        games: The games that its cell rests on.
        win_rate: The row's win rate in the chart, from 0 to 1.
        more_games: The games that `variance_removed` supposes.
        variance_removed: The share of all the handicaps' variance that they would remove.
    """

    row: str
    col: str
    games: float
    win_rate: float
    more_games: int
    variance_removed: float


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class UncertaintyResult(Result):
    """What the games that were played leave open. An interval is a pair [low, high].

    Attributes:
        rows, cols: The strategies' names.
        handicap: The name of the handicap function.
        unchanged: The handicap that changes nothing.
        symmetric: Whether the two sides share their handicaps.
        confidence: The chance that an interval holds the truth.
        samples, seed: How many charts were drawn, and from which seed.
        prior: The games that the strengths' prediction of a usual matchup is worth in the fit.
        row_handicap_intervals, col_handicap_intervals: For the handicaps of the true chart.
        row_play_intervals, col_play_intervals: For its equilibrium, before any handicaps.
        row_nerf_chances, col_nerf_chances: The chance that the true handicap is above `unchanged`.
            With elements, that is the handicap against the average strategy.
        row_buff_chances, col_buff_chances: The chance that it is below.
        row_relative_intervals, col_relative_intervals: For a `BalanceResult`'s relative handicaps,
            or None where it has none.
        element_intervals, element_nerf_chances, element_buff_chances: With elements, the same
            for each by name. Otherwise None.
        confounded_elements: As for `BalanceResult`. Their intervals are those of the least patch,
            and don't tell how strong each one is.
        playtests: The ten matchups most worth more games, best first. Each is a `Playtest`.
            Teams and records have none.
        format, solver, notes: The JSON format's version, who solved, and the choices made.

    Example:
        >>> import evenhand as eh
        >>> counts = [[(0, 0, 0), (75, 25, 0)], [(25, 75, 0), (0, 0, 0)]]  # Won, lost, drawn.
        >>> game = eh.Game([[0.5, 0.75], [0.25, 0.5]], ["A", "B"], counts=counts)
        >>> result = eh.uncertainty(game, samples=200)
        >>> result.row_nerf_chances.round(1).tolist()  # 75 wins in 100 are no accident.
        [1.0, 0.0]
        >>> [(test.row, test.col, test.games) for test in result.playtests]
        [('A', 'B', 100.0)]
    """

    rows: tuple[str, ...]
    cols: tuple[str, ...]
    handicap: str
    unchanged: float
    symmetric: bool
    confidence: float
    samples: int
    seed: int
    prior: float
    row_handicap_intervals: Floats
    col_handicap_intervals: Floats
    row_play_intervals: Floats
    col_play_intervals: Floats
    row_nerf_chances: Floats
    col_nerf_chances: Floats
    row_buff_chances: Floats
    col_buff_chances: Floats
    row_relative_intervals: Floats | None = None
    col_relative_intervals: Floats | None = None
    element_intervals: dict[str, tuple[float, float]] | None = None
    element_nerf_chances: dict[str, float] | None = None
    element_buff_chances: dict[str, float] | None = None
    confounded_elements: tuple[str, ...] = ()
    playtests: tuple[Playtest, ...]

    def _parts(self) -> list[str | Table]:
        low, high = self._shown_intervals.T.tolist()
        records = self._records() | {"handicap_low": low, "handicap_high": high}
        spec = number_spec(low + high, digits=3)

        def side(heading: str, lines: slice) -> Table:
            shown = {key: cells[lines] for key, cells in records.items()}
            return Table(
                [
                    Column(heading, shown["strategy"]),
                    Column("Handicap from", shown["handicap_low"], spec),
                    Column("to", shown["handicap_high"], spec),
                    Column("Needs nerf", shown["nerf_chance"], ".0%"),
                    Column("Needs buff", shown["buff_chance"], ".0%"),
                    Column("Play rate from", shown["play_low"], ".0%"),
                    Column("to", shown["play_high"], ".0%"),
                ],
                "" if self.row_relative_intervals is None else AGAINST_THE_AVERAGE,
            )

        rows, cols = slice(len(self.rows)), slice(len(self.rows), None)
        sides = [side("Row", rows), side("Column", cols)]
        return [
            f"How sure is this? {100 * self.confidence:g}% intervals from {self.samples:,} charts "
            f"that fit the games played (seed {self.seed}).\nThe handicaps are {self.handicap}, "
            f"and above {self.unchanged:g} is a nerf. Play rates are those before any handicap.",
            *([side("Strategy", rows)] if self.symmetric else sides),
            *self._element_tables(),
            *([self._playtest_table()] if self.playtests else []),
        ]

    @property
    def _shown_intervals(self) -> Floats:
        """The rows' and then the columns', against the average strategy where there are such."""
        if self.row_relative_intervals is None or self.col_relative_intervals is None:
            return np.vstack([self.row_handicap_intervals, self.col_handicap_intervals])
        return np.vstack([self.row_relative_intervals, self.col_relative_intervals])

    def _element_tables(self) -> list[Table]:
        if not (self.element_intervals and self.element_nerf_chances and self.element_buff_chances):
            return []
        low, high = zip(*self.element_intervals.values(), strict=True)
        spec = number_spec(low + high, digits=3, noise=1e-12)
        columns = [
            Column("Element", list(self.element_intervals)),
            Column("Handicap from", low, spec),
            Column("to", high, spec),
            Column("Needs nerf", list(self.element_nerf_chances.values()), ".0%"),
            Column("Needs buff", list(self.element_buff_chances.values()), ".0%"),
            *told_apart(self.element_intervals, self.confounded_elements),
        ]
        caption = "For an element that is not told apart, these hold only for the least patch."
        return [Table(columns, caption if self.confounded_elements else "")]

    def _playtest_table(self) -> Table:
        tests = self.playtests
        return Table(
            [
                Column("Matchup", [f"{one.row} against {one.col}" for one in tests]),
                Column("Games", [one.games for one in tests], "g"),
                Column("Win rate", [one.win_rate for one in tests], ".0%"),
                Column("Removes", [one.variance_removed for one in tests], ".1%"),
            ],
            f"Playtest these next. {tests[0].more_games} more games remove this much of the "
            "handicaps' variance:",
        )

    def _records(self) -> dict[str, Any]:
        handicaps = np.r_[self.row_handicap_intervals, self.col_handicap_intervals].T.tolist()
        relative = dict(zip(_RELATIVE_KEYS, self._shown_intervals.T.tolist(), strict=True))
        rates = np.r_[self.row_play_intervals, self.col_play_intervals].T.tolist()
        return {
            **strategy_columns(self.rows, self.cols),
            "handicap_low": handicaps[0],
            "handicap_high": handicaps[1],
            **({} if self.row_relative_intervals is None else relative),
            "nerf_chance": np.r_[self.row_nerf_chances, self.col_nerf_chances].tolist(),
            "buff_chance": np.r_[self.row_buff_chances, self.col_buff_chances].tolist(),
            "play_low": rates[0],
            "play_high": rates[1],
        }
