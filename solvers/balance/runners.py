"""Declare and solve: set one solver up on a job, and get its raw answers."""

from abc import ABC, abstractmethod
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends import selection
from evenhand.solvers.backends.base import LimitedMethod, Method, Solver, stopped
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.job import Job
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.starting_points import starting_points

OPAQUE_TOLERANCE = 1e-7  # In levels. No refinement can take an answer onto such constraints.


def declare(job: Job, solver: Solver) -> "Runner":
    """A direct method if the solver has one for this job, and otherwise a declared model."""
    if not job.is_limited:
        if solver.method and selection.has_method(solver, job.problem.function):
            return _MethodRunner(job, solver, solver.method)
        return _ModelRunner(job, solver)
    if solver.limited_method and not job.has_opaque_constraints:
        return _LimitedMethodRunner(job, solver, solver.limited_method)
    if not solver.backends:
        raise SolverError(
            f"{solver.name} solves no declared model, so it would drop the limits or added "
            "constraints. Leave the solver to auto, or name one that takes the model."
        )
    return (OpaqueModelRunner if job.has_opaque_constraints else _LimitedModelRunner)(job, solver)


class Runner(ABC):
    """One solver on one job. Its clock starts once the model is declared."""

    def __init__(self, job: Job, solver: Solver, objective: str | None) -> None:
        self.job, self.solver, self._objective = job, solver, objective
        self.clock = Clock(solver.name, job.settings.time_limit)

    def starts(self) -> list[Floats]:
        job = self.job
        if job.is_limited:
            return starting_points(job.objective, job.feasible, self.clock)
        return [job.solved_problem.start]  # Every model and method sets out from it by itself.

    @abstractmethod
    def solve(self, start: Floats) -> Solution: ...

    def _solution(self, levels: Floats, *notes: str) -> Solution:
        raw = Solution(self.job.feasible.knobs, levels, self.solver.name, self._objective, [*notes])
        return raw if self.job.is_limited else raw.with_played_levels(levels)


class _MethodRunner(Runner):
    def __init__(self, job: Job, solver: Solver, method: Method) -> None:
        super().__init__(job, solver, objective=None)
        self._method = method

    def solve(self, start: Floats) -> Solution:
        job, name = self.job, self.solver.name
        levels = self._method.solve(name, job.solved_problem, job.settings, self.clock)
        note = f"{name} declares no model. Without limits, all objectives have this one optimum."
        return self._solution(levels, *[note] * job.names_objective)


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
    def __init__(self, job: Job, solver: Solver) -> None:
        formulation, self._backend = selection.balance_backend(
            solver, job.problem.function, job.formulations
        )
        self._model = job.model or formulation.declare(job.solved_problem)
        if job.is_limited:
            missing = [item for item in job.feasible.items if item not in job.added]
            self._model.limit(job.feasible.only(missing), is_limited=True)
        self._model_name = formulation.objective
        super().__init__(job, solver, formulation.objective)

    def solve(self, start: Floats) -> Solution:
        name, settings, model = self.solver.name, self.job.settings, self._model
        run = self._backend.solve(name, self._model_name, model.native, settings)
        if not run.claims_optimal and (settings.refine or not run.has_point):
            self.clock.check()
        if not run.has_point:
            raise stopped(name, run)
        notes = [] if run.claims_optimal else [f"{name} stopped with the status {run.status}."]
        return self._solution(model.slot_levels()[model.problem.weights > 0], *notes)


class _LimitedModelRunner(_ModelRunner):
    def solve(self, start: Floats) -> Solution:
        job, name, model = self.job, self.solver.name, self._model
        model.move_to(start)
        settings = replace(job.settings, time_limit=self.clock.seconds_left)
        run = self._backend.solve(name, self._model_name, model.native, settings)
        if not run.claims_optimal:
            self.clock.check()
        # Under opaque constraints, the solver's word is all that says that a point is the best.
        if not run.has_point or (job.has_opaque_constraints and not run.claims_optimal):
            raise stopped(name, run)
        levels = model.knob_levels()
        return self._solution(np.where(np.isnan(levels), start, levels))


class OpaqueModelRunner(_LimitedModelRunner):
    """For added constraints that are not linear in the knobs alone. Only the model knows them."""

    def starts(self) -> list[Floats]:
        return super().starts()[:1]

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
