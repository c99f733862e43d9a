"""Starting points within linear limits."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import (
    LeastSquaresObjective,
    Objective,
    PotentialObjective,
    SmoothObjective,
)
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct import newton
from evenhand.solvers.balance.direct.least_change import least_offsets
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.limits.differences import Differences
from evenhand.solvers.limits.projection import projected

_RANDOM_STARTS = 6
_MOST_UNLIMITED_STEPS = 60  # An impossible game would take all that it is given.


def first_point(feasible: BalanceLimits, clock: Clock | None = None, cold: bool = False) -> Floats:
    """Return the feasible point nearest to the problem's start or, if time runs out, any."""
    knobs = feasible.knobs
    start = knobs.unchanged
    if knobs.counts is None and not cold:
        start = knobs.problem.centred(knobs.problem.start)
    z = projected(feasible, start, clock=clock)
    if z is None and (around := Differences.of(feasible).points_around(knobs.unchanged)):
        z = projected(feasible, np.mean(around, axis=0))
    if z is None:
        raise SolverError(
            "The limits leave no room, or next to none, for any handicaps. Loosen the tightest."
        )
    return z


def starting_points(objective: Objective, feasible: BalanceLimits, clock: Clock) -> list[Floats]:
    """Return one start for a convex objective, and else the optima of easier ones.

    The worst case also gets random points around those.
    """
    z = first_point(feasible, clock)
    if objective.is_convex:
        return [z]
    if feasible.knobs.problem.function.one_parameter:
        if (exact := _unlimited_balance(feasible, clock)) is not None:
            return [exact]
        z = descend(PotentialObjective(feasible.knobs), feasible, z, clock)
    if isinstance(objective, SmoothObjective):
        return [z]
    squares = descend(LeastSquaresObjective(feasible.knobs), feasible, z, clock)
    if clock.has_run_out:
        return [min(squares, z, key=objective.value)]
    noise = np.random.default_rng(0).normal(size=(_RANDOM_STARTS, len(z))) * max(z.std(), 0.1)
    shaken = (projected(feasible, z + shake, clock=clock) for shake in noise)
    return [squares, z, *(point for point in shaken if point is not None)]


def _unlimited_balance(feasible: BalanceLimits, clock: Clock) -> Floats | None:
    """Return the exact balance, if some offset puts it within the limits.

    A descent can stall on a kink just short of it.
    """
    knobs = feasible.knobs
    if knobs.are_elements:
        return None
    played = knobs.problem.played
    try:
        levels = newton.refine(played, played.start, clock, _MOST_UNLIMITED_STEPS)
    except TimeLimitError:
        return None
    found = Solution(knobs, levels, "newton", None).with_played_levels(levels)
    z = least_offsets(feasible, found.levels, clock) if found.certificate.holds else None
    return z if z is not None and feasible.violation(z) <= LIMIT_TOLERANCE else None


def local_optimum(objective: Objective, feasible: BalanceLimits, clock: Clock) -> Floats:
    """Return the optimum that SQP reaches from the first start, with the least offsets."""
    return least_offsets(
        feasible,
        descend(objective, feasible, starting_points(objective, feasible, clock)[0], clock),
    )
