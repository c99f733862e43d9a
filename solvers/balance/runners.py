"""Declare and solve: set one solver up on a job, and get its raw answers."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import replace

import numpy as np

from evenhand.models.balance.normalization import farthest_offset
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import LimitedMethod, Method, Solver, stopped
from evenhand.solvers.backends.settings import SolverRun
from evenhand.solvers.balance.core.job import RESTART, Job
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.starting_points import first_point, starting_points

OPAQUE_TOLERANCE = 1e-7  # In levels. No refinement can take an answer onto such constraints.
# In levels from the start. A global solver never finishes on variables that have no bounds. An
# answer that this cuts off fails the certificate.
_GLOBAL_REACH = 10.0


def declare(job: Job, solver: Solver) -> "Runner":
    """A direct method if the solver has one for this job, and otherwise a declared model."""
    if not solver.backends and solver.name == job.settings.solver:
        selection.check_no_modeler(solver, job.languages)
    if not job.is_limited:
        if solver.method and selection.has_method(solver, job.problem.function):
            return _MethodRunner(job, solver, solver.method)
        return _ModelRunner(job, solver)
    if solver.limited_method and not job.needs_model:
        return _LimitedMethodRunner(job, solver, solver.limited_method)
    if not solver.backends:
        lost = "your objective" if job.has_own_objective else "the limits or added constraints"
        raise SolverError(
            f"{solver.name} solves no declared model, so it would drop {lost}. Leave the solver "
            "to auto, or name one that takes the model."
        )
    return (OpaqueModelRunner if job.needs_model else _LimitedModelRunner)(job, solver)


class Runner(ABC):
    """One solver on one job. Within limits, its best answer so far will do when time runs out."""

    uses_start = True

    def __init__(self, job: Job, solver: Solver, objective: str | None) -> None:
        self.job, self.solver, self._objective = job, solver, objective
        self._language: str | None = None
        self.clock = job.settings.clock(solver.name, is_search=job.is_limited)

    def starts(self) -> Iterator[Floats]:
        """Our first guess comes first. Newton's follow only if they are needed and allowed."""
        job = self.job
        if not job.is_limited:
            yield job.solved_problem.start  # Every model and method sets out from it by itself.
        elif self.solver.is_refiner:
            yield from starting_points(job.objective, job.feasible, self.clock)
        else:
            yield first_point(job.feasible, self.clock, cold=job.is_restart)
            if job.settings.refine and not (job.objective.is_convex or job.needs_model):
                with job.settings.log.direct("newton"):
                    warm = starting_points(job.objective, job.feasible, self.clock)
                yield from warm

    @abstractmethod
    def solve(self, start: Floats) -> Solution: ...

    def _solution(self, levels: Floats, *notes: str) -> Solution:
        raw = Solution(self.job.feasible.knobs, levels, self.solver.name, self._objective, [*notes])
        raw.modeler = self._language
        return raw if self.job.is_limited else raw.with_played_levels(levels)


class _MethodRunner(Runner):
    def __init__(self, job: Job, solver: Solver, method: Method) -> None:
        super().__init__(job, solver, objective=None)
        self._method = method

    def solve(self, start: Floats) -> Solution:
        job, name = self.job, self.solver.name
        levels = self._method.solve(name, job.solved_problem, job.settings, self.clock)
        if not job.names_objective:
            return self._solution(levels)
        note = f"{name} declares no model. Without limits, all objectives have this one optimum."
        return self._solution(levels, note)


class _LimitedMethodRunner(Runner):
    def __init__(self, job: Job, solver: Solver, method: LimitedMethod) -> None:
        if not method.minimizes(job.objective.name):
            raise SolverError(
                f"{solver.name} does not minimize the {job.objective.name}. Choose newton, or "
                f"{method.objectives[0]}."
            )
        super().__init__(job, solver, job.objective_name)
        self._method = method

    def solve(self, start: Floats) -> Solution:
        job, name = self.job, self.solver.name
        question = job.objective, job.feasible, start, self.clock
        return self._solution(self._method.solve(name, job.settings, *question))


class _ModelRunner(Runner):
    _reach: float | None = None

    def __init__(self, job: Job, solver: Solver) -> None:
        formulation, self._backend = selection.balance_backend(
            solver, job.problem.function, job.formulations
        )
        own = job.model if job.model and job.model.language == formulation.language else None
        self._model = own or formulation.declare(job.solved_problem)
        if job.is_limited:
            missing = [item for item in job.feasible.items if not (own and item in job.added)]
            # A user's objective may want any offset.
            far = np.inf if job.has_own_objective else farthest_offset(job.feasible)
            self._model.limit(job.feasible.only(missing), is_limited=True, far=far)
        elif own and job.is_restart:
            own.move_to(replace(job.problem, head_start=RESTART).start)
        self.uses_start = "nonlinear" in self._backend.kinds and not job.needs_model
        is_convex = formulation.objective == "potential" and not job.needs_model
        if is_convex and formulation.kind == "nonlinear" and self._backend.is_global:
            more = self._backend.for_potential.get(job.problem.function.name, {})
            self._backend = replace(self._backend, options={**self._backend.options, **more})
            self._reach = _GLOBAL_REACH
        super().__init__(job, solver, formulation.objective)
        self._model_name, self._language = formulation.objective, formulation.language

    def solve(self, start: Floats) -> Solution:
        name, settings, model = self.solver.name, self.job.settings, self._model
        run = self._run()
        if not run.claims_optimal and (settings.refine or not run.has_point):
            self.clock.check()
        if not run.has_point:
            raise stopped(name, run)
        notes = [] if run.claims_optimal else [f"{name} stopped with the status {run.status}."]
        return self._solution(model.slot_levels()[model.problem.weights > 0], *notes)

    def _run(self) -> SolverRun:
        settings = replace(self.job.settings, time_limit=self.clock.seconds_left)
        with self._model.within(self._reach) if self._reach else nullcontext():
            name, native = self.solver.name, self._model.native
            return self._backend.solve(name, self._model_name, native, settings)


class _LimitedModelRunner(_ModelRunner):
    def solve(self, start: Floats) -> Solution:
        job, name, model = self.job, self.solver.name, self._model
        model.move_to(start)
        run = self._run()
        if not run.has_point:
            self.clock.check()
        # If only the model can read the job, the solver's word is all that a point is the best.
        is_refused = job.needs_model and not (run.claims_optimal or self.clock.has_run_out)
        if not run.has_point or is_refused:
            raise stopped(name, run)
        levels = model.knob_levels()
        return self._solution(np.where(np.isnan(levels), start, levels))


class OpaqueModelRunner(_LimitedModelRunner):
    """For the user's own objective, or constraints that are not linear in the knobs alone."""

    def solve(self, start: Floats) -> Solution:
        raw = super().solve(start)
        violation = self.job.feasible.violation(raw.levels)
        if not self.allows(raw.levels) or violation > OPAQUE_TOLERANCE:
            raise SolverError(
                f"The answer of {raw.solver} breaks the added constraints or the limits. Try "
                "another solver, or tighten its tolerances."
            )
        return raw

    def allows(self, levels: Floats) -> bool:
        """With the user's own variables where they are now."""
        self._model.move_to(levels)
        return self._model.violation() <= OPAQUE_TOLERANCE * self.job.problem.function.unit

    def can_allow(self, levels: Floats) -> bool:
        """It moves the user's own variables to suit these levels, if that is needed."""
        if not self.allows(levels):
            with self._model.held_at(levels) as native:
                self._backend.solve(self.solver.name, self._model_name, native, self.job.settings)
        return self.allows(levels)

    def restore(self, levels: Floats) -> None:
        """Solve again from an earlier answer, to put the user's own variables back."""
        super().solve(levels)
