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
    return _unexplained(objective, feasible, z) <= _MOST_UNEXPLAINED


def _unexplained(objective: Objective, feasible: BalanceLimits, z: Floats) -> float:
    """How much of the gradient the limits that bind leave unexplained. It is 0 at an optimum."""
    from scipy.optimize import nnls

    if feasible.is_box and isinstance(objective, SmoothObjective):
        pull, (low, high) = objective.gradient(z), feasible.box
        pressed = np.where(pull > 0, z - low, high - z) <= _ACTIVE
        return float(np.nan_to_num(np.abs(pull[~pressed]).sum(), nan=np.inf))
    matrix, room = feasible.polytope.matrix, room_left(feasible, z)
    if not isinstance(objective, SmoothObjective):
        residuals = objective.residuals(z)
        matrix, room = epigraph(objective, feasible, z, moving_columns(feasible, None), residuals)
        room = room - matrix[:, -1] * np.abs(residuals).max()
        gradient = np.append(np.zeros(matrix.shape[1] - 1), 1)
    else:
        gradient = np.append(objective.gradient(z), np.zeros(matrix.shape[1] - len(z)))
    binding = matrix[room <= _ACTIVE].T
    if not np.isfinite(gradient).all() or not np.isfinite(binding).all():
        return np.inf
    if binding.size:
        gradient = gradient + binding @ nnls(binding, -gradient, maxiter=50 * binding.shape[1])[0]
    return float(np.abs(gradient).sum())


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
