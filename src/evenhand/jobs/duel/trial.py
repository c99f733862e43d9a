"""A duel, as a task of a study."""

from dataclasses import replace
from itertools import product
from typing import Any

import numpy as np

from evenhand.jobs.duel.function import simple_fight
from evenhand.jobs.nash.trial import NashLPTask
from evenhand.models.base import languages
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.fight import Fight, check_states
from evenhand.problems.examples.built_in import example
from evenhand.problems.examples.planted import Family, hit_chance
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.rounds import FightSolution, batch_solver, solve_fight, solver_for
from evenhand.solvers.nash.certificate import as_mix
from evenhand.trials.planted import PlantedProblem, Planting
from evenhand.trials.runs import Trial, shape_of
from evenhand.trials.task import Score


class Dueling(NashLPTask):
    counts_iterations = False

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        assert trial.hp
        self._languages = languages(trial.modeler)
        self._hit_chance: float | None = None
        if isinstance(trial.source, Family):
            duel, self._hit_chance = trial.source.duel(trial.seed)
        else:
            assert isinstance(trial.source, Duel)
            duel = trial.source
        self._fight = Fight.of(duel, trial.hp)

    @staticmethod
    def checked(trial: Trial) -> Trial:
        assert trial.hp
        if isinstance(trial.source, Duel):
            Fight.of(trial.source, trial.hp).check_size()
        else:
            check_states(trial.hp[0] * trial.hp[1], sum(shape_of(trial.source)))
        return trial

    @classmethod
    def choice_of_auto(cls, trial: Trial) -> str:
        assert trial.hp
        if isinstance(trial.source, Duel):
            return solver_for(Fight.of(trial.source, trial.hp), "auto", languages(trial.modeler))
        return auto.for_duel("auto", languages(trial.modeler), trial.hp).solver

    @staticmethod
    def toy(trial: Trial) -> Trial:
        return replace(trial, source=example("street-fight"), arguments={"hp": (2, 2)})

    def attempt(self, settings: Settings, clock: Clock) -> FightSolution:
        return solve_fight(self._fight, batch_solver(settings, self._languages, self._fight))

    def score(self, answer: FightSolution, accuracy: float) -> Score:
        score = Score(answer.holds_to(accuracy), answer.gap, relative=answer.gap)
        if self._hit_chance is None:
            return score
        off = answer.values() - simple_fight(self._hit_chance, self._fight.size)
        return replace(score, distance=float(np.abs(off).max()), reference="planted")


def _draw(family: Family, trial: Trial) -> dict[str, Any]:
    game, rows, cols = family.nash(trial.seed)
    chart = hit_chance(game) * game
    return {"chart": chart, "planted_rows": rows, "planted_cols": cols, "hp": trial.hp}


def _score_outside(planted: PlantedProblem, rows: Floats, cols: Floats, accuracy: float) -> Score:
    values, gap = _played_out(planted, rows, cols)
    best, _ = _played_out(planted, planted.planted_rows, planted.planted_cols)
    return Score(gap <= accuracy, gap, float(np.abs(values - best).max()), "planted", relative=gap)


def _played_out(problem: PlantedProblem, rows: Floats, cols: Floats) -> tuple[Floats, float]:
    """Return the row fighter's chances by hit points, and the largest gap at any state."""
    assert problem.hp
    hp, hits = problem.hp, problem.chart
    rows, cols = (np.broadcast_to(mixes, (*hp, mixes.shape[-1])) for mixes in (rows, cols))
    values, gaps = np.zeros((hp[0] + 1, hp[1] + 1)), np.zeros(hp)
    values[1:, 0] = 1
    for i, j in product(*map(range, hp)):
        x, y = as_mix(rows[i, j]), as_mix(cols[i, j])
        stage = hits * values[i + 1, j] + (1 - hits) * values[i, j + 1]
        values[i + 1, j + 1], gaps[i, j] = x @ stage @ y, (stage @ y).max() - (x @ stage).min()
    return values, float(gaps.max(initial=0))


PLANTING = Planting(_draw, _score_outside)
