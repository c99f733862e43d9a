"""The one route from a declared model to a solver.

A model's `ModelSpec` says what a solver must take. `choose` finds the `Route` to the solver that
the user named, or refuses. The route then solves any number of such models:

    >>> import cvxpy as cp
    >>> spec = ModelSpec("toy", "the toy LP")  # Linear, continuous and written in CVXPY.
    >>> x = cp.Variable(name="x")
    >>> cap = x <= 3
    >>> settings = Settings.checked("auto", None, None, verbose=False, refine=True)
    >>> route = choose(spec, settings.solver, ["pyomo"])  # So the model will be translated.
    >>> run = route.solve(cp.Problem(cp.Maximize(2 * x), [cap]), settings)
    >>> route.solver, run.ending, float(x.value), float(cap.dual_value)
    ('highs', <Ending.OPTIMAL: 'optimal'>, 3.0, 2.0)

A model that is also written in Pyomo is declared in `route.language`. Multipliers come back only
if `route.backend.gives_duals`. Where `auto` has a direct method in reserve, use `with_fallback`.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar
from weakref import WeakKeyDictionary

from evenhand.models.base import LANGUAGES, Language, ModelSpec
from evenhand.problems.errors import SolverError
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Backend, Solver
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun

if TYPE_CHECKING:
    from evenhand.models.translate.cvxpy_to_pyomo import Translation

T = TypeVar("T")

# By CVXPY problem, so that solving one again translates only what has parameters.
_TRANSLATIONS: "WeakKeyDictionary[Any, Translation]" = WeakKeyDictionary()


@dataclass(frozen=True)
class Route:
    """A solver, and the backend through which it takes the models of one spec."""

    spec: ModelSpec
    solver: str
    backend: Backend

    @property
    def language(self) -> Language:
        return self.backend.language

    def with_defaults(self, options: Mapping[str, Any]) -> "Route":
        """Return the route with more options for the solver. The user's still override them."""
        backend = replace(self.backend, options={**self.backend.options, **options})
        return replace(self, backend=backend)

    def solve(
        self, native: Any, settings: Settings, clock: Clock | None = None, *, name: str = ""
    ) -> SolverRun:
        """Run the solver, leave its answer in the model's variables, and record the stage.

        Args:
            native: A CVXPY problem, or a Pyomo model if the spec is written in Pyomo and that is
                the route's language.
            settings: The user's options, and the log of stages.
            clock: The solver gets the time left on it. Without one it gets the whole time limit.
            name: The model's name in the stage, if it is not the spec's.
        """
        translation = None if self.language in self.spec.written_in else self._translation(native)
        if clock:
            settings = replace(settings, time_limit=clock.seconds_left)
        model = translation.model if translation else native
        run = self.backend.solve(self.solver, name or self.spec.name, model, settings)
        if translation and run.has_point:
            translation.write_back(native)
        if translation and translation.maximizes:
            return replace(run, bound=None)  # It would be a bound on the negated objective.
        return run

    def _translation(self, problem: Any) -> "Translation":
        from evenhand.models.translate.cvxpy_to_pyomo import Translation

        if translation := _TRANSLATIONS.get(problem):
            translation.update()
            return translation
        translation = _TRANSLATIONS[problem] = Translation(problem, self.spec.name)
        if self.backend.gives_duals and not problem.is_mixed_integer():
            translation.ask_for_multipliers()
        return translation


def choose(
    specs: ModelSpec | Sequence[ModelSpec],
    solver: str,
    languages: Sequence[Language] = LANGUAGES,
    *,
    purpose: str = "",
    has_method: Callable[[Solver], bool] = lambda _: False,
) -> Route:
    """Return the route to the named solver for a model, or for the first of several that it takes.

    Args:
        specs: What the solver must take.
        solver: Its name. "auto" is the usual open solver for the first model's kind.
        languages: Those that the user allows, best first.
        purpose: What a refusal calls the models, if not the first one's purpose.
        has_method: Whether a solver could do the job by a direct method, for a refusal to list it.

    Raises:
        SolverError: The solver is missing, or can't take the model. It names those that can.
    """
    specs = [specs] if isinstance(specs, ModelSpec) else specs
    found = registry.find(auto.open_solver(specs[0], languages) if solver == "auto" else solver)
    if route := find_route(specs, found, languages):
        return route
    if not purpose:
        purpose = specs[0].purpose
        if len(languages) == 1 and not specs[0].is_integer:
            purpose += f" in {languages[0]}"
    backends = [one for spec in specs for one in selection.backends_for(found, spec, languages)]

    def can_solve(other: Solver) -> bool:
        return has_method(other) or find_route(specs, other, languages) is not None

    raise selection.refusal(found, backends, purpose, can_solve)


def find_route(
    specs: Sequence[ModelSpec], solver: Solver, languages: Sequence[Language] = LANGUAGES
) -> Route | None:
    """Return the route for the first model that the solver takes on this machine, if any."""
    for spec in specs:
        if backend := selection.installed_backend(solver, spec, languages):
            return Route(spec, solver.name, backend)
    return None


def with_fallback(choice: auto.Choice, attempt: Callable[[str], T]) -> tuple[T, auto.Choice]:
    """Call `attempt` with the chosen solver's name, and if that fails, with the fallback's.

    Returns:
        The answer, and the choice that gave it. Its notes say why a fallback was used.
    """
    try:
        return attempt(choice.solver), choice
    except SolverError as error:
        fallback = choice.after(error)
    return with_fallback(fallback, attempt)
