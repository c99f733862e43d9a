"""The fit of a log at equal skill, as a task of a study."""

from dataclasses import replace

import numpy as np
from scipy.special import expit

from evenhand.models.base import ModelSpec, languages
from evenhand.models.fit import FitModel
from evenhand.problems.errors import SolverError
from evenhand.problems.fit.matches import without_markers
from evenhand.problems.fit.regression import regression
from evenhand.problems.matches import Matches
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.fit.learning import learn_priors
from evenhand.solvers.fit.newton import Newton
from evenhand.solvers.fit.solve import FIT, MOST_DECLARED_RECORDS, check_declarable
from evenhand.trials.runs import Trial, shape_of
from evenhand.trials.task import Score, Task

_FULL_PRECISION = 1e-16  # For each game. The gap is a square, so this is well within reach.
_TOY_LOG = Matches(
    names=("A", "B"),
    members=np.array([[[0], [1]], [[1], [0]]]),
    results=np.array([[2.0, 1, 0], [1, 2, 0]]),
    players=np.array([[[0], [1]], [[0], [1]]]),
)


class SkillFitting(Task):
    """The priors' spreads are learned first, and untimed, so that all solve one problem from 0."""

    model = FIT.name

    def __init__(self, trial: Trial, solver: Solver) -> None:
        assert isinstance(trial.source, Matches)
        problem = regression(without_markers(trial.source, []))
        super().__init__(trial, solver)
        if self.route:
            check_declarable(problem)
        elif trial.options:
            raise SolverError(f"{solver.name} takes no options for this fit. Leave them out.")
        self._reference, self._games = Newton(problem), float(problem.games.sum())
        learn_priors(self._reference)
        self._reference.converge(_FULL_PRECISION * self._games)
        self._problem = self._reference.problem

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [FIT]

    @staticmethod
    def has_method(solver: Solver, trial: Trial) -> bool:
        return solver.is_refiner

    @classmethod
    def suits(cls, solver: Solver, trial: Trial) -> bool:
        is_small = shape_of(trial.source)[0] <= MOST_DECLARED_RECORDS
        return super().suits(solver, trial) if is_small else solver.is_refiner

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        return auto.for_skill("auto", FIT, languages(trial.modeler)).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(trial, source=_TOY_LOG)

    def attempt(self, settings: Settings, clock: Clock) -> Floats:
        if self.route is None:
            newton = Newton(self._problem)
            newton.converge(_FULL_PRECISION * self._games, clock)
            return newton.theta
        model = FitModel(self._problem)
        self._solve_declared(model.native, settings, clock)
        return model.theta()

    def score(self, answer: Floats, accuracy: float) -> Score:
        problem = self._problem
        gap = problem.gap(problem.gradient(answer, problem.chances(answer))) / self._games
        own, best = (expit(problem.log_odds(theta)) for theta in (answer, self._reference.theta))
        return Score(gap <= accuracy, gap, float(np.abs(own - best).max()), "newton", relative=gap)
