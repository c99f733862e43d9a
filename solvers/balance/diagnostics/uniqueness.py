"""Whether the target is the only equilibrium of a balanced chart.

A side's mix stays optimal along any change among the strategies that earn the value that sums to 0
and leaves each opponent's payoff as it is. A strategy that earns the value against a game's only
equilibrium is played in it (strict complementarity), so any unplayed one must trail.
"""

import math

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE, Certificate

MOST_STRATEGIES = 300  # The test costs the cube of this, and balancing only the square.


def is_only_equilibrium(problem: BalanceProblem, certificate: Certificate) -> bool | None:
    """Decide it by the rank of the balanced chart. Return None if that is too large."""
    rows, cols = problem.row_weights > 0, problem.col_weights > 0
    of_unplayed = np.concatenate([certificate.leads[0][~rows], certificate.leads[1][~cols]])
    if (np.abs(of_unplayed) <= 100 * certificate.tolerance).any():
        return False
    height, width = int(rows.sum()), int(cols.sum())
    if height != width or (problem.symmetric and height % 2 == 0):
        return False  # There are fewer independent equations than shares.
    if height > MOST_STRATEGIES:
        return None
    leads = (certificate.payoffs[np.ix_(rows, cols)] - problem.value) / problem.scale
    error = certificate.tolerance / problem.scale
    if problem.function.shifts_chart:
        # The tolerance is scaled to the original chart, which may dwarf the balanced one.
        made = 8 * (certificate.residual + EPSILON * abs(problem.value)) / problem.scale
        error = min(error, max(made, 8 * EPSILON, RESIDUAL_TOLERANCE * np.abs(leads).max()))
    sizes = np.linalg.svd(leads, compute_uv=False)
    noise = max(error * math.sqrt(problem.size), EPSILON * height * sizes[0])
    return bool(np.count_nonzero(sizes > noise) >= height - 1)
