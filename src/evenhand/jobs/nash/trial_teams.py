"""The game between teams, as a task of a study."""

import math
from dataclasses import replace

import numpy as np

from evenhand.jobs.nash.trial import gap_score
from evenhand.models.base import ModelSpec
from evenhand.models.nash.specs import BEST_TEAM, CONSTRAINED
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.problems.teams import Pool, pools_of
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.nash.solve import safe_size
from evenhand.solvers.nash.team_certificate import certify_teams
from evenhand.solvers.nash.teams import TeamMix, solve_teams
from evenhand.trials.runs import Trial
from evenhand.trials.task import Score, Task

_DEFAULT_TEAM = 3


class Teams(Task):
    """One LP or, within a budget, all the LPs and MILPs of the double oracle."""

    model = CONSTRAINED.name

    def __init__(self, trial: Trial, solver: Solver) -> None:
        super().__init__(trial, solver)
        self._chart, self._pools = _chart_and_pools(trial)

    @staticmethod
    def models(trial: Trial) -> list[ModelSpec]:
        return [BEST_TEAM if trial.is_integer else CONSTRAINED]

    @staticmethod
    def checked(trial: Trial) -> Trial:
        return replace(trial, is_integer=_chart_and_pools(trial)[1][0].points < math.inf)

    @staticmethod
    def toy(trial: Trial) -> Trial:
        budget = {"costs": [1] * 5, "points": 1} if trial.is_integer else {}
        return replace(Task.toy(trial), arguments={"team": 1, **budget})

    def attempt(self, settings: Settings, clock: Clock) -> list[TeamMix]:
        assert self.route
        return solve_teams(self._chart, self._pools, (), [self.route.language], settings)[1]

    def score(self, answer: list[TeamMix], accuracy: float) -> Score:
        unit = safe_size(self._chart)
        # Without a budget every team costs 0, and so any finite one rules none out.
        pools = [x if x.points < math.inf else replace(x, points=1) for x in self._pools]
        found = certify_teams(self._chart / unit, pools, *(mix.shares for mix in answer))
        return gap_score(self._chart, unit, found, accuracy)


def _chart_and_pools(trial: Trial) -> tuple[Floats, list[Pool]]:
    source, given = trial.source, trial.arguments.get
    game = Game(source.nash(trial.seed)[0]) if isinstance(source, Family) else source
    assert isinstance(game, Game)
    asked = given("team", _DEFAULT_TEAM), given("copies"), given("costs"), given("points")
    return np.asarray(game.payoffs), pools_of({"row": game.rows, "col": game.cols}, *asked)
