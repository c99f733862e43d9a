"""Whether the target is the only equilibrium of a balanced chart.

Every strategy earns the value there. So a side's mix stays optimal along any change that sums to 0
and leaves each opponent's payoff as it is. A target with a weight of 0 is never alone: a strategy
that earns the value against a game's only equilibrium is played in it (strict complementarity).
"""

import math

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE, Certificate

MOST_STRATEGIES = 300  # The test costs the cube of this, and balancing only the square.


def is_only_equilibrium(problem: BalanceProblem, certificate: Certificate) -> bool | None:
    """None if the chart is too large to tell quickly."""
    height, width = certificate.payoffs.shape
    # In the last two cases there are fewer independent equations than shares.
    if not problem.weights.all() or height != width or (problem.symmetric and height % 2 == 0):
        return False
    if height > MOST_STRATEGIES:
        return None
    leads = (certificate.payoffs - problem.value) / problem.scale
    error = certificate.tolerance / problem.scale
    if problem.function.shifts_chart:
        # The tolerance is scaled to the original chart, which may dwarf the balanced one.
        made = 8 * (certificate.residual + EPSILON * abs(problem.value)) / problem.scale
        error = min(error, max(made, 8 * EPSILON, RESIDUAL_TOLERANCE * np.abs(leads).max()))
    sizes = np.linalg.svd(leads, compute_uv=False)
    noise = max(error * math.sqrt(problem.size), EPSILON * height * sizes[0])
    return bool(np.count_nonzero(sizes > noise) >= height - 1)
