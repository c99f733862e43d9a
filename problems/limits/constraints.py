"""The constraints that limits state, on the knobs' levels. Each has its `text` for messages."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NoReturn, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats


@dataclass(frozen=True, eq=False)
class LinearConstraint:
    """low ≤ Σ terms[knob]·level[knob] ≤ high."""

    terms: dict[int, float]
    low: float
    high: float
    text: str = ""

    def __bool__(self) -> NoReturn:
        raise InputError("A chain such as a <= b <= c would lose a half. Write two comparisons.")


@dataclass(frozen=True, eq=False)
class BudgetConstraint:
    """Σ |level − origin| ≤ total."""

    total: float
    text: str


@dataclass(frozen=True, eq=False)
class GridConstraint:
    """Each handicap is unchanged plus its shift, plus a whole number of its spacing."""

    spacings: Floats
    text: str
    shifts: Floats | float = 0.0  # Not 0 where today's cost is no multiple, and so has to change.


@dataclass(frozen=True, eq=False)
class CountConstraint:
    """No more than this many knobs are turned."""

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
    LinearConstraint | BudgetConstraint | GridConstraint | CountConstraint | CellConstraint
)
