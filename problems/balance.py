"""The balancing problem: find levels at which every strategy earns the value.

All levels stand in one vector. Each strategy has a *slot* in it, and in a symmetric game the row
and the column of one name share theirs.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from evenhand.problems.game import Game
from evenhand.problems.handicaps import HandicapFunction
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.symmetry import rows_of_cols


@dataclass(frozen=True, eq=False)
class BalanceProblem:
    game: Game
    function: HandicapFunction
    row_weights: Floats
    col_weights: Floats
    value: float
    symmetric: bool
    notes: tuple[str, ...] = ()

    @cached_property
    def row_slots(self) -> Ints:
        return np.arange(len(self.game.rows))

    @cached_property
    def col_slots(self) -> Ints:
        shared = rows_of_cols(self.game) if self.symmetric else None
        return len(self.game.rows) + np.arange(len(self.game.cols)) if shared is None else shared

    @cached_property
    def weights(self) -> Floats:
        return self.by_slot(self.row_weights, self.col_weights)

    @property
    def size(self) -> int:
        return len(self.weights)

    @cached_property
    def names(self) -> tuple[str, ...]:
        """Each slot's strategy, with its side where both sides have one of that name."""
        rows, cols = self.game.rows, self.game.cols
        if self.symmetric:
            return rows
        if set(rows).isdisjoint(cols):
            return rows + cols
        return tuple([f"row {name}" for name in rows] + [f"column {name}" for name in cols])

    @cached_property
    def scale(self) -> float:
        return self.function.scale(self.game.payoffs, self.value)

    @cached_property
    def start(self) -> Floats:
        start = self.by_slot(*self.function.start(self.game.payoffs, self.value))
        return start if np.isfinite(start).all() else self.unchanged  # A line may be all zeros.

    @cached_property
    def nudged_start(self) -> Floats:
        """A little way towards balance. Least squares can't leave a start where slopes are 0."""
        residuals = self.residuals(self.start)
        nudge = 0.01 * np.tanh(100 * np.nan_to_num(residuals))
        return self.start + nudge - self.block_means(nudge)[self.blocks]

    @cached_property
    def unchanged(self) -> Floats:
        return self.function.to_levels(np.full(self.size, self.function.unchanged))

    @cached_property
    def movable(self) -> Mask:
        """The cells that handicaps can change."""
        low, high = self.function.reach(self.game.payoffs)
        movable = low < high
        if self.symmetric:
            movable[self.col_slots, np.arange(self.size)] = False
        return movable

    @cached_property
    def blocks(self) -> Ints:
        """A label for each slot. Slots that no chain of movable cells joins get different ones."""
        labels = np.full(self.size, -1 if self.function.one_parameter else 0)
        while (unlabelled := np.flatnonzero(labels < 0)).size:
            label, frontier = labels.max() + 1, np.arange(self.size) == unlabelled[0]
            while frontier.any():
                labels[frontier] = label
                reached = np.zeros(self.size, bool)
                reached[self.col_slots] |= self.movable[frontier[self.row_slots]].any(axis=0)
                reached[self.row_slots] |= self.movable[:, frontier[self.col_slots]].any(axis=1)
                frontier = reached & (labels < 0)
        return labels

    @cached_property
    def played(self) -> Self:
        """The problem without its strategies of weight 0, on which no other payoff depends."""
        rows, cols = self.row_weights > 0, self.col_weights > 0
        if rows.all() and cols.all():
            return self
        game = Game(self.game.payoffs[np.ix_(rows, cols)], *self.members(self.weights > 0))
        return replace(
            self, game=game, row_weights=self.row_weights[rows], col_weights=self.col_weights[cols]
        )

    def by_slot(self, of_rows: Floats, of_cols: Floats) -> Floats:
        """One number a slot. In a symmetric game the columns only repeat the rows."""
        return of_rows if self.symmetric else np.concatenate([of_rows, of_cols])

    def members(self, slots: Mask) -> tuple[list[str], list[str]]:
        """The names of the rows and of the columns that hold these slots."""
        return (
            list(compress(self.game.rows, slots[self.row_slots])),
            list(compress(self.game.cols, slots[self.col_slots])),
        )

    def sides(self, levels: Floats) -> tuple[Floats, Floats]:
        """The rows' levels as a column and the columns' as a row, ready to broadcast."""
        return levels[self.row_slots, None], levels[None, self.col_slots]

    def payoffs(self, levels: Floats) -> Floats:
        return np.asarray(self.function.payoff(self.game.payoffs, *self.sides(levels)))

    def expected(self, payoffs: Floats) -> tuple[Floats, Floats]:
        """The mean payoff of each row and of each column against the other side's target mix."""
        return payoffs @ self.col_weights, self.row_weights @ payoffs

    def advantages(self, payoffs: Floats) -> Floats:
        """How far each slot's strategy beats the value. Above 0 is too strong, on either side."""
        rows, cols = self.expected(payoffs - self.value)
        return self.by_slot(rows, -cols)

    def residuals(self, levels: Floats) -> Floats:
        """The advantages over the payoff scale. Balance is where all are 0."""
        return self.advantages(self.payoffs(levels)) / self.scale

    def slopes(self, levels: Floats, payoffs: Floats) -> tuple[Floats, Floats]:
        return self.function.slopes(self.game.payoffs, *self.sides(levels), payoffs)

    def jacobian(self, levels: Floats) -> Floats:
        """The derivatives of `residuals`."""
        fall, rise = self.slopes(levels, self.payoffs(levels))
        fall, rise = fall * self.movable / self.scale, rise * self.movable / self.scale
        own = self.by_slot(fall @ self.col_weights, self.row_weights @ rise)
        jacobian = np.diag(-own)
        jacobian[np.ix_(self.row_slots, self.col_slots)] += rise * self.col_weights
        if not self.symmetric:
            jacobian[np.ix_(self.col_slots, self.row_slots)] += fall.T * self.row_weights
        return jacobian

    def block_means(self, levels: Floats) -> Floats:
        return np.bincount(self.blocks, levels) / np.bincount(self.blocks)

    def centred(self, levels: Floats) -> Floats:
        """The same payoffs, with each free offset chosen so that its block's mean level is 0."""
        if not self.function.one_parameter:
            return levels
        return levels - self.block_means(levels)[self.blocks]
