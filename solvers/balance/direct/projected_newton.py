"""Newton's method on the potential within bounds alone, without a matrix for the limits.

Strategies whose bound is active go to it and are held. The others take a Newton step.
"""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, PotentialObjective
from evenhand.solvers.balance.core.tiers import has_light
from evenhand.solvers.balance.direct.newton import RADIUS, Descent

_FEWEST_KNOBS = 100  # Below this, the exact quadratic programs are quick enough.
_MOST_HALVINGS = 30


def suits(objective: Objective, feasible: BalanceLimits) -> bool:
    """Return whether this method applies, and is quicker than SQP."""
    knobs, problem = feasible.knobs, feasible.knobs.problem
    return (
        knobs.size >= _FEWEST_KNOBS
        and isinstance(objective, PotentialObjective)
        and knobs.counts is None
        and feasible.is_box
        and not has_light(problem.weights)
        and not problem.blocks.any()
    )


def descend(feasible: BalanceLimits, z: Floats, clock: Clock, max_iter: int) -> tuple[Floats, bool]:
    """Return the last point, and whether it is the optimum but for rounding."""
    problem, (low, high) = feasible.knobs.problem, feasible.box
    descent = Descent(problem, z)
    for _ in range(max_iter):
        if clock.says_stop():
            break
        here = descent.at(z)
        edge = np.where(here.residuals > 0, high, low)
        if ((np.abs(here.residuals) <= here.floor) | (np.abs(z - edge) <= 1e-14)).all():
            return np.clip(z, low, high), True
        held = np.abs(edge - z) * here.steepness <= np.abs(here.residuals)
        step = np.where(held, edge - z, here.step(RADIUS, held if held.any() else None))
        downhill_direction = problem.weights * here.residuals
        for _ in range(_MOST_HALVINGS):  # Clipping can turn a long step uphill.
            within = np.clip(z + step, low, high) - z
            if downhill_direction @ within > 0:
                break
            step[~held] /= 2
        last, z = z, descent.downhill(within, farthest=1)
        if np.array_equal(last, z):
            break
    return np.clip(z, low, high), False
