"""Sequential quadratic programming: Newton's method within linear limits."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.core.tiers import Tier, tiers
from evenhand.solvers.balance.direct import minimax, projected_newton
from evenhand.solvers.limits.active_set import ActiveSet
from evenhand.solvers.limits.projection import projected, slacks_at, with_budget_moves

_LONGEST_STEP = 2.0
_RIDGE = 1e-5  # Of the curvature. Free moves have none, and need some for a program to be solved.


def descend(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None = None,
    *,
    max_iter: int = 150,
) -> Floats:
    """Return a local optimum, from a point within the linear limits. Only the free knobs move."""
    if free is not None and not free.any():
        return z
    if not isinstance(objective, SmoothObjective):
        return minimax.descend(objective, feasible, z, clock, free, max_iter)
    if free is None and projected_newton.suits(objective, feasible):
        z, has_converged = projected_newton.descend(feasible, z, clock, max_iter)
        if has_converged:
            return z
    descents = [_TierDescent(tier, feasible, free, clock) for tier in tiers(objective, z, free)]
    for _ in range(max_iter):
        if clock.says_stop():
            break
        for descent in descents:
            z = descent.step_from(z)
        if all(descent.has_ended for descent in descents):
            break
    return z


class _TierDescent:
    """The steps of one tier."""

    def __init__(
        self, tier: Tier, feasible: BalanceLimits, free: Mask | None, clock: Clock
    ) -> None:
        self._tier, self._feasible, self._free, self._clock = tier, feasible, free, clock
        self._program = ActiveSet(feasible.polytope, with_budget_moves(feasible, tier.moves), clock)
        self._last_length, self.has_ended = np.inf, False

    def step_from(self, z: Floats) -> Floats:
        """Return the point after one QP step and a backtracking line search."""
        objective, self.has_ended = self._tier.objective, True
        gradient = objective.gradient(z)
        if (found := self._newton_step(z, gradient)) is None:
            return z
        step, bend = found
        length = float(np.abs(step).max())
        if length < 1e-13 or 1e-9 > length >= self._last_length:
            return z
        # The slope may rise to a little above 0. Along a limit, rounding can swamp the slope of
        # a short step, but not how it bends.
        t, most_rise = min(1, _LONGEST_STEP / length), 1.25 * max(float(-gradient @ step), bend)
        while t > 1e-9 and not (objective.gradient(z + t * step) - gradient) @ step <= most_rise:
            t /= 2
        # Where payoffs saturate, the quadratic program is too ill-conditioned to meet the limits.
        if (inside := projected(self._feasible, z + t * step, self._free, self._clock)) is None:
            return z
        self._last_length, self.has_ended = length, False
        return inside

    def _newton_step(self, z: Floats, gradient: Floats) -> tuple[Floats, float] | None:
        """Return the QP's step, and the curvature along it."""
        moves, count = self._tier.moves, self._program.moves.shape[1]
        curvature, reduced = moves.T @ self._tier.objective.curvature(z) @ moves, gradient @ moves
        diagonal = np.abs(curvature.diagonal())
        ridge = np.maximum(_RIDGE * diagonal, np.abs(reduced) / 50)
        # A move that changes no weighted payoff must not run off on the gradient's rounding noise.
        idle = self._tier.idle | (ridge <= 1e-30) | ((diagonal == 0) & (ridge < EPSILON))
        least = _RIDGE * diagonal.mean()
        ridge[idle] = np.maximum(ridge[idle], least if least > EPSILON else 1e-3)
        full = np.diag(np.append(ridge, np.full(count - len(ridge), ridge.min())))
        full[: len(ridge), : len(ridge)] += curvature
        reduced = np.append(reduced, np.zeros(count - len(reduced)))
        step = self._program.step(full, reduced, slacks_at(self._feasible, z))
        return None if step is None else (moves @ step[: len(ridge)], float(step @ full @ step))
