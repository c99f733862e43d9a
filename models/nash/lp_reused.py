"""The Nash LP of `nash_cvxpy`, with the payoffs A as a parameter, for many small stacks in turn:

    maximize    Σ_g v_g
    subject to  Σ_i A_gij·x_gi ≥ v_g    for each column j      (multiplier y_gj)
                Σ_i x_gi = 1,  x ≥ 0

CVXPY compiles it once. For a small stack, compiling takes far longer than solving.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.base import DeclaredNash
from evenhand.problems.numeric import Floats


class ReusedNashLP(DeclaredNash):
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
        padded = np.pad(games, ((0, self._room - self._count), (0, 0), (0, 0)))
        self._A.value = padded.transpose(0, 2, 1).reshape(self._A.shape)

    def strategies(self) -> tuple[Floats, Floats]:
        y = np.reshape(self._guarantees.dual_value, (self._room, -1))
        return np.array(self._x.value[: self._count], float), np.array(y[: self._count], float)
