"""The constraints that limits state, on the knobs' levels. Each has its `text` for messages."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, NoReturn, Self, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Ints

if TYPE_CHECKING:
    from scipy.sparse import csr_array


@dataclass(frozen=True, eq=False)
class LinearConstraint:
    """low ≤ Σ terms[knob]·level[knob] ≤ high."""

    terms: dict[int, float]
    low: float
    high: float
    text: str = ""

    def __bool__(self) -> NoReturn:
        raise InputError(
            "A chain such as a <= b <= c keeps only half of the limit. Write two comparisons."
        )


@dataclass(frozen=True, eq=False)
class LinearBlock:
    """low ≤ matrix·levels ≤ high: linear constraints that are too many to be an object each."""

    matrix: "csr_array[np.float64]"
    low: Floats
    high: Floats
    text_at: Callable[[int], str]  # The text of the constraint in one row.
    text: str

    def at(self, place: int) -> LinearConstraint:
        low, high = float(self.low[place]), float(self.high[place])
        return LinearConstraint(terms_of(self.matrix, place), low, high, self.text_at(place))

    def without(self, places: Ints) -> Self:
        low, high = self.low.copy(), self.high.copy()
        low[places], high[places] = -np.inf, np.inf
        return replace(self, low=low, high=high)


@dataclass(frozen=True, eq=False)
class BudgetConstraint:
    """Σ |level − origin| ≤ total."""

    total: float
    text: str


@dataclass(frozen=True, eq=False)
class GridConstraint:
    """handicap = unchanged + shift + k·spacing, for some whole number k."""

    spacings: Floats
    text: str
    shifts: Floats | float = 0.0  # Not 0 where today's cost is off the grid.


@dataclass(frozen=True, eq=False)
class CountConstraint:
    """At most this many knobs differ from their origin."""

    most: int
    text: str


@dataclass(frozen=True, eq=False)
class CellConstraint:
    """low ≤ payoff(cell, row's level, column's level) ≤ high. It is not linear, and needs a grid.

    The payoff falls with the first level and rises with the second. One set's constraints all have
    the same `payoff` and `scale`.
    """

    payoff: Callable[[Any, Any, Any], Any]
    scale: float  # The size of a payoff.
    cell: float
    row_knob: int
    col_knob: int
    low: float
    high: float
    text: str


Constraint: TypeAlias = (
    LinearConstraint
    | LinearBlock
    | BudgetConstraint
    | GridConstraint
    | CountConstraint
    | CellConstraint
)


def terms_of(matrix: "csr_array[np.float64]", row: int) -> dict[int, float]:
    entries = slice(*matrix.indptr[row : row + 2])
    return dict(zip(matrix.indices[entries].tolist(), matrix.data[entries].tolist(), strict=True))


def nonzero_terms(coefficients: Floats) -> dict[int, float]:
    """Return the `terms` of a `LinearConstraint` that has these coefficients."""
    return {int(knob): float(coefficients[knob]) for knob in np.flatnonzero(coefficients)}
