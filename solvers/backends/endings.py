"""How a run ended, from the solver's own account where its modeling language drops or garbles it.

Each function corrects a `SolverRun`. Under CVXPY it is given the solver's raw answer, and its
bound leaves out the objective's constant. Under Pyomo it is given the object that ran the solver.
"""

import re
from dataclasses import replace
from typing import Any

from evenhand.solvers.backends.settings import Ending, SolverRun

_SCIP_FINISHED = ("optimal", "gaplimit")
_CBC_REFUSAL = re.compile(
    r"^(No match for \S+|(Short|Multiple) match(es)? for \S+|.* is illegal for .*"
    r"|.* was provided for .*|<?Possible options for .*)",
    re.MULTILINE,
)
_CBC_LOG_PRECISION = 1e-5
_GLPK_BOUND = re.compile(r"^\+ *\d+: .* >= +(-?\d\S*)", re.MULTILINE)
_GLPK_INFEASIBLE = re.compile(r"HAS NO (PRIMAL |INTEGER )?FEASIBLE SOLUTION")


def as_reported(run: SolverRun, _source: Any) -> SolverRun:
    return run


def highs_in_cvxpy(run: SolverRun, raw: Any) -> SolverRun:
    """Add the bound, and count iterations without the -1 that HiGHS gives for unused methods."""
    return replace(run, bound=raw["info"].mip_dual_bound, iterations=highs_iterations(raw["info"]))


def scip_in_cvxpy(run: SolverRun, raw: Any) -> SolverRun:
    """Take SCIP's own status. CVXPY calls a run that hit a limit nearly optimal, or an error."""
    status, scip = raw["scip_status"], raw["model"]
    if status in _SCIP_FINISHED:
        run = replace(run, status="optimal", ending=Ending.OPTIMAL)
    elif status.endswith("limit"):
        run = replace(run, status="user_limit", ending=Ending.LIMIT)
    bound = scip.getDualbound()
    return replace(run, bound=None if scip.isInfinity(abs(bound)) else bound)


def bound_if_optimal(run: SolverRun, raw: Any) -> SolverRun:
    """Take the optimum for the bound, for a solver that calls only a closed gap optimal."""
    return replace(run, bound=raw["value"] if run.status == "optimal" else None)


def highs_in_pyomo(run: SolverRun, solver: Any) -> SolverRun:
    return replace(run, iterations=highs_iterations(solver._solver_model.getInfo()))


def highs_iterations(info: Any) -> int:
    methods = ("simplex", "ipm", "crossover", "pdlp", "qp")
    return sum(max(getattr(info, f"{method}_iteration_count"), 0) for method in methods)


def cbc_in_pyomo(run: SolverRun, solver: Any) -> SolverRun:
    if refusal := _CBC_REFUSAL.search(solver._log):  # It goes on without the option.
        raise ValueError(refusal[0].strip("<"))
    if run.status == "intermediateNonInteger":
        run = replace(run, has_point=False)
    if run.bound is not None and not run.claims_optimal:
        run = replace(run, bound=run.bound - _CBC_LOG_PRECISION * abs(run.bound))
    return run


def glpk_in_pyomo(run: SolverRun, solver: Any) -> SolverRun:
    """Read the log. Pyomo calls an infeasible LP unbounded, and one out of time infeasible."""
    if "TIME LIMIT EXCEEDED" in solver._log:
        run = replace(run, status="maxTimeLimit", ending=Ending.LIMIT)
    elif _GLPK_INFEASIBLE.search(solver._log):
        run = replace(run, status="infeasible", ending=Ending.INFEASIBLE)
    bounds = _GLPK_BOUND.findall(solver._log)
    return replace(run, bound=float(bounds[-1])) if bounds and not run.claims_optimal else run
