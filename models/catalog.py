"""Which models can balance a game. Nothing is imported from a modeling language until asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import cast

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.base import Kind, Language
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing, position

OBJECTIVES = ("potential", "least-squares", "worst-case")


@dataclass(frozen=True)
class Formulation:
    objective: str
    language: Language
    kind: Kind
    model: str  # Its class, as "module:name" within models/balance.

    def declare(self, problem: BalanceProblem) -> DeclaredBalance:
        return cast(DeclaredBalance, resolve_name(f"evenhand.models.balance.{self.model}")(problem))


def _balancing_models(function: HandicapFunction) -> Iterator[Formulation]:
    if function.potential_kind:
        yield Formulation("potential", "cvxpy", function.potential_kind, "potential:Potential")
    if function.is_linear and function.pays_in_costs:
        yield Formulation("worst-case", "cvxpy", "linear", "hazard_lp:HazardLP")
    yield Formulation("least-squares", "pyomo", "nonlinear", "least_squares:LeastSquares")
    yield Formulation("worst-case", "pyomo", "nonlinear", "worst_case:WorstCase")


def formulations(function: HandicapFunction, objective: str | None = None) -> list[Formulation]:
    """The models for this handicap function, best first, or the one with this objective."""
    available = list(_balancing_models(function))
    if objective is None:
        return available
    position(objective, OBJECTIVES, "objective")
    chosen = [item for item in available if item.objective == objective]
    if not chosen:
        raise InputError(
            f"There is no {objective} model for {function.name} handicaps. Choose "
            f"{listing(dict.fromkeys(item.objective for item in available), last='or')}."
        )
    return chosen
