"""The convex potential in Pyomo, as `potential_cvxpy` explains it:

    minimize    Σ_ij wr_i·wc_j·(G_ij(d_ij) − v·d_ij),    d_ij = c_j − r_i

G_ij is an antiderivative of the cell's payoff, and F·d for a fixed cell.
"""

from types import SimpleNamespace
from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.balance.base_pyomo import PyomoBalance


class Potential(PyomoBalance):
    def declare(self, model: Any) -> None:
        problem = self.problem
        A, v = problem.game.payoffs.tolist(), problem.value
        w = np.outer(problem.row_weights, problem.col_weights)
        model.squared, model.definitions = pyo.VarList(), pyo.ConstraintList()

        def square(x: Any) -> Any:
            """Of a variable of its own: multiplied out, SCIP does not see that it is convex."""
            variable = model.squared.add()
            variable.value = pyo.value(x)
            model.definitions.add(variable == x)
            return variable**2

        atoms = SimpleNamespace(
            exp=pyo.exp, logistic=lambda x: pyo.log(1 + pyo.exp(x)), square=square
        )

        def term(i: int, j: int) -> Any:
            d = model.x[int(problem.col_slots[j])] - model.x[i]
            if problem.movable[i, j]:
                return problem.function.potential(A[i][j], v, d, atoms)
            return (A[i][j] - v) / problem.scale * d

        potential = sum(float(w[i, j]) * term(i, j) for i, j in np.argwhere(w > 0).tolist())
        # A weight is about 1/size, and would make the gradient small in a large game.
        model.objective = pyo.Objective(expr=problem.size * potential)
