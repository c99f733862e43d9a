"""Proofs that the lines A·z ≤ b can't all hold (Farkas), in CVXPY. Any proof is an LP:

    minimize    Σ_k y_k·b_k
    subject to  Σ_k y_k·A_k = 0,   Σ_k y_k = 1,   y ≥ 0

The lines conflict if that is below 0. The shortest proof is a MILP:

    minimize    Σ_k counted_k·used_k
    subject to  the same,   Σ_k y_k·b_k ≤ −margin,   y_k ≤ used_k,   used binary

Only the lines that a limit states are counted, and the proof must use fewer than `to_beat`.
"""

import cvxpy as cp

from evenhand.problems.limits.polytope import Polytope

_MARGIN = 1e-5


class Proof:
    def __init__(self, polytope: Polytope) -> None:
        A, b = polytope.sparse, polytope.bound.clip(-1e12, 1e12)
        y = self.y = cp.Variable(len(b), name="y", nonneg=True)
        self.native = cp.Problem(cp.Minimize(b @ y), [A.T @ y == 0, cp.sum(y) == 1])


class ShortestProof(Proof):
    def __init__(self, polytope: Polytope, to_beat: int) -> None:
        super().__init__(polytope)
        total, used = (
            self.native.objective.expr,
            cp.Variable(self.y.size, name="used", boolean=True),
        )
        length = (1.0 * (polytope.owners >= 0)) @ used
        constraints = [total <= -_MARGIN, self.y <= used, length <= to_beat - 1]
        self.native = cp.Problem(cp.Minimize(length), [*self.native.constraints, *constraints])
