"""The base of the classes that pose a trial, run its solver and score the answer."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evenhand.models.base import languages
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Backend, DirectMethod, Solver, stopped
from evenhand.solvers.backends.options import Options
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun
from evenhand.solvers.solve import Route
from evenhand.trials.runs import Trial

_TOY_GAME = Game([[0.5, 0.7, 0.2], [0.4, 0.3, 0.6]])


@dataclass(frozen=True)
class Score:
    holds: bool
    residual: float
    distance: float | None = None
    reference: str | None = None
    is_closest: bool = False  # It is certified as the best within the limits, not as balanced.
    reason: str | None = None
    is_unproved: bool = False  # It keeps the limits, and whether it is the best is open.
    objective_value: float | None = None
    bound: float | None = None

    def off_by(self, problem: BalanceProblem, levels: Floats, reference: str) -> "Score":
        """Add the distance in handicaps that this difference of levels makes."""
        off = problem.centred(levels)
        off = np.expm1(off) if problem.function.ratio else problem.function.to_handicaps(off)
        return replace(self, distance=float(np.abs(off).max()), reference=reference)


class Task(ABC):
    """A trial's problem and its way to the solver. Making one raises if there is no such way."""

    model = "nash"  # What its stages are called, if it has no objective.
    counts_iterations = True  # Whether a direct method checks its clock once an iteration.
    is_search = False  # Whether it stops a little early, to hand over its best answer so far.
    backend: Backend | None = None  # None for a direct method.
    objective: str | None = None
    _method: DirectMethod | None = None

    @abstractmethod
    def __init__(self, trial: Trial, solver: Solver) -> None: ...

    @staticmethod
    def checked(trial: Trial) -> Trial:
        """Return the trial with `is_integer` set. Raise now if every run of it would fail."""
        return trial

    @staticmethod
    def shared_objective(trial: Trial) -> str | None:
        """The default objective, if each has its own optimum and so all solvers must share one."""
        return None

    @staticmethod
    @abstractmethod
    def suits(solver: Solver, trial: Trial) -> bool:
        """Whether the solver could do this, if it were installed."""

    @staticmethod
    @abstractmethod
    def choice_of_auto(trial: Trial) -> str:
        """The solver that `auto` tries first."""

    @staticmethod
    def solvers() -> list[Solver]:
        """Return the solvers that take part without being named, if they suit."""
        return registry.registered()

    @staticmethod
    def find(name: str) -> Solver:
        return registry.find(name)

    @staticmethod
    def toy(trial: Trial) -> Trial:
        """Return the same trial on a tiny problem, to warm up on."""
        return replace(trial, source=_TOY_GAME, arguments={})

    @abstractmethod
    def attempt(self, settings: Settings, clock: Clock) -> Any:
        """Build the model if there is one, and return the raw answer. Only this is timed."""

    @abstractmethod
    def score(self, answer: Any, accuracy: float) -> Score: ...

    def passed(self, settings: Settings) -> Options:
        """The options that the solver will get."""
        runner = self.backend or self._method
        return runner.passed(settings) if runner else {}

    def _solve_declared(
        self, native: Any, settings: Settings, clock: Clock, route: Route | None = None
    ) -> SolverRun:
        """Solve a model in the backend's language, or with a route one that it may translate."""
        assert self.backend
        clock.check()
        # If its option for this is unknown, or the user has set it, the limit on its process holds.
        option = self.backend.time_option
        seconds = clock.seconds_left if option and option not in settings.options else None
        if seconds and self.is_search:
            seconds = settings.seconds_left()
        model, timed = self.objective or self.model, replace(settings, time_limit=seconds)
        if route:
            run = route.solve(native, timed, name=model)
        else:
            run = self.backend.solve(settings.solver, model, native, timed)
        if not run.has_point:
            raise stopped(settings.solver, run)
        return run


class LinearTask(Task):
    """An LP or a MILP that no direct method solves."""

    @staticmethod
    def suits(solver: Solver, trial: Trial) -> bool:
        return any(
            backend.takes_integers() or not trial.is_integer
            for language in languages(trial.modeler)
            for backend in solver.backends_for(language, "linear")
        )

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        return auto.for_linear("auto").solver
