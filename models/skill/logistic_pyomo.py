"""The fit at equal skill in Pyomo, as `logistic_cvxpy` explains it:

minimize    Σ_k games_k·softplus(η_k) − wins_k·η_k  +  ½·Σ_i ((θ − M·θ)_i / spread_i)²
where       η = X·θ
"""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.skill.base import DeclaredSkill
from evenhand.models.sparse_pyomo import line_times
from evenhand.problems.numeric import Floats
from evenhand.problems.uncertainty.skill_problem import SkillProblem


class EqualSkillFit(DeclaredSkill):
    def __init__(self, problem: SkillProblem) -> None:
        model = self.native = pyo.ConcreteModel("Equal skill")
        theta = model.theta = pyo.Var(range(len(problem.spreads)), initialize=0.0)

        def loss(k: int) -> Any:
            eta = line_times(problem.design, k, theta)
            games, wins = float(problem.games[k]), float(problem.wins[k])
            return games * pyo.log(1 + pyo.exp(eta)) - wins * eta

        def prior(i: int) -> Any:
            mean = line_times(problem.means, i, theta)
            return ((theta[i] - mean) / float(problem.spreads[i])) ** 2 / 2

        lines = range(len(problem.games))
        model.objective = pyo.Objective(expr=sum(map(loss, lines)) + sum(map(prior, theta)))

    def theta(self) -> Floats:
        return np.array([one.value for one in self.native.theta.values()], float)
