"""Whether the target is the only equilibrium of a balanced chart.

Every strategy earns the value there. So a side's mix stays optimal along any change d that sums to
0, leaves each played opponent's payoff as it is, helps no unplayed one, and takes from no strategy
that has no weight.
"""

import math
from typing import Any

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.certificate import Certificate

MOST_STRATEGIES = 300  # The test costs the cube of this, and balancing only the square.


def is_only_equilibrium(problem: BalanceProblem, certificate: Certificate) -> bool | None:
    """None if the chart is too large to tell quickly."""
    wr, wc = problem.row_weights, problem.col_weights
    played = np.count_nonzero(wr)
    # Then the played strategies alone have fewer independent equations than shares.
    if problem.weights.all() and (len(wr) != len(wc) or (problem.symmetric and played % 2 == 0)):
        return False
    if max(len(wr), len(wc)) > MOST_STRATEGIES:
        return None
    leads = (certificate.payoffs - problem.value) / problem.scale
    noise = certificate.tolerance / problem.scale * math.sqrt(problem.size)
    if problem.weights.all():
        return bool(_rank(np.linalg.svd(leads, compute_uv=False), noise) >= played - 1)
    return not (_can_move(leads, wr, wc, noise) or _can_move(-leads.T, wc, wr, noise))


def _rank(singular_values: Any, noise: float) -> int:
    rounding = EPSILON * len(singular_values) * singular_values[0]
    return int(np.count_nonzero(singular_values > max(noise, rounding)))


def _can_move(leads: Floats, own: Floats, opposing: Floats, noise: float) -> bool:
    from scipy.optimize import nnls

    _, values, directions = np.linalg.svd(np.vstack([leads.T[opposing > 0], np.ones(len(own))]))
    moves = directions[_rank(values, noise) :].T
    if not moves.size:
        return False
    gains = np.vstack([leads.T[opposing == 0], np.eye(len(own))[own == 0]]) @ moves
    lengths = np.linalg.norm(gains, axis=1)
    gains = gains[lengths > noise] / lengths[lengths > noise, None]
    if not gains.size or _rank(np.linalg.svd(gains, compute_uv=False), noise) < moves.shape[1]:
        return True
    # No move keeps all gains at 0 or more exactly if some positive mix of them cancels (Stiemke).
    return bool(nnls(gains.T, -gains.sum(axis=0))[1] > math.sqrt(noise))
