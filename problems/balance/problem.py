"""The balancing problem: find levels at which every strategy earns the value.

All levels stand in one vector. Each strategy has a *slot* in it, and in a symmetric game the row
and the column of one name share theirs.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import compress
from typing import Self

import numpy as np

from evenhand.problems.game import Game, extremes
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import with_sides
from evenhand.problems.numeric import Floats, Ints, Mask, strips
from evenhand.problems.options import option
from evenhand.problems.symmetry import rows_of_cols

_NUDGE = 1e-6  # In levels.


@dataclass(frozen=True, eq=False)
class BalanceProblem:
    game: Game
    function: HandicapFunction
    row_weights: Floats
    col_weights: Floats
    value: float
    symmetric: bool
    notes: tuple[str, ...] = ()
    head_start: float = 1  # How far `start` goes towards a first guess. At 0 it is a cold start.
    unplayed_may_trail: bool = False  # Whether a strategy of weight 0 may earn less than the value.
    within: float | None = None  # How far from the value a strategy may earn, in payoffs.

    def with_value(self, value: float, notes: tuple[str, ...]) -> Self:
        """Return it with this value. It keeps `before`, to spare a pass over the chart."""
        valued = replace(self, value=value, notes=notes)
        if "before" in vars(self):
            vars(valued)["before"] = self.before
        return valued

    @cached_property
    def row_slots(self) -> Ints:
        return np.arange(len(self.game.rows))

    @cached_property
    def col_slots(self) -> Ints:
        shared = rows_of_cols(self.game) if self.symmetric else None
        return len(self.game.rows) + np.arange(len(self.game.cols)) if shared is None else shared

    @cached_property
    def mirror_cols(self) -> Ints:
        """In a symmetric game, the column of each row's name."""
        return np.argsort(self.col_slots)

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
        return rows if self.symmetric else tuple(with_sides(rows, cols))

    @cached_property
    def scale(self) -> float:
        return self.function.scale(self.game.payoffs, self.value)

    @property
    def scaled_within(self) -> float:
        """The tolerance in the units of `residuals`."""
        return (self.within or 0.0) / self.scale

    @cached_property
    def start(self) -> Floats:
        cold = np.full(self.size, self.function.mean_level)
        if not self.head_start:
            return cold
        guess = self.by_slot(*self.function.start(self.game.payoffs, self.value))
        if not np.isfinite(guess).all():  # A row or a column may be all zeros.
            return self.unchanged
        return np.asarray(self.head_start * guess + (1 - self.head_start) * cold)

    @cached_property
    def nudged_start(self) -> Floats:
        """The start, moved a little towards balance. Least squares can't leave slopes of 0."""
        residuals = self.residuals(self.start)
        nudge = 0.01 * np.tanh(100 * np.nan_to_num(residuals))
        return self.start + nudge - self.block_means(nudge)[self.blocks]

    @cached_property
    def unchanged(self) -> Floats:
        return self.function.to_levels(np.full(self.size, self.function.unchanged))

    @cached_property
    def payoffs_before(self) -> Floats:
        """The chart without any handicap."""
        return self.game.payoffs if self.function.keeps_chart else self.payoffs(self.unchanged)

    @cached_property
    def before(self) -> tuple[Floats, Floats]:
        return self.expected(self.payoffs_before)

    @cached_property
    def reach(self) -> tuple[list[float], list[float]]:
        """The least and the greatest of the cells' lower bounds, and of their upper bounds."""
        cells = (
            np.array(extremes(self.game)) if self.function.has_exact_formulas else self.game.payoffs
        )
        low, high = self.function.reach(cells)
        if self.function.has_exact_formulas:
            return low.tolist(), high.tolist()
        return [float(low.min()), float(low.max())], [float(high.min()), float(high.max())]

    @property
    def all_cells_move(self) -> bool:
        """Whether some payoff is within the reach of every cell, so that none is fixed."""
        return self.reach[0][1] < self.reach[1][0]

    @cached_property
    def movable(self) -> Mask:
        """The cells that handicaps can change."""
        movable = np.empty(self.game.payoffs.shape, bool)
        for rows in strips(movable.shape):
            movable[rows] = np.less(*self.function.reach(self.game.payoffs[rows]))
        if self.symmetric:
            movable[self.col_slots, np.arange(self.size)] = False
        return movable

    @cached_property
    def blocks(self) -> Ints:
        """A label for each slot. Slots that no chain of movable cells joins get different ones."""
        if not self.function.one_parameter or self.all_cells_move:
            return np.zeros(self.size, np.intp)
        if not self.symmetric and self.movable.all(axis=1).any() and self.movable.any(axis=1).all():
            return np.zeros(self.size, np.intp)  # A full row joins every row that moves.
        return self.joined_by(self.movable)

    @property
    def block_members(self) -> Floats:
        """A matrix of slots by blocks, with 1 where the block's offset moves the slot."""
        return np.equal.outer(self.blocks, np.arange(self.blocks.max() + 1)).astype(float)

    @cached_property
    def heaviest(self) -> Ints:
        """The slot with the most weight in each block."""
        if not self.blocks.any():
            return np.array([self.weights.argmax()])
        by_weight = np.argsort(-self.weights, kind="stable")
        return by_weight[np.unique(self.blocks[by_weight], return_index=True)[1]]

    @cached_property
    def pinned_means(self) -> Floats:
        """For each block, its slots' shares in the mean level that a model pins.

        Only strategies that are played count, unless the block has none.
        """
        members = self.blocks == np.arange(self.blocks.max() + 1)[:, None]
        counted = members & (self.weights > 0)
        counted |= members & ~counted.any(axis=1, keepdims=True)
        return np.asarray(counted / counted.sum(axis=1, keepdims=True))

    def joined_by(self, cells: Mask) -> Ints:
        """Label the slots by their connected component, with these cells as the edges."""
        labels = np.full(self.size, -1)
        while (unlabelled := np.flatnonzero(labels < 0)).size:
            label, frontier = labels.max() + 1, np.arange(self.size) == unlabelled[0]
            while frontier.any():
                labels[frontier] = label
                reached = np.zeros(self.size, bool)
                reached[self.col_slots] |= cells[frontier[self.row_slots]].any(axis=0)
                reached[self.row_slots] |= cells[:, frontier[self.col_slots]].any(axis=1)
                frontier = reached & (labels < 0)
        return labels

    @property
    def played(self) -> Self:
        """The problem without its strategies of weight 0, on which no other payoff depends."""
        return self._played or self

    @cached_property
    def _played(self) -> Self | None:
        """That problem, or None for this one: such a cycle would keep a large chart in memory."""
        if self.weights.all():
            return None
        rows, cols = self.row_weights > 0, self.col_weights > 0
        game = Game(self.game.payoffs[np.ix_(rows, cols)], *self.members(self.weights > 0))
        return replace(
            self, game=game, row_weights=self.row_weights[rows], col_weights=self.col_weights[cols]
        )

    def by_slot(self, of_rows: Floats, of_cols: Floats) -> Floats:
        """Return one number for each slot. In a symmetric game the columns only repeat the rows."""
        return of_rows if self.symmetric else np.concatenate([of_rows, of_cols])

    def members(self, slots: Mask) -> tuple[list[str], list[str]]:
        """Return the names of the rows and of the columns that hold these slots."""
        return (
            list(compress(self.game.rows, slots[self.row_slots])),
            list(compress(self.game.cols, slots[self.col_slots])),
        )

    def sides(self, levels: Floats) -> tuple[Floats, Floats]:
        """Return the rows' levels as a column and the columns' as a row, ready to broadcast."""
        return levels[: len(self.row_weights), None], levels[self.col_slots][None]

    def payoff_strips(self, levels: Floats) -> Iterator[tuple[slice, Floats]]:
        """Yield the chart at these levels, some rows at a time."""
        a, (r, c) = self.game.payoffs, self.sides(levels)
        for rows in strips(a.shape):
            yield rows, self.function.payoff(a[rows], r[rows], c)

    def payoffs(self, levels: Floats) -> Floats:
        payoffs = np.empty(self.game.payoffs.shape)
        for rows, strip in self.payoff_strips(levels):
            payoffs[rows] = strip
        return payoffs

    def expected(self, payoffs: Floats) -> tuple[Floats, Floats]:
        """Return each row's and each column's mean payoff against the other side's target mix."""
        return payoffs @ self.col_weights, self.row_weights @ payoffs

    def leads(self, chart: Iterable[tuple[slice, Floats]]) -> tuple[Floats, Floats]:
        """Return how far each row's and each column's expected payoff is above the value."""
        of_rows, of_cols = np.empty(len(self.row_weights)), np.zeros(len(self.col_weights))
        for rows, strip in chart:
            above = strip - self.value  # Subtracting first keeps the digits beside a large value.
            of_rows[rows] = above @ self.col_weights
            of_cols += self.row_weights[rows] @ above
        return of_rows, of_cols

    def advantages(self, of_rows: Floats, of_cols: Floats) -> Floats:
        """Return from the leads how far each slot's strategy is too strong, on either side."""
        return self.by_slot(of_rows, -of_cols)

    def residuals(self, levels: Floats, cells: Mask | None = None) -> Floats:
        """Return the advantages over the payoff scale, or some cells' part. Balance is all 0."""
        chart = self.payoff_strips(levels)
        if cells is not None:
            chart = ((rows, np.where(cells[rows], strip, self.value)) for rows, strip in chart)
        return self.advantages(*self.leads(chart)) / self.scale

    def slopes(self, levels: Floats, payoffs: Floats) -> tuple[Floats, Floats]:
        return self.function.slopes(self.game.payoffs, *self.sides(levels), payoffs)

    def jacobian(self, levels: Floats, cells: Mask | None = None) -> Floats:
        """Return the derivatives of `residuals`."""
        a, (r, c) = self.game.payoffs, self.sides(levels)
        jacobian, own = np.zeros((self.size, self.size)), np.zeros(self.size)
        of_rows, of_cols = slice(len(a)), slice(len(a), None)
        counted = self.movable if cells is None else self.movable & cells
        for rows, payoffs in self.payoff_strips(levels):
            slopes = self.function.slopes(a[rows], r[rows], c, payoffs)
            fall, rise = (one * counted[rows] / self.scale for one in slopes)
            own[of_rows][rows] = fall @ self.col_weights
            jacobian[of_rows][rows, self.col_slots] = rise * self.col_weights
            if not self.symmetric:
                own[of_cols] += self.row_weights[rows] @ rise
                jacobian[of_cols, of_rows][:, rows] = fall.T * self.row_weights[rows]
        jacobian.flat[:: self.size + 1] -= own
        return jacobian

    def hessian(self, levels: Floats, shares: Floats) -> Floats:
        """Return the second derivatives of shares·residuals, by differences of the slopes."""
        a, (r, c) = self.game.payoffs, self.sides(levels)
        parts = np.outer(shares[: len(a)], self.col_weights)
        if not self.symmetric:
            parts -= np.outer(self.row_weights, shares[len(a) :])

        def slopes_at(r: Floats, c: Floats) -> Floats:
            slopes = self.function.slopes(a, r, c, self.function.payoff(a, r, c))
            return np.where(self.movable, np.array(slopes) * parts / self.scale, 0)

        here = slopes_at(r, c)
        fall_by_row, rise_by_row = (slopes_at(r + _NUDGE, c) - here) / _NUDGE
        rise_by_col = (slopes_at(r, c + _NUDGE) - here)[1] / _NUDGE
        hessian = np.zeros((self.size, self.size))
        hessian[: len(a), self.col_slots] = rise_by_row
        hessian += hessian.T
        hessian[self.row_slots, self.row_slots] -= fall_by_row.sum(axis=1)
        hessian[self.col_slots, self.col_slots] += rise_by_col.sum(axis=0)
        return np.where(np.isfinite(hessian), hessian, 0)

    def block_means(self, levels: Floats) -> Floats:
        return np.bincount(self.blocks, levels) / np.bincount(self.blocks)

    def centred(self, levels: Floats) -> Floats:
        """Return levels with the same payoffs, in which each block's mean level is 0."""
        if not self.function.one_parameter:
            return levels
        if self.all_cells_move:
            return levels - float(levels.sum()) / len(levels)
        return levels - self.block_means(levels)[self.blocks]


def note_on_value(what: str, value: float) -> str:
    return f"Kept {what}, {value:.6g}, as the value; {option('value')} overrides that."
