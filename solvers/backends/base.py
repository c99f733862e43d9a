"""What a solver is: a name, and the backends or direct methods behind it."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, ClassVar

import numpy as np

from evenhand.models.base import Kind, Language
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun
from evenhand.solvers.backends.stages import Stage


@dataclass(frozen=True)
class Backend(ABC):
    """A solver as one modeling language reaches it."""

    language: ClassVar[Language]
    name: str  # The modeling language's name for the solver.
    kinds: Collection[Kind]
    options: Mapping[str, Any] = field(default_factory=dict)  # The user's options override these.
    quiet: Mapping[str, Any] = field(default_factory=dict)  # Options that silence it.
    time_option: str | None = None
    gives_duals: bool = True
    how_to_get: str = ""

    @abstractmethod
    def obstacle(self) -> str | None:
        """Why it can't be used on this machine, or None if it can."""

    @abstractmethod
    def run(self, native: Any, options: dict[str, Any], settings: Settings) -> SolverRun:
        """Solve the native model, and leave the answer in its variables."""

    def takes_integers(self) -> bool:
        return False

    def solve(self, name: str, model: str, native: Any, settings: Settings) -> SolverRun:
        """Run it, and record that as a stage of the solver `name` on the model called `model`."""
        options = {**self.options, **({} if settings.verbose else self.quiet), **settings.options}
        if settings.time_limit is not None and self.time_option:
            options[self.time_option] = settings.time_limit
        start = time.perf_counter()
        runs = [] if settings.runs is None else settings.runs
        try:
            run = self.run(native, options, settings)
        except Exception as error:  # Each backend has its own exceptions.
            runs.append(SolverRun("error", has_point=False, claims_optimal=False))
            settings.log.add([Stage(name, model, "error", time.perf_counter() - start)])
            if isinstance(error, SolverError):
                raise
            raise failure(name, error, settings) from error
        seconds = time.perf_counter() - start
        settings.log.add([Stage(name, model, run.status, seconds)])
        if run.seconds is None:
            run = replace(run, seconds=seconds)
        runs.append(run)
        return run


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
            with settings.log.direct(name):
                levels = np.array(self.function(problem, clock, **settings.options), float)
        except SolverError:
            raise
        except Exception as error:  # The method, or the handicap function, may be the user's.
            raise failure(name, error, settings) from error
        if levels.shape != (problem.size,):
            raise SolverError(f"{name} returned shape {levels.shape}, not ({problem.size},).")
        return levels


@dataclass(frozen=True)
class LimitedMethod:
    """A direct method that minimizes an objective within linear limits."""

    function: Callable[..., Floats]  # Takes the objective, the limits, a start, a clock, options.
    objectives: tuple[str, ...] = ()  # Its default comes first. Empty is all of them.
    counts_iterations: bool = True  # Whether it checks its clock just once an iteration.

    def minimizes(self, objective: str | None) -> bool:
        return not self.objectives or objective in self.objectives

    def solve(self, name: str, settings: Settings, *arguments: Any) -> Floats:
        try:
            with settings.log.direct(name):
                return self.function(*arguments, **settings.options)
        except TypeError as error:  # An option that it does not take.
            raise failure(name, error, settings) from error


@dataclass(frozen=True)
class Solver:
    name: str
    backends: tuple[Backend, ...] = ()
    method: Method | None = None
    limited_method: LimitedMethod | None = None
    is_simplex: bool = False  # The direct method for Nash LPs.
    is_refiner: bool = False  # The method that refines the others' answers, and so not its own.

    def backends_for(self, language: Language, kind: Kind) -> list[Backend]:
        return [
            backend
            for backend in self.backends
            if backend.language == language and kind in backend.kinds
        ]


def failure(name: str, error: Exception, settings: Settings) -> SolverError:
    cause = " ".join(str(error).split()).rstrip(".") or type(error).__name__
    mend = try_another()
    if settings.options:
        mend = f"Check the options against its manual: {', '.join(settings.options)}."
    return SolverError(f"{name} failed: {cause}. {mend}")


def stopped(name: str, run: SolverRun, wanted: str = "answer") -> SolverError:
    return SolverError(
        f"{name} stopped with the status {run.status} and no {wanted}. {try_another()}"
    )


def try_another() -> str:
    return f"Try another solver, or {option('verbose', True)} for its log."
