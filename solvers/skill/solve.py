"""Solve the fit at equal skill with the solver that was asked for, and certify it on the log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.models.base import Language
from evenhand.models.skill.catalog import declare_skill
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.uncertainty.skill_problem import SkillProblem
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Backend
from evenhand.solvers.backends.settings import NEAR, Settings
from evenhand.solvers.skill.newton import TOLERANCE, Newton

MOST_DECLARED_LINES = 100_000


@dataclass(frozen=True, eq=False)
class SkillSolution:
    problem: SkillProblem  # With the spreads that were learned.
    theta: Floats
    solver: str


def solve_skill(
    problem: SkillProblem, learned: list[str], settings: Settings, languages: Sequence[Language]
) -> SkillSolution:
    """`learned` are the kinds of variable whose spreads are to come from the log."""
    solver = registry.find(auto.for_skill(settings.solver, languages).solver)
    if solver.is_refiner and len(languages) == 1:
        raise InputError(f"{solver.name} declares no model. Leave out {option('modeler')}.")
    backend = None if solver.is_refiner else selection.skill_backend(solver, languages)
    if backend:
        check_declarable(problem)
    newton = Newton(problem)
    with settings.log.direct("newton"):
        newton.learn_spreads(learned)
    if backend:
        newton.move_to(_by_model(newton.problem, solver.name, backend, settings))
    raw = newton.theta
    with settings.log.direct("newton"):
        newton.converge()
    problem, theta = newton.problem, newton.theta
    is_far = backend and np.abs(problem.chances(theta) - problem.chances(raw)).max() > NEAR
    if is_far or not problem.gap(problem.gradient(theta, problem.chances(theta))) <= TOLERANCE:
        raise _no_fit(solver.name)
    return SkillSolution(problem, theta, solver.name)


def check_declarable(problem: SkillProblem) -> None:
    if len(problem.games) > MOST_DECLARED_LINES:
        raise SolverError(
            f"The declared model of skill takes up to {MOST_DECLARED_LINES:,} lines, and the log "
            f"has {len(problem.games):,}. Choose the solver newton."
        )


def _by_model(problem: SkillProblem, name: str, backend: Backend, settings: Settings) -> Floats:
    """From a cold start: the model is given the learned spreads, and nothing of Newton's answer."""
    model = declare_skill(problem, backend.language)
    run = backend.solve(name, "equal-skill", model.native, settings)
    if not run.has_point or not np.isfinite(model.theta()).all():
        raise _no_fit(name)
    return model.theta()


def _no_fit(name: str) -> SolverError:
    return SolverError(f"{name} found no certified fit at equal skill. Try another solver.")
