"""Newton's method on the largest residual, within linear limits.

Each step minimizes a bound t on the linearized residuals. Those that meet the bound form a curved
ridge, so the program gets their curvature, and a step that falls off the ridge is corrected once.
"""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.stationarity import epigraph
from evenhand.solvers.limits.active_set import ActiveSet
from evenhand.solvers.limits.projection import knob_directions, slacks_at, with_budget_moves

# Damping is curvature that is added to every move, and so shortens the step.
_FIRST_DAMPING, _LEAST_DAMPING, _MOST_DAMPING = 1e-2, 1e-6, 1e8
_NO_GAIN = 1e-14


def descend(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None,
    max_iter: int,
) -> Floats:
    """Return a local minimum of the largest residual, from a feasible z."""
    steps = _Steps(objective, feasible, knob_directions(len(z), free), clock)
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


class _Steps:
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
