"""The constrained Nash LP in Pyomo, for mixes that must meet G·x ≤ 0 and H·y ≤ 0:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v        (multipliers y)
                G·x ≤ 0                (multipliers p)
                Σ_i x_i = 1,  x ≥ 0,  q ≥ 0

The first line is the dual of the column's best response: no allowed y holds x below v.
"""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.nash.base import DeclaredConstrained, PricedMixes
from evenhand.problems.numeric import Floats


class ConstrainedLP(DeclaredConstrained):
    def __init__(self, A: Floats, G: Floats, H: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        self._with_dual = with_dual
        model = self.native = pyo.ConcreteModel("Constrained Nash LP")
        model.row = _maximin(A, G, H)
        if with_dual:
            model.col = _maximin(-A.T, H, G)
        else:
            model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        objective = model.row.v + model.col.v if with_dual else model.row.v
        model.objective = pyo.Objective(expr=objective, sense=pyo.maximize)

    def solution(self) -> PricedMixes:
        model, row = self.native, self.native.row
        if self._with_dual:
            y, p = _values(model.col.x), _values(model.col.q)
        else:  # Solvers disagree about the sign of a multiplier.
            y, p = (
                np.abs([model.dual.get(line, np.nan) for line in lines.values()])
                for lines in (row.guarantee, row.allowed)
            )
        return PricedMixes(_values(row.x), y, p, _values(row.q))


def dot(coefficients: Floats, variables: Any) -> Any:
    return pyo.quicksum(factor * variables[k] for k, factor in enumerate(coefficients.tolist()))


def _maximin(A: Floats, G: Floats, H: Floats) -> Any:
    R, C = (range(size) for size in A.shape)
    lp = pyo.Block(concrete=True)
    x = lp.x = pyo.Var(R, domain=pyo.NonNegativeReals)
    q = lp.q = pyo.Var(range(len(H)), domain=pyo.NonNegativeReals)
    v = lp.v = pyo.Var()
    lp.guarantee = pyo.Constraint(C, rule=lambda _, j: dot(A[:, j], x) + dot(H[:, j], q) >= v)
    lp.allowed = pyo.Constraint(range(len(G)), rule=lambda _, k: dot(G[k], x) <= 0)
    lp.mix = pyo.Constraint(expr=sum(x[i] for i in R) == 1)
    return lp


def _values(variables: Any) -> Floats:
    return np.array([variable.value for variable in variables.values()], float)
