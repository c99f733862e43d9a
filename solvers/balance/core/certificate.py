"""Whether handicaps balance a game, decided from the handicaps and the chart alone."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.balance.core.linearization import Linearization

RESIDUAL_TOLERANCE = 1e-9
KINK_TOLERANCE = 1e-6
LEVEL_TOLERANCE = 1e-6


@dataclass(frozen=True, eq=False)
class Certificate:
    payoffs: Floats
    leads: tuple[Floats, Floats]  # How far each row's and column's payoff is above the value.
    misses: Floats  # The size of each, or 0 for a strategy that trails and may.
    scale: float
    least_tolerance: float  # What a kink or rounding leaves open.
    admissible: bool  # Every handicap is one that its function allows.
    step: float  # How far Newton's method would still move a level, beyond what noise explains.
    blur: float  # How far rounding noise leaves the levels open.

    @cached_property
    def residual(self) -> float:
        return float(self.misses.max())

    @property
    def tolerance(self) -> float:
        return max(RESIDUAL_TOLERANCE * self.scale, self.least_tolerance)

    @property
    def holds(self) -> bool:
        return self.holds_to(RESIDUAL_TOLERANCE)

    def holds_to(self, accuracy: float) -> bool:
        is_small = self.residual <= max(accuracy * self.scale, self.least_tolerance)
        # In a game that nearly falls apart, far-off handicaps can leave a tiny residual.
        return self.admissible and is_small and self.step <= max(accuracy, LEVEL_TOLERANCE)


def certificate_of(problem: BalanceProblem, handicaps: Floats) -> Certificate:
    levels = problem.function.to_levels(handicaps)
    admissible, step, blur = problem.function.admits(handicaps), np.inf, 0.0
    if admissible:
        step, blur = _step_and_blur(Linearization(problem.played, levels[problem.weights > 0]))
    payoffs = np.empty(problem.game.payoffs.shape)

    def kept(rows: slice, strip: Floats) -> tuple[slice, Floats]:
        payoffs[rows] = strip
        if problem.value == 0:  # Make rounding errors 0, or the chart would later read as uneven.
            payoffs[rows][np.abs(strip) <= 16 * EPSILON * problem.scale] = 0
        return rows, payoffs[rows]

    leads = problem.leads(kept(*strip) for strip in problem.payoff_strips(levels))
    # A cell that is not finite spoils its row's sum, whatever its weight.
    if not np.isfinite(leads[0]).all():
        admissible, step, blur = False, np.inf, 0.0
    least = _least_tolerance(problem, payoffs)
    return Certificate(
        payoffs, leads, _misses(problem, *leads), problem.scale, least, admissible, step, blur
    )


def _misses(problem: BalanceProblem, of_rows: Floats, of_cols: Floats) -> Floats:
    advantages = np.concatenate([of_rows, -of_cols])
    if problem.unplayed_may_trail:
        is_played = np.concatenate([problem.row_weights, problem.col_weights]) > 0
        advantages = np.where(is_played, advantages, np.maximum(advantages, 0))
    return np.asarray(np.abs(advantages))


def _step_and_blur(here: Linearization) -> tuple[float, float]:
    most, blur = (
        float(np.abs(one).max()) * here.sensitivity for one in (here.residuals, here.noise)
    )
    if most + blur <= LEVEL_TOLERANCE:
        return most, blur
    step, blurs = here.step_and_blur()
    return float((np.abs(step) - 8 * blurs).max()), float(blurs.max())


def _least_tolerance(problem: BalanceProblem, payoffs: Floats) -> float:
    steep = problem.function.near_kink(payoffs, KINK_TOLERANCE)
    if steep is not None and (steep & problem.movable).any():
        return KINK_TOLERANCE * problem.scale
    # Payoffs near a large value can't be written more finely than this.
    return 2 * EPSILON * abs(problem.value)
