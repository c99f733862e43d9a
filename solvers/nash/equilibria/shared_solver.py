"""The many solves behind one answer share a solver, a time limit and their notes."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property
from typing import Any

from evenhand.models.base import Language
from evenhand.models.nash.specs import NASH, RANGE
from evenhand.problems.errors import TimeLimitError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import stopped
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash.exact_simplex import exact_stage
from evenhand.solvers.nash.solve import NashSolution, choice_for, solve_nash
from evenhand.solvers.solve import Route, choose


class SharedSolver:
    def __init__(self, languages: Sequence[Language], settings: Settings) -> None:
        self.languages, self.settings = languages, settings
        self.choice = choice_for(NASH, "simplex", languages, settings)  # For the LPs.
        self.solver = self.choice.solver
        self.notes: list[str] = []
        self.credited: list[str] = []  # Those who found a part of the answer.
        self.is_certified, self.is_refined = True, False
        self._exact_seconds = 0.0

    @cached_property
    def clock(self) -> Clock:
        """It starts on first use, so that loading a modeling language does not count."""
        return Clock(self.solver, self.settings.time_limit)

    @cached_property
    def range_route(self) -> Route | None:
        """The route for range LPs, or None for the exact simplex."""
        if registry.find(self.solver).is_simplex:
            return None
        route = choose(RANGE, self.solver, self.languages)
        # HiGHS can fail from the last answer's basis, which is nearly singular in a balanced game.
        return route.with_defaults({"warm_start": False}) if route.language == "cvxpy" else route

    def equilibrium(self, a: Floats) -> NashSolution:
        self.clock.check()
        timed = replace(self.settings, time_limit=self.clock.seconds_left)
        try:
            answer = solve_nash(a, self.languages, timed, prefers_vertex=True)
        except TimeLimitError:
            self.clock.check()  # Its message has the user's limit, and not what was left of it.
            raise
        self.is_certified &= answer.equilibrium.holds
        self.credit(answer.solver)
        return answer

    @contextmanager
    def exactly(self) -> Iterator[Clock]:
        """Start a stage of exact arithmetic. All of them share one bound on their time."""
        start = time.monotonic()
        is_named, spent = self.settings.solver == "simplex", self._exact_seconds
        with exact_stage(self.settings, self.clock, is_asked_for=is_named, spent=spent) as clock:
            yield clock
        self._exact_seconds += time.monotonic() - start

    def solve(self, route: Route, native: Any) -> None:
        """Leave some point in the model's variables, or raise. The caller certifies it."""
        self.clock.check()
        run = route.solve(native, self.settings, self.clock)
        if not run.claims_optimal:
            self.clock.check()
        if not run.has_point:
            raise stopped(route.solver, run, "mix")

    def credit(self, solver: str, notes: Sequence[str] = ()) -> None:
        if solver not in self.credited:
            self.credited.append(solver)
        for note in notes:
            self._note(note)

    def note_refinement(self, note: str) -> None:
        self.is_refined = True
        self._note(note)

    def _note(self, note: str) -> None:
        if note not in self.notes:
            self.notes.append(note)
