"""Balancing within design limits or within a tolerance, as tasks of a study."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.balance.trial import Balancing, balancing_problem
from evenhand.models.balance.catalog import TOTAL_CHANGE, Formulation, formulations
from evenhand.models.base import ModelSpec, languages
from evenhand.models.integer.program import INTEGER_MODEL
from evenhand.problems.balance.build import to_tolerance
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.continuous import Bounds
from evenhand.problems.limits.discrete import Step
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import LimitedMethod, Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance import within
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.core.stationarity import is_stationary, kkt_fit, stationarity_for
from evenhand.solvers.balance.direct.scipy_ import least_total_change
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.discrete.search import search
from evenhand.solvers.balance.posing import checked_limits, with_limits
from evenhand.solvers.balance.runners import choose_model
from evenhand.trials.runs import LimitSet, Trial
from evenhand.trials.task import Score, Task

_SEARCH = Solver(auto.SEARCH)


class LimitedBalancing(Task):
    """Every solver minimizes the trial's objective, once, from the same point within the limits."""

    _method: LimitedMethod | None
    models = staticmethod(Balancing.models)

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert trial.objective
        function, self.objective = trial.function, trial.objective
        models = formulations(function, trial.objective)
        if solver.backends:
            _, self.route = choose_model(solver, function, models)
        elif not self.has_method(solver, trial):
            raise SolverError(f"{solver.name} can't minimize {trial.objective} within limits.")
        self._method = solver.limited_method
        self.counts_iterations = bool(self._method and self._method.counts_iterations)
        # Our own methods report the iterates of their subproblems.
        self.judges_iterates = trial.added is not None
        self._posed = _limited_problem(trial)
        self._start = first_point(self._posed.feasible)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        problem, _ = balancing_problem(trial)
        return replace(trial, is_integer=balance_limits(problem, trial.stated_limits).is_integer)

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
        if self.route is None:
            return self._by_method(settings, clock)
        assert isinstance(self.route.spec, Formulation)
        model = self.route.spec.declare_within(self._posed.feasible, self._start)
        self._solve_declared(model.native, settings, clock)
        return np.where(np.isnan(z := model.knob_levels()), self._start, z)

    def _by_method(self, settings: Settings, clock: Clock) -> Floats:
        assert self._method
        question = self._posed.objective, self._posed.feasible, self._start.copy(), clock
        return self._method.solve(settings.solver, settings, *question)

    def certify(self, answer: Floats, accuracy: float) -> Score:
        objective, feasible = self._posed.objective, self._posed.feasible
        posed = replace(self._posed, accuracy=accuracy)
        found = certify(posed, Solution(feasible.knobs, answer, "the solver", objective.name))
        holds = found.status != "inaccurate"
        violation, error = (
            feasible.violation(answer),
            found.certificate.residual / posed.problem.scale,
        )
        if found.status != "balanced":
            error = kkt_fit(objective, feasible, answer, stationarity_for(accuracy))[1]
        return Score(
            holds,
            found.certificate.residual,
            is_closest=found.status == "closest",
            reason=None if holds else _why_uncertified(violation, accuracy),
            relative=max(violation, error),
        )

    def score(self, answer: Floats, accuracy: float) -> Score:
        objective, feasible = self._posed.objective, self._posed.feasible
        score = self.certify(answer, accuracy)
        if objective.name != "potential":  # Only the potential is sure to have one optimum.
            return score
        best = descend(objective, feasible, self._start.copy(), Clock("newton", None))
        if not is_stationary(objective, feasible, best):
            return score
        off = feasible.knobs.slot_levels(answer) - feasible.knobs.slot_levels(best)
        return score.off_by(feasible.knobs.problem, off, "newton")


class IntegerBalancing(Task):
    """A MILP solver works alone, and so does our search. Both keep their own tolerances."""

    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self.objective, self._posed = trial.objective, _limited_problem(trial)

    @staticmethod
    def shared_objective(trial: Trial) -> str:
        return "least-squares"

    @staticmethod
    def solvers() -> list[Solver]:
        return [*registry.registered(), _SEARCH]

    @staticmethod
    def find(name: str) -> Solver:
        return _SEARCH if name == auto.SEARCH else registry.find(name)

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [INTEGER_MODEL]

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver is _SEARCH

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        feasible = _limited_problem(trial).feasible
        return auto.for_integer("auto", languages(None), feasible, trial.time_limit).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        toy = LimitedBalancing.toy(trial)
        return replace(toy, limits=LimitSet("toy", (*toy.stated_limits, Step(0.1))))

    def attempt(self, settings: Settings, clock: Clock) -> Solution:
        return search(replace(self._posed, settings=settings.restarted()))

    def score(self, answer: Solution, accuracy: float) -> Score:
        found, scale = certify(self._posed, answer), self._posed.problem.scale
        return Score(
            found.status != "inaccurate",
            found.certificate.residual,
            is_closest=found.status == "closest",
            is_unproved=found.status == "closest" and not found.is_proved_best,
            objective_value=self._posed.objective.value(found.levels) * scale,
            bound=None if found.bound is None else found.bound * scale,
        )


class BalancingWithin(LimitedBalancing):
    """The least patch within a tolerance."""

    counts_iterations = False
    objective = TOTAL_CHANGE

    def __init__(self, trial: Trial, solver: Solver) -> None:
        if trial.objective != TOTAL_CHANGE:
            raise SolverError(f"A tolerance has the objective {TOTAL_CHANGE}. Name no other.")
        self._posed, self._method = _problem_within(trial), solver.limited_method
        self.route = within.route_for(self._posed, solver.name)
        self._start = first_point(self._posed.feasible)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        _problem_within(trial)
        return trial

    @staticmethod
    def shared_objective(trial: Trial) -> str:
        return TOTAL_CHANGE

    @staticmethod
    def models(trial: Trial) -> list[Formulation]:
        return formulations(trial.function, TOTAL_CHANGE)

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver.name == auto.SLSQP

    @classmethod
    def suits(cls, solver: Solver, trial: Trial) -> bool:
        return trial.objective in (None, TOTAL_CHANGE) and super().suits(solver, trial)

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        return within.choice_for(_problem_within(trial)).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(Task.toy(trial), limits=None, arguments={"within": 0.01})

    def _by_method(self, settings: Settings, clock: Clock) -> Floats:
        return least_total_change(self._posed.feasible, self._start, clock, **self.passed(settings))

    def score(self, answer: Floats, accuracy: float) -> Score:
        posed, knobs = replace(self._posed, accuracy=accuracy), self._posed.feasible.knobs
        found = Solution(knobs, answer, "the solver", TOTAL_CHANGE)
        fault = within.fault_of(posed, found)
        if not (fault or within.is_stationary(posed, found)):
            fault = "a smaller patch is near"
        return Score(
            fault is None,
            found.certificate.residual,
            reason=fault and f"Its answer is not certified: {fault}.",
            objective_value=knobs.total_change(answer) * knobs.units.unit,
        )


def _problem_within(trial: Trial) -> PosedProblem:
    problem, _ = balancing_problem(trial)
    sure_win = problem.function.sure_win(problem.game)
    problem = replace(problem, within=to_tolerance(trial.arguments["within"], sure_win))
    return within.pose_within(balance_limits(problem, trial.stated_limits), trial.untimed)


def _limited_problem(trial: Trial) -> PosedProblem:
    feasible = checked_limits(balancing_problem(trial)[0], trial.stated_limits)
    return with_limits(PosedProblem(feasible, trial.objective, trial.untimed, names_objective=True))


def _why_uncertified(violation: float, accuracy: float) -> str:
    if violation > accuracy:
        return f"Its answer violates a limit by {violation:.0e}."
    return "Its answer satisfies the limits, but is not the best within them."
