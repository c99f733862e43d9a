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
from evenhand.solvers.limits.projection import slacks_at, with_budget_moves


def least_change(feasible: BalanceLimits, z: Floats, clock: Clock | None = None) -> Floats:
    """Return z with the least offsets, and each strategy of weight 0 nearest to break-even."""
    knobs, problem = feasible.knobs, feasible.knobs.problem
    z = least_offsets(feasible, z, clock).copy()
    if knobs.counts is not None or problem.weights.all():
        return z
    wanted = break_even_levels(problem, z, problem.weights == 0)
    for knob in np.flatnonzero((problem.weights == 0) & np.isfinite(wanted)):
        direction = (np.arange(len(z)) == knob) * (wanted[knob] - z[knob])
        z = z + feasible_fraction(feasible, z, direction) * direction
    return least_offsets(feasible, z, clock)


def least_offsets(feasible: BalanceLimits, z: Floats, clock: Clock | None = None) -> Floats:
    """Return levels with z's payoffs, whose free offsets are as near 0 as the limits allow."""
    return _nearest_along(feasible.knobs.free_moves, feasible, z, clock)


def reset_light_strategies(
    objective: Objective, feasible: BalanceLimits, z: Floats, clock: Clock
) -> Floats:
    """Move z as near to no change as it can go while the heavier strategies' matchups stay.

    A solver can leave a light strategy anywhere, even where its payoffs no longer have a slope.
    """
    if not isinstance(objective, SmoothObjective) or not (lighter := tiers(objective, z)[1:]):
        return z
    return _nearest_along(lighter[0].moves, feasible, z, clock)


def _nearest_along(
    offsets: Floats, feasible: BalanceLimits, z: Floats, clock: Clock | None
) -> Floats:
    """Return the feasible point nearest to no change, along these orthonormal columns from z."""
    if not offsets.size:
        return z
    # So scaled, a budget's sizes add next to no length.
    moves = with_budget_moves(feasible, offsets, 1e3)
    gradient = np.zeros(moves.shape[1])
    gradient[: offsets.shape[1]] = (z - feasible.knobs.origin) @ offsets
    step = ActiveSet(feasible.polytope, moves, clock).step(
        np.eye(len(gradient)), gradient, slacks_at(feasible, z)
    )
    moved = z if step is None else z + moves[: len(z)] @ step
    return moved if feasible.excess(moved).max(initial=0) <= LIMIT_TOLERANCE / 10 else z


def feasible_fraction(feasible: BalanceLimits, z: Floats, step: Floats) -> float:
    """Return the largest fraction of a step that meets the limits, by a ratio test.

    A budget's excess is convex along the step, so the test errs on the safe side.
    """
    before, after = np.minimum(feasible.excess(z), 0), feasible.excess(z + step)
    violated = after > 10 * SLACK
    return float((before[violated] / (before - after)[violated]).min(initial=1))
