"""Among the answers that are equally good, the one that changes least."""

import numpy as np

from evenhand.problems.balance.break_even import break_even_levels
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.core.tiers import tiers
from evenhand.solvers.limits.active_set import SLACK, ActiveSet
from evenhand.solvers.limits.projection import room_left, with_sizes


def least_change(feasible: BalanceLimits, z: Floats, clock: Clock | None = None) -> Floats:
    """The least offsets, with each strategy of weight 0 as near break-even as limits allow."""
    knobs, problem = feasible.knobs, feasible.knobs.problem
    z = least_offsets(feasible, z, clock).copy()
    if knobs.counts is not None or problem.weights.all():
        return z
    wanted = break_even_levels(problem, z, problem.weights == 0)
    for knob in np.flatnonzero((problem.weights == 0) & np.isfinite(wanted)):
        direction = (np.arange(len(z)) == knob) * (wanted[knob] - z[knob])
        z = z + share_within(feasible, z, direction) * direction
    return least_offsets(feasible, z, clock)


def least_offsets(feasible: BalanceLimits, z: Floats, clock: Clock | None = None) -> Floats:
    """The same payoffs, with the free offsets as near unchanged as the limits allow."""
    return _nearest_along(feasible.knobs.free_moves, feasible, z, clock)


def with_light_reset(
    objective: Objective, feasible: BalanceLimits, z: Floats, clock: Clock
) -> Floats:
    """The heavier strategies' matchups as they are, and all else as near unchanged as it may be.

    A solver can leave a light strategy anywhere, even where its payoffs no longer have a slope.
    """
    if not isinstance(objective, SmoothObjective) or not (lighter := tiers(objective, z)[1:]):
        return z
    return _nearest_along(lighter[0].moves, feasible, z, clock)


def _nearest_along(
    offsets: Floats, feasible: BalanceLimits, z: Floats, clock: Clock | None
) -> Floats:
    """The columns of `offsets` are orthonormal."""
    if not offsets.size:
        return z
    moves = with_sizes(feasible, offsets, 1e3)  # So scaled, a budget's sizes add next to no length.
    pull = np.zeros(moves.shape[1])
    pull[: offsets.shape[1]] = (z - feasible.knobs.origin) @ offsets
    step = ActiveSet(feasible.polytope, moves, clock).step(
        np.eye(len(pull)), pull, room_left(feasible, z)
    )
    moved = z if step is None else z + moves[: len(z)] @ step
    return moved if feasible.excess(moved).max(initial=0) <= LIMIT_TOLERANCE / 10 else z


def share_within(feasible: BalanceLimits, z: Floats, step: Floats) -> float:
    """The most of a step that keeps the limits.

    Each line's excess is convex along it, so where the chord is within a line, the point is too.
    """
    before, after = np.minimum(feasible.excess(z), 0), feasible.excess(z + step)
    broken = after > 10 * SLACK
    return float((before[broken] / (before - after)[broken]).min(initial=1))
