"""The nearest point within linear limits, and the pieces that other methods build on."""

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Mask

SLACK = 1e-14  # Keeps the two lines of an equality from contradicting each other by rounding.


def shortest(matrix: Floats, bound: Floats) -> Floats | None:
    """The shortest y with matrix·y ≤ bound, if there is one, by non-negative least squares."""
    from scipy.optimize import nnls

    lengths = np.linalg.norm(matrix, axis=1)
    if not np.isfinite(lengths).all() or np.isnan(bound).any() or (bound == -np.inf).any():
        return None
    moves = lengths > 1e-12 * lengths.max(initial=0)
    if (bound[~moves] < -LIMIT_TOLERANCE).any():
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


def projected(feasible: FeasibleSet[Knobs], z: Floats, free: Mask | None = None) -> Floats | None:
    """The nearest point within the linear limits, moving only the free knobs."""
    if feasible.is_box and free is None and np.less_equal(*feasible.box).all():
        return np.clip(z, *feasible.box)
    moving = moving_columns(feasible, free)
    for _ in range(3):  # A long step has rounding errors of its own, which the next mends.
        excess = feasible.excess(z)
        if excess.max(initial=0) <= 100 * SLACK:
            break
        step = shortest(feasible.polytope.matrix[:, moving], SLACK - excess)
        if step is None:
            break
        z = moved_by(z, moving, step)
    return z if feasible.excess(z).max(initial=0) <= LIMIT_TOLERANCE else None


def room_left(feasible: FeasibleSet[Knobs], z: Floats) -> Floats:
    """How far each line of the polytope is from its bound."""
    return SLACK - feasible.excess(z)


def moving_columns(feasible: FeasibleSet[Knobs], free: Mask | None) -> Mask:
    """The columns of the polytope that may move: the free knobs, and their changes' sizes."""
    free = np.ones(feasible.knobs.size, bool) if free is None else free
    return np.tile(free, 1 + feasible.has_budget)


def moved_by(z: Floats, moving: Mask, step: Floats) -> Floats:
    whole = np.zeros(len(moving))
    whole[moving] = step
    return z + whole[: len(z)]
