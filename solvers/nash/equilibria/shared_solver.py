"""The many solves behind one answer share a solver, a time limit and their notes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any

from evenhand.models.base import Language
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Clock, Route, Settings, fallback_note
from evenhand.solvers.nash.solve import NashAnswer, solve_nash


class Inquiry:
    def __init__(self, languages: Sequence[Language], settings: Settings) -> None:
        self.languages, self.settings = languages, settings
        self.solver = "highs" if settings.solver == "auto" else settings.solver
        self.notes: list[str] = []
        self.helpers: list[str] = []  # The solvers that have run.
        self.is_certified, self.is_refined = True, False

    @cached_property
    def clock(self) -> Clock:
        """It starts on first use, so that loading a modeling language does not count."""
        return Clock(self.solver, self.settings.time_limit)

    @cached_property
    def route(self) -> Route | None:
        """The way to the LP solver. None is the exact simplex."""
        if self.solver == "simplex":
            return None
        route = selection.nash_route(registry.find(self.solver), self.languages)
        # HiGHS can fail from the last answer's basis, which is nearly singular in a balanced game.
        cold = {"warm_start": False} if route.language == "cvxpy" else {}
        return replace(route, options={**cold, **route.options})

    def equilibrium(self, a: Floats) -> NashAnswer:
        answer = solve_nash(a, self.languages, self._with_time_left())
        self.is_certified &= answer.equilibrium.holds
        return answer

    def solve_lp(self, native: Any) -> None:
        assert self.route is not None
        self.solve(self.solver, self.route, native)

    def solve(self, solver: str, route: Route, native: Any) -> None:
        """Leave some point in the model's variables. Its worth is for a certificate to judge."""
        report = route.solve(solver, native, self._with_time_left())
        self.helpers += [solver] * (solver not in self.helpers)
        if not report.claims_optimal:
            self.clock.check()
        if not report.has_point:
            raise SolverError(
                f"{solver} stopped with the status {report.status} and no mix. Try another "
                "solver, or --verbose (verbose=True) for its log."
            )

    def excuse(self, error: SolverError, instead: str) -> None:
        """Let a direct method take over, but never from a solver that the user has named."""
        may_swap = self.settings.solver == "auto" and self.settings.refine
        if isinstance(error, TimeLimitError) or not may_swap:
            raise error
        self._note(fallback_note(instead, error))

    def note_refinement(self, note: str) -> None:
        self.is_refined = True
        self._note(note)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)

    def _with_time_left(self) -> Settings:
        self.clock.check()
        return replace(self.settings, time_limit=self.clock.seconds_left)
