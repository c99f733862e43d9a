"""The modeling languages, the kinds of model that a solver may take, and lists of constraints."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any, Literal, TypeAlias

import numpy as np

from evenhand.problems.messages import position

Language: TypeAlias = Literal["cvxpy", "pyomo"]

# What a solver must be able to take: an LP, a convex QP, exponential cones, or any smooth model.
Kind: TypeAlias = Literal["linear", "quadratic", "exponential", "nonlinear"]
KINDS: tuple[Kind, ...] = ("linear", "quadratic", "exponential", "nonlinear")
LANGUAGES: tuple[Language, ...] = ("cvxpy", "pyomo")


@dataclass(frozen=True)
class ModelSpec:
    """What a solver must be able to take to solve a model. It is known before declaring one."""

    name: str  # In stages: "nash".
    purpose: str  # In messages: "the Nash LP".
    kind: Kind = "linear"
    is_integer: bool = False
    written_in: tuple[Language, ...] = ("cvxpy",)
    may_translate: bool = True  # Whether a CVXPY model may reach Pyomo's solvers by translation.
    is_piecewise: bool = False  # Whether it is nonlinear, with `abs` or conditions.
    is_unbounded: bool = False  # Whether a global solver would branch for ever on its variables.


def languages(modeler: str | None) -> tuple[Language, ...]:
    """The language of this name, or both."""
    return LANGUAGES if modeler is None else (LANGUAGES[position(modeler, LANGUAGES, "modeler")],)


def flattened(constraints: Iterable[Any]) -> list[Any]:
    """Return in one list the constraints that come in lists, arrays or generators, at any depth."""
    flat = []
    for item in constraints:
        is_many = isinstance(item, list | tuple | Iterator) or (
            isinstance(item, np.ndarray) and item.ndim > 0
        )
        flat += flattened(item) if is_many else [item]
    return flat
