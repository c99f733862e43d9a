"""The models that balance a game. No modeling language is imported until asked."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pkgutil import resolve_name
from typing import Any, cast

from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.base import Kind, Language
from evenhand.problems.balance.band import Band
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing, position

OBJECTIVES = ("potential", "least-squares", "worst-case")
PLAY_RANGE = "play-range"


@dataclass(frozen=True)
class Formulation:
    objective: str
    language: Language
    kind: Kind
    model: str  # Its class, as "module:name" within models/balance.
    is_piecewise: bool = False  # Only in Pyomo: CVXPY is given `smooth_payoff`.

    def declare(self, problem: BalanceProblem) -> DeclaredBalance:
        return cast(DeclaredBalance, resolve_name(f"evenhand.models.balance.{self.model}")(problem))


def _balancing_models(function: HandicapFunction) -> Iterator[Formulation]:
    """Best first. `balance_model` declares an objective's first, so that order is released."""
    if kind := function.potential_kind:
        yield Formulation("potential", "cvxpy", kind, "potential_cvxpy:Potential")
        in_pyomo: Kind = "quadratic" if kind == "quadratic" else "nonlinear"  # It has no cones.
        yield Formulation("potential", "pyomo", in_pyomo, "potential_pyomo:Potential")
    squares: Kind = "quadratic" if function.is_linear else "nonlinear"
    largest: Kind = "linear" if function.is_linear else "nonlinear"
    is_hazards_lp = function.is_linear and function.pays_in_costs
    if is_hazards_lp:
        yield Formulation("worst-case", "cvxpy", "linear", "hazard_lp:HazardLP")
    yield Formulation(
        "least-squares", "pyomo", squares, "least_squares_pyomo:LeastSquares", function.is_piecewise
    )
    yield Formulation("least-squares", "cvxpy", squares, "least_squares_cvxpy:LeastSquares")
    yield Formulation(
        "worst-case", "pyomo", largest, "worst_case_pyomo:WorstCase", function.is_piecewise
    )
    if not is_hazards_lp:
        yield Formulation("worst-case", "cvxpy", largest, "worst_case_cvxpy:WorstCase")


def band_formulations(band: Band, languages: Sequence[Language]) -> list[Formulation]:
    kind: Kind = "quadratic" if band.is_convex else "nonlinear"
    ordered = languages if band.is_convex else languages[::-1]
    is_piecewise = {"cvxpy": False, "pyomo": band.problem.function.is_piecewise}
    return [
        Formulation(PLAY_RANGE, one, kind, f"band_{one}:PlayRange", is_piecewise[one])
        for one in ordered
    ]


def declare_band(formulation: Formulation, *arguments: Any) -> Any:
    return resolve_name(f"evenhand.models.balance.{formulation.model}")(*arguments)


def formulations(
    function: HandicapFunction,
    objective: str | None = None,
    languages: Sequence[Language] = ("cvxpy", "pyomo"),
) -> list[Formulation]:
    """The models for this handicap function, best first, or those with this objective."""
    models = list(_balancing_models(function))
    ranks = list(dict.fromkeys(model.objective for model in models))
    available = [model for model in models if model.language in languages]
    available.sort(key=lambda model: ranks.index(model.objective))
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
