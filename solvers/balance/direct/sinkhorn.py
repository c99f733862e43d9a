"""Weighted Sinkhorn-Knopp: the reference for multiplicative handicaps.

It is kept plain, and shares no arithmetic with the models or the other methods, so that agreeing
with it means something.
"""

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock

_MOST_SWEEPS = 10_000
_MOST_CELL_VISITS = 2_000_000_000


def sinkhorn(
    a: Floats, wr: Floats, wc: Floats, value: float, max_iter: int, tol: float, clock: Clock
) -> tuple[Floats, Floats, bool]:
    """Scale rows and columns in turn until the weighted sums of a·c/r are the value.

    Returns r, c, and whether they have converged.
    """
    r, c = np.ones(len(wr)), np.ones(len(wc))
    change = np.inf
    for _ in range(max_iter):
        clock.check()
        r = a @ (wc * c) / value
        last_c, c = c, value / ((wr / r) @ a)
        last_change, change = change, float(np.abs(c / last_c - 1).max())
        # A small change means little when the changes shrink slowly, so sum those still to come.
        if change == 0 or (np.isfinite(last_change) and change <= tol * (1 - change / last_change)):
            return r, c, True
        if not np.isfinite(change):
            break
    return r, c, False


def solve(
    problem: BalanceProblem, clock: Clock, *, max_iter: int = 1_000_000, tol: float = 1e-11
) -> Floats:
    return _levels(problem, max_iter, tol, clock)[0]


def budget(problem: BalanceProblem) -> int:
    """The sweeps that the reference may take."""
    return min(_MOST_SWEEPS, max(50, _MOST_CELL_VISITS // problem.game.payoffs.size))


def difference(problem: BalanceProblem, levels: Floats) -> float | None:
    """The largest relative distance from Sinkhorn's handicaps, or None if those don't converge."""
    reference, converged = _levels(problem, budget(problem), 1e-11, Clock("sinkhorn", None))
    if not converged:
        return None
    return float(np.abs(np.expm1(problem.centred(levels - reference))).max())


def _levels(
    problem: BalanceProblem, max_iter: int, tol: float, clock: Clock
) -> tuple[Floats, bool]:
    a, wr, wc = problem.game.payoffs, problem.row_weights, problem.col_weights
    r, c, converged = sinkhorn(a, wr, wc, problem.value, max_iter, tol, clock)
    return np.log(np.concatenate([r, c])), converged
