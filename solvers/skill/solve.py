"""Solve the fit at equal skill with the solver that was asked for, and certify it on the log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.uncertainty.skill_problem import SkillProblem
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import NEAR, Settings
from evenhand.solvers.skill.newton import TOLERANCE, Newton
from evenhand.solvers.solve import Route, choose

SKILL = ModelSpec("equal-skill", "the model of skill", "exponential", is_unbounded=True)
MOST_DECLARED_RECORDS = 100_000


@dataclass(frozen=True, eq=False)
class SkillSolution:
    problem: SkillProblem  # With the spreads that were learned.
    theta: Floats
    solver: str


def solve_skill(
    problem: SkillProblem, learned: list[str], settings: Settings, languages: Sequence[Language]
) -> SkillSolution:
    """Return the certified fit. `learned` are the kinds of variable whose spreads the log sets."""
    solver, route = registry.find(auto.for_skill(settings.solver, SKILL, languages).solver), None
    if not solver.is_refiner:
        route = choose(SKILL, solver.name, languages)
        check_declarable(problem)
    elif len(languages) == 1:
        raise InputError(f"{solver.name} declares no model. Leave out {option('modeler')}.")
    newton = Newton(problem)
    with settings.log.direct("newton"):
        newton.learn_spreads(learned)
    if route:
        newton.move_to(_by_model(newton.problem, route, settings))
    raw = newton.theta
    with settings.log.direct("newton"):
        newton.converge()
    problem, theta = newton.problem, newton.theta
    if not problem.gap(problem.gradient(theta, problem.chances(theta))) <= TOLERANCE:
        raise _no_fit(solver.name)
    # Newton may refine a named solver's answer, but not find it in that solver's name.
    if route and np.abs(problem.chances(theta) - problem.chances(raw)).max() > NEAR:
        raise _no_fit(solver.name)
    return SkillSolution(problem, theta, solver.name)


def check_declarable(problem: SkillProblem) -> None:
    if len(problem.games) > MOST_DECLARED_RECORDS:
        raise SolverError(
            f"The declared model of skill takes up to {MOST_DECLARED_RECORDS:,} lines, and the log "
            f"has {len(problem.games):,}. Choose the solver newton."
        )


def _by_model(problem: SkillProblem, route: Route, settings: Settings) -> Floats:
    """Solve the declared model from a cold start. Of Newton's work it gets only the spreads."""
    from evenhand.models.skill import EqualSkillFit  # It loads CVXPY.

    model = EqualSkillFit(problem)
    run = route.solve(model.native, settings)
    if not run.has_point or not np.isfinite(model.theta()).all():
        raise _no_fit(route.solver)
    return model.theta()


def _no_fit(name: str) -> SolverError:
    return SolverError(f"{name} found no certified fit at equal skill. Try another solver.")
