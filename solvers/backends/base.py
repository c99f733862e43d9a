"""What a solver is: a name, and the backends or direct methods behind it."""

import math
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.models.base import Kind, Language
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import EvenhandError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.backends.endings import as_reported
from evenhand.solvers.backends.options import Options, Tolerances, is_number
from evenhand.solvers.backends.settings import Clock, Ending, Settings, SolverRun
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.progress import activity

# A point that a stopped solver leaves behind counts if it violates no constraint by more than this.
POINT_TOLERANCE = 1e-5
_LONGEST_TICKS = 2**31 - 1


@dataclass(frozen=True)
class Backend(ABC):
    """A solver as one modeling language reaches it."""

    language: ClassVar[Language]
    name: str  # The modeling language's name for the solver.
    kinds: Collection[Kind]
    options: Mapping[str, Any] = field(default_factory=dict)  # The user's options override these.
    quiet: Mapping[str, Any] = field(default_factory=dict)  # Options that silence it.
    tolerances: Tolerances = field(default_factory=Tolerances)
    is_global: bool = False  # Whether it branches on continuous variables, and so needs bounds.
    takes_piecewise: bool = True  # Whether a nonlinear model may have `abs` and conditions.
    for_potential: Mapping[str, Options] = field(default_factory=dict)  # More options, by handicap.
    time_option: str | None = None
    ticks_per_second: int | None = None  # If its time limit is a whole number of some unit.
    typed: Callable[[Options], Options] = dict  # Checks and converts its options. See options.py.
    correct_run: Callable[[SolverRun, Any], SolverRun] = as_reported  # See endings.py.
    gives_duals: bool = True
    how_to_get: str = ""

    @abstractmethod
    def obstacle(self) -> str | None:
        """Return why it can't be used on this machine, or None if it can."""

    @abstractmethod
    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        """Solve the native model, and leave the answer in its variables."""

    @abstractmethod
    def takes_integers(self, kind: Kind = "linear") -> bool:
        """Whether it solves a model of this kind that has integer variables."""

    def keeps_time(self) -> bool:
        return self.time_option is not None

    def solve(self, name: str, model: str, native: Any, settings: Settings) -> SolverRun:
        """Run it, and record that as a stage of the solver `name` on the model called `model`."""
        start = time.perf_counter()
        runs = [] if settings.runs is None else settings.runs
        options = self.passed(settings)
        try:
            with activity(name, prints=settings.verbose):
                run = replace(self.run(native, dict(options), settings), options=options)
        except Exception as error:  # Each backend has its own exceptions.
            runs.append(SolverRun("error", Ending.FAILED, options=options))
            settings.log.add([Stage(name, model, "error", time.perf_counter() - start)])
            if isinstance(error, SolverError):
                raise
            raise failure(name, error, settings) from error
        seconds = time.perf_counter() - start
        run = _sanitized(run, seconds, settings.time_limit)
        # "auto" picks a solver that can't be stopped only if it should end in time.
        limit = settings.time_limit
        if limit and not self.keeps_time() and (settings.solver != "auto" or seconds > limit):
            note = f"{name} ran without a time limit, since evenhand knows no option for one."
            run = replace(run, notes=(*run.notes, note))
        settings.notes.extend(note for note in run.notes if note not in settings.notes)
        settings.log.add([Stage(name, model, run.status, seconds)])
        runs.append(run)
        return run

    def _flat(self, options: Mapping[str, Any]) -> Mapping[str, Any]:
        return options

    def passed(self, settings: Settings) -> Options:
        """Return our options, overridden by the user's. Of two time limits the shorter holds."""
        quiet = {} if settings.verbose else self.quiet
        ours = {**self._flat(self.options), **quiet, **self.tolerances.at(settings.tolerance)}
        options = {**ours, **self._flat(settings.options)}
        if settings.time_limit is None or self.time_option is None:
            return options
        limit = settings.time_limit
        if self.ticks_per_second:
            limit = math.ceil(min(limit * self.ticks_per_second, _LONGEST_TICKS))
        own = options.pop(self.time_option, limit)
        # It goes first, so that a program reads the user's abbreviation of it later.
        return {self.time_option: min(own, limit) if is_number(own) else own, **options}


def _sanitized(run: SolverRun, seconds: float, time_limit: float | None) -> SolverRun:
    """Fill in the run's time, and drop the claims that can't be trusted."""
    if run.seconds is None:
        run = replace(run, seconds=seconds)
    if run.is_infeasible and (run.seconds or 0) >= (time_limit or math.inf):
        # CBC, for one, says "infeasible" when the time runs out in its preprocessing.
        return replace(run, status="time_limit", ending=Ending.LIMIT, bound=None)
    if run.bound is not None and (run.is_infeasible or not math.isfinite(run.bound)):
        return replace(run, bound=None)
    return run


@dataclass(frozen=True)
class DirectMethod:
    """An algorithm that needs no declared model."""

    function: Callable[..., Any]
    _: KW_ONLY
    tolerances: Tolerances = field(default_factory=Tolerances)
    options: Mapping[str, Any] = field(default_factory=dict)  # The user's options override these.

    def passed(self, settings: Settings) -> Options:
        return {**self.options, **self.tolerances.at(settings.tolerance), **settings.options}

    @contextmanager
    def _running(self, name: str, settings: Settings, *kept: type[Exception]) -> Iterator[None]:
        """Any error but a `SolverError` and those that are `kept` becomes the method's failure."""
        try:
            with settings.log.direct(name):
                yield
        except Exception as error:  # The method, or the handicap function, may be the user's.
            if isinstance(error, (SolverError, *kept)):
                raise
            raise failure(name, error, settings) from error


@dataclass(frozen=True)
class Method(DirectMethod):
    """It balances without limits. Its function takes the problem, a clock and the options."""

    handicaps: Collection[str] | None = None  # None is all of them.

    def solve(self, name: str, problem: BalanceProblem, settings: Settings, clock: Clock) -> Floats:
        with self._running(name, settings):
            levels = np.array(self.function(problem, clock, **self.passed(settings)), float)
        if levels.shape != (problem.size,):
            raise SolverError(f"{name} returned shape {levels.shape}, not ({problem.size},).")
        return levels


@dataclass(frozen=True)
class LimitedMethod(DirectMethod):
    """Its function takes an objective, linear limits, a start, a clock and the options."""

    objectives: tuple[str, ...] = ()  # Its default comes first. Empty is all of them.
    counts_iterations: bool = True  # Whether it checks its clock just once an iteration.

    def minimizes(self, objective: str | None) -> bool:
        return not self.objectives or objective in self.objectives

    def solve(self, name: str, settings: Settings, *arguments: Any) -> Floats:
        with self._running(name, settings, EvenhandError, Warning, MemoryError):
            return np.asarray(self.function(*arguments, **self.passed(settings)))


@dataclass(frozen=True)
class NashMethod(DirectMethod):
    """Its function takes a chart, a clock and the options. It gives mixes, and perhaps a count."""

    def solve(
        self, name: str, a: Floats, settings: Settings, clock: Clock
    ) -> tuple[Floats, Floats]:
        with self._running(name, settings):
            x, y, *count = self.function(a.copy(), clock, **self.passed(settings))
            x, y = (np.maximum(np.array(mix, float), 0) for mix in (x, y))
            clock.iterations += int(count[0]) if count else 0
        if (x.shape, y.shape) != (a.shape[:1], a.shape[1:]):
            raise SolverError(
                f"{name} returned mixes of shapes {x.shape} and {y.shape} for a chart of {a.shape}."
            )
        if not all(0 < mix.sum() < np.inf for mix in (x, y)):
            raise SolverError(f"{name} returned a mix that is not finite, or plays nothing.")
        return x / x.sum(), y / y.sum()


@dataclass(frozen=True)
class PatchMethod(DirectMethod):
    """Its function takes a study's `SamplingOracle` and the options, and gives a patch."""

    def solve(self, name: str, oracle: Any, settings: Settings) -> Any:
        with self._running(name, settings):
            return self.function(oracle, **self.passed(settings))


@dataclass(frozen=True)
class Solver:
    name: str
    backends: tuple[Backend, ...] = ()
    method: Method | None = None
    limited_method: LimitedMethod | None = None
    nash_method: NashMethod | None = None
    patch_method: PatchMethod | None = None
    is_simplex: bool = False  # The direct method for Nash LPs.
    is_refiner: bool = False  # The method that refines the others' answers, and so not its own.
    is_optional: bool = False  # Studies run it only by name, and a user may register that name.


def failure(name: str, error: Exception, settings: Settings) -> SolverError:
    # CVXPY's own message ends with the same advice as ours.
    cause = " ".join(str(error).split()).split(" Try another solver")[0].rstrip(".")
    cause = cause or type(error).__name__
    advice = try_another()
    if settings.options:
        advice = f"Check the options against its manual: {', '.join(settings.options)}."
    return SolverError(f"{name} failed: {cause}. {advice}")


def stopped(name: str, run: SolverRun, wanted: str = "answer") -> SolverError:
    return SolverError(
        f"{name} stopped with the status {run.status} and no {wanted}. {try_another()}"
    )


def try_another() -> str:
    return f"Try another solver, or {option('verbose', True)} for its log."
