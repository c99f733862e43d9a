"""The scale of Hazard's costs, with and without limits.

At value 0 the costs can be scaled freely, and their mean is 1. Any other value is an amount of
cost, and needs costs that are large enough to pay it.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import LinearConstraint, nonzero_terms
from evenhand.problems.messages import listing
from evenhand.problems.numeric import power_of_two
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.solve import choose

_NOISE = 1e-12
_LEAST_COST = 1e-6
_ROOM_AT_MEAN_1 = 0.99  # A mean of 1 will do if costs stay positive down to this mean.
COLLAPSED_COST = 1e-3


def with_room_for_costs(problem: BalanceProblem) -> BalanceProblem:
    """Return the problem with a mean cost at which every balanced cost is above 0."""
    if not problem.function.pays_in_costs or problem.value == 0:
        return problem
    # The solutions are affine in the mean: costs = at_mean_zero + mean·per_mean, with per_mean ≥ 0.
    origin, played = np.zeros(problem.size), problem.weights > 0
    matrix, right = problem.jacobian(origin), np.stack([-problem.residuals(origin), origin], axis=1)
    redundant = problem.weights.argmax()
    matrix[redundant], right[redundant] = played / played.sum(), (0, 1)
    at_mean_zero, per_mean = np.linalg.lstsq(matrix, right)[0].T
    # A row or column of zeros makes some costs independent of the mean.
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
    if least_mean < _ROOM_AT_MEAN_1:
        return problem
    mean = power_of_two(4 * least_mean)
    note = f"Costs that average 1 are too small for this value, so they average {mean:g}."
    return replace(problem, function=problem.function.with_unit(mean), notes=(*problem.notes, note))


def positive_costs(knobs: BalanceKnobs) -> list[LinearConstraint]:
    """Return the constraints that keep each of Hazard's costs above 0."""
    if not knobs.problem.function.pays_in_costs:
        return []
    costs = list(zip(knobs.labels, np.eye(knobs.size), strict=True))
    if knobs.counts is not None:
        costs += zip(knobs.problem.names, knobs.counts, strict=True)
    return [
        LinearConstraint(
            nonzero_terms(counts),
            _LEAST_COST - knobs.origin * (1 - counts.sum()),
            np.inf,
            f"a cost above 0 for {name}",
        )
        for name, counts in costs
    ]


def held_mean(
    feasible: BalanceLimits, needs_model: bool, log: StageLog | None = None
) -> tuple[list[LinearConstraint], list[str]]:
    """Return a constraint on the mean of two-parameter handicaps if they need one, and its note.

    Hazard's residuals shrink with the costs, so a search would just drive all costs to 0.
    """
    knobs, function = feasible.knobs, feasible.knobs.problem.function
    if function.one_parameter:
        return [], []
    mean = function.mean_level if needs_model else None
    if function.pays_in_costs and not needs_model:
        mean = _mean_cost(feasible, log or StageLog())
    return ([], []) if mean is None else mean_held_at(knobs, mean)


def mean_held_at(knobs: BalanceKnobs, mean: float) -> tuple[list[LinearConstraint], list[str]]:
    words = f"a mean handicap of {knobs.problem.function.to_handicaps(np.array(mean)):.6g}"
    constraint = LinearConstraint(
        nonzero_terms(np.full(knobs.size, 1 / knobs.size)), mean, mean, words
    )
    return [constraint], [f"The scale of the handicaps is open, so they were given {words}."]


def _mean_cost(feasible: BalanceLimits, log: StageLog) -> float | None:
    """Return the mean to hold, nearest 1 if that allows balance. None if limits keep costs up."""
    from evenhand.models.balance.cost_scale import COST_SCALE, CostScale

    route = choose(COST_SCALE, "highs", ["cvxpy"])
    settings = Settings("highs", {}, None, verbose=False, refine=False, log=log)

    def optimum(native: Any) -> float:
        with suppress(SolverError):  # With tiny weights, HiGHS may not tell that there is no point.
            if route.solve(native, settings).has_point:
                return float(native.value)
        return np.nan

    balanced = CostScale(feasible, balanced=True, cap=1)
    if (most := optimum(balanced.highest)) > COLLAPSED_COST:
        return max(optimum(balanced.lowest), most)
    unbalanced = CostScale(feasible, balanced=False, cap=2)
    return None if optimum(unbalanced.lowest) > COLLAPSED_COST else optimum(unbalanced.highest) / 2
