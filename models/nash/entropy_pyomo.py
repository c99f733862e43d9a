"""The maximum-entropy model in Pyomo:

    maximize    −Σ_i x_i·log x_i
    subject to  E·x = 0,  G·x ≥ 0,  Σ_i x_i = 1

x is a mix of the strategies that some equilibrium plays. E holds it to the value against the
opponent's such strategies, and G to at least the value against the others.
"""

import numpy as np
import pyomo.environ as pyo

from evenhand.models.nash.base import DeclaredEntropy
from evenhand.problems.numeric import Floats


class MaxEntropy(DeclaredEntropy):
    def __init__(self, E: Floats, G: Floats) -> None:
        R = range(E.shape[1])
        model = self.native = pyo.ConcreteModel("Maximum entropy")
        x = model.x = pyo.Var(R, domain=pyo.NonNegativeReals, initialize=1 / len(R))
        model.mix = pyo.Constraint(expr=sum(x[i] for i in R) == 1)
        model.tie = pyo.Constraint(
            range(len(E)), rule=lambda _, k: sum(E[k, i] * x[i] for i in R) == 0
        )
        model.guarantee = pyo.Constraint(
            range(len(G)), rule=lambda _, k: sum(G[k, i] * x[i] for i in R) >= 0
        )
        model.objective = pyo.Objective(
            expr=-sum(x[i] * pyo.log(x[i]) for i in R), sense=pyo.maximize
        )

    def mix(self) -> Floats:
        return np.array([share.value for share in self.native.x.values()], float)
