"""Turn a handicap function written for NumPy into a Pyomo expression, by calling it on symbols."""

import math
import operator
from collections.abc import Callable
from functools import reduce
from typing import Any

import pyomo.environ as pyo

from evenhand.models.translate.symbols import Symbol
from evenhand.problems.handicaps.base import HandicapFunction


def _where(condition: Any, if_true: Any, if_false: Any) -> Any:
    if isinstance(condition, bool):
        return if_true if condition else if_false
    return pyo.Expr_if(condition, if_true, if_false)


def _maximum(x: Any, y: Any) -> Any:
    return _where(x >= y, x, y)


def _minimum(x: Any, y: Any) -> Any:
    return _where(x <= y, x, y)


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


class _PyomoSymbol(Symbol):
    language, functions = "Pyomo", _IN_PYOMO


def traced_payoff(function: HandicapFunction, a: float, r: Any, c: Any) -> Any:
    return _PyomoSymbol.traced(function.name, function.payoff, a, r, c)
