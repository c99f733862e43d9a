"""What a solver is: a name, and the routes by which it can be reached."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.models.base import Kind, Language
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError, SolverError, TimeLimitError
from evenhand.problems.numeric import Floats, to_positive


@dataclass(frozen=True)
class Settings:
    """Which solver the user asks for, and how to run it."""

    solver: str
    options: Mapping[str, Any]
    time_limit: float | None
    verbose: bool
    refine: bool
    observer: "Callable[[Report], object] | None" = None  # Told of each run of a declared model.

    @classmethod
    def checked(
        cls,
        solver: str,
        options: Mapping[str, Any] | None,
        time_limit: float | None,
        verbose: bool,
        refine: bool,
    ) -> "Settings":
        solver = str(solver).lower()
        if options is not None and not isinstance(options, Mapping):
            raise InputError(f"The options are {options!r}. Give a dict of names and values.")
        if options and solver == "auto":
            raise InputError("Options belong to one solver. Name it with --solver (solver=).")
        seconds = None if time_limit is None else to_positive(time_limit, "The time limit")
        return cls(solver, dict(options or {}), seconds, verbose, refine)


class Clock:
    """Counts down a time limit from the moment that it is made.

    A direct method checks it once an iteration, so it counts those too.
    """

    def __init__(self, solver: str, time_limit: float | None) -> None:
        self._solver, self._limit = solver, time_limit or math.inf
        self._end = time.monotonic() + self._limit
        self.iterations = 0

    @property
    def has_run_out(self) -> bool:
        return time.monotonic() >= self._end

    @property
    def seconds_left(self) -> float | None:
        """None without a limit. Never 0, which solvers take for no limit."""
        return None if self._end == math.inf else max(self._end - time.monotonic(), 1e-9)

    def says_stop(self) -> bool:
        """For a method that has an answer at every step. A time limit raises instead."""
        self.check()
        return False

    def check(self) -> None:
        if self.has_run_out:
            raise TimeLimitError(
                f"{self._solver} had no certified answer within the time limit of {self._limit:g} "
                "s. Allow more time, or choose another solver."
            )
        self.iterations += 1


class Allowance(Clock):
    """Time for a search whose best answer so far will do."""

    def __init__(self, seconds: float | None) -> None:
        super().__init__("The search", seconds)

    def says_stop(self) -> bool:
        return self.has_run_out


@dataclass(frozen=True)
class Report:
    """A solver's own account of a run. It goes into messages, and never into a status."""

    status: str
    has_point: bool
    claims_optimal: bool
    seconds: float | None = None  # Without the modeling language's compilation, if that is known.
    iterations: int | None = None


@dataclass(frozen=True)
class Route(ABC):
    """A way to hand a declared model to a solver."""

    language: ClassVar[Language]
    backend: str  # The modeling language's name for the solver.
    kinds: Collection[Kind]
    options: Mapping[str, Any] = field(default_factory=dict)  # The user's options override these.
    quiet: Mapping[str, Any] = field(default_factory=dict)  # Options that silence it.
    time_option: str | None = None
    gives_duals: bool = True
    how_to_get: str = ""

    @abstractmethod
    def obstacle(self) -> str | None:
        """Why the route can't be used on this machine, or None if it can."""

    @abstractmethod
    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> Report:
        """Solve the native model, and leave the answer in its variables."""

    def solve(self, name: str, native: Any, settings: Settings) -> Report:
        options = {**self.options, **({} if settings.verbose else self.quiet), **settings.options}
        if settings.time_limit is not None and self.time_option:
            options[self.time_option] = settings.time_limit
        start = time.perf_counter()
        try:
            report = self.run(native, options, settings)
        except Exception as error:  # Each backend has its own exceptions.
            if settings.observer:  # How much of the time was the solver's is unknown.
                settings.observer(Report("error", has_point=False, claims_optimal=False))
            if isinstance(error, SolverError):
                raise
            raise failure(name, error, settings) from error
        if report.seconds is None:
            report = replace(report, seconds=time.perf_counter() - start)
        if settings.observer:
            settings.observer(report)
        return report


class Equations:
    """A balancing problem as a direct method sees it: find levels where `residuals` are 0.

    Attributes:
        start: Levels to set out from.
        weights: The target weight that goes with each residual.
    """

    def __init__(self, problem: BalanceProblem, clock: Clock) -> None:
        self._problem, self._clock = problem, clock
        self.start = problem.start.copy()
        self.weights = problem.weights.copy()

    def residuals(self, levels: Floats) -> Floats:
        """Each strategy's advantage over the payoff scale. Raises once the time is up."""
        self._clock.check()
        return self._problem.residuals(levels)

    def jacobian(self, levels: Floats) -> Floats:
        """The derivatives of the residuals. It is singular, since one equation is redundant."""
        return self._problem.jacobian(levels)


@dataclass(frozen=True)
class Method:
    """A direct method, which needs no declared model."""

    function: Callable[..., Floats]  # Takes the problem, a clock and the options.
    handicaps: Collection[str] | None = None  # None is all of them.

    def solve(self, name: str, problem: BalanceProblem, settings: Settings, clock: Clock) -> Floats:
        try:
            levels = np.array(self.function(problem, clock, **settings.options), float)
        except SolverError:
            raise
        except Exception as error:  # The method, or the handicap function, may be the user's.
            raise failure(name, error, settings) from error
        if levels.shape != (problem.size,):
            raise SolverError(f"{name} returned shape {levels.shape}, not ({problem.size},).")
        return levels


@dataclass(frozen=True)
class Solver:
    name: str
    routes: tuple[Route, ...] = ()
    method: Method | None = None
    is_simplex: bool = False  # The direct method for Nash LPs.

    def routes_for(self, language: Language, kind: Kind) -> list[Route]:
        return [
            route for route in self.routes if route.language == language and kind in route.kinds
        ]


def failure(name: str, error: Exception, settings: Settings) -> SolverError:
    cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    mend = "Try another solver, or --verbose (verbose=True) for its log."
    if settings.options:
        mend = f"Check the options against its manual: {', '.join(settings.options)}."
    return SolverError(f"{name} failed: {cause}. {mend}")


def fallback_note(instead: str, error: SolverError) -> str:
    return f"Used {instead}, after this: {str(error).split('. ')[0]}."
