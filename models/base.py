"""The modeling languages, and the kinds of model that a solver may take."""

from typing import Literal, TypeAlias

from evenhand.problems.messages import position

Language: TypeAlias = Literal["cvxpy", "pyomo"]

# What a solver must be able to take: an LP, a convex QP, exponential cones, or any smooth model.
Kind: TypeAlias = Literal["linear", "quadratic", "exponential", "nonlinear"]
KINDS: tuple[Kind, ...] = ("linear", "quadratic", "exponential", "nonlinear")


def languages(modeler: str | None) -> tuple[Language, ...]:
    """The language of this name, or both."""
    both: tuple[Language, ...] = ("cvxpy", "pyomo")
    return both if modeler is None else (both[position(modeler, both, "modeler")],)
