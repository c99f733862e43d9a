"""The range LP in Pyomo. Its objective c is a parameter, so one model serves every strategy:

    maximize    Σ_i c_i·x_i
    subject to  Σ_i B_ij·x_i ≥ −s_j    for each column j      (multiplier y_j)
                Σ_i u_i·x_i = 1,  x ≥ 0

B is the chart less the floor, s the slack that forgives rounding, and u_i·x_i a play rate.
The dual is:

    minimize    t + Σ_j s_j·y_j
    subject to  c_i + Σ_j B_ij·y_j ≤ u_i·t    for each row i,    y ≥ 0
"""

import numpy as np
import pyomo.environ as pyo

from evenhand.models.nash.base import DeclaredRange
from evenhand.problems.numeric import Floats


class RangeLP(DeclaredRange):
    def __init__(self, B: Floats, s: Floats, u: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the dual LP, for solvers that return no multipliers."""
        R, C = (range(size) for size in B.shape)
        lp = self.native = pyo.ConcreteModel("Range LP")
        c = lp.c = pyo.Param(R, mutable=True, initialize=0.0)
        x = lp.x = pyo.Var(R, domain=pyo.NonNegativeReals)
        lp.guarantee = pyo.Constraint(C, rule=lambda _, j: sum(B[i, j] * x[i] for i in R) >= -s[j])
        lp.mix = pyo.Constraint(expr=sum(u[i] * x[i] for i in R) == 1)
        objective = sum(c[i] * x[i] for i in R)
        self._with_dual = with_dual
        if with_dual:
            t = lp.t = pyo.Var()
            y = lp.y = pyo.Var(C, domain=pyo.NonNegativeReals)
            lp.price = pyo.Constraint(
                R, rule=lambda _, i: c[i] + sum(B[i, j] * y[j] for j in C) <= u[i] * t
            )
            objective -= t + sum(s[j] * y[j] for j in C)
        else:
            lp.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        lp.objective = pyo.Objective(expr=objective, sense=pyo.maximize)

    def aim(self, c: Floats) -> None:
        self.native.c.store_values(dict(enumerate(c.tolist())))

    def solution(self) -> tuple[Floats, Floats]:
        lp = self.native
        if self._with_dual:
            y = [price.value for price in lp.y.values()]
        else:  # Solvers disagree about the sign of a multiplier.
            y = [abs(lp.dual.get(row, np.nan)) for row in lp.guarantee.values()]
        return np.array([share.value for share in lp.x.values()], float), np.array(y, float)
