"""The Nash LP in Pyomo, for one chart A, or for a stack of games g that share nothing:

    maximize    Σ_g v_g
    subject to  Σ_i A_gij·x_gi ≥ v_g    for each column j      (multiplier y_gj)
                Σ_i x_gi = 1,  x ≥ 0

x is the row player's mix and v the value. The multipliers y are the column player's mix.
"""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.problems.numeric import Floats


class NashLP:
    def __init__(self, A: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        games = A.reshape(-1, *A.shape[-2:])
        self._mix_shape, self._with_dual = (*A.shape[:-2], -1), with_dual
        model = self.native = pyo.ConcreteModel("Nash LP")
        model.row = _maximin(games)
        objective = pyo.quicksum(model.row.v.values())
        if with_dual:
            model.col = _maximin(-games.transpose(0, 2, 1))
            objective += pyo.quicksum(model.col.v.values())
        else:
            model.dual = pyo.Suffix(direction=pyo.Suffix.IMPORT)
        model.objective = pyo.Objective(expr=objective, sense=pyo.maximize)

    def strategies(self) -> tuple[Floats, Floats]:
        model = self.native
        x = [share.value for share in model.row.x.values()]
        if self._with_dual:
            y = [share.value for share in model.col.x.values()]
        else:  # Solvers disagree about the sign of a multiplier.
            y = [abs(model.dual.get(row, np.nan)) for row in model.row.guarantee.values()]
        shape = self._mix_shape
        return np.array(x, float).reshape(shape), np.array(y, float).reshape(shape)


def _maximin(games: Floats) -> Any:
    G, R, C = (range(size) for size in games.shape)
    A = games.tolist()
    lp = pyo.Block(concrete=True)
    x = lp.x = pyo.Var(G, R, domain=pyo.NonNegativeReals)
    v = lp.v = pyo.Var(G)
    lp.guarantee = pyo.Constraint(
        G, C, rule=lambda _, g, j: sum(A[g][i][j] * x[g, i] for i in R) >= v[g]
    )
    lp.mix = pyo.Constraint(G, rule=lambda _, g: sum(x[g, i] for i in R) == 1)
    return lp
