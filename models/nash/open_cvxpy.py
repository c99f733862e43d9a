"""Both players' Nash LPs as one model in CVXPY, to which a user adds constraints:

    maximize    v
    subject to  Aᵀ·x + Hᵀ·q ≥ v,   Σ_i x_i = 1,   x ≥ 0,  q ≥ 0
                A·y − Gᵀ·p ≤ v,    Σ_j y_j = 1,   y ≥ 0,  p ≥ 0
                the user's constraints, which are G·x ≤ 0 and H·y ≤ 0

x secures v against every allowed y, and y concedes at most v to every allowed x. So v is the value.
`Rates` holds x and y, and reads the constraints on them as plain data.
"""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.unary_operators import NegExpression
from cvxpy.lin_ops.lin_utils import ID_COUNTER
from scipy.sparse import csr_array

from evenhand.models.nash.base import (
    OpenNash,
    PlayRates,
    PrimalDual,
    foreign,
    not_a_constraint,
    not_linear,
)
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import (
    SIDES,
    Names,
    PlayConstraint,
    Side,
    both_sides,
    one_sided,
)

# The range in which each kind of constraint holds its expression.
_RANGES = {
    cp.constraints.Inequality: (-np.inf, 0.0),
    cp.constraints.NonNeg: (0.0, np.inf),
    cp.constraints.Equality: (0.0, 0.0),
    cp.constraints.Zero: (0.0, 0.0),
}
# A linear form has a coefficient for each row, then each column, and then its constant.
_CONSTANT = -1


class Rates(PlayRates):
    def __init__(self, names: Names) -> None:
        super().__init__(names)
        self.mixes = {
            side: cp.Variable(len(names[side]), name=letter, nonneg=True)
            for side, letter in zip(SIDES, "xy", strict=True)
        }
        self._strategies = [(side, name) for side in SIDES for name in names[side]]
        self._entries: dict[tuple[Side, int], Any] = {}
        self._places: dict[int, int] = {}  # Each entry's place in a form, by its CVXPY id.

    def _entry(self, side: Side, index: int) -> Any:
        if (side, index) not in self._entries:
            entry = self._entries[side, index] = self.mixes[side][index]
            self._places[entry.id] = index if side == "row" else len(self.names["row"]) + index
        return self._entries[side, index]

    def check(self, constraint: Any, label: str) -> None:
        if not isinstance(constraint, cp.Constraint):
            raise not_a_constraint(label, constraint, "CVXPY")
        for variable in constraint.variables():
            if not any(variable is mix for mix in self.mixes.values()):
                raise foreign(label, variable.name())
        is_affine = type(constraint) in _RANGES and constraint.expr.is_affine()
        if not is_affine or constraint.expr.is_complex():
            raise not_linear(label)

    def read(self, constraint: Any, label: str) -> list[PlayConstraint]:
        form: Counter[int] = Counter()
        is_plain_sum = type(constraint) in _RANGES and self._collect(constraint.expr, 1.0, form)
        forms = [form] if is_plain_sum else list(self._differentiated(constraint, label))
        low, high = _RANGES[type(constraint)]
        return [
            one_sided(
                ((*self._strategies[k], form[k]) for k in sorted(form) if k != _CONSTANT),
                low if np.isinf(low) else -form[_CONSTANT],
                high if np.isinf(high) else -form[_CONSTANT],
                label,
            )
            for form in forms
        ]

    def _collect(self, part: Any, factor: float, form: Any) -> bool:
        """Add a plain sum of rates to the form, or return False for anything else.

        A duel reads constraints at every state, and CVXPY's derivatives would be most of its time.
        """
        kind = type(part)
        if (place := self._places.get(getattr(part, "id", -1))) is not None:
            form[place] += factor
            return any(part.args[0] is mix for mix in self.mixes.values()) if part.args else False
        if _is_number(part):
            form[_CONSTANT] += factor * float(part.value)
            return True
        if kind in (AddExpression, NegExpression):
            sign = -1 if kind is NegExpression else 1
            return all(self._collect(term, sign * factor, form) for term in part.args)
        if kind is cp.multiply:
            number, other = part.args if _is_number(part.args[0]) else part.args[::-1]
            return _is_number(number) and self._collect(other, factor * float(number.value), form)
        return False

    def _differentiated(self, constraint: Any, label: str) -> Iterator[Any]:
        self.check(constraint, label)
        if any(parameter.value is None for parameter in constraint.parameters()):
            raise InputError(f"{label} has a parameter with no value. Set it.")
        mixes, expression = list(self.mixes.values()), constraint.expr
        kept = [mix.value for mix in mixes]
        try:
            for mix in mixes:
                mix.value = np.zeros(mix.size)
            constants, gradient = np.ravel(expression.value, order="F"), expression.grad
        finally:
            for mix, value in zip(mixes, kept, strict=True):
                mix.save_value(value)
        slopes = np.vstack([_dense(gradient.get(mix), mix.size, expression.size) for mix in mixes])
        for constant, column in zip(constants.tolist(), slopes.T, strict=True):
            yield {_CONSTANT: constant} | {k: column[k] for k in np.flatnonzero(column).tolist()}


def _is_number(part: Any) -> bool:
    return type(part) is cp.Constant and part.shape == () and np.isrealobj(part.value)


def _dense(slopes: Any, height: int, width: int) -> Floats:
    if slopes is None:
        return np.zeros((height, width))
    matrix: Any = slopes if np.isscalar(slopes) else csr_array(slopes).toarray()
    return np.reshape(matrix, (height, width))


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
