"""The range LP. Its objective c is a parameter, so one model serves every strategy:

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

from evenhand.problems.numeric import Floats


class RangeLP:
    def __init__(self, B: Floats, s: Floats, u: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the dual LP, for solvers that return no multipliers."""
        c = self.c = cp.Parameter(len(u), name="c")
        x = self._x = cp.Variable(len(u), name="x", nonneg=True)
        guarantee = self._guarantee = B.T @ x >= -s
        is_mix = u @ x == 1
        self.native = cp.Problem(cp.Maximize(c @ x), [guarantee, is_mix])
        self._y = None
        if with_dual:
            t, y = cp.Variable(name="t"), cp.Variable(len(s), name="y", nonneg=True)
            no_row_gains = c + B @ y <= u * t
            both = cp.Maximize(c @ x - (t + s @ y))
            self.native = cp.Problem(both, [guarantee, is_mix, no_row_gains])
            self._y = y

    def solution(self) -> tuple[Floats, Floats]:
        """Return x and y, after a solve."""
        y = self._guarantee.dual_value if self._y is None else self._y.value
        return np.asarray(self._x.value, float), np.asarray(y, float)
