"""Stand-ins on which a function written for NumPy builds a modeling language's expression."""

from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin

from evenhand.problems.errors import SolverError


class Symbol(NDArrayOperatorsMixin):
    """An expression that answers to those of NumPy's functions that its language has."""

    language: ClassVar[str]
    functions: ClassVar[Mapping[str, Callable[..., Any]]]  # By their names in NumPy or SciPy.

    def __init__(self, expression: Any) -> None:
        self.expression = expression

    @classmethod
    def traced(cls, name: str, payoff: Callable[..., Any], a: Any, r: Any, c: Any) -> Any:
        """Return the expression of the handicap function `name`, in the expressions `r` and `c`."""
        try:
            return _unwrapped(payoff(a, cls(r), cls(c)))
        except Exception as error:  # The function is the user's, and may raise anything.
            raise SolverError(
                f"The {name} handicap function can't be declared in {cls.language}: {error}. "
                "Write it with NumPy's elementary functions, or use the solver newton or scipy."
            ) from error

    def __array_ufunc__(self, ufunc: Any, method: str, *inputs: Any, **options: Any) -> Self:
        options.pop("out", None)  # `x += 1` rebinds x to the result, which is all that it needs.
        return self.__array_function__(ufunc, (), inputs, options)

    def __array_function__(self, function: Any, types: Any, inputs: Any, options: Any) -> Self:
        if function.__name__ not in self.functions or options:
            raise TypeError(f"{self.language} has no {function.__name__}")
        return type(self)(self.functions[function.__name__](*map(_unwrapped, inputs)))

    def __bool__(self) -> bool:
        raise TypeError("it branches on a handicap with `if`, where np.where is needed")

    def __float__(self) -> float:
        raise TypeError("it calls a function that takes only numbers, such as one from `math`")


def _unwrapped(item: Any) -> Any:
    if isinstance(item, Symbol):
        return item.expression
    return item.item() if isinstance(item, np.ndarray | np.generic) and not item.ndim else item
