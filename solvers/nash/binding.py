"""Which constraints on play hold a side back, and what loosening each is worth.

The rows' constraints G·x ≤ 0 have the multipliers p. With the columns' mix y, they are optimal if

    A·y − Gᵀ·p ≤ value,   H·y ≤ 0,   Σy = 1,   y ≥ 0,  p ≥ 0.

As constraint k is loosened, the value rises at the rate of the least such p_k. Usually p is
unique. Where it is not, as under a ban, a solver may return any optimal p.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import AllowedMixes, PlayConstraint
from evenhand.solvers.nash.certificate import ConstrainedEquilibrium
from evenhand.solvers.nash.constrained import typical_size
from evenhand.solvers.nash.solve import safe_size

_ZERO = 1e-7  # For play rates, and for multipliers and payoffs in units of a typical cell.
_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True)
class PlayBinding:
    """A constraint on play that holds its side back.

    Attributes:
        limit: The constraint, in words.
        multiplier: How fast that side's value improves as this constraint alone is loosened, in
            payoff for each unit of its bound. The row player's improves by rising.
        bound: Which of its ends binds: "lower" or "upper".
    """

    limit: str
    multiplier: float
    bound: Literal["lower", "upper"]


@np.errstate(all="ignore")
def binding_constraints(
    a: Floats, found: ConstrainedEquilibrium, stated: Sequence[PlayConstraint]
) -> tuple[PlayBinding, ...]:
    """Return those of the stated constraints that bind, the largest multiplier first."""
    size = safe_size(a)
    leads = a / size - found.value / size
    unit = typical_size(leads)
    leads, p, q = leads / unit, found.p / size / unit, found.q / size / unit
    rows = _Side(found.x, found.rows, p)
    cols = _Side(found.y, found.cols, q)
    binding = [
        PlayBinding(one.words, abs(slope) * unit * size, "upper" if slope > 0 else "lower")
        for view in ((leads, rows, cols), (-leads.T, cols, rows))
        for one, slope in _slopes(*view, stated)
    ]
    return tuple(sorted(binding, key=lambda one: -one.multiplier))


@dataclass(frozen=True, eq=False)
class _Side:
    mix: Floats
    allowed: AllowedMixes
    multipliers: Floats


def _slopes(
    leads: Floats, own: _Side, other: _Side, stated: Sequence[PlayConstraint]
) -> Iterator[tuple[PlayConstraint, float]]:
    """Yield each binding constraint of the rows, and the slope of the value in its bound."""
    allowed, stated_ids = own.allowed, set(map(id, stated))
    # A constraint that is stated twice is loosened as one. A team's own caps are never loosened.
    copies: dict[tuple[PlayConstraint, float], list[int]] = {}
    for k, (one, scale) in enumerate(zip(allowed.owners, allowed.scales.tolist(), strict=True)):
        if one is not None and id(one) in stated_ids:
            copies.setdefault((one, scale), []).append(k)
    duals = _OptimalMultipliers(leads, own, other)
    for (one, scale), places in copies.items():
        if (least := duals.least_sum(places)) > _ZERO:
            yield one, least / scale


class _OptimalMultipliers:
    """All optimal z = (y, p), as `point + directions @ t` with `slopes @ t ≤ slack`."""

    def __init__(self, leads: Floats, own: _Side, other: _Side) -> None:
        from scipy.linalg import null_space

        G, H, x, q = own.allowed.matrix, other.allowed.matrix, own.mix, other.multipliers
        self._width = leads.shape[1]
        # By complementary slackness with x and q, some entries of z are 0 and some rows are active.
        is_free = np.r_[x @ leads + q @ H <= _ZERO, G @ x >= -_ZERO]
        is_free[: self._width] |= other.mix > _ZERO
        is_active = np.r_[x, q] > _ZERO
        matrix = np.block([[leads, -G.T], [H, np.zeros((len(H), len(G)))]])[:, is_free]
        matrix /= np.abs(matrix).max(axis=1, keepdims=True).clip(min=1)
        sum_of_y = np.r_[np.ones(self._width), np.zeros(len(G))][is_free]
        equations = np.vstack([matrix[is_active], sum_of_y])
        inequalities = np.vstack([matrix[~is_active], -np.eye(is_free.sum())])

        z = np.r_[other.mix, own.multipliers][is_free]
        residuals = np.r_[np.zeros(is_active.sum()), 1] - equations @ z
        z += np.linalg.lstsq(equations, residuals, rcond=_RANK_TOLERANCE)[0]
        basis = null_space(equations, rcond=_RANK_TOLERANCE)
        self._point = np.zeros(len(is_free))
        self._directions = np.zeros((len(is_free), basis.shape[1]))
        self._point[is_free], self._directions[is_free] = z, basis
        self._slopes, self._slack = inequalities @ basis, -inequalities @ z

    def least_sum(self, places: list[int]) -> float:
        """Return the least sum of these entries of p."""
        entries = self._width + np.array(places)
        total, costs = float(self._point[entries].sum()), self._directions[entries].sum(axis=0)
        is_feasible = self._slack.min() >= -_ZERO
        if not (np.abs(costs) > _RANK_TOLERANCE).any() or (total <= _ZERO and is_feasible):
            return total
        from scipy.optimize import linprog

        slack = self._slack.clip(min=0) if is_feasible else self._slack
        least = linprog(costs, self._slopes, slack, bounds=(None, None))
        return total + float(least.fun or 0.0)  # An inaccurate answer may leave no such point.
