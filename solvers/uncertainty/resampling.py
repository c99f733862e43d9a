"""The certified handicaps and equilibria of many charts, by the direct methods."""

from collections.abc import Sequence

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.advice import is_worse_than_today
from evenhand.solvers.balance.core.certificate import certificate_of
from evenhand.solvers.balance.core.objectives import BY_NAME
from evenhand.solvers.balance.core.stationarity import is_stationary
from evenhand.solvers.balance.direct import newton
from evenhand.solvers.balance.direct.least_change import least_change
from evenhand.solvers.balance.direct.starting_points import local_optimum
from evenhand.solvers.balance.posing import checked_limits, default_objective
from evenhand.solvers.balance.solve import solve_balance
from evenhand.solvers.balance.within import solve_within
from evenhand.solvers.nash.batch import BatchSolver


def handicaps(
    problem: BalanceProblem,
    limits: Sequence[Limit],
    objective: str | None,
    start: Floats | None,
    clock: Clock,
    log: StageLog,
) -> Floats:
    """Return each knob's handicap. `start` holds the levels of a similar chart."""
    clock.check()
    if problem.within is not None:
        settings = _settings(auto.SLSQP, log)
        return solve_within(checked_limits(problem, limits), settings, None, None).handicaps
    found = None
    if start is not None and problem.function.one_parameter:
        with log.direct("newton"):
            if limits:
                found = _by_descent(checked_limits(problem, limits), objective, clock)
            else:
                found = _by_newton(problem, start, clock)
    if found is None:
        settings = _settings("newton", log)
        return solve_balance(checked_limits(problem, limits), objective, settings).handicaps
    return found


def play_rates(charts: Sequence[Floats], clock: Clock, log: StageLog) -> Floats:
    """Return for each chart an optimal mix of the rows, followed by one of the columns."""
    solver = BatchSolver("simplex", None, _settings("simplex", log), clock)
    return np.vstack(solver.solve(np.stack(charts, axis=-1))).T


def _settings(solver: str, log: StageLog) -> Settings:
    return Settings(solver, {}, None, verbose=False, refine=True, log=log)


def _by_newton(problem: BalanceProblem, start: Floats, clock: Clock) -> Floats | None:
    found = problem.function.to_handicaps(problem.centred(newton.refine(problem, start, clock)))
    return found if certificate_of(problem, found).holds else None


def _by_descent(feasible: BalanceLimits, name: str | None, clock: Clock) -> Floats | None:
    """Return certified handicaps within limits, or None. It skips explaining which limits bind."""
    objective = BY_NAME[name or default_objective(feasible)](feasible.knobs)
    z = least_change(feasible, local_optimum(objective, feasible, clock))
    if name is None and is_worse_than_today(feasible, z):
        return None
    if feasible.violation(z) <= LIMIT_TOLERANCE and is_stationary(objective, feasible, z):
        z = np.clip(z, *feasible.box)  # A lock should hold to the last digit.
        return feasible.knobs.units.to_handicaps(z)
    return None
