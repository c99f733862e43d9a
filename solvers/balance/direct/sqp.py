"""Sequential quadratic programming: Newton's method within linear limits."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, PotentialObjective, SmoothObjective
from evenhand.solvers.balance.core.stationarity import epigraph
from evenhand.solvers.balance.core.tiers import Tier, has_light, tiers
from evenhand.solvers.balance.direct.newton import RADIUS, Descent
from evenhand.solvers.limits.active_set import ActiveSet
from evenhand.solvers.limits.projection import (
    knob_directions,
    projected,
    slacks_at,
    with_budget_moves,
)

_LONGEST_STEP = 2.0
_RIDGE = 1e-5  # Of the curvature. Free moves have none, and need some for a program to be solved.
_FEWEST_KNOBS = 100  # For projected Newton. Below this, the exact QPs are quick enough.
_MOST_HALVINGS = 30
# Damping is curvature that is added to every move, and so shortens the step.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-6, 1e8
_NO_GAIN = 1e-14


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
        return _minimax(objective, feasible, z, clock, free, max_iter)
    if free is None and _suits_projected_newton(objective, feasible):
        z, has_converged = _projected_newton(feasible, z, clock, max_iter)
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


def _suits_projected_newton(objective: Objective, feasible: BalanceLimits) -> bool:
    """Return whether that method applies, and is quicker than SQP."""
    knobs, problem = feasible.knobs, feasible.knobs.problem
    return (
        knobs.size >= _FEWEST_KNOBS
        and isinstance(objective, PotentialObjective)
        and knobs.counts is None
        and feasible.is_box
        and not has_light(problem.weights)
        and not problem.blocks.any()
    )


def _projected_newton(
    feasible: BalanceLimits, z: Floats, clock: Clock, max_iter: int
) -> tuple[Floats, bool]:
    """Minimize the potential within bounds alone, without a matrix for the limits.

    Strategies whose bound is active go to it and are held. The others take a Newton step. Return
    the last point, and whether it is the optimum but for rounding.
    """
    problem, (low, high) = feasible.knobs.problem, feasible.box
    descent = Descent(problem, z)
    for _ in range(max_iter):
        if clock.says_stop():
            break
        here = descent.at(z)
        edge = np.where(here.residuals > 0, high, low)
        if ((np.abs(here.residuals) <= here.floor) | (np.abs(z - edge) <= 1e-14)).all():
            return np.clip(z, low, high), True
        held = np.abs(edge - z) * here.steepness <= np.abs(here.residuals)
        step = np.where(held, edge - z, here.step(RADIUS, held if held.any() else None))
        downhill_direction = problem.weights * here.residuals
        for _ in range(_MOST_HALVINGS):  # Clipping can turn a long step uphill.
            within = np.clip(z + step, low, high) - z
            if downhill_direction @ within > 0:
                break
            step[~held] /= 2
        last, z = z, descent.downhill(within, farthest=1)
        if np.array_equal(last, z):
            break
    return np.clip(z, low, high), False


def _minimax(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None,
    max_iter: int,
) -> Floats:
    """Return a local minimum of the largest residual, from a feasible z.

    Each step minimizes a bound t on the linearized residuals. Those that meet the bound form a
    curved ridge, so the QP gets their curvature, and a step that falls off it is corrected once.
    """
    steps = _MinimaxSteps(objective, feasible, knob_directions(len(z), free), clock)
    residuals, damping = objective.residuals(z), _FIRST_DAMPING
    for _ in range(max_iter):
        worst = float(np.abs(residuals).max())
        if clock.says_stop() or worst < 1e-15 or damping > _MOST_DAMPING:
            break
        steps.linearize(z, worst, damping)
        if (found := steps.best(residuals)) is None:
            break
        step, bound = found
        if (predicted := worst - bound) < _NO_GAIN:
            break
        after = objective.residuals(z + step)
        if worst - np.abs(after).max() < predicted / 2 and (
            corrected := steps.best(after - steps.slopes @ step)
        ):
            step, after = corrected[0], objective.residuals(z + corrected[0])
        gained = worst - np.abs(after).max()
        is_within = feasible.excess(z + step).max(initial=0) <= LIMIT_TOLERANCE / 10
        if gained > predicted / 10 and is_within:
            z, residuals = z + step, after
            damping = max(damping / 4, _LEAST_DAMPING) if gained > predicted / 2 else damping
        else:
            damping *= 4
    return z


class _MinimaxSteps:
    """The QP of a step: minimize t²/(2·worst) + ½·step·curvature·step. t is its last variable."""

    def __init__(
        self, objective: Objective, feasible: BalanceLimits, turns: Floats, clock: Clock
    ) -> None:
        self._objective, self._feasible = objective, feasible
        moves = np.pad(with_budget_moves(feasible, turns), ((0, 0), (0, 1)))
        self._program = ActiveSet(feasible.polytope, moves, clock)
        self._of_knobs = moves[: len(turns)]

    def linearize(self, z: Floats, worst: float, damping: float) -> None:
        self.slopes, self._slacks = self._objective.jacobian(z), slacks_at(self._feasible, z)
        self._epigraph = epigraph(self.slopes @ self._of_knobs[:, :-1])
        self._curvature = np.diag(np.append(np.full(len(self._epigraph.T) - 1, damping), 1 / worst))
        multipliers = self._program.multipliers[len(self._slacks) :]
        if multipliers.any() and not self._objective.is_convex:
            above, below = np.split(multipliers, 2)
            sizes, directions = np.linalg.eigh(self._objective.hessian(z, above - below))
            directions = self._of_knobs.T @ directions
            self._curvature += (directions * np.maximum(sizes, 0)) @ directions.T

    def best(self, residuals: Floats) -> tuple[Floats, float] | None:
        """Return the step of the knobs, and the largest residual that is predicted after it."""
        slacks = np.concatenate([self._slacks, -residuals, residuals])
        gradient = np.zeros(len(self._curvature))
        found = self._program.step(self._curvature, gradient, slacks, self._epigraph)
        return None if found is None else (self._of_knobs @ found, float(found[-1]))
