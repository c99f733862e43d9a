"""Hazard's costs as an LP. The payoff F_ij = gain_ij·c_j − loss_ij·r_i is linear:

    minimize    t
    subject to  −t ≤ Σ_j wc_j·F_ij − v ≤ t    for each row i
                −t ≤ Σ_i wr_i·F_ij − v ≤ t    for each column j
                mean cost = 1,  costs ≥ 0

with gain = min(A, 1) and loss = 1/max(A, 1). The optimum is t = 0 unless added constraints forbid
it. Costs and the value are in units of the mean cost. Pyomo gets this LP from `worst_case`.
"""

from evenhand.models.balance.base import CvxpyParts, DeclaredBalance


def in_cvxpy(declared: DeclaredBalance) -> CvxpyParts:
    import cvxpy as cp

    problem, costs = declared.problem, declared.x
    v = problem.value / problem.scale
    wr, wc = problem.row_weights, problem.col_weights
    r, c = costs[problem.row_slots], costs[problem.col_slots]
    slopes = problem.slopes(problem.unchanged, problem.game.payoffs)
    loss, gain = (slope / problem.scale for slope in slopes)

    rows = (gain * wc) @ c - cp.multiply(loss @ wc, r)
    cols = cp.multiply(wr @ gain, c) - (loss.T * wr) @ r
    p = cp.hstack([rows, cols]) - v
    t = cp.Variable(name="t")
    return t, {"at_least": -t <= p, "at_most": p <= t, "no_negative_cost": costs >= 0}
