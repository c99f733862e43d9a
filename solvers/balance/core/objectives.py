"""The three objectives in NumPy, on the knobs' levels. Residuals are over the payoff scale."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.handicaps.built_in import Additive, Hazard
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats

_NODES, _SHARES = np.polynomial.legendre.leggauss(16)
_MOST_CELLS_AT_ONCE = 2**19


@dataclass(frozen=True, eq=False)
class Objective:
    name: str
    knobs: Knobs

    @property
    def is_convex(self) -> bool:
        return self.name == "potential" or isinstance(
            self.knobs.problem.function, Additive | Hazard
        )

    @cached_property
    def weights(self) -> Floats:
        return self.knobs.problem.weights / float(self.knobs.problem.weights.sum())

    @property
    def cost(self) -> int:
        """The payoffs that one value takes."""
        return self.knobs.problem.game.payoffs.size * (
            len(_NODES) if self.name == "potential" else 1
        )

    @property
    def batch_size(self) -> int:
        return max(1, _MOST_CELLS_AT_ONCE // self.knobs.problem.game.payoffs.size)

    def residuals(self, z: Floats) -> Floats:
        return self.knobs.problem.residuals(self.knobs.levels(z))

    def jacobian(self, z: Floats) -> Floats:
        slopes = np.nan_to_num(self.knobs.problem.jacobian(self.knobs.levels(z)))
        return slopes if self.knobs.counts is None else slopes @ self.knobs.counts

    def root_mean_square(self, z: Floats) -> float:
        return float(np.sqrt(self.weights @ self.residuals(z) ** 2))

    def gradient(self, z: Floats) -> Floats:
        """Of the potential, or of half the mean square."""
        pull = self.weights * self.residuals(z)
        if self.name != "potential":
            return pull @ self.jacobian(z)
        # A block that can't be balanced pulls on its free offset, which the model pins.
        push = -self.knobs.problem.centred(pull)
        return push if self.knobs.counts is None else push @ self.knobs.counts

    def curvature(self, z: Floats) -> Floats:
        """The potential's Hessian, or that of Gauss and Newton."""
        slopes = self.jacobian(z)
        left = -self.knobs.matrix if self.name == "potential" else slopes
        curvature = left.T @ (self.weights[:, None] * slopes)
        return (curvature + curvature.T) / 2

    def value(self, z: Floats) -> float:
        return float(self.bounds(z[None], z[None])[0])

    def bounds(self, low: Floats, high: Floats) -> Floats:
        """For each box of a batch, a value that no point in it beats. At a point, it is the value.

        The least-squares value is the root mean square.
        """
        parts = [
            self._bounds(
                low[first:][: self.batch_size], high[first:][: self.batch_size], low is high
            )
            for first in range(0, len(low), self.batch_size)
        ]
        bounds = np.concatenate([np.empty(0), *parts])
        return np.where(np.isnan(bounds), np.inf, bounds)

    def _bounds(self, low: Floats, high: Floats, is_point: bool) -> Floats:
        problem = self.knobs.problem
        low, high = self.knobs.levels(low), self.knobs.levels(high)
        r_low, r_high = low[:, problem.row_slots, None], high[:, problem.row_slots, None]
        c_low, c_high = low[:, None, problem.col_slots], high[:, None, problem.col_slots]
        least = self._leads(r_high, c_low)
        if self.name == "potential":  # Each cell's term is convex, and so above its tangent.
            gap, width = c_low - r_high, c_high - r_low - (c_low - r_high)
            mean = sum(
                share / 2 * self._leads(0 * gap, gap * (node + 1) / 2)
                for node, share in zip(_NODES, _SHARES, strict=True)
            )
            terms = gap * mean + np.minimum(least, 0) * width
            return np.asarray(problem.row_weights @ terms @ problem.col_weights)
        most = least if is_point else self._leads(r_low, c_high)
        misses = np.maximum(least @ problem.col_weights, -(most @ problem.col_weights))
        if not problem.symmetric:
            of_cols = np.maximum(problem.row_weights @ least, -(problem.row_weights @ most))
            misses = np.concatenate([misses, of_cols], axis=1)
        misses = np.maximum(misses, 0)
        return np.asarray(
            misses.max(axis=1) if self.name == "worst-case" else np.sqrt(misses**2 @ self.weights)
        )

    def _leads(self, r: Floats, c: Floats) -> Floats:
        problem = self.knobs.problem
        payoffs = problem.function.payoff(problem.game.payoffs, r, c)
        return np.asarray(
            (np.where(problem.movable, payoffs, self._fixed) - problem.value) / problem.scale
        )

    @cached_property
    def _fixed(self) -> Floats:
        return self.knobs.problem.payoffs(self.knobs.problem.unchanged)
