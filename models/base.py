"""What solvers and results need from a declared model, whichever language it is written in."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from typing import Any, ClassVar, Literal, TypeAlias

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.messages import position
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
    """A balancing model in the levels `x`, and in the knobs' levels `z` on which limits act.

    The mean of `x` is pinned in every block, so that it has one optimum. With one parameter the
    knobs give `x` plus a free offset for each block, on which no payoff depends, so the pin forbids
    nothing. With two they give `x` itself, and the pin is lifted once the model is limited.
    """

    language: ClassVar[Language]
    problem: BalanceProblem
    native: Any

    @abstractmethod
    def limit(self, rules: Rules, is_limited: bool) -> None:
        """Declare the knobs, and these rules on them in place of any earlier ones."""

    @abstractmethod
    def knob(self, index: int) -> Any:
        """A knob's level, as a native expression."""

    @abstractmethod
    def add(self, constraint: Any) -> None: ...

    @abstractmethod
    def added(self) -> tuple[list[Rule], bool]:
        """The user's constraints that are linear in the knobs alone, and whether others remain."""

    @abstractmethod
    def levels(self) -> Floats:
        """After a solve: `x`."""

    @abstractmethod
    def knobs(self) -> Floats:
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


def offset_members(problem: BalanceProblem) -> Floats:
    """For each slot and block, 1 if the block's free offset moves the slot."""
    members: Floats = 1.0 * (problem.blocks[:, None] == np.arange(problem.blocks.max() + 1))
    return members * problem.function.one_parameter


def pinned_means(problem: BalanceProblem) -> tuple[Floats, float]:
    """For each block, the weights of its slots in the mean that is pinned; and that mean."""
    if problem.function.one_parameter:
        members = offset_members(problem).T
        return members / members.sum(axis=1, keepdims=True), 0.0
    played = problem.weights[None] > 0
    return played / played.sum(), problem.function.mean_level


def farthest_offset(rules: Rules) -> float:
    """Far more than any rule needs. Unbounded, an offset drifts off in an interior-point solver."""
    return 100 + float(np.abs(rules.polytope.bound).clip(max=1e6).max(initial=0))
