"""The shortest proof that the lines A·z ≤ b can't all hold (Farkas), as a MILP in CVXPY:

    minimize    Σ_k counted_k·used_k
    subject to  Σ_k y_k·A_k = 0,   Σ_k y_k·b_k ≤ −margin,   Σ_k y_k = 1
                0 ≤ y_k ≤ used_k,   used binary

Only the lines that a limit states are counted, and the proof must use fewer than `to_beat`.
"""

import cvxpy as cp
from scipy.sparse import csr_array

from evenhand.problems.limits.feasible_set import Polytope

_MARGIN = 1e-5


class ShortestProof:
    def __init__(self, polytope: Polytope, to_beat: int) -> None:
        A, b, counted = csr_array(polytope.matrix), polytope.bound, 1.0 * (polytope.owners >= 0)
        y = self.y = cp.Variable(len(b), name="y", nonneg=True)
        used = cp.Variable(len(b), name="used", boolean=True)
        length = counted @ used
        constraints = [A.T @ y == 0, b @ y <= -_MARGIN, cp.sum(y) == 1, y <= used]
        self.native = cp.Problem(cp.Minimize(length), [*constraints, length <= to_beat - 1])
