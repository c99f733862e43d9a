"""Solve the fit with the solver that was asked for, and certify it on the log."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.fit.regression import Regression
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import NEAR, Settings
from evenhand.solvers.fit.learning import Learned, learn_priors
from evenhand.solvers.fit.newton import TOLERANCE, Newton
from evenhand.solvers.solve import Route, choose

FIT = ModelSpec("equal-skill", "the model of skill", "exponential", is_unbounded=True)
MOST_DECLARED_RECORDS = 100_000


@dataclass(frozen=True, eq=False)
class FitSolution:
    problem: Regression  # With the spreads that were learned.
    theta: Floats
    learned: Learned
    solver: str


def solve_fit(
    problem: Regression,
    settings: Settings,
    languages: Sequence[Language],
    matchup_spread: float | None = None,
) -> FitSolution:
    """Return the certified fit. The log sets the priors' spreads, but for one that is given."""
    solver, route = registry.find(auto.for_skill(settings.solver, FIT, languages).solver), None
    if not solver.is_refiner:
        route = choose(FIT, solver.name, languages)
        check_declarable(problem)
    elif len(languages) == 1:
        raise InputError(f"{solver.name} declares no model. Leave out {option('modeler')}.")
    newton = Newton(problem)
    with settings.log.direct("newton"):
        learned = learn_priors(newton, matchup_spread)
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
    return FitSolution(problem, theta, learned, solver.name)


def check_declarable(problem: Regression) -> None:
    if len(problem.games) > MOST_DECLARED_RECORDS:
        raise SolverError(
            f"The declared model of skill takes up to {MOST_DECLARED_RECORDS:,} lines, and the log "
            f"has {len(problem.games):,}. Choose the solver newton."
        )


def _by_model(problem: Regression, route: Route, settings: Settings) -> Floats:
    """Solve the declared model from a cold start. Of Newton's work it gets only the spreads."""
    from evenhand.models.fit import FitModel  # It loads CVXPY.

    model = FitModel(problem)
    run = route.solve(model.native, settings)
    if not run.has_point or not np.isfinite(model.theta()).all():
        raise _no_fit(route.solver)
    return model.theta()


def _no_fit(name: str) -> SolverError:
    return SolverError(f"{name} found no certified fit to the games. Try another solver.")
