"""The Nash LP in CVXPY, for a stack of games g that share nothing:

    maximize    Σ_g v_g
    subject to  Σ_i A_gij·x_gi ≥ v_g    for each column j      (multiplier y_gj)
                Σ_i x_gi = 1,  x ≥ 0

x is the row player's mix and v the value. The multipliers y are the column player's mix.
"""

import cvxpy as cp
import numpy as np
from scipy.sparse import bsr_array

from evenhand.models.nash.base import DeclaredNash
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


class ReusedNashLP(DeclaredNash):
    """The same LP with the payoffs as a parameter, for many small stacks in turn.

    CVXPY compiles it once. For a small stack, compiling takes far longer than solving.
    """

    def __init__(self, room: int, height: int, width: int) -> None:
        """It takes up to `room` games of this shape."""
        A = self._A = cp.Parameter((room * width, height), name="A")  # A line for each g and j.
        x = self._x = cp.Variable((room, height), name="x", bounds=[0, None])
        v, g = cp.Variable(room, name="v"), np.repeat(np.arange(room), width)
        self._guarantees = cp.sum(cp.multiply(A, x[g]), axis=1) >= v[g]
        self.native = cp.Problem(cp.Maximize(cp.sum(v)), [self._guarantees, cp.sum(x, axis=1) == 1])
        self._room = self._count = room

    def load(self, games: Floats) -> None:
        """Games of nothing but zeros fill the spare room."""
        self._count = len(games)
        lines = np.zeros(self._A.shape)
        lines.reshape(self._room, -1, games.shape[1])[: self._count] = games.transpose(0, 2, 1)
        self._A.save_value(lines)  # Setting `value` checks it, at a third of the cost of a solve.

    def strategies(self) -> tuple[Floats, Floats]:
        y = np.reshape(self._guarantees.dual_value, (self._room, -1))
        return np.array(self._x.value[: self._count], float), np.array(y[: self._count], float)


def _maximin(games: Floats) -> tuple[cp.Variable, cp.Variable, list[cp.Constraint]]:
    count, height, width = games.shape
    x, v = cp.Variable((count, height), name="x"), cp.Variable((count, 1), name="v")
    diagonal = bsr_array((games.transpose(0, 2, 1), np.arange(count), np.arange(count + 1)))
    earned = cp.reshape(diagonal.tocsc() @ cp.vec(x, order="C"), (count, width), order="C")
    return x, v, [earned >= v @ np.ones((1, width)), cp.sum(x, axis=1) == 1, x >= 0]
