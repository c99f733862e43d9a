"""Proofs that the constraints A·z ≤ b can't all hold (Farkas), in CVXPY. Any proof is an LP:

    minimize    Σ_k y_k·b_k
    subject to  Σ_k y_k·A_k = 0,   Σ_k y_k = 1,   y ≥ 0

They conflict if that is below 0. The shortest proof is a MILP:

    minimize    Σ_k counted_k·used_k
    subject to  the same,   Σ_k y_k·b_k ≤ −margin,   y_k ≤ used_k,   used binary

Only constraints that a limit states are counted, and the proof must use fewer than `to_beat`.
"""

import cvxpy as cp

from evenhand.models.base import ModelSpec
from evenhand.problems.limits.polytope import Polytope

CONFLICT = ModelSpec("conflict", "the proof of a conflict", is_integer=True)

_MARGIN = 1e-5
_LARGEST_BOUND = 1e12


class Proof:
    def __init__(self, polytope: Polytope) -> None:
        A, b = polytope.sparse, polytope.bound.clip(-_LARGEST_BOUND, _LARGEST_BOUND)
        y = self.y = cp.Variable(len(b), name="y", nonneg=True)
        rows_cancel, sums_to_1 = A.T @ y == 0, cp.sum(y) == 1
        self.native = cp.Problem(cp.Minimize(b @ y), [rows_cancel, sums_to_1])


class ShortestProof(Proof):
    def __init__(self, polytope: Polytope, to_beat: int) -> None:
        super().__init__(polytope)
        used = cp.Variable(self.y.size, name="used", boolean=True)
        length = (polytope.owners >= 0).astype(float) @ used
        is_proof = self.native.objective.expr <= -_MARGIN
        only_used, is_shorter = self.y <= used, length <= to_beat - 1
        constraints = [*self.native.constraints, is_proof, only_used, is_shorter]
        self.native = cp.Problem(cp.Minimize(length), constraints)
