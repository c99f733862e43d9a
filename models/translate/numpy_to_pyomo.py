"""Turn a handicap function written for NumPy into a Pyomo expression, by calling it on symbols."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import numpy as np
import pyomo.environ as pyo
from numpy.lib.mixins import NDArrayOperatorsMixin

from evenhand.problems.errors import SolverError
from evenhand.problems.handicaps.base import HandicapFunction


def _where(condition: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, bool):
        return if_true if condition else if_false
    return pyo.Expr_if(condition, if_true, if_false)


def _maximum(x: Any, y: Any) -> Any:
    return _where(x >= y, x, y)


def _minimum(x: Any, y: Any) -> Any:
    return _where(x <= y, x, y)


# Keyed by the name of the NumPy or SciPy function.
_IN_PYOMO: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": operator.mul,
    "divide": operator.truediv,
    "power": operator.pow,
    "float_power": operator.pow,
    "negative": operator.neg,
    "positive": lambda x: x,
    "absolute": abs,
    "fabs": abs,
    "less": operator.lt,
    "less_equal": operator.le,
    "greater": operator.gt,
    "greater_equal": operator.ge,
    "where": _where,
    "maximum": _maximum,
    "minimum": _minimum,
    "clip": lambda x, low, high: _minimum(_maximum(x, low), high),
    "sign": lambda x: _where(x > 0, 1, _where(x < 0, -1, 0)),
    "square": lambda x: x**2,
    "reciprocal": lambda x: 1 / x,
    "sqrt": pyo.sqrt,
    "exp": pyo.exp,
    "exp2": lambda x: 2**x,
    "expm1": lambda x: pyo.exp(x) - 1,
    "log": pyo.log,
    "log2": lambda x: pyo.log(x) / math.log(2),
    "log10": pyo.log10,
    "log1p": lambda x: pyo.log(1 + x),
    "logaddexp": lambda *terms: pyo.log(reduce(operator.add, map(pyo.exp, terms))),
    "expit": lambda x: (1 + pyo.tanh(x / 2)) / 2,
    "logit": lambda x: pyo.log(x / (1 - x)),
    **{name: getattr(pyo, name) for name in ("sin", "cos", "tan", "sinh", "cosh", "tanh")},
    **{f"arc{name}": getattr(pyo, f"a{name}") for name in ("sin", "cos", "tan", "sinh", "tanh")},
}


class _Symbol(NDArrayOperatorsMixin):
    """A Pyomo expression that answers to NumPy's functions."""

    def __init__(self, expression: Any) -> None:
        self.expression = expression

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> "_Symbol":
        options.pop("out", None)  # `x += 1` rebinds x to the result, which is all that it needs.
        return self.__array_function__(ufunc, (), inputs, options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> "_Symbol":
        if function.__name__ not in _IN_PYOMO or options:
            raise TypeError(f"Pyomo has no {function.__name__}")
        return _Symbol(_IN_PYOMO[function.__name__](*map(_unwrapped, inputs)))

    def __bool__(self) -> bool:
        raise TypeError("it branches on a handicap with `if`, where np.where is needed")

    def __float__(self) -> float:
        raise TypeError("it calls a function that takes only numbers, such as one from `math`")


def _unwrapped(item: Any) -> Any:
    if isinstance(item, _Symbol):
        return item.expression
    return item.item() if isinstance(item, np.ndarray | np.generic) else item


def traced_payoff(function: HandicapFunction, a: float, r: Any, c: Any) -> Any:
    try:
        return _unwrapped(function.payoff(a, _Symbol(r), _Symbol(c)))
    except Exception as error:  # The function is the user's, and may raise anything.
        raise SolverError(
            f"The {function.name} handicap function can't be declared in Pyomo: {error}. Write it "
            "with NumPy's elementary functions, or use the solver newton or scipy."
        ) from error
