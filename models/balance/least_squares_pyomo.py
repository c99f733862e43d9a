"""The paper's weighted least squares (eq. 6) in Pyomo, for any monotone handicap function F:

    minimize    Σ_i wr_i·p_i² + Σ_j wc_j·q_j²
    subject to  p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                q_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

p and q are variables because, with the sums inside the squares, IPOPT can come to rest where the
payoffs saturate.
"""

from typing import Any

import pyomo.environ as pyo

from evenhand.models.balance.base_pyomo import PyomoBalance


class LeastSquares(PyomoBalance):
    def declare(self, model: Any) -> None:
        weights, residuals = self.problem.weights.tolist(), self.declare_residuals(model)
        squares = sum(w * p**2 for w, p in zip(weights, residuals, strict=True))
        # A weight is about 1/size, and would make the gradient small in a large game.
        model.objective = pyo.Objective(expr=self.problem.size * squares)
