"""The solver `scipy`: Levenberg-Marquardt, which is the paper's own method, and SLSQP."""

from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, leastsq, minimize

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective, WorstCaseObjective

MAGNIFIED = 100  # Squared residuals are small, and SLSQP's tolerance on them is absolute.
_MOST_ENTRIES = 20_000_000
FARTHEST = 30.0  # In levels. Beyond it payoffs overflow or saturate.


def levenberg_marquardt(problem: BalanceProblem, clock: Clock, **options: Any) -> Floats:
    """Minimize eq. 6's weighted residuals. The options are those of `scipy.optimize.leastsq`."""
    root_weights = np.sqrt(problem.weights * problem.size)
    start: Floats = problem.nudged_start
    # One more residual for each block holds its mean level, so that the minimum is isolated.
    members = problem.blocks == np.arange(problem.blocks.max() + 1)[:, None]
    means = members / members.sum(axis=1, keepdims=True)

    def residuals(step: Floats) -> Floats:
        clock.check()
        misses: Floats = np.concatenate(
            [root_weights * problem.residuals(start + step), means @ step]
        )
        return np.nan_to_num(misses, nan=1e100, posinf=1e100, neginf=-1e100)

    def jacobian(step: Floats) -> Floats:
        return np.vstack([root_weights[:, None] * problem.jacobian(start + step), means])

    # MINPACK's default first step can land where payoffs saturate, and it is then stuck.
    defaults = {"factor": 1.0, "diag": np.ones(problem.size), "xtol": 1e-15, "ftol": 1e-15}
    settings: dict[str, Any] = {**defaults, "maxfev": 2000, **options}
    origin = np.zeros(problem.size)
    counts: Any
    step, _, counts, *_ = leastsq(residuals, origin, Dfun=jacobian, full_output=True, **settings)
    clock.iterations = counts["njev"]  # The clock has counted the rejected steps too.
    return start + step


def slsqp(
    objective: Objective, feasible: BalanceLimits, start: Floats, clock: Clock, **options: Any
) -> Floats:
    """Minimize within limits. For the worst case, one more variable bounds every residual."""
    size, constraints = len(start), slsqp_limits(feasible, 1)
    point = np.append(feasible.point(start), np.abs(objective.residuals(start)).max())
    last = np.eye(len(point))[-1]

    def padded(slopes: Floats) -> Floats:
        return np.concatenate([slopes, np.zeros((*slopes.shape[:-1], len(point) - size))], axis=-1)

    def cost(at: Floats) -> tuple[float, Floats]:
        clock.check()
        if not isinstance(objective, SmoothObjective):
            return at[-1], last
        z, factor = at[:size], MAGNIFIED * size
        mean_square = objective.root_mean_square(z) ** 2
        return factor / 2 * mean_square, factor * padded(objective.gradient(z))

    if not isinstance(objective, SmoothObjective):
        constraints += [
            {
                "type": "ineq",
                "fun": lambda at, sign: at[-1] - sign * objective.residuals(at[:size]),
                "jac": lambda at, sign: last - sign * padded(objective.jacobian(at[:size])),
                "args": (sign,),
            }
            for sign in (1, -1)
        ]
    iterates = [start]
    try:
        found = minimize(
            cost,
            point,
            method="SLSQP",
            jac=True,
            constraints=constraints,
            options=slsqp_options(options),
            callback=lambda at: iterates.append(at[:size].copy()),
        )
    except TimeLimitError:
        clock.says_stop()  # It raises again, unless the best answer so far will do.
        return min(iterates[-1], start, key=objective.value)
    return np.asarray(found.x[:size], float)


def least_total_change(
    feasible: BalanceLimits, start: Floats, clock: Clock, **options: Any
) -> Floats:
    """Solve models/balance/total_change.py. The variables are up, down and a budget's sizes."""
    knobs, size, width = feasible.knobs, feasible.knobs.size, feasible.polytope.width
    edges, within = WorstCaseObjective(knobs), knobs.problem.scaled_within
    # The limits' point is unchanged + to_point @ variables.
    unchanged = feasible.point(knobs.unchanged)
    to_point = np.hstack([np.eye(width, size), -np.eye(width, size), np.eye(width)[:, size:]])
    to_z, costs = to_point[:size], np.pad(np.ones(2 * size), (0, width - size))

    def total(at: Floats) -> tuple[float, Floats]:
        return float(costs @ at), costs

    def slacks(at: Floats) -> Floats:
        clock.check()
        residuals = edges.residuals(knobs.origin + to_z @ at)
        return np.concatenate([within - residuals, within + residuals])

    def slopes(at: Floats) -> Floats:
        jacobian = edges.jacobian(knobs.origin + to_z @ at) @ to_z
        return np.vstack([-jacobian, jacobian])

    constraints: list[Any] = [{"type": "ineq", "fun": slacks, "jac": slopes}]
    for one in slsqp_limits(feasible, 0):
        shift = one.A @ unchanged
        constraints.append(LinearConstraint(one.A @ to_point, one.lb - shift, one.ub - shift))
    # Padding both up and down gives a first step that gains. SLSQP may else stop where it starts.
    first = np.maximum(to_point.T @ (feasible.point(start) - unchanged), 0) + 1e-3 * costs
    found = minimize(
        total,
        first,
        method="SLSQP",
        jac=True,
        bounds=Bounds(0, FARTHEST + np.abs(start).max()),
        constraints=constraints,
        options=slsqp_options({"maxiter": 200, "ftol": 1e-13 * size, **options}),
    )
    return np.asarray(knobs.origin + to_z @ found.x, float)


def slsqp_limits(feasible: FeasibleSet[Knobs], after: int, before: int = 0) -> list[Any]:
    """Return the limits for SLSQP, on a vector with this many other variables at each end."""
    polytope = feasible.polytope
    if (entries := len(polytope.bound) * polytope.width) > _MOST_ENTRIES:
        raise SolverError(
            f"SLSQP needs the limits as a dense matrix, here of {entries:,} numbers. It takes "
            f"up to {_MOST_ENTRIES:,}. Choose another solver."
        )
    matrix = np.pad(polytope.matrix, ((0, 0), (before, after)))
    kinds = (polytope.equal, polytope.bound[polytope.equal]), (polytope.open, -np.inf)
    return [
        LinearConstraint(matrix[rows], low, polytope.bound[rows])
        for rows, low in kinds
        if rows.any()
    ]


def slsqp_options(options: dict[str, Any]) -> Any:
    if unknown := options.keys() - {"ftol", "maxiter"}:
        raise TypeError(f"SLSQP takes ftol and maxiter, not {', '.join(unknown)}")
    return {"ftol": 1e-14, "maxiter": 1000, **options}
