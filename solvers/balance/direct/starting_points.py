"""Where a search within linear limits sets out, and how its answer is tidied."""

from typing import Any

import numpy as np
from scipy.optimize import LinearConstraint, minimize

from evenhand.problems.balance.break_even import own_levels
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Clock
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.direct.sqp import descend, least_change, projected

_RANDOM_STARTS = 6


def first_point(rules: Rules) -> Floats:
    knobs = rules.knobs
    start = np.full(knobs.size, knobs.origin)
    if knobs.counts is None:
        start = knobs.problem.centred(knobs.problem.start)
    if (z := projected(rules, start)) is None:
        raise SolverError(
            "The limits leave no room, or next to none, for any handicaps. Loosen the tightest."
        )
    return z


def starts(objective: Objective, rules: Rules, clock: Clock) -> list[Floats]:
    """One start for a convex objective. Others begin at the convex optimum, and at more points."""
    z = first_point(rules)
    if objective.is_convex:
        return [z]
    if rules.knobs.problem.function.one_parameter:
        z = descend(Objective("potential", rules.knobs), rules, z, clock)
    if objective.name != "worst-case":
        return [z]
    squares = descend(Objective("least-squares", rules.knobs), rules, z, clock)
    noise = np.random.default_rng(0).normal(size=(_RANDOM_STARTS, len(z))) * max(z.std(), 0.1)
    shaken = (projected(rules, z + shake) for shake in noise)
    return [squares, z, *(point for point in shaken if point is not None)]


def local_optimum(objective: Objective, rules: Rules, clock: Clock) -> Floats:
    return least_change(rules, descend(objective, rules, starts(objective, rules, clock)[0], clock))


def settled(objective: Objective, rules: Rules, z: Floats) -> Floats:
    """Choose among equal answers: the least offsets, and unplayed strategies near the edge."""
    knobs, problem = rules.knobs, rules.knobs.problem
    z = least_change(rules, z).copy()
    if knobs.counts is not None or problem.weights.all():
        return z
    wanted = own_levels(problem, z, problem.weights == 0)
    for knob in np.flatnonzero((problem.weights == 0) & np.isfinite(wanted)):
        # The rules are convex, so the allowed part of the way is one stretch from here.
        near, far = z[knob], wanted[knob]
        allowed = max(rules.excess(z).max(initial=0), 1e-13)
        for trial in range(60):
            z[knob] = (near + far) / 2 if trial else far
            near, far = (
                (z[knob], far) if rules.excess(z).max(initial=0) <= allowed else (near, z[knob])
            )
        z[knob] = near
    return least_change(rules, z)


def slsqp(
    objective: Objective, rules: Rules, start: Floats, clock: Clock, **options: Any
) -> Floats:
    """SciPy's counterpart of Levenberg-Marquardt under limits. The last variable bounds |p|."""
    size, polytope = len(start), rules.polytope
    point = np.append(rules.point(start), np.abs(objective.residuals(start)).max())
    lines, last = np.pad(polytope.matrix, ((0, 0), (0, 1))), np.eye(len(point))[-1]
    constraints: list[Any] = [
        LinearConstraint(lines[rows], low, polytope.bound[rows])
        for rows, low in (
            (polytope.equal, polytope.bound[polytope.equal]),
            (polytope.open, -np.inf),
        )
        if rows.any()
    ]

    def padded(slopes: Floats) -> Floats:
        return np.concatenate([slopes, np.zeros((*slopes.shape[:-1], len(point) - size))], axis=-1)

    def cost(at: Floats) -> tuple[float, Floats]:
        clock.check()
        if objective.name == "worst-case":
            return at[-1], last
        return 50 * size * objective.root_mean_square(at[:size]) ** 2, 100 * size * padded(
            objective.gradient(at[:size])
        )

    if objective.name == "worst-case":
        constraints += [
            {
                "type": "ineq",
                "fun": lambda at, sign: at[-1] - sign * objective.residuals(at[:size]),
                "jac": lambda at, sign: last - sign * padded(objective.jacobian(at[:size])),
                "args": (sign,),
            }
            for sign in (1, -1)
        ]
    settings: Any = {"ftol": 1e-14, "maxiter": 1000, **options}
    if unknown := settings.keys() - {"ftol", "maxiter"}:
        raise TypeError(f"SLSQP takes ftol and maxiter, not {', '.join(unknown)}")
    found = minimize(
        cost, point, method="SLSQP", jac=True, constraints=constraints, options=settings
    )
    return np.asarray(found.x[:size], float)
