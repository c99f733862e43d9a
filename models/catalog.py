"""Which models can state a problem. Nothing is imported from a modeling language until asked."""

from collections.abc import Iterator
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import TYPE_CHECKING, Any, cast

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.base import Kind, Language
from evenhand.models.nash.base import DeclaredEntropy, DeclaredNash, DeclaredRange
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import Floats

if TYPE_CHECKING:
    from evenhand.models.balance.milp import IntegerModel

OBJECTIVES = ("potential", "least-squares", "worst-case")


@dataclass(frozen=True)
class Formulation:
    objective: str
    language: Language
    kind: Kind
    model: str  # Its class, as "module:name" within models/balance.

    def declare(self, problem: BalanceProblem) -> DeclaredBalance:
        return cast(DeclaredBalance, _load(f"balance.{self.model}")(problem))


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


def declare_integer(feasible: BalanceLimits, allowed: list[Floats]) -> "IntegerModel":
    return cast("IntegerModel", _load("balance.milp:IntegerModel")(feasible, allowed))


def declare_nash(games: Floats, language: Language, with_dual: bool) -> DeclaredNash:
    model = _load(f"nash.lp_{language}:NashLP")
    return cast(DeclaredNash, model(games, with_dual))


def declare_range(
    cells: Floats, slack: Floats, units: Floats, language: Language, with_dual: bool
) -> DeclaredRange:
    model = _load(f"nash.range_{language}:RangeLP")
    return cast(DeclaredRange, model(cells, slack, units, with_dual))


def declare_entropy(ties: Floats, guarantees: Floats, language: Language) -> DeclaredEntropy:
    model = _load(f"nash.entropy_{language}:MaxEntropy")
    return cast(DeclaredEntropy, model(ties, guarantees))


def _load(name: str) -> Any:
    return resolve_name(f"evenhand.models.{name}")
