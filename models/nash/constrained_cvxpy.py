"""The Nash LP of the chart A, for mixes that must meet G·x ≤ 0 and H·y ≤ 0:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v        (multipliers y)
                G·x ≤ 0                (multipliers p)
                Σ_i x_i = 1,  x ≥ 0,  q ≥ 0

The guarantee is the dual of the column's best response: no allowed y holds x below v.

The bound x_i ≤ b is the row e_i − b of G, which is dense. So each row's median is taken out of it,
as g for G and h for H. Since Σx = 1, that leaves (G − g)·x ≤ −g, which is sparse. In the guarantee
it leaves Aᵀ·x + (H − h)ᵀ·q ≥ w, where w = v − h·q.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import PrimalDual
from evenhand.problems.numeric import Floats


class ConstrainedLP:
    def __init__(self, A: Floats, G: Floats, H: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        is_sparse = not with_dual  # IPOPT, which gets both LPs, fails on a sparse equality.
        self._row = _Maximin(A, G, H, is_sparse)
        self._col = _Maximin(-A.T, H, G, is_sparse) if with_dual else None
        self.native = self._row.problem + self._col.problem if self._col else self._row.problem

    def solution(self) -> PrimalDual:
        row, col = self._row, self._col
        y = col.x.value if col else row.guarantee.dual_value
        p = col.q.value if col else row.allowed.dual_value
        return PrimalDual(*(np.ravel(np.array(z, float)) for z in (row.x.value, y, p, row.q.value)))


class _Maximin:
    def __init__(self, A: Floats, G: Floats, H: Floats, is_sparse: bool) -> None:
        x = self.x = cp.Variable(len(A), name="x")
        q = self.q = cp.Variable(len(H), name="q")
        w = cp.Variable(name="w")
        g, h = (_medians(G), _medians(H)) if is_sparse else (np.zeros(len(G)), np.zeros(len(H)))
        v = w + h @ q
        self.guarantee = A.T @ x + (H.T - h) @ q >= w
        self.allowed = (G.T - g).T @ x <= -g
        is_mix = [cp.sum(x) == 1, x >= 0]
        self.problem = cp.Problem(cp.Maximize(v), [self.guarantee, self.allowed, *is_mix, q >= 0])


def _medians(matrix: Floats) -> Floats:
    """Return each row's median, or 0 if all its entries are equal: solvers refuse empty rows."""
    return np.where(np.ptp(matrix, axis=1) > 0, np.quantile(matrix, 0.5, axis=1, method="lower"), 0)
