"""What solvers need from a balancing model, in either language."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar

from evenhand.models.base import Kind, Language
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Floats


class DeclaredBalance(ABC):
    """A balancing model in the levels `x`, and in the knobs' levels `z` on which limits act.

    The mean of `x` is pinned in every block, so that it has one optimum. With one parameter the
    knobs give `x` plus a free offset for each block, on which no payoff depends, so the pin forbids
    nothing. With two they give `x` itself, and the pin is lifted once the model is limited.
    """

    language: ClassVar[Language]
    problem: BalanceProblem
    native: Any
    imbalance: Any  # The model's own objective, as a native expression.
    has_own_objective: bool = False  # Whether the user has replaced that.

    @abstractmethod
    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        """Declare the knobs, and these constraints on them in place of any earlier ones.

        `far` bounds the free offsets, by default far beyond what these constraints need.
        """

    @abstractmethod
    def knob(self, index: int) -> Any:
        """A knob's level, as a native expression."""

    @abstractmethod
    def knobs(self) -> Any:
        """All the knobs' levels, as the language's vector of variables."""

    @abstractmethod
    def minimize(self, objective: Any) -> None:
        """Put the user's objective in place of the model's own."""

    @abstractmethod
    def kind(self) -> Kind:
        """What a solver must take for the model as it now stands, with all that was added."""

    @abstractmethod
    def add(self, constraint: Any) -> None: ...

    @abstractmethod
    def added(self) -> tuple[list[LinearConstraint], bool]:
        """The user's constraints that are linear in the knobs alone, and whether others remain."""

    @abstractmethod
    def slot_levels(self) -> Floats:
        """After a solve: `x`."""

    @abstractmethod
    def knob_levels(self) -> Floats:
        """After a solve: `z`."""

    @abstractmethod
    def move_to(self, z: Floats) -> None:
        """Put this point in the variables, as a start or as the answer."""

    @abstractmethod
    def violation(self) -> float:
        """By how much the point in the variables breaks the user's constraints."""

    @abstractmethod
    def held_at(self, z: Floats) -> AbstractContextManager[Any]:
        """The native model with the knobs held here, so that only the user's own variables move."""

    def within(self, reach: float) -> AbstractContextManager[None]:
        """For a while, keep each level this near to where it is. Only Pyomo has global solvers."""
        return nullcontext()
