"""The Nash LP in CVXPY, for a stack of games g that share nothing:

    maximize    Σ_g v_g
    subject to  Σ_i A_gij·x_gi ≥ v_g    for each column j      (multiplier y_gj)
                Σ_i x_gi = 1,  x ≥ 0

x is the row player's mix and v the value. The multipliers y are the column player's mix.
"""

import cvxpy as cp
import numpy as np
from scipy.sparse import bsr_array

from evenhand.models.base import DeclaredNash
from evenhand.problems.numeric import Floats


class NashLP(DeclaredNash):
    def __init__(self, games: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        self._x, v, constraints = _maximin(games)
        self._guarantees = constraints[0]
        self._y = None
        objective = cp.sum(v)
        if with_dual:
            self._y, w, dual_constraints = _maximin(-games.transpose(0, 2, 1))
            objective, constraints = objective + cp.sum(w), constraints + dual_constraints
        self.native = cp.Problem(cp.Maximize(objective), constraints)

    def strategies(self) -> tuple[Floats, Floats]:
        y = self._guarantees.dual_value if self._y is None else self._y.value
        return np.asarray(self._x.value, float), np.asarray(y, float)


def _maximin(games: Floats) -> tuple[cp.Variable, cp.Variable, list[cp.Constraint]]:
    count, height, width = games.shape
    x, v = cp.Variable((count, height), name="x"), cp.Variable((count, 1), name="v")
    diagonal = bsr_array((games.transpose(0, 2, 1), np.arange(count), np.arange(count + 1)))
    earned = cp.reshape(diagonal.tocsc() @ cp.vec(x, order="C"), (count, width), order="C")
    return x, v, [earned >= v @ np.ones((1, width)), cp.sum(x, axis=1) == 1, x >= 0]
