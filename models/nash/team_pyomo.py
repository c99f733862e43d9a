"""The best team in Pyomo. The gains g are a parameter, so one model answers every mix:

    maximize    Σ_i g_i·z_i
    subject to  Σ_i z_i = K,  Σ_i c_i·z_i ≤ P
                z_i ∈ {0, …, C}

A team has K slots, z_i copies of strategy i at the cost c_i each, and P points to spend.
team_cvxpy.py has the formula of the exact budget.
"""

import numpy as np
import pyomo.environ as pyo

from evenhand.models.nash.base import DeclaredTeam
from evenhand.problems.numeric import Floats, Ints


class BestTeam(DeclaredTeam):
    def __init__(self, K: int, C: int, c: Floats, P: float) -> None:
        S = range(len(c))
        milp = self.native = pyo.ConcreteModel("Best team")
        g = milp.g = pyo.Param(S, mutable=True, initialize=0.0)
        z = milp.z = pyo.Var(S, domain=pyo.Integers, bounds=(0, C))
        milp.slots = pyo.Constraint(expr=sum(z[i] for i in S) == K)
        milp.budget = pyo.Constraint(expr=sum(c[i] * z[i] for i in S) <= P)
        milp.objective = pyo.Objective(expr=sum(g[i] * z[i] for i in S), sense=pyo.maximize)

    def add_exact_budget(self, c: Ints, P: Ints, B: int) -> None:
        milp = self.native
        milp.carry = pyo.Var(range(len(P) - 1), domain=pyo.NonNegativeIntegers)
        k, milp.digits = [0, *milp.carry.values(), 0], pyo.ConstraintList()
        for d, (costs, points) in enumerate(zip(c.tolist(), P.tolist(), strict=True)):
            spent = sum(cost * milp.z[i] for i, cost in enumerate(costs))
            milp.digits.add(spent + k[d] <= points + B * k[d + 1])

    def aim(self, g: Floats) -> None:
        self.native.g.store_values(dict(enumerate(g.tolist())))

    def team(self) -> Floats:
        return np.array([copies.value for copies in self.native.z.values()], float)
