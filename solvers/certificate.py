"""Whether handicaps balance a game, judged from the handicaps and the chart alone."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.handicaps import Lanchester
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.linearization import Linearization

TOLERANCE = 1e-9
KINK_TOLERANCE = 1e-6
LEVEL_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Certificate:
    payoffs: Floats
    misses: Floats  # Each row's, then each column's, distance from the value.
    tolerance: float
    admissible: bool  # Every handicap is one that its function allows.
    step: float  # How far Newton's method would still move a level, beyond what noise explains.
    blur: float  # How far rounding noise leaves the levels open.

    @property
    def residual(self) -> float:
        return float(self.misses.max())

    @property
    def holds(self) -> bool:
        # In a game that nearly falls apart, far-off handicaps can leave a tiny residual.
        return self.admissible and self.residual <= self.tolerance and self.step <= LEVEL_TOLERANCE


def certify(problem: BalanceProblem, handicaps: Floats) -> Certificate:
    levels = problem.function.to_levels(handicaps)
    payoffs = problem.payoffs(levels)
    misses = np.abs(np.concatenate(problem.expected(payoffs - problem.value)))
    admissible = problem.function.admits(handicaps) and bool(np.isfinite(payoffs).all())
    step, blur = np.array(np.inf), np.array(0.0)
    if admissible:
        step, blur = Linearization(problem.played, levels[problem.weights > 0]).step_and_blur()
    return Certificate(
        payoffs,
        misses,
        _tolerance(problem, payoffs),
        admissible,
        step=float((np.abs(step) - 8 * blur).max()),
        blur=float(blur.max()),
    )


def _tolerance(problem: BalanceProblem, payoffs: Floats) -> float:
    function = problem.function
    if isinstance(function, Lanchester) and function.exponent > 1:
        near_tie = np.abs(payoffs) ** function.exponent < KINK_TOLERANCE
        if (near_tie & problem.movable).any():
            return KINK_TOLERANCE * problem.scale
    # Payoffs near a large value can't be written more finely than this.
    return max(TOLERANCE * problem.scale, 2 * EPSILON * abs(problem.value))
