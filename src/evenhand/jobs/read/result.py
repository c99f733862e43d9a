"""A chart as it was read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.results.base import Result
from evenhand.results.skill import SkillReport, skill_parts
from evenhand.results.tables import Table, grid, number_spec

_MOST_ROWS, _MOST_COLUMNS = 40, 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReadResult(Result):
    """How a file was understood, and the chart that it gives.

    Attributes:
        rows, cols: The strategies' names.
        payoffs: The chart that `nash` and `balance` would be given.
        games: The number of games behind it, or None if the file has no counts.
        counts: For each cell, the games that its row won, lost and drew, or None.
        out_of: The top of the scale if the cells are known to be win rates, or None.
        symmetric: Whether one roster plays itself, with opposite cells that mirror each other.
        skill: A `SkillReport` if the chart was fitted at equal skill, or else None.
        fit: The arrays of that fit by name, from which a saved result gets its intervals, or None.
        solver: "none", unless a model was fitted to give the chart.
        notes: What was found, and each guess with the option that overrides it.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("chart.csv").write_text(",Ax,Bow\\nAx,-,7-1\\nBow,1-7,-")
        >>> result = eh.read("chart.csv", cells="counts")
        >>> result.games, result.symmetric, result.payoffs.tolist()
        (8, True, [[0.5, 0.8], [0.2, 0.5]])
    """

    rows: tuple[str, ...]
    cols: tuple[str, ...]
    payoffs: Floats
    games: float | None
    counts: Floats | None
    out_of: float | None
    symmetric: bool
    skill: SkillReport | None
    fit: dict[str, Floats] | None
    _game: Game

    _is_chart = True

    def _parts(self) -> list[str | Table]:
        parts: list[str | Table] = [self._headline(), *skill_parts(self.skill), self._chart()]
        if self.counts is not None:
            parts.append(self._shown(self.counts.sum(axis=2), "Games in each matchup", ",.10g"))
        return parts

    def _headline(self) -> str:
        size = f"{len(self.rows):,} × {len(self.cols):,}"
        kind = "payoffs" if self.out_of is None else f"win rates out of {self.out_of:g}"
        source = ""
        if self.games is not None:
            source = f", from {self.games:,.10g} {'game' if self.games == 1 else 'games'}"
        sides = "One roster plays itself." if self.symmetric else "The two sides differ."
        return f"A {size} chart of {kind}{source}. {sides}"

    def _chart(self) -> Table:
        cells = self.payoffs[:_MOST_ROWS, :_MOST_COLUMNS]
        is_short = np.array_equal(cells, cells.round(2)) and np.abs(cells).max() < 1e8
        spec = "z.10g" if is_short else number_spec(cells.ravel().tolist())
        return self._shown(cells, "The row's payoff against each column", spec)

    def _shown(self, cells: Floats, caption: str, spec: str) -> Table:
        """The top left corner of a chart, which is all of a small one."""
        rows, cols = self.rows[:_MOST_ROWS], self.cols[:_MOST_COLUMNS]
        if (rows, cols) != (self.rows, self.cols):
            caption += f" (the first {len(rows)} × {len(cols)}; a saved result has all)"
        return grid(cells[: len(rows), : len(cols)], rows, cols, f"{caption}:", spec)

    def _records(self) -> dict[str, Any]:
        """A line for each matchup."""
        records = {
            "row": [row for row in self.rows for _ in self.cols],
            "col": list(self.cols) * len(self.rows),
            "payoff": self.payoffs.ravel().tolist(),
        }
        if self.counts is not None:
            counts = self.counts.reshape(-1, 3).T.tolist()
            records |= dict(zip(("won", "lost", "drawn"), counts, strict=True))
        return records
