"""The range LP in CVXPY. Its objective c is a parameter, so one model serves every strategy:

    maximize    Σ_i c_i·x_i
    subject to  Σ_i B_ij·x_i ≥ −s_j    for each column j      (multiplier y_j)
                Σ_i u_i·x_i = 1,  x ≥ 0

B is the chart less the floor, s the slack that forgives rounding, and u_i·x_i a play rate.
The dual is:

    minimize    t + Σ_j s_j·y_j
    subject to  c_i + Σ_j B_ij·y_j ≤ u_i·t    for each row i,    y ≥ 0
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import DeclaredRange
from evenhand.problems.numeric import Floats


class RangeLP(DeclaredRange):
    def __init__(self, B: Floats, s: Floats, u: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the dual LP, for solvers that return no multipliers."""
        c = self._c = cp.Parameter(len(u), name="c")
        x = self._x = cp.Variable(len(u), name="x", nonneg=True)
        self._guarantees = B.T @ x >= -s
        objective, constraints = c @ x, [self._guarantees, u @ x == 1]
        self._y = None
        if with_dual:
            t, y = cp.Variable(name="t"), cp.Variable(len(s), name="y", nonneg=True)
            objective, constraints = objective - (t + s @ y), [*constraints, c + B @ y <= u * t]
            self._y = y
        self.native = cp.Problem(cp.Maximize(objective), constraints)

    def aim(self, c: Floats) -> None:
        self._c.value = c

    def solution(self) -> tuple[Floats, Floats]:
        y = self._guarantees.dual_value if self._y is None else self._y.value
        return np.asarray(self._x.value, float), np.asarray(y, float)
