"""Both players' Nash LPs as one model in CVXPY, to which a user adds constraints:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v,   Σ_i x_i = 1,   x ≥ 0,  q ≥ 0
                A·y − Gᵀ·p ≤ v,    Σ_j y_j = 1,   y ≥ 0,  p ≥ 0
                the user's constraints, which are G·x ≤ 0 and H·y ≤ 0

x secures v against every allowed y, and y concedes at most v to every allowed x. So v is the value.
"""

from typing import Any

import cvxpy as cp
from cvxpy.lin_ops.lin_utils import ID_COUNTER

from evenhand.models.nash.base import OpenNash, PrimalDual
from evenhand.models.nash.rates_cvxpy import Rates
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import Names, PlayConstraint, both_sides


class OpenLP(OpenNash):
    rates: Rates

    def __init__(self, A: Floats, names: Names) -> None:
        self._A, self.rates, self._v = A, Rates(names), cp.Variable(name="v")
        self._added: list[cp.Constraint] = []
        self._declared_for: list[PlayConstraint] | None = None

    def _declare(self, G: Floats, H: Floats) -> None:
        A, x, y, v = self._A, self.rates.mixes["row"], self.rates.mixes["col"], self._v
        p = self._p = cp.Variable(len(G), name="p", nonneg=True)
        q = self._q = cp.Variable(len(H), name="q", nonneg=True)
        secures = A.T @ x + H.T @ q >= v
        concedes = A @ y - G.T @ p <= v
        row_mix, col_mix = cp.sum(x) == 1, cp.sum(y) == 1
        named = {"secures": secures, "concedes": concedes, "row_mix": row_mix, "col_mix": col_mix}
        self._own = [constraint.set_label(name) for name, constraint in named.items()]
        self._problem: cp.Problem | None = None

    def __getstate__(self) -> tuple[dict[str, Any], int]:
        """Without the `cp.Problem`, whose last solver can't be pickled."""
        return vars(self) | {"_problem": None}, ID_COUNTER.count

    def __setstate__(self, state: tuple[dict[str, Any], int]) -> None:
        vars(self).update(state[0])
        ID_COUNTER.count = max(ID_COUNTER.count, state[1])  # New variables need unused numbers.

    def add(self, constraints: list[Any]) -> None:
        for number, constraint in enumerate(constraints, len(self._added) + 1):
            self.rates.check(constraint, f"Added constraint {number}")
            if all(parameter.value is not None for parameter in constraint.parameters()):
                self.rates.read(constraint, f"Added constraint {number}")
        self._added += constraints

    def constraints(self) -> list[PlayConstraint]:
        return [
            stated
            for number, constraint in enumerate(self._added, 1)
            for stated in self.rates.read(constraint, f"Added constraint {number}")
        ]

    def native(self) -> cp.Problem:
        if (constraints := self.constraints()) != self._declared_for:
            self._declare(*(side.matrix for side in both_sides(self.rates.names, constraints)))
            self._declared_for = constraints
        if self._problem is None:
            self._problem = cp.Problem(cp.Maximize(self._v), [*self._own, *self._added])
        return self._problem

    def move_to(self, answer: PrimalDual, value: float) -> None:
        self.native()
        x, y = self.rates.mixes.values()
        x.value, y.value, self._p.value, self._q.value = answer
        self._v.value = value
