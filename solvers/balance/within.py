"""The least patch that brings every strategy within a tolerance of the value.

The model is models/balance/total_change.py. SLSQP is its direct method, and refines a solver's
answer. Where the tolerance is out of reach, the answer is the usual closest one.
"""

from dataclasses import replace
from functools import partial

import numpy as np

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.catalog import TOTAL_CHANGE
from evenhand.problems.balance.knobs import BalanceLimits, has_limits
from evenhand.problems.errors import InputError, SolverError, TimeLimitError
from evenhand.problems.messages import Detail
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import failure
from evenhand.solvers.backends.settings import NEAR, Settings
from evenhand.solvers.balance.advice import at_todays_scale
from evenhand.solvers.balance.certification import tidy_handicaps
from evenhand.solvers.balance.core.objectives import WorstCaseObjective
from evenhand.solvers.balance.core.posed import OWN_OBJECTIVE, PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.core.stationarity import is_least_total_change, stationarity_for
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.explanation import explain, warning_of_reversals
from evenhand.solvers.balance.posing import pose
from evenhand.solvers.balance.runners import OPAQUE_TOLERANCE, declare
from evenhand.solvers.balance.solve import solve_balance
from evenhand.solvers.solve import Route, choose, with_fallback

_MOST_KNOBS = 500  # SLSQP's time grows with their cube.
_SNAPPED = 1e-12  # `tidy_handicaps` makes a smaller change 0.


def solve_within(
    limits: BalanceLimits, settings: Settings, model: DeclaredBalance | None, modeler: str | None
) -> Solution:
    """Return the certified solution. `model` is one that the user has declared already."""
    posed = pose_within(limits, settings, model, modeler)
    with warning_of_reversals(posed.problem):
        try:
            solution = _least_patch(posed, first_point(posed.feasible))
        except SolverError as error:
            if posed.needs_model or isinstance(error, TimeLimitError):
                raise
            solution = _by_way_of_the_closest(posed, limits.plus(posed.added), modeler)
    if model:
        model.move_to(solution.levels)
    return solution


def pose_within(
    limits: BalanceLimits,
    settings: Settings,
    model: DeclaredBalance | None = None,
    modeler: str | None = None,
) -> PosedProblem:
    if limits.is_integer:
        raise InputError(
            f"{option('within')} takes no steps, whole costs, limit on changes or tables. Leave "
            "either it or them out."
        )
    if limits.knobs.size > _MOST_KNOBS and not limits.knobs.problem.function.is_linear:
        raise InputError(
            f"{option('within')} takes up to {_MOST_KNOBS} handicaps unless they are additive or "
            f"Hazard's, and there are {limits.knobs.size:,}. Exact balance takes any number."
        )
    return pose(limits, TOTAL_CHANGE, settings, model, modeler)


def choice_for(posed: PosedProblem) -> auto.Choice:
    """An LP is declared at any size, since HiGHS is quicker at it than SLSQP."""
    return auto.for_balance(
        posed.settings.solver,
        posed.formulations,
        posed.problem.game.payoffs.size,
        asks_for_model=posed.asks_for_model or posed.problem.function.is_linear,
        needs_model=posed.needs_model or posed.asks_for_model,
        has_time_limit=posed.settings.time_limit is not None,
        direct=auto.SLSQP,
    )


def route_for(posed: PosedProblem, solver: str) -> Route | None:
    """Return None for the direct method. Refuse a solver that can't take the model."""
    allows_direct = not (posed.needs_model or posed.asks_for_model)
    if allows_direct and solver == auto.SLSQP:
        return None
    if solver == auto.SLSQP and not posed.needs_model:
        selection.check_no_modeler(registry.find(solver), posed.languages)
    return choose(
        posed.formulations,
        solver,
        purpose=f"the {TOTAL_CHANGE} model for {posed.problem.function.name} handicaps",
        has_method=lambda other: allows_direct and other.name == auto.SLSQP,
    )


def fault_of(posed: PosedProblem, solution: Solution) -> str | None:
    """Return which check the answer fails on the original chart, or None if it passes them all."""
    problem, certificate = posed.problem, solution.certificate
    accuracy = OPAQUE_TOLERANCE if posed.needs_model else posed.accuracy
    rounding = max(accuracy * problem.scale, certificate.least_tolerance)
    if not certificate.admissible:
        return "its handicaps are not all finite and allowed"
    if (violation := posed.feasible.violation(solution.levels)) > accuracy:
        return f"it breaks a limit by {violation:.2g}"
    if (excess := certificate.residual - problem.scaled_within * problem.scale) > rounding:
        return f"it misses the tolerance by {excess:.2g}"
    if problem.function.is_linear and not (posed.needs_model or is_stationary(posed, solution)):
        return "a smaller patch would do"
    return None


def is_stationary(posed: PosedProblem, solution: Solution) -> bool:
    return is_least_total_change(posed.feasible, solution.levels, stationarity_for(posed.accuracy))


def _by_way_of_the_closest(
    posed: PosedProblem, limits: BalanceLimits, modeler: str | None
) -> Solution:
    """Minimize the worst edge. Start again from there if that meets the tolerance."""
    problem, settings = posed.problem, posed.settings
    route_for(posed, choice_for(posed).solver)  # A solver that can't take the model is refused.
    if settings.solver == auto.SLSQP:  # Its options are SLSQP's, and other methods run here too.
        settings = replace(settings, options={})
    if not has_limits(limits):
        check_solvable(problem)
    evenest = solve_balance(limits, WorstCaseObjective.name, settings, modeler=modeler)
    if (edge := evenest.certificate.residual) <= problem.scaled_within * problem.scale:
        return _least_patch(posed, evenest.levels)
    # That patch would buff the second strongest to pull the strongest down, which is poor advice.
    closest = solve_balance(limits, None, settings, modeler=modeler)
    sure_win = problem.function.sure_win(problem.game)
    least = f"{edge / sure_win:.3%}" if sure_win else f"{edge:.5g}"
    closest.notes.insert(0, f"The least tolerance that was found within reach is about {least}.")
    return closest


def _least_patch(posed: PosedProblem, start: Floats) -> Solution:
    solution, choice = with_fallback(choice_for(posed), partial(_solve_by, posed, start))
    # Cutting all of Hazard's costs shrinks the residuals, and changes no fight.
    cuts_all = solution.levels.max() < posed.feasible.knobs.origin and not posed.needs_model
    if cuts_all and (held := at_todays_scale(posed, solution)):
        return _least_patch(held, first_point(held.feasible))
    solution.notes[:0] = [*choice.notes, *posed.notes]
    explain(posed, solution)
    return solution


def _solve_by(posed: PosedProblem, start: Floats, solver: str) -> Solution:
    if route_for(posed, solver) is None:
        try:
            levels = _by_slsqp(posed, start, **posed.settings.options)
        except TypeError as error:  # An option that it does not take.
            raise failure(solver, error, posed.settings) from error
        return _certified(posed, Solution(posed.feasible.knobs, levels, solver, TOTAL_CHANGE))
    runner = declare(posed, registry.find(solver))
    raw = runner.solve(start)
    runner.clock.check()
    return _certified(posed, _refined(posed, raw))


def _by_slsqp(posed: PosedProblem, start: Floats, **options: object) -> Floats:
    from evenhand.solvers.balance.direct.scipy_ import least_total_change

    settings = posed.settings
    with settings.log.direct(auto.SLSQP):
        return least_total_change(posed.feasible, start, settings.clock(auto.SLSQP), **options)


def _refined(posed: PosedProblem, raw: Solution) -> Solution:
    """Take an interior point to the exact optimum beside it, where many changes are 0."""
    if posed.needs_model or not posed.settings.refine:
        return raw
    knobs = posed.feasible.knobs
    changes = np.abs(raw.levels - knobs.origin)
    has_dust = ((changes > _SNAPPED) & (changes < NEAR)).any()
    if posed.problem.function.is_linear and not (has_dust or fault_of(posed, raw)):
        return raw
    refined = raw.moved_to(_by_slsqp(posed, raw.levels))
    worst_case = WorstCaseObjective(knobs)
    shift = abs(knobs.total_change(refined.levels) - knobs.total_change(raw.levels))
    if not max(shift / knobs.size, worst_case.distance(raw.levels, refined.levels)) <= NEAR:
        raise SolverError(f"{raw.solver} stopped far from the least patch. Try the solver scipy.")
    refined.refined = True
    refined.notes.append(Detail(f"SLSQP refined the answer of {raw.solver}."))
    return refined


def _certified(posed: PosedProblem, solution: Solution) -> Solution:
    """Return the solution with its status. Raise `SolverError` if it fails, unless it is raw."""
    if posed.settings.refine:
        solution = solution.with_handicaps(tidy_handicaps(posed.feasible, solution.levels))
    if fault := fault_of(posed, solution):
        message = f"The answer of {solution.solver} is not certified: {fault}."
        if posed.settings.refine or not solution.certificate.admissible:
            raise SolverError(f"{message} Try another solver.")
        solution.notes.append(message)
        return solution
    solution.status = "balanced"
    if posed.needs_model:
        goal = "your objective" if solution.objective == OWN_OBJECTIVE else "the added constraints"
        solution.notes.append(f"That nothing is better for {goal} is {solution.solver}'s word.")
    elif posed.problem.function.is_linear or not posed.feasible.changes(solution.levels):
        solution.is_proved_best = not posed.feasible.built_in
    else:
        found = "a local optimum" if is_stationary(posed, solution) else "the least that was found"
        solution.notes.append(f"The model is not convex. This patch is {found}.")
    return solution
