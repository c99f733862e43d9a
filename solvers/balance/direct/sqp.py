"""Newton's method within linear limits: each step solves a small quadratic program exactly."""

import numpy as np
from scipy.linalg import solve_triangular
from scipy.optimize import nnls

from evenhand.problems.limits.constraints import TOLERANCE, Rules
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.base import Clock
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.direct import projected_newton

_LONGEST_STEP = 2.0
_SLACK = 1e-14  # Keeps the two lines of an equality from contradicting each other by rounding.
_ACTIVE = 1e-7


def shortest(matrix: Floats, bound: Floats) -> Floats | None:
    """The shortest y with matrix·y ≤ bound, if there is one, by non-negative least squares."""
    lengths = np.linalg.norm(matrix, axis=1)
    if not np.isfinite(lengths).all() or np.isnan(bound).any() or (bound == -np.inf).any():
        return None
    moves = lengths > 1e-12 * lengths.max(initial=0)
    if (bound[~moves] < -TOLERANCE).any():
        return None
    matrix, bound = matrix[moves] / lengths[moves, None], bound[moves] / lengths[moves]
    scale = -bound.min(initial=0)
    if scale == 0:
        return np.zeros(matrix.shape[1])
    system = np.vstack([matrix.T, np.minimum(bound / scale, 1e100)])
    system /= np.linalg.norm(system, axis=0)
    target = np.append(np.zeros(matrix.shape[1]), -1)
    try:
        miss = system @ nnls(system, target, maxiter=50 * len(bound))[0] - target
    except RuntimeError:
        return None
    return -scale * miss[:-1] / miss[-1] if miss[-1] > 1e-11 else None


def projected(rules: Rules, z: Floats, free: Mask | None = None) -> Floats | None:
    """The nearest point within the linear rules, moving only the free knobs."""
    if rules.is_box and free is None and np.less_equal(*rules.box).all():
        return np.clip(z, *rules.box)
    moving = _moving(rules, free)
    for _ in range(3):  # A long way leaves rounding to mend.
        excess = rules.excess(z)
        if excess.max(initial=0) <= 100 * _SLACK:
            break
        step = shortest(rules.polytope.matrix[:, moving], _SLACK - excess)
        if step is None:
            break
        z = _moved(z, moving, step)
    return z if rules.excess(z).max(initial=0) <= TOLERANCE else None


def descend(
    objective: Objective,
    rules: Rules,
    z: Floats,
    clock: Clock,
    free: Mask | None = None,
    *,
    max_iter: int = 150,
) -> Floats:
    """From a point within the linear rules to a local optimum."""
    moving = _moving(rules, free)
    if not moving[: len(z)].any():
        return z
    if objective.name == "worst-case":
        return _descend_worst_case(objective, rules, z, clock, moving, max_iter)
    if free is None and projected_newton.suits(objective, rules):
        z, has_converged = projected_newton.descend(rules, z, clock, max_iter)
        if has_converged:
            return z
    return _descend_smooth(objective, rules, z, clock, free, max_iter)


def _descend_smooth(
    objective: Objective, rules: Rules, z: Floats, clock: Clock, free: Mask | None, max_iter: int
) -> Floats:
    moving = _moving(rules, free)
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
        step = _quadratic_step(full, pull, rules.polytope.matrix[:, moving], _room(rules, z))
        if step is None:
            break
        step = _moved(0 * z, moving, step)
        length = float(np.abs(step).max())
        if length < 1e-13 or 1e-9 > length >= last_length:
            break
        t, first = min(1, _LONGEST_STEP / length), gradient @ step
        while (
            length > 1e-7 and t > 1e-9 and not objective.gradient(z + t * step) @ step <= -first / 4
        ):
            t /= 2
        # Where payoffs saturate, the quadratic program is too ill-conditioned to keep the rules.
        if (inside := projected(rules, z + t * step, free)) is None:
            break
        z, last_length = inside, length
    return z


def _descend_worst_case(
    objective: Objective, rules: Rules, z: Floats, clock: Clock, moving: Mask, max_iter: int
) -> Floats:
    """Minimize t² + caution·|step|², where t bounds the linearized residuals."""
    residuals, caution = objective.residuals(z), 0.01
    for _ in range(max_iter):
        worst = float(np.abs(residuals).max())
        if clock.says_stop() or worst < 1e-15 or caution > 1e8:
            break
        matrix, bound = _epigraph(objective, rules, z, moving, residuals)
        scales = np.append(np.full(matrix.shape[1] - 1, (caution * worst) ** -0.5), 1)
        if (found := shortest(matrix * scales, bound)) is None:
            break
        moved = _moved(z, moving, (found * scales)[:-1])
        forecast, after = worst - found[-1], objective.residuals(moved)
        gained = worst - np.abs(after).max()
        if forecast < 1e-14:
            break
        if gained > forecast / 10 and rules.excess(moved).max(initial=0) <= TOLERANCE / 10:
            z, residuals = moved, after
            caution = max(caution / 4, 1e-6) if gained > forecast / 2 else caution
        else:
            caution *= 4
    return z


def stationarity(objective: Objective, rules: Rules, z: Floats) -> float:
    """How much of the gradient the limits that bind leave unexplained. It is 0 at an optimum."""
    if rules.is_box and objective.name != "worst-case":
        pull, (low, high) = objective.gradient(z), rules.box
        pressed = np.where(pull > 0, z - low, high - z) <= _ACTIVE
        return float(np.nan_to_num(np.abs(pull[~pressed]).sum(), nan=np.inf))
    matrix, room = rules.polytope.matrix, _room(rules, z)
    if objective.name == "worst-case":
        residuals = objective.residuals(z)
        matrix, room = _epigraph(objective, rules, z, _moving(rules, None), residuals)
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


def least_change(rules: Rules, z: Floats) -> Floats:
    """The same payoffs, with the free offsets as near unchanged as the rules allow."""
    moves, size = rules.knobs.free_moves, len(z)
    if not moves.size:
        return z
    centre = z - moves @ (moves.T @ (z - rules.knobs.origin))
    if rules.has_budget:  # The sizes of the changes may follow, at next to no cost.
        matrix = rules.polytope.matrix
        lines = np.hstack([matrix[:, :size] @ moves, 1e3 * matrix[:, size:]])
    else:
        lines = np.column_stack([rules.polytope.times(move) for move in moves.T])
    back = moves.T @ (z - centre)
    step = shortest(lines, np.maximum(_room(rules, z), _SLACK) + lines[:, : len(back)] @ back)
    moved = z if step is None else centre + moves @ step[: len(back)]
    return moved if rules.excess(moved).max(initial=0) <= TOLERANCE / 10 else z


def _epigraph(
    objective: Objective, rules: Rules, z: Floats, moving: Mask, residuals: Floats
) -> tuple[Floats, Floats]:
    """The rules and |residuals + jacobian·step| ≤ t, as lines on (step, t)."""
    matrix = rules.polytope.matrix
    slopes = np.zeros((len(residuals), matrix.shape[1]))
    slopes[:, : len(z)] = objective.jacobian(z)
    on_t = np.append(np.zeros(len(matrix)), -np.ones(2 * len(residuals)))
    lines = np.column_stack([np.vstack([matrix, slopes, -slopes])[:, moving], on_t])
    return lines, np.concatenate([_room(rules, z), -residuals, residuals])


def _quadratic_step(curvature: Floats, pull: Floats, matrix: Floats, room: Floats) -> Floats | None:
    """Minimize ½·d·curvature·d + pull·d subject to matrix·d ≤ room."""
    try:
        lower = np.linalg.cholesky(curvature)
        unwind = solve_triangular(lower, np.eye(len(lower)), lower=True).T
    except (np.linalg.LinAlgError, ValueError):
        return None
    unlimited = -unwind @ (unwind.T @ pull)
    correction = shortest(matrix @ unwind, room - matrix @ unlimited)
    return None if correction is None else unlimited + unwind @ correction


def _room(rules: Rules, z: Floats) -> Floats:
    return _SLACK - rules.excess(z)


def _moving(rules: Rules, free: Mask | None) -> Mask:
    free = np.ones(rules.knobs.size, bool) if free is None else free
    return np.tile(free, 1 + rules.has_budget)


def _moved(z: Floats, moving: Mask, step: Floats) -> Floats:
    whole = np.zeros(len(moving))
    whole[moving] = step
    return z + whole[: len(z)]
