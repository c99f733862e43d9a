"""Match a solver with a model, or say why it can't be used and which solvers can."""

from collections.abc import Callable, Sequence

from evenhand.models.base import LANGUAGES, Language, ModelSpec
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Backend, Solver


def backends_for(
    solver: Solver, spec: ModelSpec, languages: Sequence[Language] = LANGUAGES
) -> list[Backend]:
    """List the solver's backends that take the model, whether they are installed or not."""
    can_translate = spec.may_translate and "cvxpy" in spec.written_in
    return [
        backend
        for language in languages
        if language in spec.written_in or can_translate
        for backend in solver.backends
        if backend.language == language
        and spec.kind in backend.kinds
        and (backend.takes_piecewise or not spec.is_piecewise)
        and not (backend.is_global and spec.is_unbounded)
        and (not spec.is_integer or backend.takes_integers(spec.kind))
    ]


def installed_backend(
    solver: Solver, spec: ModelSpec, languages: Sequence[Language] = LANGUAGES
) -> Backend | None:
    """Return the solver's first backend that takes the model on this machine."""
    return _first_usable(backends_for(solver, spec, languages))


def check_no_modeler(solver: Solver, languages: Sequence[Language]) -> None:
    """Raise if the user named a modeler for a direct method."""
    if len(languages) == 1:
        raise InputError(
            f"{solver.name} solves no declared model. Leave out {option('modeler')}, or name "
            "another solver."
        )


def has_method(solver: Solver, function: HandicapFunction) -> bool:
    method = solver.method
    return method is not None and (method.handicaps is None or function.name in method.handicaps)


def _first_usable(backends: Sequence[Backend]) -> Backend | None:
    return next((backend for backend in backends if backend.obstacle() is None), None)


def refusal(
    solver: Solver, backends: Sequence[Backend], job: str, can_do: Callable[[Solver], bool]
) -> SolverError:
    """Return the error for a solver that is missing or can't do the job, naming those that can."""
    cause = f"{solver.name} can't solve {job}."
    if not (backends or registry.is_installed(solver)):
        backends = [solver.backends[0]]
    if backends:
        cause = (
            f"{solver.name} is not installed: {backends[-1].obstacle()}. {backends[-1].how_to_get}"
        )
        reached = _first_usable(solver.backends)
        if reached and all(backend.language != reached.language for backend in backends):
            advice = option("modeler", reached.language)
            cause = (
                f"{solver.name} is installed only for {reached.language}. Declare the model there "
                f"with {advice}."
            )
    others = [other.name for other in registry.known() if can_do(other)]
    return SolverError(
        f"{cause} Installed solvers that can do this: {listing(others, 30) or 'none'}."
    )
