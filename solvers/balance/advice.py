"""Advise: the optimum of a default objective is not always a patch that a designer should make.

It may leave a worse worst edge than today's game has, or change nothing where that edge could
shrink. And with Hazard's costs it may cut every cost, which shrinks the residuals and changes no
fight. An objective that the user names is kept.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.balance.core.certificate import RESIDUAL_TOLERANCE
from evenhand.solvers.balance.core.cost_scale import mean_held_at
from evenhand.solvers.balance.core.objectives import WorstCaseObjective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.least_change import feasible_fraction

NO_SOLVER = "none"  # Who is credited when no solver's patch could be advised.
_LEAST_GAIN = 1e-6  # In the worst edge, over the payoff scale. Less is no reason for a patch.


def fit_to_advise(
    posed: PosedProblem, solution: Solution, solve: Callable[[PosedProblem], Solution]
) -> tuple[PosedProblem, Solution]:
    """Return the problem and its solution, or the ones that take their place."""
    if solution.status == "closest" and (held := at_todays_scale(posed, solution)):
        posed, solution = held, solve(held)
    if solution.status != "closest":
        return posed, solution
    is_unchanged = not posed.feasible.changes(solution.levels)
    if is_unchanged and posed.objective_name == WorstCaseObjective.name:
        return posed, solution
    if not (is_unchanged or is_worse_than_today(posed.feasible, solution.levels)):
        return posed, solution
    worst_case = replace(posed, objective_name=WorstCaseObjective.name, model=None)
    found = _no_worse_than_today(worst_case, solution, solve)
    if is_unchanged and not posed.feasible.changes(found.levels):
        return posed, solution  # Both objectives say so, and the first may have a proof.
    return worst_case, found


def at_todays_scale(posed: PosedProblem, solution: Solution) -> PosedProblem | None:
    """Return the problem with its mean cost held, if all these costs could be scaled up."""
    feasible, z = posed.feasible, solution.levels
    if feasible.is_integer or feasible.built_in or not posed.problem.function.pays_in_costs:
        return None
    if z.mean() >= 1:
        return None
    step = z / z.mean() - z  # To the same costs, at a mean of 1.
    raised = z + step * feasible_fraction(feasible, z, step)
    if raised.mean() < z.mean() * (1 + NEAR):
        return None
    mean, note = mean_held_at(feasible.knobs, float(raised.mean()))
    return replace(
        posed, feasible=replace(feasible.plus(mean), built_in=tuple(mean)), notes=tuple(note)
    )


def _no_worse_than_today(
    posed: PosedProblem, worse: Solution, solve: Callable[[PosedProblem], Solution]
) -> Solution:
    """Solve for the worst case, and return today's game unless that does better."""
    today = Solution(worse.knobs, worse.knobs.unchanged, NO_SOLVER, posed.objective_name)
    reason = (
        f"The {worse.objective} objective would not shrink today's worst edge, so that edge was "
        f"minimized instead. {option('objective', worse.objective)} gives the other answer."
    )
    try:
        found = solve(posed)
    except (SolverError, NoSolutionError) as error:
        today.status = "closest"
        today.notes += [reason, f"That gave no patch. {error}"]
        return today
    found.notes.insert(0, reason)
    gain = _worst_edge(posed.feasible, today.levels) - _worst_edge(posed.feasible, found.levels)
    if gain > _LEAST_GAIN:
        return found
    solver = found.solver if gain >= -_LEAST_GAIN else NO_SOLVER
    return replace(found.moved_to(today.levels), solver=solver, status="closest")


def _worst_edge(feasible: BalanceLimits, z: Floats) -> float:
    """Return the largest distance of any strategy from the value, over the payoff scale."""
    knobs = feasible.knobs
    return float(np.abs(knobs.problem.residuals(knobs.slot_levels(z))).max())


def is_worse_than_today(feasible: BalanceLimits, z: Floats) -> bool:
    """Return whether today's game meets the limits, and has a smaller worst edge than z."""
    today = feasible.knobs.unchanged
    if feasible.violation(today) > LIMIT_TOLERANCE:
        return False
    return _worst_edge(feasible, z) > _worst_edge(feasible, today) + RESIDUAL_TOLERANCE / 10
