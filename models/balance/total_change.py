"""The least patch that brings every strategy within a tolerance t of the value:

    minimize    Σ_k up_k + down_k
    subject to  z_k = unchanged + up_k − down_k,   up, down ≥ 0         for each knob k
                −t ≤ Σ_j wc_j·(F_ij(r_i, c_j) − v) ≤ t                  for each row i
                −t ≤ Σ_i wr_i·(F_ij(r_i, c_j) − v) ≤ t                  for each column j

At an optimum up_k + down_k is |z_k − unchanged|, so many knobs stay as they are. It is an LP if F
is linear. Otherwise it is smooth but not convex. A symmetric game needs only the rows.
"""

import numpy as np

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance


def in_cvxpy(declared: DeclaredBalance) -> CvxpyParts:
    import cvxpy as cp

    problem, knobs, t = declared.problem, declared.knobs, declared.problem.scaled_within
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()

    up = cp.Variable(knobs.size, name="up", nonneg=True, value=np.zeros(knobs.size))
    down = cp.Variable(knobs.size, name="down", nonneg=True, value=np.zeros(knobs.size))
    p = cp.Variable(problem.size, name="p", value=np.zeros(problem.size))
    return cp.sum(up + down), {
        "changes": declared.z == knobs.origin + up - down,
        "residuals": p == declared.by_slot(lead @ wc, wr @ lead),
        "at_least": -t <= p,
        "at_most": p <= t,
    }


def in_pyomo(declared: DeclaredBalance) -> None:
    import pyomo.environ as pyo

    problem, model, t = declared.problem, declared.native, declared.problem.scaled_within
    slots, knobs = range(problem.size), range(declared.knobs.size)
    z, unchanged = declared.z, declared.knobs.origin
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()
    mean_lead = declared.by_slot(lead @ wc, wr @ lead)

    up = model.up = pyo.Var(knobs, within=pyo.NonNegativeReals, initialize=0)
    down = model.down = pyo.Var(knobs, within=pyo.NonNegativeReals, initialize=0)
    p = model.p = pyo.Var(slots, bounds=(-t, t), initialize=0)
    model.changes = pyo.Constraint(knobs, rule=lambda _, k: z[k] == unchanged + up[k] - down[k])
    model.residuals = pyo.Constraint(slots, rule=lambda _, k: p[k] == mean_lead[k])
    model.objective = pyo.Objective(expr=sum(up[k] + down[k] for k in knobs))
