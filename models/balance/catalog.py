"""Which balancing models suit a handicap function, and what kind of solver each needs."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from evenhand.models.balance import (
    hazard_lp,
    least_squares,
    play_range,
    potential,
    total_change,
    worst_case,
)
from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.base import LANGUAGES, Kind, Language, ModelSpec
from evenhand.problems.balance.band import Band
from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import Floats

OBJECTIVES = ("potential", "least-squares", "worst-case")
PLAY_RANGE, TOTAL_CHANGE = "play-range", "total-change"  # Their own options ask for these.


@dataclass(frozen=True, kw_only=True)
class Formulation(ModelSpec):
    """One balancing model in one language, before it is declared."""

    declaration: Callable[..., Any]  # The `in_cvxpy` or `in_pyomo` of the model's file.
    may_translate: bool = False

    @property
    def objective(self) -> str:
        return self.name

    @property
    def language(self) -> Language:
        return self.written_in[0]

    def declare(
        self, problem: BalanceProblem, knobs: BalanceKnobs | None = None
    ) -> DeclaredBalance:
        """Declare the model. Unless `knobs` are given, each strategy has one of its own."""
        knobs = knobs or BalanceKnobs.of_strategies(problem)
        if self.language == "cvxpy":
            from evenhand.models.balance.base_cvxpy import CvxpyBalance

            return CvxpyBalance(problem, knobs, self.declaration)
        from evenhand.models.balance.base_pyomo import PyomoBalance

        return PyomoBalance(problem, knobs, self.declaration)

    def declare_within(
        self, feasible: BalanceLimits, z: Floats, mix: Floats | None = None
    ) -> DeclaredBalance:
        """Declare the model with these limits, and start it at this point."""
        model = self.declare(feasible.knobs.problem, feasible.knobs)
        model.limit(feasible, is_limited=True)
        model.move_to(z, mix)
        return model


def _in_cvxpy(objective: str, kind: Kind, declaration: Callable[..., Any]) -> Formulation:
    """CVXPY is given the `smooth_payoff` of a handicap function, so its models have no kinks."""
    return Formulation(objective, f"the {objective} model", kind, declaration=declaration)


def _in_pyomo(
    objective: str, kind: Kind, declaration: Callable[..., Any], is_piecewise: bool = False
) -> Formulation:
    model = _in_cvxpy(objective, kind, declaration)
    return replace(model, written_in=("pyomo",), is_piecewise=is_piecewise)


def _balancing_models(function: HandicapFunction) -> Iterator[Formulation]:
    """Yield the best first. `balance_model` takes an objective's first, so the order is public."""
    if kind := function.potential_kind:
        yield _in_cvxpy("potential", kind, potential.in_cvxpy)
        without_cones: Kind = "quadratic" if kind == "quadratic" else "nonlinear"
        yield _in_pyomo("potential", without_cones, potential.in_pyomo)
    squares: Kind = "quadratic" if function.is_linear else "nonlinear"
    largest: Kind = "linear" if function.is_linear else "nonlinear"
    is_hazards_lp = function.is_linear and function.pays_in_costs
    if is_hazards_lp:
        yield _in_cvxpy("worst-case", "linear", hazard_lp.in_cvxpy)
    yield _in_pyomo("least-squares", squares, least_squares.in_pyomo, function.is_piecewise)
    yield _in_cvxpy("least-squares", squares, least_squares.in_cvxpy)
    yield _in_pyomo("worst-case", largest, worst_case.in_pyomo, function.is_piecewise)
    if not is_hazards_lp:
        yield _in_cvxpy("worst-case", largest, worst_case.in_cvxpy)


def _in_both(
    objective: str, kind: Kind, file: Any, function: HandicapFunction
) -> list[Formulation]:
    """Return a file's model in both languages, with CVXPY first if it is convex."""
    in_cvxpy = _in_cvxpy(objective, kind, file.in_cvxpy)
    in_pyomo = _in_pyomo(objective, kind, file.in_pyomo, function.is_piecewise)
    return [in_pyomo, in_cvxpy] if kind == "nonlinear" else [in_cvxpy, in_pyomo]


def band_formulations(band: Band, languages: Sequence[Language]) -> list[Formulation]:
    """Return the models for a band of play rates, best first."""
    kind: Kind = "quadratic" if band.is_convex else "nonlinear"
    models = _in_both(PLAY_RANGE, kind, play_range, band.problem.function)
    return [model for model in models if model.language in languages]


def declare_band(
    formulation: Formulation, band: Band, z: Floats, mix: Floats, nearest: bool = False
) -> DeclaredBalance:
    """Declare one of `band_formulations` with the band's limits, and start it at this point."""
    declaration = partial(formulation.declaration, band=band, nearest=nearest)
    return replace(formulation, declaration=declaration).declare_within(band.limits, z, mix)


def formulations(
    function: HandicapFunction,
    objective: str | None = None,
    languages: Sequence[Language] = LANGUAGES,
) -> list[Formulation]:
    """Return the models for this handicap function, best first, or those with this objective."""
    if objective == TOTAL_CHANGE:
        kind: Kind = "linear" if function.is_linear else "nonlinear"
        models = _in_both(TOTAL_CHANGE, kind, total_change, function)
        return [model for model in models if model.language in languages]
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
