"""The certified handicaps and equilibria of many charts, by the direct methods."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.models.catalog import default_objective
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.constraints import TOLERANCE, Rules
from evenhand.problems.limits.kinds import Limit
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Clock, Settings
from evenhand.solvers.balance.certification import STATIONARY
from evenhand.solvers.balance.core.certificate import certify
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.solution import Job
from evenhand.solvers.balance.direct import newton
from evenhand.solvers.balance.direct.sqp import stationarity
from evenhand.solvers.balance.direct.starting_points import local_optimum, settled
from evenhand.solvers.balance.solve import prepared, solve_balance
from evenhand.solvers.nash.batch import StackSolver

_NEWTON = Settings("newton", {}, None, verbose=False, refine=True)


def handicaps(
    problem: BalanceProblem,
    limits: Sequence[Limit],
    objective: str | None,
    start: Floats | None,
    clock: Clock,
) -> Floats:
    """One handicap a slot. `start` holds the levels of a similar chart."""
    clock.check()
    found = None
    if start is not None and problem.function.one_parameter:
        if limits:
            found = _by_descent(prepared(problem, limits), objective, clock)
        else:
            found = _by_newton(problem, start, clock)
    if found is None:
        return solve_balance(Job(prepared(problem, limits), objective, _NEWTON)).handicaps
    return found


def play_rates(charts: Sequence[Floats], clock: Clock) -> Floats:
    """For each chart, an optimal mix of the rows followed by one of the columns."""
    solver = StackSolver("simplex", None, replace(_NEWTON, solver="simplex"), clock)
    return np.vstack(solver.solve(np.stack(charts, axis=-1))).T


def _by_newton(problem: BalanceProblem, start: Floats, clock: Clock) -> Floats | None:
    found = problem.function.to_handicaps(problem.centred(newton.refine(problem, start, clock)))
    return found if certify(problem, found).holds else None


def _by_descent(rules: Rules, name: str | None, clock: Clock) -> Floats | None:
    """A full solve would spend most of its time on explaining which limits bind."""
    objective = Objective(name or default_objective(rules), rules.knobs)
    z = settled(objective, rules, local_optimum(objective, rules, clock))
    if rules.violation(z) <= TOLERANCE and stationarity(objective, rules, z) <= STATIONARY:
        z = np.clip(z, *rules.box)  # A lock should hold to the last digit.
        return rules.knobs.problem.function.to_handicaps(rules.knobs.levels(z))
    return None
