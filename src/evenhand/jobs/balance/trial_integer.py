"""Balancing in whole steps or with few changes, as a task of a study."""

from dataclasses import replace

from evenhand.jobs.balance.trial_limited import LimitedBalancing, limited_problem
from evenhand.models.base import ModelSpec, languages
from evenhand.models.integer.program import INTEGER_MODEL
from evenhand.problems.limits.discrete import Step
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance.certification import certify
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.discrete.search import search
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task

_SEARCH = Solver(auto.SEARCH)


class IntegerBalancing(Task):
    """A MILP solver works alone, and so does our search. Both keep their own tolerances."""

    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self.objective, self._posed = trial.objective, limited_problem(trial)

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
        feasible = limited_problem(trial).feasible
        return auto.for_integer("auto", languages(None), feasible, trial.time_limit).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        toy = LimitedBalancing.toy(trial)
        assert toy.limits
        return replace(toy, limits=replace(toy.limits, limits=(*toy.limits.limits, Step(0.1))))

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
