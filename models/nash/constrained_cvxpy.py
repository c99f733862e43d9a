"""The constrained Nash LP in CVXPY, for mixes that must meet G·x ≤ 0 and H·y ≤ 0:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v        (multipliers y)
                G·x ≤ 0                (multipliers p)
                Σ_i x_i = 1,  x ≥ 0,  q ≥ 0

The first line is the dual of the column's best response: no allowed y holds x below v.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import DeclaredConstrained, PricedMixes
from evenhand.problems.numeric import Floats


class ConstrainedLP(DeclaredConstrained):
    def __init__(self, A: Floats, G: Floats, H: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        self._row = _Maximin(A, G, H)
        self._col = _Maximin(-A.T, H, G) if with_dual else None
        sides = [self._row, self._col] if self._col else [self._row]
        self.native = cp.Problem(
            cp.Maximize(sum(side.v for side in sides)),
            [constraint for side in sides for constraint in side.constraints],
        )

    def solution(self) -> PricedMixes:
        row, col = self._row, self._col
        y = col.x.value if col else row.guarantees.dual_value
        p = col.q.value if col else row.allowed.dual_value
        return PricedMixes(
            *(np.ravel(np.array(z, float)) for z in (row.x.value, y, p, row.q.value))
        )


class _Maximin:
    def __init__(self, A: Floats, G: Floats, H: Floats) -> None:
        x = self.x = cp.Variable(len(A), name="x")
        q = self.q = cp.Variable(len(H), name="q")
        v = self.v = cp.Variable(name="v")
        self.guarantees = A.T @ x + H.T @ q >= v
        self.allowed = G @ x <= 0
        self.constraints = [self.guarantees, self.allowed, cp.sum(x) == 1, x >= 0, q >= 0]
