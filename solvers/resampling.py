"""The certified handicaps and equilibria of many charts, by the direct methods."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.limits import Limit
from evenhand.problems.numeric import Floats
from evenhand.solvers import newton
from evenhand.solvers.answers import Job
from evenhand.solvers.balancing import prepared, solve_balance
from evenhand.solvers.certificate import certify
from evenhand.solvers.interface import Clock, Settings
from evenhand.solvers.stack import StackSolver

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
    if start is not None and not limits and problem.function.one_parameter:
        found = problem.function.to_handicaps(problem.centred(newton.refine(problem, start, clock)))
        if certify(problem, found).holds:
            return found
    return solve_balance(Job(prepared(problem, limits), objective, _NEWTON)).handicaps


def play_rates(charts: Sequence[Floats], clock: Clock) -> Floats:
    """For each chart, an optimal mix of the rows followed by one of the columns."""
    solver = StackSolver("simplex", None, replace(_NEWTON, solver="simplex"), clock)
    return np.vstack(solver.solve(np.stack(charts, axis=-1))).T
