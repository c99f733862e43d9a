"""The numbers that the edit model is declared from. Its formula is in least_edit.py."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np
from scipy.sparse import csr_array

from evenhand.problems.edit.obstacles import allowed_levels
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.numeric import Floats, Ints, Mask

SAME_PAYOFF = 1e-9  # A cell this close to a level is on it.


@dataclass(frozen=True, eq=False)
class Cut:
    """At least one entry of left·R·right must reach the floor, where R is the edited chart."""

    left: csr_array
    right: csr_array
    floor: float
    big_m: float = 0  # No entry can miss the floor by more. A single entry needs none.


@dataclass(frozen=True, eq=False)
class EditProgram:
    """An `EditProblem` with its payoffs measured from `origin` in `unit`s, or a variant of it."""

    A: Floats
    x: Floats
    y: Floats
    value: float | None
    margin: float
    low: Floats
    high: Floats
    prices: Floats
    opposite: Ints | None
    levels: Floats | None
    is_allowed: Mask | None  # For each cell, which levels it may take.
    origin: float
    unit: float
    price_unit: float
    # The solvers vary the rest.
    anchor: Floats  # The chart that the cost is measured from. It is A, except to break ties.
    cuts: tuple[Cut, ...] = ()
    cutoff: float = np.inf
    minimizes_largest: bool = False
    is_relaxed: bool = False  # Then a cell may pick fractions of several levels.

    @classmethod
    def of(
        cls, problem: EditProblem, origin: float = 0, unit: float = 1, price_unit: float = 1
    ) -> Self:
        A, levels = (problem.game.payoffs - origin) / unit, problem.levels
        return cls(
            A=A,
            x=problem.row_weights,
            y=problem.col_weights,
            value=None if problem.value is None else (problem.value - origin) / unit,
            margin=problem.margin / unit,
            low=(problem.low - origin) / unit,
            high=(problem.high - origin) / unit,
            prices=problem.prices / price_unit,
            opposite=problem.opposite,
            levels=None if levels is None else (levels - origin) / unit,
            is_allowed=None if levels is None else allowed_levels(problem, levels),
            origin=origin,
            unit=unit,
            price_unit=price_unit,
            anchor=A,
        )

    @classmethod
    def scaled(cls, problem: EditProblem) -> Self:
        """Return the program in which payoffs are of order 1, and the cheapest change costs 1."""
        origin = float(np.median(problem.game.payoffs)) if problem.value is None else problem.value
        cells_per_change = 1 if problem.opposite is None else 2
        return cls.of(problem, origin, problem.unit, float(problem.prices.min()) * cells_per_change)

    @cached_property
    def is_played(self) -> Mask:
        """For the rows, and then the columns."""
        return np.concatenate([self.x, self.y]) > 0

    @cached_property
    def is_leading(self) -> Mask:
        """All cells, or in a symmetric game the first of each two opposite ones."""
        if self.opposite is None:
            return np.ones(self.A.shape, bool)
        return np.arange(self.A.size).reshape(self.A.shape) <= self.opposite

    @cached_property
    def is_kept(self) -> Mask:
        """The leading cells that can't change."""
        return np.asarray(self.is_leading & (self.low == self.A) & (self.high == self.A))

    @cached_property
    def is_free(self) -> Mask:
        """The leading cells that can."""
        return self.is_leading & ~self.is_kept

    @property
    def pair_prices(self) -> Floats:
        """What a change of each cell costs together with that of its opposite."""
        return self.prices if self.opposite is None else 2 * self.prices

    @property
    def pick_prices(self) -> Floats:
        """What each level costs each free cell. The one that it is on is free of charge."""
        assert self.levels is not None
        is_change = np.abs(self.A[self.is_free, None] - self.levels) >= SAME_PAYOFF
        return np.asarray(self.pair_prices[self.is_free, None] * is_change)

    def paired(self, changes: Floats) -> Floats:
        """Return these changes of the leading cells, with the reverse ones in their opposites."""
        if self.opposite is None:
            return changes
        return np.where(self.is_leading, changes, -changes.flat[self.opposite])

    def spread(self, cells: Ints) -> csr_array:
        """Return `paired` as a matrix, from changes of these cells to those of the flat chart."""
        ones, columns = np.ones(len(cells)), np.arange(len(cells))
        shape = (self.A.size, len(cells))
        own = csr_array((ones, (cells, columns)), shape)
        if self.opposite is None:
            return own
        return csr_array(own - csr_array((ones, (self.opposite.flat[cells], columns)), shape))

    def within(self, low: Floats, high: Floats) -> Self | None:
        """Return the program with these bounds too, or None if they leave a cell no payoff."""
        low, high = np.maximum(self.low, low), np.minimum(self.high, high)
        if self.opposite is not None:
            total = self.A + self.A.flat[self.opposite]
            least, most = total - high.flat[self.opposite], total - low.flat[self.opposite]
            low = np.where(least > low + SAME_PAYOFF, least, low)
            high = np.where(most < high - SAME_PAYOFF, most, high)
        if (low > high + SAME_PAYOFF).any():
            return None
        return replace(self, low=np.minimum(low, high), high=high)

    def nearest_range(self, lowest: float, highest: float) -> tuple[Floats, Floats]:
        """Return bounds as near to these of the user's payoffs as each cell's own bounds allow."""
        low, high = ((end - self.origin) / self.unit for end in (lowest, highest))
        return np.clip(low, self.low, self.high), np.clip(high, self.low, self.high)

    def cost(self, changes: Floats) -> float:
        """Return the cost of these changes, without levels."""
        return float((self.prices * np.abs(changes)).sum())

    def value_of(self, cells: Floats) -> float:
        """Return the payoff when both sides play their targets."""
        return float(self.x @ cells @ self.y)

    def excess(self, cells: Floats, value: float) -> Floats:
        """Return by how much each row, and then each column, beats the value against the target."""
        return np.concatenate([cells @ self.y - value, value - self.x @ cells])
