"""The largest residual in Pyomo, for any monotone handicap function F:

    minimize    t
    subject to  −t ≤ p_i ≤ t,   p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                −t ≤ q_j ≤ t,   q_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

It is an LP if F is linear. Otherwise it is not convex, and a solver finds a local optimum. Costs
are also kept from going below 0.
"""

from typing import Any

import pyomo.environ as pyo

from evenhand.models.balance.base_pyomo import PyomoBalance


class WorstCase(PyomoBalance):
    def declare(self, model: Any) -> None:
        residuals = self.declare_residuals(model)
        t = model.t = pyo.Var(initialize=1)
        model.above = pyo.Constraint(range(len(residuals)), rule=lambda _, k: residuals[k] <= t)
        model.below = pyo.Constraint(range(len(residuals)), rule=lambda _, k: -t <= residuals[k])
        if self.problem.function.pays_in_costs:
            model.costs = pyo.Constraint(model.x.index_set(), rule=lambda _, k: model.x[k] >= 0)
        model.objective = pyo.Objective(expr=t)
