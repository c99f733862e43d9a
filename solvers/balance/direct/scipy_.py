"""The paper's own method: Levenberg-Marquardt on the weighted residuals of its eq. 6."""

from typing import Any

import numpy as np
from scipy.optimize import leastsq

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Clock


def solve(problem: BalanceProblem, clock: Clock, **options: Any) -> Floats:
    """The options are those of MINPACK in `scipy.optimize.leastsq`."""
    root_weights = np.sqrt(problem.weights * problem.size)
    start: Floats = problem.nudged_start
    # One more residual for each block holds its mean level, so that the minimum is isolated.
    members = problem.blocks == np.arange(problem.blocks.max() + 1)[:, None]
    means = members / members.sum(axis=1, keepdims=True)

    def residuals(step: Floats) -> Floats:
        clock.check()
        misses: Floats = np.concatenate(
            [root_weights * problem.residuals(start + step), means @ step]
        )
        return np.nan_to_num(misses, nan=1e100, posinf=1e100, neginf=-1e100)

    def jacobian(step: Floats) -> Floats:
        return np.vstack([root_weights[:, None] * problem.jacobian(start + step), means])

    # MINPACK's default first step is long enough to land where the payoffs saturate, and stay.
    defaults = {"factor": 1.0, "diag": np.ones(problem.size), "xtol": 1e-15, "ftol": 1e-15}
    settings: dict[str, Any] = {**defaults, "maxfev": 2000, **options}
    origin = np.zeros(problem.size)
    counts: Any
    step, _, counts, *_ = leastsq(residuals, origin, Dfun=jacobian, full_output=True, **settings)
    clock.iterations = counts["njev"]  # The clock has counted the rejected steps too.
    return start + step
