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
    """The residuals of some handicaps on the original chart, and their distance from balance."""

    payoffs: Floats
    leads: tuple[Floats, Floats]  # How far each row's and column's payoff is above the value.
    misses: Floats  # The size of each, or 0 for an unplayed strategy that may earn less.
    scale: float
    least_tolerance: float  # The finest that a kink or rounding allows.
    admissible: bool  # Every handicap is one that its function allows.
    step: float  # How far Newton's method would still move a level, beyond what noise explains.
    level_noise: float  # How far rounding noise alone could move a level.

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
        """Return whether the handicaps are allowed, with a small residual and Newton step."""
        is_small = self.residual <= max(accuracy * self.scale, self.least_tolerance)
        # In a game that nearly falls apart, far-off handicaps can leave a tiny residual.
        return self.admissible and is_small and self.step <= max(accuracy, LEVEL_TOLERANCE)


def certificate_of(problem: BalanceProblem, handicaps: Floats) -> Certificate:
    """Compute the chart that these handicaps give, and measure its balance."""
    levels = problem.function.to_levels(handicaps)
    admissible, step, level_noise = problem.function.admits(handicaps), np.inf, 0.0
    if admissible:
        played = levels[problem.weights > 0]
        step, level_noise = _step_and_noise(Linearization(problem.played, played))
    payoffs = np.empty(problem.game.payoffs.shape)

    def kept(rows: slice, strip: Floats) -> tuple[slice, Floats]:
        payoffs[rows] = strip
        if problem.value == 0:  # Make rounding errors 0, or the chart would later read as uneven.
            payoffs[rows][np.abs(strip) <= 16 * EPSILON * problem.scale] = 0
        return rows, payoffs[rows]

    leads = problem.leads(kept(*strip) for strip in problem.payoff_strips(levels))
    # A cell that is not finite spoils its row's sum, whatever its weight.
    if not np.isfinite(leads[0]).all():
        admissible, step, level_noise = False, np.inf, 0.0
    least = _least_tolerance(problem, payoffs)
    return Certificate(
        payoffs,
        leads,
        _misses(problem, *leads),
        problem.scale,
        least,
        admissible,
        step,
        level_noise,
    )


def _misses(problem: BalanceProblem, of_rows: Floats, of_cols: Floats) -> Floats:
    advantages = np.concatenate([of_rows, -of_cols])
    if problem.unplayed_may_trail:
        is_played = np.concatenate([problem.row_weights, problem.col_weights]) > 0
        advantages = np.where(is_played, advantages, np.maximum(advantages, 0))
    return np.asarray(np.abs(advantages))


def _step_and_noise(here: Linearization) -> tuple[float, float]:
    """Return the length of Newton's step beyond noise, and that noise. A bound may stand in."""
    most, level_noise = (
        float(np.abs(one).max()) * here.sensitivity for one in (here.residuals, here.noise)
    )
    if most + level_noise <= LEVEL_TOLERANCE:
        return most, level_noise
    step, noises = here.step_and_noise()
    return float((np.abs(step) - 8 * noises).max()), float(noises.max())


def _least_tolerance(problem: BalanceProblem, payoffs: Floats) -> float:
    steep = problem.function.near_kink(payoffs, KINK_TOLERANCE)
    if steep is not None and (steep & problem.movable).any():
        return KINK_TOLERANCE * problem.scale
    # Payoffs near a large value can't be written more finely than this.
    return 2 * EPSILON * abs(problem.value)
