"""The least patch that balances some mix w = (wr, wc) within a band of play rates:

    minimize    Σ_k (z_k − unchanged)²
    subject to  Σ_j wc_j·(F_ij(r_i, c_j) − v) = t     for each row i
                Σ_i wr_i·(v − F_ij(r_i, c_j)) = t     for each column j
                low ≤ w ≤ high,   Σ wr = Σ wc = 1

A strategy whose highest rate is 0 is never played, and has ≤ in place of =.

The weighted sum of the left sides is always 0, and so is t. It absorbs the one redundant equation.
In a symmetric game with additive handicaps it also absorbs Σ_j w_j·c_j, which leaves a QP:

                Σ_j w_j·(A_ij − v) − unit·r_i = t     for each row i

Where no mix can be balanced, `nearest` gives each equation a slack p_k, and minimizes Σ_k p_k².
"""

from typing import Any

import numpy as np

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance
from evenhand.problems.balance.band import Band


def _advantages(declared: DeclaredBalance, band: Band, w: Any) -> Any:
    """Return the equations' left sides, in either language."""
    problem = declared.problem
    if band.is_convex:
        lead = (problem.payoffs_before[:, problem.mirror_cols] - problem.value) / problem.scale
        return lead @ w - problem.function.unit / problem.scale * declared.x
    wr, wc, lead = w[problem.row_slots], w[problem.col_slots], declared.leads()
    return declared.by_slot(lead @ wc, -(wr @ lead))


def in_cvxpy(declared: DeclaredBalance, band: Band, nearest: bool) -> CvxpyParts:
    import cvxpy as cp

    from evenhand.models.limits_cvxpy import limit_constraints

    n, unplayed = declared.problem.size, band.is_unplayed
    w = declared.w = cp.Variable(n, name="w")
    t = cp.Variable(name="t", value=0)
    excess = _advantages(declared, band, w) - t
    objective = cp.sum_squares(declared.z - declared.knobs.origin)
    if nearest:
        p = cp.Variable(n, name="p", value=np.zeros(n))
        excess, objective = excess - p, cp.sum_squares(p)

    constraints = {
        "lowest_rate": band.low <= w,
        "highest_rate": w <= band.high,
        "rates_sum_to_1": band.sides @ w == 1,
        "played_earn_value": excess[~unplayed] == 0,
    }
    if unplayed.any():
        constraints["unplayed_earn_no_more"] = excess[unplayed] <= 0
    for number, constraint in enumerate(limit_constraints(band.rate_limits, w)):
        constraints[f"rate_limits_{number}"] = constraint
    return objective, constraints


def in_pyomo(declared: DeclaredBalance, band: Band, nearest: bool) -> None:
    import pyomo.environ as pyo

    from evenhand.models.balance.base_pyomo import as_array, linear_constraints

    model, slots, unplayed = declared.native, range(declared.problem.size), band.is_unplayed
    model.w = pyo.Var(slots, bounds=lambda _, k: (float(band.low[k]), float(band.high[k])))
    w = declared.w = as_array(model.w)
    changes = declared.z - declared.knobs.origin
    t = model.t = pyo.Var(initialize=0)
    excess, squared = _advantages(declared, band, w) - np.fromiter([t], object), changes
    if nearest:
        model.p = pyo.Var(slots, initialize=0)
        excess, squared = excess - as_array(model.p), as_array(model.p)

    model.rates_sum_to_1 = pyo.Constraint(
        range(len(band.sides)), rule=lambda _, side: sum(w[band.sides[side] > 0]) == 1
    )
    model.earn_value = pyo.Constraint(
        slots, rule=lambda _, k: excess[k] <= 0 if unplayed[k] else excess[k] == 0
    )
    model.rate_limits = linear_constraints(band.rate_limits.polytope, w)
    model.objective = pyo.Objective(expr=sum(term**2 for term in squared))
