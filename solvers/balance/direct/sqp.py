"""Newton's method within linear limits: each step solves a small quadratic program exactly."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.core.stationarity import epigraph
from evenhand.solvers.balance.direct import projected_newton
from evenhand.solvers.limits.projection import (
    SLACK,
    moved_by,
    moving_columns,
    projected,
    room_left,
    shortest,
)

_LONGEST_STEP = 2.0


def descend(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None = None,
    *,
    max_iter: int = 150,
) -> Floats:
    """From a point within the linear limits to a local optimum."""
    moving = moving_columns(feasible, free)
    if not moving[: len(z)].any():
        return z
    if not isinstance(objective, SmoothObjective):
        return _descend_worst_case(objective, feasible, z, clock, moving, max_iter)
    if free is None and projected_newton.suits(objective, feasible):
        z, has_converged = projected_newton.descend(feasible, z, clock, max_iter)
        if has_converged:
            return z
    return _descend_smooth(objective, feasible, z, clock, free, max_iter)


def _descend_smooth(
    objective: SmoothObjective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    free: Mask | None,
    max_iter: int,
) -> Floats:
    moving = moving_columns(feasible, free)
    turned, last_length = moving[: len(z)], np.inf
    for _ in range(max_iter):
        if clock.says_stop():
            break
        gradient = objective.gradient(z)
        curvature = objective.curvature(z)[np.ix_(turned, turned)]
        diagonal = np.abs(curvature.diagonal())
        ridge = np.maximum(1e-5 * diagonal, np.abs(gradient[turned]) / 50)
        # A knob that moves no weighted payoff must not run off on the gradient's rounding noise.
        idle = (ridge <= 1e-30) | ((diagonal == 0) & (ridge < EPSILON))
        ridge[idle] = 1e-5 * diagonal.mean() or 1
        full = np.diag(np.append(ridge, np.full(moving.sum() - turned.sum(), ridge.min())))
        full[: len(ridge), : len(ridge)] += curvature
        pull = np.append(gradient[turned], np.zeros(len(full) - len(ridge)))
        step = _quadratic_step(
            full, pull, feasible.polytope.matrix[:, moving], room_left(feasible, z)
        )
        if step is None:
            break
        step = moved_by(0 * z, moving, step)
        length = float(np.abs(step).max())
        if length < 1e-13 or 1e-9 > length >= last_length:
            break
        t, first = min(1, _LONGEST_STEP / length), gradient @ step
        while (
            length > 1e-7 and t > 1e-9 and not objective.gradient(z + t * step) @ step <= -first / 4
        ):
            t /= 2
        # Where payoffs saturate, the quadratic program is too ill-conditioned to keep the limits.
        if (inside := projected(feasible, z + t * step, free)) is None:
            break
        z, last_length = inside, length
    return z


def _descend_worst_case(
    objective: Objective,
    feasible: BalanceLimits,
    z: Floats,
    clock: Clock,
    moving: Mask,
    max_iter: int,
) -> Floats:
    """Minimize t² + caution·|step|², where t bounds the linearized residuals."""
    residuals, caution = objective.residuals(z), 0.01
    for _ in range(max_iter):
        worst = float(np.abs(residuals).max())
        if clock.says_stop() or worst < 1e-15 or caution > 1e8:
            break
        matrix, bound = epigraph(objective, feasible, z, moving, residuals)
        scales = np.append(np.full(matrix.shape[1] - 1, (caution * worst) ** -0.5), 1)
        if (found := shortest(matrix * scales, bound)) is None:
            break
        moved = moved_by(z, moving, (found * scales)[:-1])
        forecast, after = worst - found[-1], objective.residuals(moved)
        gained = worst - np.abs(after).max()
        if forecast < 1e-14:
            break
        if gained > forecast / 10 and feasible.excess(moved).max(initial=0) <= LIMIT_TOLERANCE / 10:
            z, residuals = moved, after
            caution = max(caution / 4, 1e-6) if gained > forecast / 2 else caution
        else:
            caution *= 4
    return z


def _quadratic_step(curvature: Floats, pull: Floats, matrix: Floats, room: Floats) -> Floats | None:
    """Minimize ½·d·curvature·d + pull·d subject to matrix·d ≤ room."""
    import daqp

    step, _, exit_flag, _ = daqp.solve(
        curvature, pull, np.ascontiguousarray(matrix), room, primal_tol=SLACK
    )
    return np.asarray(step, float) if exit_flag > 0 and np.isfinite(step).all() else None
