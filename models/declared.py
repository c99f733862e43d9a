"""What solvers and results need from a declared model, whichever language it is written in."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar, Literal, TypeAlias

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.names import position
from evenhand.problems.numeric import Floats

Language: TypeAlias = Literal["cvxpy", "pyomo"]

# What a solver must be able to take: an LP, a convex QP, exponential cones, or any smooth model.
Kind: TypeAlias = Literal["linear", "quadratic", "exponential", "nonlinear"]
KINDS: tuple[Kind, ...] = ("linear", "quadratic", "exponential", "nonlinear")


def languages(modeler: str | None) -> tuple[Language, ...]:
    """The language of this name, or both."""
    both: tuple[Language, ...] = ("cvxpy", "pyomo")
    return both if modeler is None else (both[position(modeler, both, "modeler")],)


class DeclaredNash(ABC):
    """The Nash LPs of a stack of games, as one model."""

    native: Any

    @abstractmethod
    def strategies(self) -> tuple[Floats, Floats]:
        """After a solve: the rows' mixes and the columns' mixes, one line a game."""


class DeclaredBalance(ABC):
    """A balancing model in the levels `x`, whose mean is pinned in every block.

    A one-parameter handicap is `x + offset` of its block. No payoff depends on the offsets, so
    only added constraints mention them, and pinning `x` forbids nothing.
    """

    language: ClassVar[Language]
    problem: BalanceProblem
    native: Any

    @abstractmethod
    def level(self, slot: int) -> Any:
        """A strategy's level, offset included, as a native expression."""

    @abstractmethod
    def add(self, constraint: Any) -> None: ...

    @abstractmethod
    def is_constrained(self) -> bool:
        """Whether the user has added anything."""

    @abstractmethod
    def solution(self) -> tuple[Floats, Floats]:
        """After a solve: `x` and the offsets."""

    @abstractmethod
    def violation(self, x: Floats, offsets: Floats) -> float:
        """By how much this point breaks the added constraints."""

    @abstractmethod
    def linear_excess(self, x: Floats, offsets: Floats) -> Floats:
        """Evaluate each added constraint that is linear in the handicaps, as `excess ≤ 0`."""
