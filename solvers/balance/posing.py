"""Pose: gather every constraint, and prove what is impossible before any solver runs."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace

import numpy as np

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.catalog import TOTAL_CHANGE, formulations
from evenhand.models.base import LANGUAGES, Language, languages
from evenhand.problems.balance.knobs import BalanceLimits, balance_limits, has_limits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError, SolverError, TimeLimitError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.limits.continuous import MatchupRange
from evenhand.problems.limits.elements import Elements
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.cost_scale import held_mean, positive_costs, with_room_for_costs
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.solvers.solve import find_route


def checked_limits(problem: BalanceProblem, limits: Sequence[Limit]) -> BalanceLimits:
    """Return the limits on the problem's knobs. Raise `NoSolutionError` if nothing can be found."""
    feasible = balance_limits(problem, limits)
    if problem.within or are_confining(limits, feasible):
        return feasible
    check_solvable(problem)
    roomy = with_room_for_costs(problem)
    return feasible if roomy is problem else balance_limits(roomy, limits)


def are_confining(limits: Sequence[Limit], feasible: BalanceLimits) -> bool:
    """Return whether the limits keep handicaps finite, so that any game has a closest answer."""
    confines = any(isinstance(limit, MatchupRange | Elements) for limit in limits)
    return has_limits(feasible) and (confines or bool(np.isfinite(feasible.box).all()))


@contextmanager
def blaming_impossible_games(posed: PosedProblem) -> Iterator[None]:
    """Turn a solver's failure into `NoSolutionError` if the game can't be balanced.

    A matchup range may still let handicaps diverge. Then the game is at fault, not the solver.
    """
    try:
        yield
    except SolverError as error:
        is_open = posed.is_limited and not np.isfinite(posed.feasible.box).all()
        if is_open and not (posed.needs_model or isinstance(error, TimeLimitError)):
            check_solvable(posed.problem)
        raise


def pose(
    limits: BalanceLimits,
    objective: str | None,
    settings: Settings,
    model: DeclaredBalance | None,
    modeler: str | None,
) -> PosedProblem:
    """Return the problem with the user's limits, added constraints and objective."""
    added, has_opaque = model.added() if model else ([], False)
    posed = PosedProblem(
        limits,
        objective,
        names_objective=bool(objective),
        settings=settings,
        model=model,
        languages=languages(modeler),
        added=tuple(added),
        has_opaque_constraints=has_opaque,
    )
    is_limited = has_limits(limits) or added or posed.needs_model or objective == TOTAL_CHANGE
    return with_limits(posed) if is_limited else posed


def with_limits(posed: PosedProblem) -> PosedProblem:
    """Choose the objective, add the constraints that limits imply, and check their consistency."""
    check_no_nan(posed.added)
    feasible = posed.feasible.plus([*posed.added, *positive_costs(posed.feasible.knobs)])
    objective = posed.objective_name or default_objective(
        feasible, posed.settings.solver, posed.languages
    )
    formulations(posed.problem.function, objective)  # It refuses an objective that does not suit.
    check_consistent(feasible, posed.settings.log)
    posed = replace(posed, feasible=feasible, objective_name=objective, is_limited=True)
    if objective == TOTAL_CHANGE:  # The least patch keeps today's scale by itself.
        return posed
    if not feasible.is_integer:
        mean, notes = held_mean(feasible, posed.needs_model, posed.settings.log)
        if mean:
            feasible = replace(feasible.plus(mean), built_in=tuple(mean))
        return replace(posed, feasible=feasible, notes=tuple(notes))
    if posed.has_own_objective:
        raise SolverError(
            "With steps or a limit on changes, the objective can't be your own. Leave those limits "
            "out, or state them with integer variables in added constraints."
        )
    if posed.has_opaque_constraints:
        raise SolverError(
            "With steps or a limit on changes, added constraints must be linear in the "
            "handicaps alone. Rewrite them, or leave those limits out."
        )
    return posed


def check_no_nan(added: Sequence[LinearConstraint]) -> None:
    for one in added:
        if np.isnan([one.low, one.high, *one.terms.values()]).any():
            raise InputError(f"There is a NaN in {one.text}. Give numbers.")


def default_objective(
    feasible: BalanceLimits, name: str = "auto", languages: Sequence[Language] = LANGUAGES
) -> str:
    """Return the best objective for these handicaps that the named solver can minimize."""
    if feasible.is_integer:
        return "least-squares"
    models = formulations(feasible.knobs.problem.function, None, languages)
    if name != "auto":
        solver = registry.find(name)
        if solver.limited_method and solver.limited_method.objectives:
            return solver.limited_method.objectives[0]
        if route := find_route(models, solver):
            return route.spec.name
    return models[0].objective
