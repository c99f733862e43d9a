"""The mean cost at which Hazard's equations have a positive solution.

At value 0 the costs can be scaled freely, and their mean is 1. Any other value is an amount of
cost, and needs costs that are large enough to pay it.
"""

from dataclasses import replace

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.handicaps import Hazard
from evenhand.problems.names import listing
from evenhand.problems.numeric import power_of_two

_NOISE = 1e-12


def with_room_for_costs(problem: BalanceProblem) -> BalanceProblem:
    if not isinstance(problem.function, Hazard) or problem.value == 0:
        return problem
    # The solutions are a line: costs = at_mean_zero + mean·per_mean, with per_mean ≥ 0.
    origin, played = np.zeros(problem.size), problem.weights > 0
    matrix, right = problem.jacobian(origin), np.stack([-problem.residuals(origin), origin], axis=1)
    redundant = problem.weights.argmax()
    matrix[redundant], right[redundant] = played / played.sum(), (0, 1)
    at_mean_zero, per_mean = np.linalg.lstsq(matrix, right)[0].T
    # A line of zeros can fix some costs, whatever the mean.
    fixed = per_mean <= _NOISE * per_mean.max() * (problem.game.payoffs.min() == 0)
    if (stuck := fixed & (at_mean_zero <= _NOISE)).any():
        names = listing(
            name for name, is_stuck in zip(problem.names, stuck, strict=True) if is_stuck
        )
        raise NoSolutionError(
            f"At the value {problem.value:g}, {names} would have to cost 0 or less. Raise a cell "
            "from 0, or change the value.",
            *problem.members(stuck),
        )
    least_mean = float((-at_mean_zero / per_mean)[~fixed].max(initial=0))
    if least_mean < 0.99:
        return problem
    mean = power_of_two(4 * least_mean)
    note = f"Costs that average 1 are too small for this value, so they average {mean:g}."
    return replace(problem, function=Hazard(mean), notes=(*problem.notes, note))
