"""The constrained Nash LP in CVXPY, for mixes that must meet G·x ≤ 0 and H·y ≤ 0:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v        (multipliers y)
                G·x ≤ 0                (multipliers p)
                Σ_i x_i = 1,  x ≥ 0,  q ≥ 0

The first line is the dual of the column's best response: no allowed y holds x below v.
A bound on one play rate fills its whole line. Σx = 1 lets each line shed its usual entry, which
leaves it sparse.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import DeclaredConstrained, PricedMixes
from evenhand.problems.numeric import Floats


class ConstrainedLP(DeclaredConstrained):
    def __init__(self, A: Floats, G: Floats, H: Floats, with_dual: bool = False) -> None:
        """`with_dual` adds the column player's own LP, for solvers that return no multipliers."""
        is_sparse = not with_dual  # IPOPT, which gets both LPs, fails on a sparse equality's lines.
        self._row = _Maximin(A, G, H, is_sparse)
        self._col = _Maximin(-A.T, H, G, is_sparse) if with_dual else None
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
    def __init__(self, A: Floats, G: Floats, H: Floats, is_sparse: bool) -> None:
        x = self.x = cp.Variable(len(A), name="x")
        q = self.q = cp.Variable(len(H), name="q")
        w = cp.Variable(name="w")
        g, h = is_sparse * _usual_entries(G), is_sparse * _usual_entries(H)
        self.v = w + h @ q
        self.guarantees = A.T @ x + (H.T - h) @ q >= w
        self.allowed = (G.T - g).T @ x <= -g
        self.constraints = [self.guarantees, self.allowed, cp.sum(x) == 1, x >= 0, q >= 0]


def _usual_entries(lines: Floats) -> Floats:
    """A line of equal entries keeps them, since not every solver takes an empty one."""
    return np.where(np.ptp(lines, axis=1) > 0, np.quantile(lines, 0.5, axis=1, method="lower"), 0)
