"""Balancing within design limits, as a task of a study."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.balance.trial import Balancing, balancing_problem
from evenhand.models.balance.catalog import formulations
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.continuous import Bounds
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import LimitedMethod, Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.core.stationarity import is_stationary
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.posing import checked_limits, with_limits
from evenhand.solvers.balance.runners import choose_model
from evenhand.trials.runs import LimitSet, Trial
from evenhand.trials.task import Score, Task


class LimitedBalancing(Task):
    """Every solver minimizes the trial's objective, once, from the same point within the limits."""

    _method: LimitedMethod | None
    models = staticmethod(Balancing.models)

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert trial.objective
        function, self.objective = trial.function, trial.objective
        models = formulations(function, trial.objective)
        if solver.backends:
            self._formulation, self.route = choose_model(solver, function, models)
        elif not self.has_method(solver, trial):
            raise SolverError(f"{solver.name} can't minimize {trial.objective} within limits.")
        self._method = solver.limited_method
        self.counts_iterations = bool(self._method and self._method.counts_iterations)
        self._posed = limited_problem(trial)
        self._start = first_point(self._posed.feasible)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        assert trial.limits
        problem, _ = balancing_problem(trial.source, trial.function, trial.seed, trial.start)
        return replace(trial, is_integer=balance_limits(problem, trial.limits.limits).is_integer)

    @staticmethod
    def shared_objective(trial: Trial) -> str:
        return formulations(trial.function)[0].objective

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return bool(solver.limited_method and solver.limited_method.minimizes(trial.objective))

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        return Balancing.choice_of_auto(trial)

    @staticmethod
    def toy(trial: Trial) -> Trial:
        unchanged = trial.function.unchanged
        bounds = Bounds(unchanged - 0.1, unchanged + 0.1)
        return replace(Task.toy(trial), limits=LimitSet("toy", (bounds,)))

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        posed = self._posed
        if self.route is None:
            assert self._method
            start = self._start.copy()
            return self._method.solve(
                settings.solver, settings, posed.objective, posed.feasible, start, clock
            )
        model = self._formulation.declare(posed.problem, posed.feasible.knobs)
        model.limit(posed.feasible, is_limited=True)
        model.move_to(self._start)
        self._solve_declared(model.native, settings, clock)
        return np.where(np.isnan(z := model.knob_levels()), self._start, z)

    def score(self, answer: Floats, accuracy: float) -> Score:
        objective, feasible = self._posed.objective, self._posed.feasible
        posed = replace(self._posed, accuracy=accuracy)
        found = certify(posed, Solution(feasible.knobs, answer, "the solver", objective.name))
        holds = found.status != "inaccurate"
        score = Score(
            holds,
            found.certificate.residual,
            is_closest=found.status == "closest",
            reason=None if holds else _why_uncertified(feasible.violation(answer), accuracy),
        )
        if objective.name != "potential":  # Only the potential is sure to have one optimum.
            return score
        best = descend(objective, feasible, self._start.copy(), Clock("newton", None))
        if not is_stationary(objective, feasible, best):
            return score
        off = feasible.knobs.slot_levels(answer) - feasible.knobs.slot_levels(best)
        return score.off_by(feasible.knobs.problem, off, "newton")


def limited_problem(trial: Trial) -> PosedProblem:
    assert trial.limits
    problem, _ = balancing_problem(trial.source, trial.function, trial.seed, trial.start)
    raw = Settings(trial.solver, {}, None, verbose=False, refine=False)
    feasible = checked_limits(problem, trial.limits.limits)
    return with_limits(PosedProblem(feasible, trial.objective, names_objective=True, settings=raw))


def _why_uncertified(violation: float, accuracy: float) -> str:
    if violation > accuracy:
        return f"Its answer violates a limit by {violation:.0e}."
    return "Its answer satisfies the limits, but is not the best within them."
