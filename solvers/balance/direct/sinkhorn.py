"""Weighted Sinkhorn-Knopp: the reference for multiplicative handicaps.

It is kept plain, and shares no arithmetic with the models or the other methods, so that agreeing
with it means something.
"""

from functools import partial

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock

_MOST_SWEEPS = 10_000
_MOST_CELL_VISITS = 2_000_000_000
_ROUNDING = 1e-13


def sinkhorn(
    a: Floats,
    wr: Floats,
    wc: Floats,
    value: float,
    max_iter: int,
    tol: float,
    clock: Clock,
    bounds: Floats | None = None,
) -> tuple[Floats, Floats, bool]:
    """Scale rows and columns in turn until the weighted sums of a·c/r are the value.

    Returns r, c, and whether they have converged. `bounds` holds the lowest and the highest factor
    of each row and then each column. A half sweep minimizes the potential over one side, so
    clipping it minimizes the potential within them.
    """
    r, c = np.ones(len(wr)), np.ones(len(wc))
    change = np.inf
    for _ in range(max_iter):
        clock.check()
        last_c, (r, c) = c, _sweep(a, wr, wc, value, c, bounds)
        clock.report(partial(_as_levels, r, c))
        last_change, change = change, float(np.abs(c / last_c - 1).max())
        # A small change means little when the changes shrink slowly, so sum those still to come.
        if change == 0 or (np.isfinite(last_change) and change <= tol * (1 - change / last_change)):
            return r, c, True
        if not np.isfinite(change):
            break
    return r, c, False


def _sweep(
    a: Floats, wr: Floats, wc: Floats, value: float, c: Floats, bounds: Floats | None
) -> tuple[Floats, Floats]:
    r = a @ (wc * c) / value
    r = r if bounds is None else r.clip(*bounds[:, : len(wr)])
    c = value / ((wr / r) @ a)
    return r, c if bounds is None else c.clip(*bounds[:, len(wr) :])


def solve(
    problem: BalanceProblem, clock: Clock, *, max_iter: int = 1_000_000, tol: float = 1e-11
) -> Floats:
    return _levels(problem, max_iter, tol, clock)[0]


def budget(problem: BalanceProblem) -> int:
    """Return how many sweeps the reference may take."""
    return min(_MOST_SWEEPS, max(50, _MOST_CELL_VISITS // problem.game.payoffs.size))


def difference(problem: BalanceProblem, levels: Floats, box: Floats | None = None) -> float | None:
    """Return the largest relative distance from Sinkhorn's handicaps, or None if it stalls.

    `box` holds the lowest and the highest levels. The free offsets do not count.
    """
    bounds, clock = None if box is None else np.exp(box), Clock("sinkhorn", None)
    reference, converged = _levels(problem, budget(problem), 1e-11, clock, bounds)
    if not converged:
        return None
    distance = float(np.abs(np.expm1(problem.centred(levels - reference))).max())
    # Across a very weak link Sinkhorn crawls, and only seems to have converged.
    if distance > 1e-6 and _drift(problem, levels, bounds) <= _drift(problem, reference, bounds):
        return None
    return distance


def _drift(problem: BalanceProblem, levels: Floats, bounds: Floats | None) -> float:
    """Return how far one more sweep would move these levels."""
    a, wr, wc = problem.game.payoffs, problem.row_weights, problem.col_weights
    swept = _sweep(a, wr, wc, problem.value, np.exp(levels[len(wr) :]), bounds)
    return max(float(np.abs(np.log(np.concatenate(swept)) - levels).max()), _ROUNDING)


def _levels(
    problem: BalanceProblem, max_iter: int, tol: float, clock: Clock, bounds: Floats | None = None
) -> tuple[Floats, bool]:
    a, wr, wc = problem.game.payoffs, problem.row_weights, problem.col_weights
    r, c, converged = sinkhorn(a, wr, wc, problem.value, max_iter, tol, clock, bounds)
    return _as_levels(r, c), converged


def _as_levels(r: Floats, c: Floats) -> Floats:
    return np.asarray(np.log(np.concatenate([r, c])))
