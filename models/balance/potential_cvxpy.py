"""The convex potential in CVXPY. Its gradient is the monotone operator of the paper's eq. 12:

    minimize    Σ_ij wr_i·wc_j·G_ij(c_j − r_i) − v·(wc·c − wr·r)

G_ij is an antiderivative of the cell's payoff, which the handicap function gives. With
d = c_j − r_i:

    multiplicative   G = exp(d + log A)
    logistic         G = max·softplus(d + logit(A/max))
    additive         G = (A + unit·d)² / (2·unit)
    a fixed cell     G = F·d

Since wc·c − wr·r = Σ_ij wr_i·wc_j·d, the last term is taken cell by cell, as G − v·d. That is
divided by the payoff scale, so that a solver's tolerances mean the same in every game.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.balance.base_cvxpy import CvxpyBalance


class Potential(CvxpyBalance):
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        problem = self.problem
        A, v = problem.game.payoffs, problem.value
        r, c = x[problem.row_slots], x[problem.col_slots]
        w = np.outer(problem.row_weights, problem.col_weights)

        fixed = np.where(problem.movable, 0, w * (A - v) / problem.scale)
        potential = fixed.sum(axis=0) @ c - fixed.sum(axis=1) @ r
        i, j = np.nonzero(problem.movable & (w > 0))
        if i.size:
            potential += w[i, j] @ problem.function.potential(A[i, j], v, c[j] - r[i], cp)
        # A weight is about 1/size, and would make the gradient small in a large game.
        return problem.size * potential, []
