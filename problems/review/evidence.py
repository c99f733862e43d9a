"""What one chart says about its matchups, in the same form whatever it came from."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.problems.game import Game, extremes, skill_of
from evenhand.problems.numeric import Floats
from evenhand.problems.symmetry import USUAL_SCALES, mirror_of
from evenhand.problems.uncertainty.posterior import counts_behind


@dataclass(frozen=True, eq=False)
class Evidence:
    """Win rates run from 0 to 1. Other payoffs keep their units.

    Attributes:
        cells: As the chart shows them.
        counts: The games won, lost and drawn, or None if the cells are taken as exact. A filled
            gap has none, and a chart at equal skill has its games between equals.
        row_errors, col_errors: As in `EqualSkill`. They have no columns if nothing was fitted.
    """

    rows: tuple[str, ...]
    cols: tuple[str, ...]
    cells: Floats
    counts: Floats | None
    row_errors: Floats
    col_errors: Floats

    @classmethod
    def of(cls, game: Game, top: float | None) -> Self:
        cells, counts = game.payoffs / (top or 1), game.counts
        if skill := skill_of(game):
            errors = skill.row_errors, skill.col_errors
            return cls(game.rows, game.cols, cells, skill.counts, *errors)
        if counts is not None:
            counts = counts_behind(counts.reshape(-1, 3), cells.ravel())[0].reshape(counts.shape)
        no_errors = (np.empty((len(names), 0)) for names in (game.rows, game.cols))
        return cls(game.rows, game.cols, cells, counts, *no_errors)

    def among(self, rows: Sequence[str], cols: Sequence[str]) -> Self:
        """Keep only these strategies, in this order."""
        row_of, col_of = ({x: k for k, x in enumerate(names)} for names in (self.rows, self.cols))
        i, j = [row_of[name] for name in rows], [col_of[name] for name in cols]
        return replace(
            self,
            rows=tuple(rows),
            cols=tuple(cols),
            cells=self.cells[np.ix_(i, j)],
            counts=None if self.counts is None else self.counts[np.ix_(i, j)],
            row_errors=self.row_errors[i],
            col_errors=self.col_errors[j],
        )

    @property
    def games(self) -> Floats:
        """The games behind each cell, which are infinite if it is exact."""
        return np.full(self.cells.shape, np.inf) if self.counts is None else self.counts.sum(axis=2)

    @property
    def rates(self) -> Floats:
        """Win rates without the prior, which shrinks small samples more and so mimics a change."""
        if self.counts is None:
            return self.cells
        wins, games = self.counts @ [1, 0, 0.5], self.games
        return np.divide(wins, games, out=self.cells.copy(), where=games > 0)


def top_of_scale(game: Game) -> float | None:
    """The top of the scale if the cells are win rates."""
    if game.out_of or game.counts is not None:
        return game.out_of or 1.0
    mirror = mirror_of(game)
    if mirror is None or not mirror.holds or extremes(game)[0] < 0:
        return None
    return next((top for top in USUAL_SCALES if np.isclose(top, 2 * mirror.even)), None)
