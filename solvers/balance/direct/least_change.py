"""Among the answers that are equally good, the one that changes least."""

import numpy as np

from evenhand.problems.balance.break_even import break_even_levels
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.limits.projection import (
    SLACK,
    room_left,
    shortest,
)


def least_change(feasible: BalanceLimits, z: Floats) -> Floats:
    """The least offsets, with each strategy of weight 0 as near break-even as limits allow."""
    knobs, problem = feasible.knobs, feasible.knobs.problem
    z = least_offsets(feasible, z).copy()
    if knobs.counts is not None or problem.weights.all():
        return z
    wanted = break_even_levels(problem, z, problem.weights == 0)
    for knob in np.flatnonzero((problem.weights == 0) & np.isfinite(wanted)):
        # The limits are convex, so bisection finds how far towards break-even it may go.
        near, far = z[knob], wanted[knob]
        allowed = max(feasible.excess(z).max(initial=0), 1e-13)
        for trial in range(60):
            z[knob] = (near + far) / 2 if trial else far
            near, far = (
                (z[knob], far) if feasible.excess(z).max(initial=0) <= allowed else (near, z[knob])
            )
        z[knob] = near
    return least_offsets(feasible, z)


def least_offsets(feasible: BalanceLimits, z: Floats) -> Floats:
    """The same payoffs, with the free offsets as near unchanged as the limits allow."""
    moves, size = feasible.knobs.free_moves, len(z)
    if not moves.size:
        return z
    centre = z - moves @ (moves.T @ (z - feasible.knobs.origin))
    if feasible.has_budget:  # Scaled by 1e3, the budget's own variables add next to no length.
        matrix = feasible.polytope.matrix
        lines = np.hstack([matrix[:, :size] @ moves, 1e3 * matrix[:, size:]])
    else:
        lines = np.column_stack([feasible.polytope.times(move) for move in moves.T])
    back = moves.T @ (z - centre)
    step = shortest(lines, np.maximum(room_left(feasible, z), SLACK) + lines[:, : len(back)] @ back)
    moved = z if step is None else centre + moves @ step[: len(back)]
    return moved if feasible.excess(moved).max(initial=0) <= LIMIT_TOLERANCE / 10 else z
