"""Declare and solve: set one solver up on a problem, and get its raw answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from evenhand.models.balance.base import farthest_offset
from evenhand.models.balance.catalog import Formulation
from evenhand.problems.errors import SolverError
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import LimitedMethod, Method, Solver, stopped
from evenhand.solvers.backends.settings import SolverRun
from evenhand.solvers.balance.core.posed import RESTART, PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.starting_points import first_point, starting_points
from evenhand.solvers.solve import Route, choose

OPAQUE_TOLERANCE = 1e-7  # In levels. No refinement can take an answer onto such constraints.
# In levels from the start. A global solver never finishes on variables that have no bounds. An
# answer that this cuts off fails the certificate.
_GLOBAL_REACH = 10.0


def declare(posed: PosedProblem, solver: Solver) -> "Runner":
    """Return a runner for the solver's direct method if it has one, or else for a model."""
    if not solver.backends and solver.name == posed.settings.solver:
        selection.check_no_modeler(solver, posed.languages)
    if not posed.is_limited:
        if solver.method and selection.has_method(solver, posed.problem.function):
            return _MethodRunner(posed, solver, solver.method)
        return _ModelRunner(posed, solver)
    if solver.limited_method and not posed.needs_model:
        return _LimitedMethodRunner(posed, solver, solver.limited_method)
    if not solver.backends:
        lost = "your objective" if posed.has_own_objective else "the limits or added constraints"
        raise SolverError(
            f"{solver.name} solves no declared model, so it would drop {lost}. Leave the solver "
            "to auto, or name one that takes the model."
        )
    return (OpaqueModelRunner if posed.needs_model else _LimitedModelRunner)(posed, solver)


def choose_model(
    solver: Solver, function: HandicapFunction, models: Sequence[Formulation]
) -> tuple[Formulation, Route]:
    """Return the first model that the solver takes, and its route, or raise `SolverError`."""
    purpose = f"{function.name} handicaps"
    objectives = dict.fromkeys(model.objective for model in models)
    if len(objectives) == 1 or solver.method is None:
        purpose = f"the {listing(objectives, last='or')} model for {purpose}"
    in_one_language = len({model.language for model in models}) == 1
    if in_one_language:
        purpose += f" in {models[0].language}"

    def has_method(other: Solver) -> bool:
        return selection.has_method(other, function) and not in_one_language

    route = choose(models, solver.name, purpose=purpose, has_method=has_method)
    assert isinstance(route.spec, Formulation)
    return route.spec, route


def violates_added(solver: str) -> SolverError:
    return SolverError(
        f"The answer of {solver} breaks the added constraints or the limits. Try another solver, "
        "or tighten its tolerances."
    )


class Runner(ABC):
    """One solver on one problem. Within limits, a time-out returns its best answer so far."""

    uses_start = True

    def __init__(self, posed: PosedProblem, solver: Solver, objective: str | None) -> None:
        self.posed, self.solver, self._objective = posed, solver, objective
        self._language: str | None = None
        self.clock = posed.settings.clock(solver.name, is_search=posed.is_limited)

    def starts(self) -> Iterator[Floats]:
        """Yield our first guess, and then Newton's warm starts if they are needed and allowed."""
        posed = self.posed
        if not posed.is_limited:
            yield posed.solved_problem.start  # Every model and method starts there by itself.
        elif self.solver.is_refiner:
            yield from starting_points(posed.objective, posed.feasible, self.clock)
        else:
            yield first_point(posed.feasible, self.clock, cold=posed.is_restart)
            if posed.settings.refine and not (posed.objective.is_convex or posed.needs_model):
                with posed.settings.log.direct("newton"):
                    warm = starting_points(posed.objective, posed.feasible, self.clock)
                yield from warm

    @abstractmethod
    def solve(self, start: Floats) -> Solution: ...

    def _solution(self, levels: Floats, *notes: str) -> Solution:
        raw = Solution(
            self.posed.feasible.knobs, levels, self.solver.name, self._objective, [*notes]
        )
        raw.modeler = self._language
        return raw if self.posed.is_limited else raw.with_played_levels(levels)


class _MethodRunner(Runner):
    def __init__(self, posed: PosedProblem, solver: Solver, method: Method) -> None:
        super().__init__(posed, solver, objective=None)
        self._method = method

    def solve(self, start: Floats) -> Solution:
        posed, name = self.posed, self.solver.name
        levels = self._method.solve(name, posed.solved_problem, posed.settings, self.clock)
        if not posed.names_objective:
            return self._solution(levels)
        note = f"{name} declares no model. Without limits, all objectives have this one optimum."
        return self._solution(levels, note)


class _LimitedMethodRunner(Runner):
    def __init__(self, posed: PosedProblem, solver: Solver, method: LimitedMethod) -> None:
        if not method.minimizes(posed.objective.name):
            raise SolverError(
                f"{solver.name} does not minimize the {posed.objective.name}. Choose newton, or "
                f"{method.objectives[0]}."
            )
        super().__init__(posed, solver, posed.objective_name)
        self._method = method

    def solve(self, start: Floats) -> Solution:
        posed, name = self.posed, self.solver.name
        question = posed.objective, posed.feasible, start, self.clock
        return self._solution(self._method.solve(name, posed.settings, *question))


class _ModelRunner(Runner):
    _reach: float | None = None

    def __init__(self, posed: PosedProblem, solver: Solver) -> None:
        function, knobs = posed.problem.function, posed.feasible.knobs
        formulation, self._route = choose_model(solver, function, posed.formulations)
        own = posed.model if posed.model and posed.model.language == formulation.language else None
        self._model = own or formulation.declare(
            posed.solved_problem, knobs if posed.is_limited else None
        )
        if posed.is_limited:
            missing = [item for item in posed.feasible.items if not (own and item in posed.added)]
            # A user's objective may want any offset.
            far = np.inf if posed.has_own_objective else farthest_offset(posed.feasible)
            self._model.limit(posed.feasible.only(missing), is_limited=True, far=far)
        elif own and posed.is_restart:
            own.move_to(replace(posed.problem, head_start=RESTART).start)
        backend = self._route.backend
        self.uses_start = "nonlinear" in backend.kinds and not posed.needs_model
        is_convex = formulation.objective == "potential" and not posed.needs_model
        if is_convex and formulation.kind == "nonlinear" and backend.is_global:
            self._route = self._route.with_defaults(backend.for_potential.get(function.name, {}))
            self._reach = _GLOBAL_REACH
        super().__init__(posed, solver, formulation.objective)
        self._language = formulation.language

    def solve(self, start: Floats) -> Solution:
        name, settings, model = self.solver.name, self.posed.settings, self._model
        run = self._run()
        if not run.claims_optimal and (settings.refine or not run.has_point):
            self.clock.check()
        if not run.has_point:
            raise stopped(name, run)
        notes = [] if run.claims_optimal else [f"{name} stopped with the status {run.status}."]
        return self._solution(model.slot_levels()[model.problem.weights > 0], *notes)

    def _run(self) -> SolverRun:
        with self._model.within(self._reach) if self._reach else nullcontext():
            return self._route.solve(self._model.native, self.posed.settings, self.clock)


class _LimitedModelRunner(_ModelRunner):
    def solve(self, start: Floats) -> Solution:
        posed, name, model = self.posed, self.solver.name, self._model
        model.move_to(start)
        run = self._run()
        if not run.has_point:
            self.clock.check()
        # If only the model can read the problem, nothing but the solver says that a point is best.
        is_refused = posed.needs_model and not (run.claims_optimal or self.clock.has_run_out)
        if not run.has_point or is_refused:
            raise stopped(name, run)
        levels = model.knob_levels()
        return self._solution(np.where(np.isnan(levels), start, levels))


class OpaqueModelRunner(_LimitedModelRunner):
    """For the user's own objective, or constraints that are not linear in the knobs alone."""

    def solve(self, start: Floats) -> Solution:
        raw = super().solve(start)
        violation = self.posed.feasible.violation(raw.levels)
        if not self.allows(raw.levels) or violation > OPAQUE_TOLERANCE:
            raise violates_added(raw.solver)
        return raw

    def allows(self, levels: Floats) -> bool:
        """Return whether the levels meet the added constraints, with the user's variables fixed."""
        self._model.move_to(levels)
        return self._model.violation() <= OPAQUE_TOLERANCE * self.posed.problem.function.unit

    def can_allow(self, levels: Floats) -> bool:
        """Return whether the levels meet them, after solving for the user's variables if needed."""
        if not self.allows(levels):
            with self._model.held_at(levels) as native:
                self._route.solve(native, self.posed.settings)
        return self.allows(levels)

    def restore(self, levels: Floats) -> None:
        """Solve again from an earlier answer, to put the user's own variables back."""
        super().solve(levels)
