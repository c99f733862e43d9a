"""The Nash LPs of a stack of games g that share nothing, as one model in CVXPY:

    maximize    Σ_g v_g
    subject to  Σ_i A_gij·x_gi ≥ v_g    for each column j      (multiplier y_gj)
                Σ_i x_gi = 1,  x ≥ 0

A duel has thousands of tiny games, and CVXPY takes far longer to compile one than HiGHS to solve
it. So `StackedNashLP` is compiled once for a stack, and `ReusedNashLP` once for many stacks.
"""

import cvxpy as cp
import numpy as np
from scipy.sparse import bsr_array

from evenhand.problems.numeric import Floats


class StackedNashLP:
    def __init__(self, A: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        count, height, width = A.shape
        x, v = cp.Variable((count, height), name="x"), cp.Variable((count, 1), name="v")
        block_diagonal = bsr_array((A.transpose(0, 2, 1), np.arange(count), np.arange(count + 1)))
        earned = block_diagonal.tocsc() @ cp.vec(x, order="C")
        guarantee = cp.reshape(earned, (count, width), order="C") >= v @ np.ones((1, width))
        is_mix = [cp.sum(x, axis=1) == 1, x >= 0]
        self.native = cp.Problem(cp.Maximize(cp.sum(v)), [guarantee, *is_mix])

        self._x, self._guarantee = x, guarantee
        self._dual = StackedNashLP(-A.transpose(0, 2, 1)) if with_dual else None
        if self._dual:
            self.native += self._dual.native

    def strategies(self) -> tuple[Floats, Floats]:
        """Return `x[game, row]` and `y[game, column]`, after a solve."""
        y = self._dual._x.value if self._dual else self._guarantee.dual_value
        return np.asarray(self._x.value, float), np.asarray(y, float)


class ReusedNashLP:
    """The same LP with the payoffs as a parameter, for many small stacks in turn."""

    def __init__(self, capacity: int, height: int, width: int) -> None:
        """It takes up to `capacity` games of this shape."""
        A = cp.Parameter((capacity * width, height), name="A")  # A row for each g and j.
        x = cp.Variable((capacity, height), name="x", bounds=[0, None])
        v, g = cp.Variable(capacity, name="v"), np.repeat(np.arange(capacity), width)
        guarantee = cp.sum(cp.multiply(A, x[g]), axis=1) >= v[g]
        is_mix = cp.sum(x, axis=1) == 1
        self.native = cp.Problem(cp.Maximize(cp.sum(v)), [guarantee, is_mix])

        self._A, self._x, self._guarantee = A, x, guarantee
        self._capacity = self._count = capacity

    def load(self, games: Floats) -> None:
        """Set the payoffs. Games of nothing but zeros fill the spare capacity."""
        self._count = len(games)
        A = np.zeros(self._A.shape)
        A.reshape(self._capacity, -1, games.shape[1])[: self._count] = games.transpose(0, 2, 1)
        self._A.save_value(A)  # Setting `value` checks it, at a third of the cost of a solve.

    def strategies(self) -> tuple[Floats, Floats]:
        """Return `x[game, row]` and `y[game, column]`, after a solve."""
        y = np.reshape(self._guarantee.dual_value, (self._capacity, -1))
        return np.array(self._x.value[: self._count], float), np.array(y[: self._count], float)
