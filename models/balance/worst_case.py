"""The largest residual, for any monotone handicap function F:

    minimize    t
    subject to  −t ≤ p_i ≤ t,   p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                −t ≤ p_j ≤ t,   p_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

It is an LP if F is linear. Otherwise it is not convex, and a solver finds a local optimum. A
symmetric game needs only the rows. For Hazard's costs, CVXPY gets `hazard_lp` instead.
"""

import numpy as np

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance


def in_cvxpy(declared: DeclaredBalance) -> CvxpyParts:
    import cvxpy as cp

    problem, n = declared.problem, declared.problem.size
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()

    p = cp.Variable(n, name="p", value=np.zeros(n))
    t = cp.Variable(name="t", value=1)
    return t, {
        "residuals": p == declared.by_slot(lead @ wc, wr @ lead),
        "at_least": -t <= p,
        "at_most": p <= t,
    }


def in_pyomo(declared: DeclaredBalance) -> None:
    import pyomo.environ as pyo

    problem, model, slots = declared.problem, declared.native, range(declared.problem.size)
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()
    mean_lead = declared.by_slot(lead @ wc, wr @ lead)

    p = model.p = pyo.Var(slots, initialize=0)
    t = model.t = pyo.Var(initialize=1)
    model.residuals = pyo.Constraint(slots, rule=lambda _, k: p[k] == mean_lead[k])
    model.at_most = pyo.Constraint(slots, rule=lambda _, k: p[k] <= t)
    model.at_least = pyo.Constraint(slots, rule=lambda _, k: -t <= p[k])
    if problem.function.pays_in_costs:
        model.no_negative_cost = pyo.Constraint(slots, rule=lambda _, k: model.x[k] >= 0)
    model.objective = pyo.Objective(expr=t)
