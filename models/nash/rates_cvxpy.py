"""Play rates as CVXPY variables, and the reading of constraints on them."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np
from cvxpy.atoms.affine.add_expr import AddExpression
from cvxpy.atoms.affine.unary_operators import NegExpression
from scipy.sparse import csr_array

from evenhand.models.nash.base import PlayRates, foreign, not_a_constraint, not_linear
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import SIDES, Names, PlayConstraint, Side, one_sided

# The range in which each kind of constraint holds its expression.
_RANGES = {
    cp.constraints.Inequality: (-np.inf, 0.0),
    cp.constraints.NonNeg: (0.0, np.inf),
    cp.constraints.Equality: (0.0, 0.0),
    cp.constraints.Zero: (0.0, 0.0),
}
_CONSTANT = (
    -1
)  # A linear form has a coefficient for each row, then each column, and then its constant.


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
        if type(constraint) not in _RANGES or not constraint.expr.is_affine():
            raise not_linear(label)
        if constraint.expr.is_complex():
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
