"""The Nash LP of the chart A, in CVXPY:

    maximize    v
    subject to  Aᵀ·x ≥ v        (multipliers y)
                Σ_i x_i = 1,  x ≥ 0

x is the row player's mix and v the value. The multipliers y are the column player's mix.
"""

import cvxpy as cp
import numpy as np

from evenhand.problems.numeric import Floats


class NashLP:
    def __init__(self, A: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        x, v = cp.Variable(len(A), name="x", nonneg=True), cp.Variable(name="v")
        guarantee = A.T @ x >= v
        is_mix = cp.sum(x) == 1
        self.native = cp.Problem(cp.Maximize(v), [guarantee, is_mix])

        self._x, self._guarantee = x, guarantee
        self._dual = NashLP(-A.T) if with_dual else None
        if self._dual:
            self.native += self._dual.native

    def strategies(self) -> tuple[Floats, Floats]:
        """Return x and y, after a solve."""
        y = self._dual._x.value if self._dual else self._guarantee.dual_value
        return np.asarray(self._x.value, float), np.asarray(y, float)
