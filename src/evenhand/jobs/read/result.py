"""A chart as it was read."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.messages import counted, listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.results.base import Result
from evenhand.results.skill import SkillReport, skill_parts
from evenhand.results.tables import Column, Table, grid, number_spec

_MOST_ROWS, _MOST_COLUMNS = 40, 12


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ReadResult(Result):
    """How a file was understood, and the chart that it gives.

    Attributes:
        rows, cols: The strategies' names.
        payoffs: The chart. For teams, a cell is the raw win rate of the teams that had its row
            against those that had its column.
        games: The number of games behind it, or None if the file has no counts.
        team_size: The most strategies on a side. It is 1 for duels, and None without a log.
        picks, win_rates: For teams and for records against the field, each row's games and the
            share of them that its side won. Otherwise None, as are picks that were not counted.
        layout: What each line is and the role of each column, as `read_game` takes it back.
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
    team_size: int | None = None
    picks: Floats | None = None
    win_rates: Floats | None = None
    layout: dict[str, Any] | None = None
    counts: Floats | None
    out_of: float | None
    symmetric: bool
    skill: SkillReport | None
    fit: dict[str, Floats] | None
    _game: Game

    _is_chart = True

    def _parts(self) -> list[str | Table]:
        if self.win_rates is not None:
            return [self._headline(), self._raw_rates(), *self._roles()]
        parts: list[str | Table] = [self._headline(), *skill_parts(self.skill), self._chart()]
        if self.counts is not None:
            parts.append(self._shown(self.counts.sum(axis=2), "Games in each matchup", ",.10g"))
        return [*parts, *self._roles()]

    def _roles(self) -> list[Table]:
        if not (roles := (self.layout or {}).get("roles")):
            return []
        columns = [listing(own, 6) for own in roles.values()]
        caption = f"The layout, which {option('roles')} corrects:"
        return [Table([Column("Role", list(roles)), Column("Columns", columns)], caption)]

    def _raw_rates(self) -> Table:
        assert self.win_rates is not None
        order = np.argsort(-self.win_rates, kind="stable")
        columns = [
            Column("Strategy", [self.rows[k] for k in order]),
            Column("Raw win rate", self.win_rates[order].tolist(), ".1%"),
        ]
        if self.picks is not None:
            columns.insert(1, Column("Picks", self.picks[order].tolist(), ",.0f"))
        return Table(columns)

    def _headline(self) -> str:
        if self.win_rates is not None:
            roster = counted(len(self.rows), "strategy", "strategies")
            if self.team_size is None:
                return f"The records of {roster} against the field."
            matches = counted(round(self.games or 0), "match", "matches")
            return f"A log of {matches} between teams of {self.team_size}, with {roster}."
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
