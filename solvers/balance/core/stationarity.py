"""The certificate of an optimum within linear limits: the KKT conditions."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.limits.projection import (
    moving_columns,
    room_left,
)

_MOST_UNEXPLAINED = 1e-7
_ACTIVE = 1e-7


def is_stationary(objective: Objective, feasible: BalanceLimits, z: Floats) -> bool:
    return line_multipliers(objective, feasible, z) is not None


def line_multipliers(objective: Objective, feasible: BalanceLimits, z: Floats) -> Floats | None:
    """For each line of the polytope, its share in holding z against the objective's gradient.

    None if the lines that bind can't account for that gradient, so that z is no optimum.
    """
    if feasible.is_box and isinstance(objective, SmoothObjective):
        multipliers, unexplained = _of_bounds(objective.gradient(z), feasible, z)
    else:
        multipliers, unexplained = _of_any_lines(objective, feasible, z)
    return multipliers if unexplained <= _MOST_UNEXPLAINED else None


def _of_bounds(gradient: Floats, feasible: BalanceLimits, z: Floats) -> tuple[Floats, float]:
    """Without a matrix. Where two bounds hold one knob, the first takes it all."""
    lines, knobs, signs = feasible.polytope.entries
    presses = (-feasible.excess(z)[lines] <= _ACTIVE) & (signs * gradient[knobs] < 0)
    held, first = np.unique(knobs[presses], return_index=True)
    multipliers = np.zeros(len(feasible.polytope.bound))
    multipliers[lines[presses][first]] = np.abs(gradient[held])
    return multipliers, float(np.abs(np.delete(gradient, held)).sum())


def _of_any_lines(objective: Objective, feasible: BalanceLimits, z: Floats) -> tuple[Floats, float]:
    from scipy.optimize import nnls

    matrix, room = feasible.polytope.matrix, room_left(feasible, z)
    if isinstance(objective, SmoothObjective):
        gradient = np.append(objective.gradient(z), np.zeros(matrix.shape[1] - len(z)))
    else:
        residuals = objective.residuals(z)
        matrix, room = epigraph(objective, feasible, z, moving_columns(feasible, None), residuals)
        room = room - matrix[:, -1] * np.abs(residuals).max()
        gradient = np.append(np.zeros(matrix.shape[1] - 1), 1)
    multipliers, binding = np.zeros(len(matrix)), matrix[room <= _ACTIVE].T
    if not np.isfinite(gradient).all() or not np.isfinite(binding).all():
        return multipliers, np.inf
    if binding.size:
        multipliers[room <= _ACTIVE] = nnls(binding, -gradient, maxiter=50 * binding.shape[1])[0]
        gradient = gradient + binding @ multipliers[room <= _ACTIVE]
    return multipliers[: len(feasible.polytope.bound)], float(np.abs(gradient).sum())


def epigraph(
    objective: Objective, feasible: BalanceLimits, z: Floats, moving: Mask, residuals: Floats
) -> tuple[Floats, Floats]:
    """The limits and |residuals + jacobian·step| ≤ t, as lines on (step, t)."""
    matrix = feasible.polytope.matrix
    slopes = np.zeros((len(residuals), matrix.shape[1]))
    slopes[:, : len(z)] = objective.jacobian(z)
    on_t = np.append(np.zeros(len(matrix)), -np.ones(2 * len(residuals)))
    lines = np.column_stack([np.vstack([matrix, slopes, -slopes])[:, moving], on_t])
    return lines, np.concatenate([room_left(feasible, z), -residuals, residuals])
