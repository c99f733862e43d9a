"""Quick proofs that a game can be balanced, which spare most games the search for a stuck group."""

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats, strips
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.direct import newton

_TRIAL_STEPS = 20


def has_few_zeros(problem: BalanceProblem) -> bool:
    """Return whether a multiplicative chart has too few zeros to be stuck.

    It is stuck only on a rectangle of zeros whose two sides weigh 1 together. Each row of such a
    rectangle has at least the weight of its columns in zeros.
    """
    if not problem.function.scales_chart or not problem.weights.all():
        return False
    a = problem.game.payoffs
    zeros = np.concatenate([(a[rows] == 0) @ problem.col_weights for rows in strips(a.shape)])
    most_first = np.argsort(-zeros)[: np.count_nonzero(zeros)]
    heaviest = zeros[most_first] + problem.row_weights[most_first].cumsum()
    return bool(heaviest.max(initial=0) < 1 - 1e-9)


def trial_levels(problem: BalanceProblem) -> Floats | None:
    """Return the levels after a few Newton steps, or None if those could prove nothing."""
    function = problem.function
    if not (function.one_parameter and function.has_exact_formulas and problem.weights.all()):
        return None
    return newton.solve(problem, Clock("The existence test", None), max_iter=_TRIAL_STEPS)


def has_room(problem: BalanceProblem, levels: Floats) -> bool:
    """Return whether these nearly balanced levels prove that exact balance exists.

    The imbalance that is left can be absorbed by the cells of any spanning tree. If cells that can
    each still move by that much join all strategies, a balanced chart is strictly within reach.
    """
    imbalance = problem.weights @ np.abs(problem.residuals(levels)) + 16 * EPSILON
    roomy = np.empty(problem.game.payoffs.shape, bool)
    for rows, payoffs in problem.payoff_strips(levels):
        low, high = problem.function.reach(problem.game.payoffs[rows])
        room = np.minimum(payoffs - low, high - payoffs) * problem.col_weights / problem.scale
        roomy[rows] = room * problem.row_weights[rows, None] > 4 * imbalance
    return not problem.joined_by(roomy).any()
