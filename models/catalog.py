"""Which models can state a problem. Nothing is imported from a modeling language until asked."""

from dataclasses import dataclass
from importlib import import_module
from typing import cast

from evenhand.models.base import DeclaredBalance, DeclaredNash, Kind, Language
from evenhand.models.nash.base import DeclaredEntropy, DeclaredRange
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.built_in import (
    Additive,
    HandicapFunction,
    Hazard,
    Logistic,
    Multiplicative,
)
from evenhand.problems.limits.constraints import Rules
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import Floats

OBJECTIVES = ("potential", "least-squares", "worst-case")


@dataclass(frozen=True)
class Formulation:
    objective: str
    language: Language
    kind: Kind
    module: str
    class_name: str

    def declare(self, problem: BalanceProblem) -> DeclaredBalance:
        model = getattr(import_module(f"evenhand.models.balance.{self.module}"), self.class_name)
        return cast(DeclaredBalance, model(problem))


_LEAST_SQUARES = Formulation("least-squares", "pyomo", "nonlinear", "least_squares", "LeastSquares")
_WORST_CASE = Formulation("worst-case", "pyomo", "nonlinear", "worst_case", "WorstCase")
_CONVEX: dict[type[HandicapFunction], Formulation] = {
    Multiplicative: Formulation("potential", "cvxpy", "exponential", "potential", "Potential"),
    Logistic: Formulation("potential", "cvxpy", "exponential", "potential", "Potential"),
    Additive: Formulation("potential", "cvxpy", "quadratic", "potential", "Potential"),
    Hazard: Formulation("worst-case", "cvxpy", "linear", "hazard_lp", "HazardLP"),
}


def formulations(function: HandicapFunction, objective: str | None = None) -> list[Formulation]:
    """The models for this handicap function, best first, or the one with this objective."""
    convex = _CONVEX.get(type(function))
    available = [*([convex] if convex else []), _LEAST_SQUARES, _WORST_CASE]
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


def declare_nash(games: Floats, language: Language, with_dual: bool) -> DeclaredNash:
    model = import_module(f"evenhand.models.nash.lp_{language}").NashLP
    return cast(DeclaredNash, model(games, with_dual))


def declare_range(
    cells: Floats, slack: Floats, units: Floats, language: Language, with_dual: bool
) -> DeclaredRange:
    model = import_module(f"evenhand.models.nash.range_{language}").RangeLP
    return cast(DeclaredRange, model(cells, slack, units, with_dual))


def declare_entropy(ties: Floats, guarantees: Floats, language: Language) -> DeclaredEntropy:
    model = import_module(f"evenhand.models.nash.entropy_{language}").MaxEntropy
    return cast(DeclaredEntropy, model(ties, guarantees))


def default_objective(rules: Rules, solver: str = "auto") -> str:
    if rules.is_integer or solver == "scipy":
        return "least-squares"
    return formulations(rules.knobs.problem.function)[0].objective
