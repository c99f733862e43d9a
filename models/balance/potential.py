"""The convex potential, whose gradient is the monotone operator of the paper's eq. 12:

    minimize    Σ_ij wr_i·wc_j·(G_ij(d_ij) − v·d_ij),    d_ij = c_j − r_i

G_ij is an antiderivative of the cell's payoff. The handicap function's `potential` gives G − v·d:

    multiplicative   G = exp(d + log A)
    logistic         G = max·softplus(d + logit(A/max))
    additive         G = (A + unit·d)² / (2·unit)
    a fixed cell     G = A·d

A weight is about 1/n for n strategies, so the objective is multiplied by n to keep its gradient of
order 1.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance


def in_cvxpy(declared: DeclaredBalance) -> CvxpyParts:
    import cvxpy as cp

    problem = declared.problem
    A, v = problem.game.payoffs, problem.value
    r, c = declared.x[problem.row_slots], declared.x[problem.col_slots]
    w = np.outer(problem.row_weights, problem.col_weights)

    fixed = np.where(problem.movable, 0, w * (A - v) / problem.scale)
    potential = fixed.sum(axis=0) @ c - fixed.sum(axis=1) @ r
    i, j = np.nonzero(problem.movable & (w > 0))
    if i.size:
        potential += w[i, j] @ problem.function.potential(A[i, j], v, c[j] - r[i], cp)
    return problem.size * potential, {}


def in_pyomo(declared: DeclaredBalance) -> None:
    import pyomo.environ as pyo

    problem, model = declared.problem, declared.native
    A, v = problem.game.payoffs.tolist(), problem.value
    r, c = declared.x[problem.row_slots], declared.x[problem.col_slots]
    w = np.outer(problem.row_weights, problem.col_weights)
    model.squared, model.definitions = pyo.VarList(), pyo.ConstraintList()

    def square(term: Any) -> Any:
        """Square a new variable that equals the term. Multiplied out, SCIP sees no convexity."""
        variable = model.squared.add()
        variable.value = pyo.value(term)
        model.definitions.add(variable == term)
        return variable**2

    atoms = SimpleNamespace(exp=pyo.exp, logistic=lambda x: pyo.log(1 + pyo.exp(x)), square=square)

    def of_cell(i: int, j: int) -> Any:
        if problem.movable[i, j]:
            return problem.function.potential(A[i][j], v, c[j] - r[i], atoms)
        return (A[i][j] - v) / problem.scale * (c[j] - r[i])

    potential = sum(float(w[i, j]) * of_cell(i, j) for i, j in np.argwhere(w > 0).tolist())
    model.objective = pyo.Objective(expr=problem.size * potential)
