"""The many solves behind one answer share a solver, a time limit and their notes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from evenhand.models.base import Language
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Backend, stopped
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash.solve import NashSolution, solve_nash


class SharedSolver:
    def __init__(self, languages: Sequence[Language], settings: Settings) -> None:
        self.languages, self.settings = languages, settings
        self.choice = auto.for_nash(settings.solver, settings.refine)  # For the LPs.
        self.solver = self.choice.solver
        self.notes: list[str] = []
        self.credited: list[str] = []  # Those who found a part of the answer.
        self.is_certified, self.is_refined = True, False

    @cached_property
    def clock(self) -> Clock:
        """It starts on first use, so that loading a modeling language does not count."""
        return Clock(self.solver, self.settings.time_limit)

    @cached_property
    def backend(self) -> Backend | None:
        """For the LPs. None is the exact simplex."""
        if (solver := registry.find(self.solver)).is_simplex:
            return None
        backend = selection.nash_backend(solver, self.languages)
        # HiGHS can fail from the last answer's basis, which is nearly singular in a balanced game.
        cold = {"warm_start": False} if backend.language == "cvxpy" else {}
        return replace(backend, options={**cold, **backend.options})

    def equilibrium(self, a: Floats) -> NashSolution:
        answer = solve_nash(a, self.languages, self._with_time_left())
        self.is_certified &= answer.equilibrium.holds
        self.credit(answer.solver)
        return answer

    def solve_lp(self, native: Any) -> None:
        assert self.backend is not None
        self.solve(self.solver, self.backend, "range", native)
        self.credit(self.solver)

    def solve(self, solver: str, backend: Backend, model: str, native: Any) -> None:
        """Leave some point in the model's variables. The caller certifies it."""
        run = backend.solve(solver, model, native, self._with_time_left())
        if not run.claims_optimal:
            self.clock.check()
        if not run.has_point:
            raise stopped(solver, run, "mix")

    def fall_back(self, choice: auto.Choice, error: SolverError) -> None:
        """Note that the choice's direct method takes over, or raise the error if it has none."""
        fallback = choice.after(error)
        self.credit(fallback.solver)
        for note in fallback.notes:
            self._note(note)

    def credit(self, solver: str) -> None:
        self.credited += [solver] * (solver not in self.credited)

    def note_refinement(self, note: str) -> None:
        self.is_refined = True
        self._note(note)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _with_time_left(self) -> Settings:
        self.clock.check()
        return replace(self.settings, time_limit=self.clock.seconds_left)
