"""The base of the classes that pose a trial, run its solver and score the answer."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.models.base import ModelSpec, languages
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import DirectMethod, Solver, stopped
from evenhand.solvers.backends.options import Options
from evenhand.solvers.backends.selection import backends_for
from evenhand.solvers.backends.settings import Clock, Settings, SolverRun
from evenhand.solvers.solve import Route, choose
from evenhand.trials.runs import Trial

_TOY_GAME = Game([[0.5, 0.7, 0.2], [0.4, 0.3, 0.6]])


@dataclass(frozen=True)
class Score:
    """What the certificate says of an answer. `Run` explains the fields that it shares."""

    holds: bool
    residual: float
    distance: float | None = None
    reference: str | None = None
    is_closest: bool = False  # It is certified as the best within the limits, not as balanced.
    reason: str | None = None
    is_unproved: bool = False  # It is feasible, but not proved optimal.
    objective_value: float | None = None
    bound: float | None = None
    relative: float | None = None  # The run's `relative_residual`.
    quality: Mapping[str, Any] = field(default_factory=dict)  # A patch's fields of the run.

    def off_by(self, problem: BalanceProblem, levels: Floats, reference: str) -> "Score":
        """Add the distance in handicaps that this difference of levels makes."""
        off = problem.centred(levels)
        off = np.expm1(off) if problem.function.ratio else problem.function.to_handicaps(off)
        return replace(self, distance=float(np.abs(off).max()), reference=reference)


class Task(ABC):
    """One trial, posed for one solver. Making it raises if the solver can't take the trial."""

    model: str  # The model's name in a study's stages, unless the run has an objective.
    counts_iterations = True  # Whether a direct method checks its clock once an iteration.
    is_search = False  # Whether it stops a little early, to hand over its best answer so far.
    judges_iterates = False  # Whether what a direct method reports is an answer to the trial.
    route: Route | None = None  # None for a direct method.
    objective: str | None = None
    _method: DirectMethod | None = None

    def __init__(self, trial: Trial, solver: Solver) -> None:
        if not self.has_method(solver, trial):
            self.route = choose(self.models(trial), solver.name, languages(trial.modeler))

    @staticmethod
    @abstractmethod
    def models(trial: Trial) -> Sequence[ModelSpec]:
        """Return the declared models that could solve the trial, best first."""

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        """Whether the solver has a direct method for the trial, and so needs no model."""
        return False

    @classmethod
    def suits(cls, solver: Solver, trial: Trial) -> bool:
        """Whether the solver could solve the trial, if it were installed."""
        allowed = languages(trial.modeler)
        return cls.has_method(solver, trial) or any(
            backends_for(solver, model, allowed) for model in cls.models(trial)
        )

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        """Return the solver that `auto` tries first."""
        return auto.open_solver(cls.models(trial)[0], languages(trial.modeler))

    @staticmethod
    def checked(trial: Trial) -> Trial:
        """Return the trial with `is_integer` set. Raise now if every run of it would fail."""
        return trial

    @staticmethod
    def shared_objective(trial: Trial) -> str | None:
        """Return the default objective, if all solvers must share one because optima differ."""
        return None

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

    def certify(self, answer: Any, accuracy: float) -> Score:
        """Score an iterate, without the distance from a reference if that is slow to find."""
        return self.score(answer, accuracy)

    def passed(self, settings: Settings) -> Options:
        """Return the options that the solver will get."""
        runner = self.route.backend if self.route else self._method
        return runner.passed(settings) if runner else {}

    def _solve_declared(self, native: Any, settings: Settings, clock: Clock) -> SolverRun:
        """Solve a model in the time that is left, and raise if that gives no point."""
        assert self.route
        clock.check()
        # If the solver's option for a time limit is unknown, or the user has set it, only the
        # deadline of the worker process holds.
        option, seconds = self.route.backend.time_option, None
        if option and option not in settings.options:
            seconds = settings.seconds_left() if self.is_search else clock.seconds_left
        run = self.route.solve(native, replace(settings, time_limit=seconds))
        if not run.has_point:
            raise stopped(settings.solver, run)
        return run
