"""A duel, as a task of a study."""

from dataclasses import replace

import numpy as np

from evenhand.jobs.duel.function import simple_fight
from evenhand.jobs.nash.trial import LinearProgramTask
from evenhand.models.base import languages
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.fight import Fight
from evenhand.problems.examples.built_in import example
from evenhand.problems.examples.planted import Family
from evenhand.solvers import auto
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.rounds import FightSolution, batch_solver, solve_fight, solver_for
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score


class Dueling(LinearProgramTask):
    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        assert trial.hp
        self._hit_chance: float | None = None
        if isinstance(trial.source, Family):
            duel, self._hit_chance = trial.source.duel(trial.seed)
        else:
            assert isinstance(trial.source, Duel)
            duel = trial.source
        self._fight = Fight.of(duel, trial.hp)

    @staticmethod
    def choice_of_auto(trial: Trial) -> str:
        assert trial.hp
        if isinstance(trial.source, Duel):
            return solver_for(Fight.of(trial.source, trial.hp), "auto", languages(trial.modeler))
        return auto.for_duel("auto", languages(trial.modeler), trial.hp).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(trial, source=example("street-fight"), hp=(2, 2))

    def attempt(self, settings: Settings, clock: Clock) -> FightSolution:
        return solve_fight(self._fight, batch_solver(settings, self._languages, self._fight))

    def score(self, answer: FightSolution, accuracy: float) -> Score:
        holds = answer.holds_to(accuracy)
        if self._hit_chance is None:
            return Score(holds, answer.gap)
        off = answer.values() - simple_fight(self._hit_chance, self._fight.size)
        return Score(holds, answer.gap, float(np.abs(off).max()), "planted")
