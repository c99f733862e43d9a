"""What is known of an answer, which of two is better, and when the smaller patch should win."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE
from evenhand.solvers.balance.core.objectives import (
    LeastSquaresObjective,
    Objective,
    WorstCaseObjective,
)
from evenhand.solvers.limits.grid import Grid

EQUALLY_GOOD = 1e-12
NEARLY_EQUAL = 0.01  # A share of the residuals' size.
MOST_PAYOFFS_AT_ONCE = 2_000_000
_UNNOTICED = 1e-3  # Of the payoff scale.
_LIGHT = 1e-3  # A share of the largest weight.


@dataclass(frozen=True, eq=False)
class IntegerAnswer:
    """A point within the limits, and what is known of it.

    Attributes:
        bound: No point within the limits has a lower objective.
        is_optimal: Whether that is so of this point's own objective.
        note: What was proved, or why nothing could be.
        smaller: A point that is nearly as good and changes no more, if this one is not proved.
    """

    z: Floats
    bound: float | None = None
    is_optimal: bool = False
    note: str | None = None
    smaller: Floats | None = None


class EvenSquares(LeastSquaresObjective):
    """The root mean square in which every strategy counts alike, whatever its weight."""

    def __init__(self, knobs: BalanceKnobs) -> None:
        super().__init__(knobs)
        self.weights = np.full(self.problem.size, 1 / self.problem.size)


def overlooked(objective: Objective) -> Mask:
    """Return the strategies whose weight is so small that the objective barely sees them."""
    is_light = objective.weights < _LIGHT * objective.weights.max()
    return np.asarray(is_light & (not isinstance(objective, WorstCaseObjective)))


def tie_breaker(objective: Objective) -> Objective | None:
    """Return the objective that decides ties, if this one overlooks some strategies."""
    return EvenSquares(objective.knobs) if overlooked(objective).any() else None


def change(knobs: BalanceKnobs, z: Floats) -> Floats:
    """Return the size of a patch, or of each in a batch."""
    if knobs.problem.function.pays_in_costs:  # Halving a cost is as large a change as doubling it.
        return np.asarray(np.abs(np.log(z / knobs.origin)).sum(axis=-1))
    return np.asarray(np.abs(z - knobs.origin).sum(axis=-1))


def batch_size(objective: Objective) -> int:
    return max(MOST_PAYOFFS_AT_ONCE // objective.cost, 2)


def ranked(objective: Objective, grid: Grid, points: Ints, clock: Clock | None = None) -> Ints:
    """Return the points that violate the limits least, best first. A time-out drops the rest.

    Equal values go by the `tie_breaker`, then the least change, then the root mean square.
    """
    violations, values = np.full((2, len(points)), np.inf)
    for first in range(0, len(points), size := batch_size(objective)):
        batch = np.arange(first, min(first + size, len(points)))
        violations[batch] = grid.violations(grid.levels(points[batch]))
        batch = batch[violations[batch] <= violations.min() + EQUALLY_GOOD]
        values[batch] = _values(objective, grid.levels(points[batch]))
        if clock and clock.has_run_out:
            break
    kept = violations <= violations.min() + EQUALLY_GOOD
    points, values = points[kept], values[kept]
    z, keys, knobs = grid.levels(points), [values], objective.knobs
    measures = [partial(change, knobs), partial(_values, LeastSquaresObjective(knobs))]
    if even := tie_breaker(objective):
        measures.insert(0, partial(_values, even))
    for measure in measures:
        if (tied := keys[-1] <= keys[-1].min() + EQUALLY_GOOD).sum() == 1:
            break
        keys[-1][tied] = -np.inf
        keys.append(np.full(len(z), np.inf))
        keys[-1][tied] = measure(z[tied]).round(12)
    return np.asarray(points[np.lexsort(keys[::-1])])


def sizes_of_residuals(knobs: BalanceKnobs, z: Floats) -> Floats:
    """Return each point's largest residual, and its weighted and plain root mean squares."""
    kinds = WorstCaseObjective, LeastSquaresObjective, EvenSquares
    return np.column_stack([_values(kind(knobs), z) for kind in kinds])


def nearly_as_good(knobs: BalanceKnobs, z: Floats) -> Floats:
    """Return the largest `sizes_of_residuals` of an answer that is nearly as good as z."""
    return np.asarray((1 + NEARLY_EQUAL) * sizes_of_residuals(knobs, z[None])[0] + EQUALLY_GOOD)


def ranked_alike(objective: Objective, first: Floats, second: Floats) -> bool:
    """Return whether nothing but the size of the patch tells two answers apart."""
    measures = filter(None, [objective, tie_breaker(objective)])
    return all(abs(one.value(first) - one.value(second)) <= EQUALLY_GOOD for one in measures)


def balances(knobs: BalanceKnobs, z: Floats) -> bool:
    return WorstCaseObjective(knobs).value(z) <= RESIDUAL_TOLERANCE


def is_clearly_better(knobs: BalanceKnobs, z: Floats, other: Floats) -> bool:
    """Return whether z balances exactly, or gains enough on the other for a player to notice."""
    ours, theirs = sizes_of_residuals(knobs, np.array([z, other]))
    gains = theirs - ours > np.maximum(NEARLY_EQUAL * ours, _UNNOTICED)
    return bool(gains.any()) or balances(knobs, z)


def _values(objective: Objective, z: Floats) -> Floats:
    return objective.bounds(z, z)
