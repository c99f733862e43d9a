"""Newton's method on the balance equations: a solver in its own right, and the refinement.

With one parameter the equations are the gradient of a convex potential, so a line search on its
slope converges from anywhere. With two, a step is trusted as far as the residuals follow their
linear prediction.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from evenhand.problems.balance.break_even import break_even_levels
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.linearization import Linearization

RADIUS = 8.0
_MOST_TRIALS = 60
_LEAST_STEP, _NOISY_STEP = 1e-14, 1e-3
_CONVERGED = 1e-9
_MOST_SWEEPS = 30
_ONE_STEP_AWAY = 1e-7
_FAST = 0.01  # Sweeps that shrink the error by this reach rounding sooner than a Newton step does.


def solve(problem: BalanceProblem, clock: Clock, *, max_iter: int = 300) -> Floats:
    """Balance from the problem's start. A multiplicative chart first gets Sinkhorn sweeps."""
    levels = problem.start
    if problem.function.scales_chart:
        levels = _swept(problem, levels, clock, min(max_iter // 10, _MOST_SWEEPS))
    return refine(problem, levels, clock, max_iter)


def _swept(problem: BalanceProblem, levels: Floats, clock: Clock, sweeps: int) -> Floats:
    """Minimize over each side in turn while that converges fast.

    Such a sweep costs a fifth of a Newton step.
    """
    a, value = problem.game.payoffs, problem.value
    wr, wc = problem.row_weights / value, problem.col_weights / value
    r, c = np.exp(levels[: len(a)]), np.exp(levels[len(a) :])
    last_change = np.inf
    for _ in range(sweeps):
        clock.check()
        last_r, r = r, a @ (wc * c)
        c = 1 / ((wr / r) @ a)
        clock.report(partial(_as_levels, r, c))
        change = np.abs(r / last_r - 1).max()
        rate = change / last_change
        is_done = change * rate < 4 * EPSILON if 0 < rate < _FAST else change <= _ONE_STEP_AWAY
        if is_done or not rate < 0.9:
            break
        last_change = change
    swept = _as_levels(r, c)
    return swept if np.isfinite(swept).all() else levels


def _as_levels(r: Floats, c: Floats) -> Floats:
    return np.asarray(np.log(np.concatenate([r, c])))


def refine(problem: BalanceProblem, levels: Floats, clock: Clock, max_iter: int = 300) -> Floats:
    """Take Newton steps from `levels` until they no longer help."""
    descent, last_length = Descent(problem, levels), np.inf
    for _ in range(max_iter):
        clock.check()
        here = descent.at(levels)
        misses = np.abs(here.residuals)
        is_noise = bool((misses <= here.floor).all())
        if is_noise and misses.max() * here.sensitivity <= _CONVERGED:
            break
        step = here.step(RADIUS)
        length = float(np.abs(step).max())
        if is_noise:
            # A line search would follow noise. A small full step can still gain digits.
            if not _LEAST_STEP < length < min(last_length / 2, _NOISY_STEP):
                break
            moved = levels + step
        elif problem.function.one_parameter:
            moved = descent.downhill(step)
        else:
            moved = levels + _backtrack(here, step) * step
            if np.array_equal(moved, levels):
                moved = _relaxation_step(problem, levels)
        if not 0 < np.abs(moved - levels).max() < np.inf:
            break
        levels, last_length = moved, length
        clock.report(levels.copy)
    return levels


class Descent:
    """A descent on the potential. It keeps the last linearization, for the next step to reuse."""

    def __init__(self, problem: BalanceProblem, levels: Floats) -> None:
        self._problem = problem
        self._last = Linearization(problem, levels)

    def at(self, levels: Floats) -> Linearization:
        """Return the linearization. A later call with other levels reuses its memory."""
        if levels is not self._last.levels:
            self._last = Linearization(self._problem, levels, previous=self._last)
        return self._last

    def downhill(self, step: Floats, farthest: float = np.inf) -> Floats:
        """Return a point along the step where the potential is lower, and much flatter."""
        start, weighted = self._last.levels, self._problem.weights * step
        first = -float(weighted @ self._last.residuals)
        noise = float(np.abs(weighted) @ self._last.floor)
        if not first < -noise:
            return start + step if math.isfinite(first) else start
        tried: dict[float, Floats] = {}

        def slope(t: float) -> float:
            at_t = -float(weighted @ self.at(tried.setdefault(t, start + t * step)).residuals)
            return math.inf if math.isnan(at_t) else at_t

        return tried.get(_line_search(slope, first, noise, farthest), start)


def _line_search(
    slope: Callable[[float], float], first: float, noise: float, farthest: float
) -> float:
    """Return a step length, by doubling and bisection on the slope of a convex function."""
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(_MOST_TRIALS):
        at_t = slope(t)
        if at_t < first / 2 and t < farthest:
            low = t
        # Past the minimum, the slopes at t/2 and t bound the potential's change from above.
        elif at_t <= noise or (at_t <= -first / 4 and slope(t / 2) + at_t < 0):
            return t
        else:
            high = t
        t = 2 * t if high == np.inf else (low + high) / 2
    return low if high < np.inf else 0.0


def _backtrack(here: Linearization, step: Floats) -> float:
    """Return the longest of 1, 1/2, 1/4, … steps over which the residuals shrink as predicted."""
    size = max(float(np.abs(here.residuals).max()), abs(here.drift))
    for t in 0.5 ** np.arange(_MOST_TRIALS // 2):
        error = here.problem.residuals(here.levels + t * step) - (1 - t) * here.residuals
        if (np.abs(error) <= t * size / 2 + here.floor).all():
            return float(t)
    return 0.0


def _relaxation_step(problem: BalanceProblem, levels: Floats) -> Floats:
    """Move each strategy a third of the way to break-even, for where slopes vanish or jump."""
    return levels + np.nan_to_num(break_even_levels(problem, levels) - levels) / 3
