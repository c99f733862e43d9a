"""Newton's method on the balance equations: a solver in its own right, and the refinement.

With one parameter the equations are the gradient of a convex potential, so a line search on its
slope converges from anywhere. With two, a step is trusted as far as the residuals follow their
linear forecast.
"""

from collections.abc import Callable

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.problems.own_level import own_levels
from evenhand.solvers.interface import Clock
from evenhand.solvers.linearization import Linearization

_RADIUS = 8.0
_MOST_TRIALS = 60
_NOISY_STEP = 1e-3


def solve(problem: BalanceProblem, clock: Clock, *, max_iter: int = 300) -> Floats:
    return refine(problem, problem.start, clock, max_iter)


def refine(problem: BalanceProblem, levels: Floats, clock: Clock, max_iter: int = 300) -> Floats:
    """Take Newton steps from `levels` until they no longer help."""
    last_length = np.inf
    for _ in range(max_iter):
        clock.check()
        here = Linearization(problem, levels)
        step = here.step(_RADIUS)
        length = float(np.abs(step).max())
        if (np.abs(here.residuals) <= here.floor).all():
            # Only noise is left to search on, but along a weak link a step can still gain digits.
            if not EPSILON < length < min(last_length / 2, _NOISY_STEP):
                break
            moved = levels + step
        elif problem.function.one_parameter:
            moved = levels + _descend_potential(here, step) * step
        else:
            moved = levels + _follow_forecast(here, step) * step
            if np.array_equal(moved, levels):
                moved = _relaxed(problem, levels)
        if np.array_equal(moved, levels) or not np.isfinite(moved).all():
            break
        levels, last_length = moved, length
    return levels


def _descend_potential(here: Linearization, step: Floats) -> float:
    """A multiple of the step that lowers the potential and takes most of its slope away."""
    problem = here.problem
    pull = problem.weights * step
    first, noise = float(-pull @ here.residuals), float(np.abs(pull) @ here.floor)
    if not first < -noise:
        return 1.0 if np.isfinite(first) else 0.0

    def slope(t: float) -> float:
        return float(np.nan_to_num(-pull @ problem.residuals(here.levels + t * step), nan=np.inf))

    return _search(slope, first, noise)


def _search(slope: Callable[[float], float], first: float, noise: float) -> float:
    low, high, t = 0.0, np.inf, 1.0
    for _ in range(_MOST_TRIALS):
        at_t = slope(t)
        if at_t < first / 2:
            low = t
        # Past the minimum, the slopes at t/2 and t bound the potential's change from above.
        elif at_t <= noise or (at_t <= -first / 4 and slope(t / 2) + at_t < 0):
            return t
        else:
            high = t
        t = 2 * t if high == np.inf else (low + high) / 2
    return low if high < np.inf else 0.0


def _follow_forecast(here: Linearization, step: Floats) -> float:
    """The longest of 1, 1/2, 1/4, … steps over which the residuals shrink as forecast."""
    size = max(float(np.abs(here.residuals).max()), abs(here.drift))
    for t in 0.5 ** np.arange(_MOST_TRIALS // 2):
        surprise = here.problem.residuals(here.levels + t * step) - (1 - t) * here.residuals
        if (np.abs(surprise) <= t * size / 2 + here.floor).all():
            return float(t)
    return 0.0


def _relaxed(problem: BalanceProblem, levels: Floats) -> Floats:
    """Where slopes vanish or jump: move each strategy part of the way to balancing itself."""
    return levels + np.nan_to_num(own_levels(problem, levels) - levels) / 3
