"""The fit to games, as the posterior mode of a logistic regression:

    minimize    Σ_k games_k·softplus(η_k) − wins_k·η_k  +  ½·Σ_i ((θ − M·θ)_i / spread_i)²
    where       η = X·θ

η_k is the log odds that the first side wins in the log's entry k. θ holds the strengths, counters,
synergies and skills of `Regression`, and M·θ their prior means.
"""

import cvxpy as cp
import numpy as np

from evenhand.problems.fit.regression import Regression
from evenhand.problems.numeric import Floats


class FitModel:
    def __init__(self, problem: Regression) -> None:
        X, M = problem.design().tocoo().tocsr(), problem.means  # Sorted, as solvers want it.
        theta = self._theta = cp.Variable(X.shape[1], name="theta")
        theta.value = np.zeros(theta.size)
        eta = X @ theta
        loss = problem.games @ cp.logistic(eta) - problem.wins @ eta
        priors = cp.sum_squares(cp.multiply(1 / problem.spreads, theta - M @ theta)) / 2
        self.native = cp.Problem(cp.Minimize(loss + priors))

    def theta(self) -> Floats:
        """Return θ, after a solve."""
        return np.asarray(self._theta.value, float)
