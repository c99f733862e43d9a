"""The paper's weighted least squares (eq. 6) in CVXPY, for any smooth handicap function F:

    minimize    Σ_i wr_i·p_i² + Σ_j wc_j·q_j²
    subject to  p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                q_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

It is a QP if F is linear. Otherwise it needs a solver of nonlinear models.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.balance.base_cvxpy import CvxpyBalance


class LeastSquares(CvxpyBalance):
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        problem = self.problem
        p = cp.Variable(problem.size, name="p", value=np.zeros(problem.size))
        # A weight is about 1/size, and would make the gradient small in a large game.
        return (problem.size * problem.weights) @ cp.square(p), [p == self.residuals(x)]
