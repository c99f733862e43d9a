"""The objectives in NumPy, on the knobs' levels. Residuals are over the payoff scale."""

from abc import ABC, abstractmethod
from functools import cached_property
from typing import ClassVar

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs
from evenhand.problems.numeric import Floats, Mask

_NODES, _NODE_WEIGHTS = np.polynomial.legendre.leggauss(16)
_MOST_CELLS_AT_ONCE = 2**19
_ROUNDING = 1e-14


class Objective(ABC):
    name: ClassVar[str]
    payoffs_per_cell: ClassVar[int] = 1

    def __init__(
        self, knobs: BalanceKnobs, weights: Floats | None = None, cells: Mask | None = None
    ) -> None:
        """A tier gives its own `weights`, and the only `cells` that its derivatives count."""
        self.knobs, self.problem, self._cells = knobs, knobs.problem, cells
        targets = self.problem.weights
        self.weights: Floats = targets / float(targets.sum()) if weights is None else weights

    @property
    def is_convex(self) -> bool:
        return self.problem.function.is_linear

    @property
    def cost(self) -> int:
        """How many payoffs are computed for one value."""
        return self.problem.game.payoffs.size * self.payoffs_per_cell

    def residuals(self, z: Floats) -> Floats:
        return self.problem.residuals(self.knobs.slot_levels(z))

    def jacobian(self, z: Floats) -> Floats:
        slopes = np.nan_to_num(self.problem.jacobian(self.knobs.slot_levels(z), self._cells))
        return slopes if self.knobs.counts is None else slopes @ self.knobs.counts

    def hessian(self, z: Floats, shares: Floats) -> Floats:
        """Return the Hessian of shares·residuals."""
        second, counts = self.problem.hessian(self.knobs.slot_levels(z), shares), self.knobs.counts
        return second if counts is None else counts.T @ second @ counts

    def root_mean_square(self, z: Floats) -> float:
        return float(np.sqrt(self.weights @ self.residuals(z) ** 2))

    def distance(self, first: Floats, second: Floats) -> float:
        """Return how much two answers differ, in what this objective decides."""
        change = self.residuals(first) - self.residuals(second)
        return float(np.sqrt(self.weights @ change**2))

    def in_users_units(self, slope: Floats, z: Floats) -> Floats:
        """Convert a slope at z to payoff for each unit of handicap."""
        return slope * (self.problem.scale / self.knobs.units.unit)

    def value(self, z: Floats) -> float:
        return float(self.bounds(z[None], z[None])[0])

    def cost_at(self, z: Floats) -> float:
        """Return the function that the derivatives are taken of. It has the optimum of `value`."""
        return self.value(z)

    def bounds(self, low: Floats, high: Floats) -> Floats:
        """Return a lower bound on the value in each box of a batch. At a point it is the value."""
        size = max(1, _MOST_CELLS_AT_ONCE // self.problem.game.payoffs.size)
        parts = [np.empty(0)]
        for first in range(0, len(low), size):
            lowest = self._sides(low[first:][:size])
            highest = lowest if low is high else self._sides(high[first:][:size])
            parts.append(self._bounds(lowest, highest))
        bounds = np.concatenate(parts)
        return np.where(np.isnan(bounds), np.inf, bounds)

    @abstractmethod
    def _bounds(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> Floats:
        """Bound boxes whose corners are the rows' and columns' levels, as `_sides` gives them."""

    def _sides(self, points: Floats) -> tuple[Floats, Floats]:
        levels = self.knobs.slot_levels(points)
        return levels[:, self.problem.row_slots, None], levels[:, None, self.problem.col_slots]

    def _least_residuals(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> Floats:
        """Return the smallest size that each residual can have in each box."""
        problem = self.problem
        least = self._leads(high[0], low[1])
        most = least if low is high else self._leads(low[0], high[1])
        misses = np.maximum(least @ problem.col_weights, -(most @ problem.col_weights))
        if not problem.symmetric:
            of_cols = np.maximum(problem.row_weights @ least, -(problem.row_weights @ most))
            misses = np.concatenate([misses, of_cols], axis=1)
        return np.asarray(np.maximum(misses, 0))

    def _leads(self, r: Floats, c: Floats) -> Floats:
        problem = self.problem
        payoffs = problem.function.payoff(problem.game.payoffs, r, c)
        return np.asarray(
            (np.where(problem.movable, payoffs, self._fixed) - problem.value) / problem.scale
        )

    @cached_property
    def _fixed(self) -> Floats:
        return self.problem.payoffs(self.problem.unchanged)


class SmoothObjective(Objective):
    @abstractmethod
    def gradient(self, z: Floats) -> Floats: ...

    @abstractmethod
    def curvature(self, z: Floats) -> Floats: ...

    def _symmetric_product(self, left: Floats, right: Floats) -> Floats:
        product = left.T @ (self.weights[:, None] * right)
        return (product + product.T) / 2


class PotentialObjective(SmoothObjective):
    """The convex function whose gradient is the weighted residuals."""

    name = "potential"
    payoffs_per_cell = len(_NODES)

    @property
    def is_convex(self) -> bool:
        return True

    def in_users_units(self, slope: Floats, z: Floats) -> Floats:
        """Convert it. The 2 is for the two sides, whose weights here sum to 1 together."""
        return 2 * self.problem.scale * slope

    def cost_at(self, z: Floats) -> float:
        return self.value(z) / 2 + float(self._gradient_of_offsets @ self.knobs.slot_levels(z))

    def gradient(self, z: Floats) -> Floats:
        residuals = self.problem.residuals(self.knobs.slot_levels(z), self._cells)
        gradient = self._gradient_of_offsets - self.weights * residuals
        return gradient if self.knobs.counts is None else gradient @ self.knobs.counts

    @cached_property
    def _gradient_of_offsets(self) -> Floats:
        """The gradient along the offset of a block that can't be balanced, which the model pins."""
        problem = self.problem
        if not problem.blocks.any():
            return np.zeros(problem.size)
        fixed = ~problem.movable if self._cells is None else ~problem.movable & self._cells
        weighted = self.weights * problem.residuals(problem.unchanged, fixed)
        by_block = np.bincount(problem.blocks, weighted)
        return np.where(np.abs(by_block) > _ROUNDING, by_block, 0) @ problem.pinned_means

    def curvature(self, z: Floats) -> Floats:
        return self._symmetric_product(-self.knobs.matrix, self.jacobian(z))

    def _bounds(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> Floats:
        """Integrate each cell's term up to the box by Gauss-Legendre, and add its tangent there."""
        (r_low, c_low), (r_high, c_high) = low, high
        gap, width = c_low - r_high, c_high - r_low - (c_low - r_high)
        mean = sum(
            weight / 2 * self._leads(0 * gap, gap * (node + 1) / 2)
            for node, weight in zip(_NODES, _NODE_WEIGHTS, strict=True)
        )
        terms = gap * mean + np.minimum(self._leads(r_high, c_low), 0) * width
        return np.asarray(self.problem.row_weights @ terms @ self.problem.col_weights)


class LeastSquaresObjective(SmoothObjective):
    """Its value is the root mean square. Its derivatives are those of half the mean square."""

    name = "least-squares"

    def in_users_units(self, slope: Floats, z: Floats) -> Floats:
        return super().in_users_units(slope, z) / self.root_mean_square(z)

    def cost_at(self, z: Floats) -> float:
        return self.root_mean_square(z) ** 2 / 2

    def gradient(self, z: Floats) -> Floats:
        return (self.weights * self.residuals(z)) @ self.jacobian(z)

    def curvature(self, z: Floats) -> Floats:
        """Return the Gauss-Newton approximation of the Hessian."""
        slopes = self.jacobian(z)
        return self._symmetric_product(slopes, slopes)

    def _bounds(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> Floats:
        return np.asarray(np.sqrt(self._least_residuals(low, high) ** 2 @ self.weights))


class WorstCaseObjective(Objective):
    """The largest residual."""

    name = "worst-case"

    def distance(self, first: Floats, second: Floats) -> float:
        """Return the difference in value, since an optimum leaves most residuals free."""
        return abs(self.value(first) - self.value(second))

    def _bounds(self, low: tuple[Floats, Floats], high: tuple[Floats, Floats]) -> Floats:
        return np.asarray(self._least_residuals(low, high).max(axis=1))


BY_NAME: dict[str, type[Objective]] = {
    kind.name: kind for kind in (PotentialObjective, LeastSquaresObjective, WorstCaseObjective)
}
