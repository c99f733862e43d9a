"""Newton's method for the fit, with conjugate gradients for its steps."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from evenhand.problems.numeric import Floats
from evenhand.problems.uncertainty.skill_problem import SkillProblem
from evenhand.solvers.backends.settings import Clock

# In log probability. It puts every estimate within about 2% of its standard error of the best.
TOLERANCE = 1e-4
_MOST_STEPS = 100
_MOST_SPREAD_STEPS = 12
_SETTLED = 0.05  # A relative change in a spread that is not worth another step.
# With less for the matchups, a lone hard counter would be shrunk towards the rest.
_SPREAD_RANGES = {"matchups": (0.25, 2.0), "skills": (0.25, 3.0)}


class Newton:
    """Newton's method at the iterate `theta`. Learning the spreads replaces its `problem`."""

    def __init__(self, problem: SkillProblem) -> None:
        self.problem, self._squared_means = problem, problem.means.power(2)
        self.move_to(np.zeros(len(problem.spreads)))

    def move_to(self, theta: Floats) -> None:
        self.theta, self._chances = theta, self.problem.chances(theta)
        self._gradient = self.problem.gradient(theta, self._chances)

    def learn_spreads(self, kinds: list[str]) -> None:
        """Set these kinds' prior spreads by empirical Bayes, with MacKay's update.

        A variance is the sum of squared deviations over the effective number of parameters.
        """
        for _ in range(_MOST_SPREAD_STEPS):
            information = self._step()
            problem, spreads = self.problem, self.problem.spreads.copy()
            squares = problem.deviations(self.theta) ** 2
            determined = information / (information + spreads**-2)
            for kind in kinds:
                block = getattr(problem.blocks, kind)
                variance = squares[block].sum() / (determined[block].sum() or 1)
                spreads[block] = np.clip(np.sqrt(variance), *_SPREAD_RANGES[kind])
            if np.allclose(spreads, problem.spreads, rtol=_SETTLED):
                return
            self.problem = problem.with_spreads(spreads)
            self._gradient = self.problem.gradient(self.theta, self._chances)

    def converge(self, tolerance: float = TOLERANCE, clock: Clock | None = None) -> None:
        """Step until the objective is provably within the tolerance of its least value."""
        for _ in range(_MOST_STEPS):
            if self.problem.gap(self._gradient) <= tolerance:
                return
            if clock:
                clock.check()
            self._step()

    def _step(self) -> Floats:
        """Take a step with backtracking, and return the diagonal of the Fisher information."""
        problem, start = self.problem, self.theta
        weights = problem.weights(self._chances)
        information = problem.squared_design.T @ weights
        step = self._direction(weights, information)
        slope = abs(self._gradient @ step)
        self.move_to(start + step)
        while self._gradient @ step > slope / 2:  # It went well past the lowest point.
            step = step / 2
            self.move_to(start + step)
        return np.asarray(information, float)

    def _direction(self, weights: Floats, information: Floats) -> Floats:
        """Return the Newton direction, by preconditioned conjugate gradients."""
        problem, means = self.problem, self.problem.means
        precisions = problem.spreads**-2
        alone = information + precisions + self._squared_means.T @ precisions
        together = information + precisions + self._squared_means.T @ information

        def times_hessian(x: Floats) -> Floats:
            of_loss = problem.design.T @ (weights * (problem.design @ x))
            return np.asarray(of_loss + problem.prior_gradient(x), float)

        def precondition(x: Floats) -> Floats:
            """Move each variable alone, and also together with those whose prior mean it is."""
            shared = (x + means.T @ x) / together
            shared[: problem.blocks.strengths.start] = 0
            return np.asarray(x / alone + shared + means @ shared, float)

        hessian, preconditioner = (
            LinearOperator((len(alone),) * 2, function, dtype=float)
            for function in (times_hessian, precondition)
        )
        direction, _ = cg(hessian, -self._gradient, rtol=0.02, maxiter=200, M=preconditioner)
        return np.asarray(direction, float)
