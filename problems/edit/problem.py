"""Which cells may change, at what price, and what the edited chart must achieve."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class EditProblem:
    game: Game
    row_weights: Floats
    col_weights: Floats
    value: float | None  # None leaves it free.
    opposite: Ints | None  # In a symmetric game, the flat index of each cell's opposite.
    low: Floats  # For each cell. Both ends of a kept cell are its payoff.
    high: Floats
    prices: Floats
    levels: Floats | None
    unique: bool
    margin: float  # By how much a strategy of weight 0 must miss the value.
    is_margin_stated: bool  # By the user. Otherwise any margin above 0 would serve `unique`.
    are_bounds_stated: bool  # Otherwise a chart with no negative cell gets none, if that can be.
    unit: float  # A usual distance between cells. Models measure in it.
    notes: tuple[str, ...]

    @property
    def is_played(self) -> Mask:
        """For the rows, and then the columns."""
        return np.concatenate([self.row_weights, self.col_weights]) > 0

    @property
    def is_kept(self) -> Mask:
        return np.asarray((self.low == self.game.payoffs) & (self.high == self.game.payoffs))

    def earnings(self, cells: Floats) -> Floats:
        """Return each row's payoff, and then each column's, against the other side's target."""
        return np.concatenate([cells @ self.col_weights, self.row_weights @ cells])

    def cost(self, cells: Floats) -> float:
        """Return the priced sum of the changes' sizes, or with levels of their number."""
        sizes = np.abs(cells - self.game.payoffs)
        return float((self.prices * (sizes if self.levels is None else sizes > 0)).sum())
