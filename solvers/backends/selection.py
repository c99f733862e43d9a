"""Match a solver with a model, or say why it can't be used and which solvers can."""

from collections.abc import Callable, Sequence

from evenhand.models.base import Kind, Language
from evenhand.models.catalog import Formulation
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.handicaps.built_in import HandicapFunction
from evenhand.problems.messages import listing
from evenhand.solvers.backends import cvxpy_, registry
from evenhand.solvers.backends.base import Route, Settings, Solver


def nash_route(solver: Solver, languages: Sequence[Language]) -> Route:
    return _route(solver, languages, "linear", "the Nash LP")


def entropy_solver(name: str, languages: Sequence[Language]) -> tuple[str, Route]:
    if name == "auto":
        name = "clarabel" if "cvxpy" in languages else "ipopt"
    return name, _route(registry.find(name), languages, "exponential", "the entropy model")


def _route(solver: Solver, languages: Sequence[Language], kind: Kind, job: str) -> Route:
    def routes(candidate: Solver) -> list[Route]:
        return [route for name in languages for route in candidate.routes_for(name, kind)]

    job += f" in {languages[0]}" if len(languages) == 1 else ""
    return _usable_or_refused(solver, routes, job)


def integer_route(solver: Solver) -> Route:
    def routes(candidate: Solver) -> list[Route]:
        linear = candidate.routes_for("cvxpy", "linear")
        return [route for route in linear if route.backend in cvxpy_.integer_backends()]

    job = "the MILP for steps, whole costs or a limit on changes"
    return _usable_or_refused(solver, routes, job)


def _usable_or_refused(solver: Solver, routes: Callable[[Solver], list[Route]], job: str) -> Route:
    if route := _first_usable(routes(solver)):
        return route
    raise _refusal(solver, routes(solver), job, lambda other: bool(_first_usable(routes(other))))


def check_plain_simplex(settings: Settings, languages: Sequence[Language]) -> None:
    if settings.options or len(languages) == 1:
        raise InputError("simplex takes no options and no modeler. Leave them out, or use highs.")


def balance_route(
    solver: Solver, function: HandicapFunction, models: Sequence[Formulation]
) -> tuple[Formulation, Route]:
    """The first of these models that the solver can take on this machine."""
    if usable := first_balance_route(solver, models):
        return usable
    routes = [route for model in models for route in solver.routes_for(model.language, model.kind)]
    job = f"{function.name} handicaps"
    if len(models) == 1 or solver.method is None:
        job = f"the {listing((model.objective for model in models), last='or')} model for {job}"
    raise _refusal(
        solver,
        routes,
        job,
        lambda other: has_method(other, function) or bool(first_balance_route(other, models)),
    )


def first_balance_route(
    solver: Solver, models: Sequence[Formulation]
) -> tuple[Formulation, Route] | None:
    for model in models:
        if route := _first_usable(solver.routes_for(model.language, model.kind)):
            return model, route
    return None


def has_method(solver: Solver, function: HandicapFunction) -> bool:
    method = solver.method
    return method is not None and (method.handicaps is None or function.name in method.handicaps)


def _first_usable(routes: Sequence[Route]) -> Route | None:
    return next((route for route in routes if route.obstacle() is None), None)


def _refusal(
    solver: Solver, routes: Sequence[Route], job: str, can_do: Callable[[Solver], bool]
) -> SolverError:
    cause = f"{solver.name} can't solve {job}."
    if routes := routes or (() if registry.is_installed(solver) else solver.routes[:1]):
        cause = f"{solver.name} is not installed: {routes[-1].obstacle()}. {routes[-1].how_to_get}"
    others = [other.name for other in registry.known() if can_do(other)]
    return SolverError(
        f"{cause} Installed solvers that can do this: {listing(others, 30) or 'none'}."
    )
