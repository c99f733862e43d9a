"""The paper's weighted least squares (eq. 6) in Pyomo, for any monotone handicap function F:

    minimize    Σ_i wr_i·p_i² + Σ_j wc_j·q_j²
    subject to  p_i = Σ_j wc_j·(F_ij(r_i, c_j) − v)    for each row i
                q_j = Σ_i wr_i·(F_ij(r_i, c_j) − v)    for each column j

p and q are in units of the payoff scale. They are variables because, with the sums inside the
squares, IPOPT can come to rest where the payoffs saturate. A symmetric game has q = −p, and so
needs no q.
"""

from typing import Any

import pyomo.environ as pyo

from evenhand.models.pyomo_balance import PyomoBalance
from evenhand.models.tracing import traced_payoff


class LeastSquares(PyomoBalance):
    def declare(self, model: Any) -> None:
        problem = self.problem
        wr, wc = problem.row_weights.tolist(), problem.col_weights.tolist()
        r = [model.x[slot] for slot in problem.row_slots.tolist()]
        c = [model.x[slot] for slot in problem.col_slots.tolist()]
        R, C = range(len(r)), range(len(c))
        fixed = problem.payoffs(problem.start)

        def lead(i: int, j: int) -> Any:
            F = float(fixed[i, j])
            if problem.movable[i, j]:
                F = traced_payoff(problem.function, problem.game.payoffs[i, j], r[i], c[j])
            return (F - problem.value) / problem.scale

        leads = [[lead(i, j) for j in C] for i in R]
        p = model.p = pyo.Var(R, initialize=0)
        model.rows = pyo.Constraint(
            R, rule=lambda _, i: p[i] == sum(wc[j] * leads[i][j] for j in C)
        )
        squares = sum(wr[i] * p[i] ** 2 for i in R)
        if not problem.symmetric:
            q = model.q = pyo.Var(C, initialize=0)
            model.cols = pyo.Constraint(
                C, rule=lambda _, j: q[j] == sum(wr[i] * leads[i][j] for i in R)
            )
            squares += sum(wc[j] * q[j] ** 2 for j in C)
        # A weight is about 1/size, and would make the gradient small in a large game.
        model.objective = pyo.Objective(expr=problem.size * squares)
