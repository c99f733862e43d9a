"""Handicaps as algebra, so that a limit is written in their own units and stated in levels."""

import math
from numbers import Real
from typing import Any, NoReturn

from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import LinearConstraint


class Linear:
    """A weighted sum of levels and a constant, in no modeling language."""

    __array_ufunc__ = None  # NumPy's scalars defer to the methods below.

    def __init__(self, terms: dict[int, float], constant: float = 0.0) -> None:
        self.terms, self.constant = terms, constant

    def __add__(self, other: "Linear | float") -> "Linear":
        if not isinstance(other, Linear):
            return Linear(self.terms, self.constant + _constant(other))
        knobs = self.terms.keys() | other.terms.keys()
        terms = {knob: self.terms.get(knob, 0) + other.terms.get(knob, 0) for knob in knobs}
        return Linear(terms, self.constant + other.constant)

    def __mul__(self, other: float) -> "Linear":
        factor = _constant(other)
        terms = {knob: factor * term for knob, term in self.terms.items()}
        return Linear(terms, factor * self.constant)

    def __truediv__(self, other: float) -> "Linear":
        return self * (1 / _constant(other))

    def __neg__(self) -> "Linear":
        return self * -1

    def __sub__(self, other: "Linear | float") -> "Linear":
        return self + -other

    def __rsub__(self, other: float) -> "Linear":
        return -self + other

    def __le__(self, other: "Linear | float") -> LinearConstraint:
        difference = self - other
        return LinearConstraint(difference.terms, -math.inf, -difference.constant)

    def __ge__(self, other: "Linear | float") -> LinearConstraint:
        difference = self - other
        return LinearConstraint(difference.terms, -difference.constant, math.inf)

    def __eq__(self, other: Any) -> Any:
        difference = self - other
        return LinearConstraint(difference.terms, -difference.constant, -difference.constant)

    def __abs__(self) -> NoReturn:
        raise InputError("A limit must be linear. For abs(x) <= b, yield x <= b and x >= -b.")

    __radd__ = __add__
    __rmul__ = __mul__


def _constant(item: object) -> float:
    if not isinstance(item, Real) or math.isnan(item):
        raise InputError(
            f"A limit must be linear in the handicaps, and can't use {item!r} here. For anything "
            "else, add a constraint to balance_model()."
        )
    return float(item)


class Factor:
    """A handicap that is a ratio, as `Handicaps` and `BalanceModel.handicap` give it.

    Multiply and divide these, by each other or by numbers above 0, and raise them to powers: all
    that is linear in their logarithms. Comparing two, or one with a number, gives a constraint.

    Attributes:
        log: The expression of the logarithm, for anything else.
    """

    __array_ufunc__ = None  # NumPy's scalars defer to the methods below.

    def __init__(self, log: Any) -> None:
        self.log = log

    def __mul__(self, other: "Factor | float") -> "Factor":
        return Factor(self.log + _log(other))

    def __truediv__(self, other: "Factor | float") -> "Factor":
        return Factor(self.log - _log(other))

    def __rtruediv__(self, other: float) -> "Factor":
        return Factor(_log(other) - self.log)

    def __pow__(self, exponent: float) -> "Factor":
        return Factor(float(exponent) * self.log)

    def __le__(self, other: "Factor | float") -> Any:
        return self.log <= _log(other)

    def __ge__(self, other: "Factor | float") -> Any:
        return self.log >= _log(other)

    def __eq__(self, other: object) -> Any:
        return self.log == _log(other)

    def __add__(self, other: object) -> NoReturn:
        raise InputError(
            "These handicaps are ratios: multiply, divide and compare them. To add or subtract, "
            "use the logarithm, their `.log`."
        )

    __rmul__ = __mul__
    __radd__ = __sub__ = __rsub__ = __add__


def _log(item: object) -> Any:
    if isinstance(item, Factor):
        return item.log
    if isinstance(item, Real) and float(item) > 0:
        return math.log(item)
    raise InputError(
        f"These handicaps are ratios, with 1 for unchanged, so {item!r} does not go with them. Use "
        "a number above 0, another handicap, or the logarithm, their `.log`."
    )
