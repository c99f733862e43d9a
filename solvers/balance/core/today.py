"""Today's game as an answer, which a default patch must not do worse than."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE


def todays_levels(feasible: BalanceLimits) -> Floats:
    return np.full(feasible.knobs.size, feasible.knobs.origin)


def worst_edge(feasible: BalanceLimits, z: Floats) -> float:
    """Return the largest distance of any strategy from the value, over the payoff scale."""
    knobs = feasible.knobs
    return float(np.abs(knobs.problem.residuals(knobs.slot_levels(z))).max())


def is_worse_than_today(feasible: BalanceLimits, z: Floats) -> bool:
    """Return whether today's game meets the limits, and has a smaller worst edge than z."""
    today = todays_levels(feasible)
    if feasible.violation(today) > LIMIT_TOLERANCE:
        return False
    return worst_edge(feasible, z) > worst_edge(feasible, today) + RESIDUAL_TOLERANCE / 10
