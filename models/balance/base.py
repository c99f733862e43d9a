"""What a balancing model's declaration is given, and what solvers need of the model."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager, nullcontext
from typing import Any, ClassVar, TypeAlias

import numpy as np

from evenhand.models.base import Kind, Language
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Floats

# A declaration in CVXPY returns the expression to minimize, and its constraints by name. One in
# Pyomo puts them on `native`.
CvxpyParts: TypeAlias = tuple[Any, dict[str, Any]]


class DeclaredBalance(ABC):
    """A balancing model. Its vectors are CVXPY variables, or NumPy arrays of Pyomo's variables.

    The mean of `x` is pinned in every block, so that the model has one optimum. With one parameter
    the knobs give `x` plus a free offset for each block, on which no payoff depends, so the pin
    forbids nothing. With two they give `x` itself, and the pin is lifted once there are limits.

    Attributes:
        x: The level of each slot.
        z: The level of each knob, on which limits act. It is declared when it is first used.
        w: The play rate of each slot, or None unless the model chooses the mix.
        native: The `cvxpy.Problem` or the Pyomo model.
        imbalance: The model's own objective, as a native expression.
        has_own_objective: Whether the user has replaced that.
    """

    language: ClassVar[Language]
    problem: BalanceProblem
    knobs: BalanceKnobs
    w: Any
    native: Any
    imbalance: Any
    has_own_objective: bool = False

    @property
    @abstractmethod
    def x(self) -> Any: ...

    @property
    @abstractmethod
    def z(self) -> Any: ...

    @abstractmethod
    def leads(self) -> Any:
        """Return the matrix (F_ij − v)/scale: the chart at the levels `x`, less the value."""

    @abstractmethod
    def by_slot(self, of_rows: Any, of_cols: Any) -> Any:
        """Return both vectors as one, or in a symmetric game only the rows'."""

    @abstractmethod
    def limit(self, feasible: BalanceLimits, is_limited: bool, far: float | None = None) -> None:
        """Tie `z` to `x`, and declare these limits in place of any earlier ones.

        `far` bounds the free offsets, by default far beyond what these limits need.
        """

    @abstractmethod
    def minimize(self, objective: Any) -> None:
        """Put the user's objective in place of the model's own."""

    @abstractmethod
    def kind(self) -> Kind:
        """Return what a solver must take for the model, with all that was added."""

    @abstractmethod
    def add(self, constraint: Any) -> None:
        """Add a user's constraint, which is in the model's language."""

    @abstractmethod
    def added(self) -> tuple[list[LinearConstraint], bool]:
        """Return the user's constraints that are linear in (z, w), and whether there are others."""

    @abstractmethod
    def values(self, vector: Any) -> Floats:
        """Return the numbers in `x`, `z` or `w`, with NaN where there is none."""

    @abstractmethod
    def move_to(self, z: Floats, mix: Floats | None = None) -> None:
        """Put this point in the variables, as a start or as the answer."""

    @abstractmethod
    def violation(self) -> float:
        """Return by how much the variables violate the user's constraints. NaN is unknown."""

    @abstractmethod
    def held_at(self, z: Floats) -> AbstractContextManager[Any]:
        """Yield the native model with the knobs held here. Only the user's variables move."""

    def within(self, reach: float) -> AbstractContextManager[None]:
        """Bound each level to this distance from its value. Only Pyomo's global solvers need it."""
        return nullcontext()

    def slot_levels(self) -> Floats:
        return self.values(self.x)

    def knob_levels(self) -> Floats:
        return self.values(self.z)

    def mix(self) -> Floats:
        return self.values(self.w)


def pinned_means(problem: BalanceProblem) -> tuple[Floats, float]:
    """Return the weights of each block's slots in its pinned mean, and the value of that mean."""
    function = problem.function
    return problem.pinned_means, 0.0 if function.one_parameter else function.mean_level


def pinned(problem: BalanceProblem, levels: Floats) -> Floats:
    """Return levels with the same payoffs, shifted so that each block's mean is as pinned."""
    if not problem.function.one_parameter:
        return levels
    return np.asarray(levels - (problem.pinned_means @ levels)[problem.blocks])


def farthest_offset(feasible: BalanceLimits) -> float:
    """Return a bound that no limit needs. An interior-point solver lets a free offset drift."""
    return 100 + float(np.abs(feasible.polytope.bound).clip(max=1e6).max(initial=0))
