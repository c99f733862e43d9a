"""The paper's weighted least squares (eq. 6), for any monotone handicap function F:

    minimize    Σ_i wr_i·p_i² + Σ_j wc_j·p_j²
    subject to  p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                p_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

It is a QP if F is linear, and otherwise not convex. A symmetric game needs only the rows.

The residuals p are variables because, with the sums inside the squares, IPOPT can stall where the
payoffs saturate. A weight is about 1/n for n strategies, so the objective is multiplied by n to
keep its gradient of order 1.
"""

import numpy as np

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance


def in_cvxpy(declared: DeclaredBalance) -> CvxpyParts:
    import cvxpy as cp

    problem, n = declared.problem, declared.problem.size
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()

    p = cp.Variable(n, name="p", value=np.zeros(n))
    residuals = p == declared.by_slot(lead @ wc, wr @ lead)
    return (n * problem.weights) @ cp.square(p), {"residuals": residuals}


def in_pyomo(declared: DeclaredBalance) -> None:
    import pyomo.environ as pyo

    problem, model, n = declared.problem, declared.native, declared.problem.size
    wr, wc, lead = problem.row_weights, problem.col_weights, declared.leads()
    mean_lead = declared.by_slot(lead @ wc, wr @ lead)

    p = model.p = pyo.Var(range(n), initialize=0)
    model.residuals = pyo.Constraint(range(n), rule=lambda _, k: p[k] == mean_lead[k])
    squares = sum(w * p[k] ** 2 for k, w in enumerate(problem.weights.tolist()))
    model.objective = pyo.Objective(expr=n * squares)
