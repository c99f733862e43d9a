"""Turn a handicap function written for NumPy into a CVXPY expression, by calling it on symbols.

CVXPY takes only smooth functions in a nonlinear equation, so there is no `abs`, `where` or `clip`.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

import cvxpy as cp
import numpy as np

from evenhand.models.translate.symbols import Symbol
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.numeric import Floats


def _divide(top: Any, bottom: Any) -> Any:
    if isinstance(bottom, cp.Expression):
        return cp.Expression.cast_to_const(top) / bottom
    return cp.multiply(top, 1 / bottom)


def _power(base: Any, exponent: Any) -> Any:
    if np.isscalar(exponent):
        return cp.power(base, exponent, approx=False)
    logarithm = cp.log(base) if isinstance(base, cp.Expression) else np.log(base)
    return cp.exp(cp.multiply(logarithm, exponent))


_IN_CVXPY: dict[str, Callable[..., Any]] = {
    "add": operator.add,
    "subtract": operator.sub,
    "multiply": cp.multiply,
    "divide": _divide,
    "power": _power,
    "float_power": _power,
    "negative": operator.neg,
    "positive": lambda x: x,
    "square": cp.square,
    "reciprocal": lambda x: _divide(1, x),
    "sqrt": cp.sqrt,
    "exp": cp.exp,
    "exp2": lambda x: cp.exp(math.log(2) * x),
    "expm1": lambda x: cp.exp(x) - 1,
    "log": cp.log,
    "log2": lambda x: cp.log(x) / math.log(2),
    "log10": lambda x: cp.log(x) / math.log(10),
    "log1p": lambda x: cp.log(1 + x),
    "logaddexp": lambda x, y: cp.logistic(x - y) + y,
    "expit": lambda x: (1 + cp.nlp.tanh(x / 2)) / 2,
    "logit": lambda x: cp.log(x) - cp.log(1 - x),
    **{name: getattr(cp.nlp, name) for name in ("sin", "cos", "tan", "sinh", "tanh")},
    **{f"arc{name}": getattr(cp.nlp, f"a{name}") for name in ("sinh", "tanh")},
}


class _CvxpySymbol(Symbol):
    language, functions = "CVXPY", _IN_CVXPY


def traced_payoffs(function: HandicapFunction, a: Floats, r: Any, c: Any) -> Any:
    """`a`, `r` and `c` are vectors, with one entry for each cell."""
    return _CvxpySymbol.traced(function.name, function.smooth_payoff, a, r, c)
