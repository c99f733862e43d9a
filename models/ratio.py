"""Constraints on handicaps that are ratios, written in their own units and stated in logs."""

import math
from numbers import Real
from typing import Any, NoReturn

from evenhand.problems.errors import InputError


class Ratio:
    """A positive handicap. Products, quotients and powers of these are linear in the model.

    Comparing two, or one with a number, gives a native constraint. `log` is the native expression
    of the logarithm, for anything else.
    """

    __array_ufunc__ = None  # NumPy's scalars defer to the methods below.

    def __init__(self, log: Any) -> None:
        self.log = log

    def __mul__(self, other: "Ratio | float") -> "Ratio":
        return Ratio(self.log + _log(other))

    def __truediv__(self, other: "Ratio | float") -> "Ratio":
        return Ratio(self.log - _log(other))

    def __rtruediv__(self, other: float) -> "Ratio":
        return Ratio(_log(other) - self.log)

    def __pow__(self, exponent: float) -> "Ratio":
        return Ratio(float(exponent) * self.log)

    def __le__(self, other: "Ratio | float") -> Any:
        return self.log <= _log(other)

    def __ge__(self, other: "Ratio | float") -> Any:
        return self.log >= _log(other)

    def __eq__(self, other: object) -> Any:
        return self.log == _log(other)

    def __add__(self, other: object) -> NoReturn:
        raise InputError(
            "These handicaps are ratios: multiply, divide and compare them. To add or subtract, "
            "use the logarithm, model.handicap(name).log."
        )

    __rmul__ = __mul__
    __radd__ = __sub__ = __rsub__ = __add__


def _log(item: object) -> Any:
    if isinstance(item, Ratio):
        return item.log
    if isinstance(item, Real) and 0 < float(item) < math.inf:
        return math.log(item)
    raise InputError(
        f"These handicaps are ratios, with 1 for unchanged, so {item!r} does not go with them. Use "
        "a number above 0, another handicap, or the logarithm, model.handicap(name).log."
    )
