"""The largest residual in CVXPY, for any smooth handicap function F:

    minimize    t
    subject to  −t ≤ p_i ≤ t,   p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                −t ≤ q_j ≤ t,   q_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

It is an LP if F is linear. Otherwise it is not convex, and a solver finds a local optimum.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.balance.base_cvxpy import CvxpyBalance


class WorstCase(CvxpyBalance):
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        p = cp.Variable(self.problem.size, name="p", value=np.zeros(self.problem.size))
        t = cp.Variable(name="t", value=1)
        return t, [p == self.residuals(x), -t <= p, p <= t]
