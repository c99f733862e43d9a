"""Hazard's costs as an LP in CVXPY. The payoff F_ij = gain_ij·c_j − loss_ij·r_i is linear:

    minimize    t
    subject to  −t ≤ Σ_j wc_j·F_ij − v ≤ t    for each row i
                −t ≤ Σ_i wr_i·F_ij − v ≤ t    for each column j
                mean cost = 1,  costs ≥ 0

with gain = min(A, 1) and loss = 1/max(A, 1). The optimum is t = 0 unless added constraints forbid
it. Costs and the value are in units of the mean cost.
"""

import cvxpy as cp

from evenhand.models.balance.base_cvxpy import CvxpyBalance


class HazardLP(CvxpyBalance):
    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        problem = self.problem
        v = problem.value / problem.scale
        wr, wc = problem.row_weights, problem.col_weights
        r, c = x[problem.row_slots], x[problem.col_slots]
        slopes = problem.slopes(problem.unchanged, problem.game.payoffs)
        loss, gain = (slope / problem.scale for slope in slopes)

        rows = (gain * wc) @ c - cp.multiply(loss @ wc, r)
        cols = cp.multiply(wr @ gain, c) - (loss.T * wr) @ r
        residuals = cp.hstack([rows, cols]) - v
        t = cp.Variable(name="t")
        return t, [-t <= residuals, residuals <= t, x >= 0]
