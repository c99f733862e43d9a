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
from evenhand.solvers.limits.projection import room_left, turning, with_sizes

# Caution is curvature that is added to every move, and so shortens the step.
_FIRST_CAUTION, _LEAST_CAUTION, _MOST_CAUTION = 1e-2, 1e-6, 1e8
_NO_GAIN = 1e-14


def descend(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None,
    max_iter: int,
) -> Floats:
    steps = _Steps(objective, feasible, turning(len(z), free), clock)
    residuals, caution = objective.residuals(z), _FIRST_CAUTION
    for _ in range(max_iter):
        worst = float(np.abs(residuals).max())
        if clock.says_stop() or worst < 1e-15 or caution > _MOST_CAUTION:
            break
        steps.linearize(z, worst, caution)
        if (found := steps.best(residuals)) is None:
            break
        step, bound = found
        if (forecast := worst - bound) < _NO_GAIN:
            break
        after = objective.residuals(z + step)
        if worst - np.abs(after).max() < forecast / 2 and (
            corrected := steps.best(after - steps.slopes @ step)
        ):
            step, after = corrected[0], objective.residuals(z + corrected[0])
        gained = worst - np.abs(after).max()
        is_within = feasible.excess(z + step).max(initial=0) <= LIMIT_TOLERANCE / 10
        if gained > forecast / 10 and is_within:
            z, residuals = z + step, after
            caution = max(caution / 4, _LEAST_CAUTION) if gained > forecast / 2 else caution
        else:
            caution *= 4
    return z


class _Steps:
    """Minimize t²/(2·worst) + ½·step·curvature·step. The last variable is t."""

    def __init__(
        self, objective: Objective, feasible: BalanceLimits, turns: Floats, clock: Clock
    ) -> None:
        self._objective, self._feasible = objective, feasible
        moves = np.pad(with_sizes(feasible, turns), ((0, 0), (0, 1)))
        self._program, self._of_knobs = (
            ActiveSet(feasible.polytope, moves, clock),
            moves[: len(turns)],
        )

    def linearize(self, z: Floats, worst: float, caution: float) -> None:
        self.slopes, self._room = self._objective.jacobian(z), room_left(self._feasible, z)
        self._lines = epigraph(self.slopes @ self._of_knobs[:, :-1])
        self._curvature = np.diag(np.append(np.full(len(self._lines.T) - 1, caution), 1 / worst))
        shares = self._program.multipliers[len(self._room) :]
        if shares.any() and not self._objective.is_convex:
            above, below = np.split(shares, 2)
            sizes, directions = np.linalg.eigh(self._objective.hessian(z, above - below))
            directions = self._of_knobs.T @ directions
            self._curvature += (directions * np.maximum(sizes, 0)) @ directions.T

    def best(self, residuals: Floats) -> tuple[Floats, float] | None:
        """The step of the knobs, and the largest residual that is forecast after it."""
        room = np.concatenate([self._room, -residuals, residuals])
        pull = np.zeros(len(self._curvature))
        found = self._program.step(self._curvature, pull, room, self._lines)
        return None if found is None else (self._of_knobs @ found, float(found[-1]))
