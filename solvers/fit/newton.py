"""Newton's method for the fit, with conjugate gradients for its steps."""

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from evenhand.problems.fit.regression import Regression
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock

# In log probability. It puts every estimate within about 2% of its standard error of the best.
TOLERANCE = 1e-4
_MOST_STEPS = 100


class Newton:
    """Newton's method at the iterate `theta`."""

    def __init__(self, problem: Regression) -> None:
        self.problem, self._squared_means = problem, problem.means.power(2).T
        self._is_parent = self._squared_means.sum(axis=1) > 0
        self.move_to(np.zeros(len(problem.spreads)))
        self._informed_at, self._information = self.weights, problem.information(self.weights)

    @property
    def weights(self) -> Floats:
        return self.problem.weights(self.chances)

    @property
    def information(self) -> Floats:
        """The diagonal of the Fisher information. It is renewed once the weights have moved."""
        weights = self.weights
        if (np.abs(weights - self._informed_at) > 0.02 * weights).any():
            self._informed_at, self._information = weights, self.problem.information(weights)
        return self._information

    def move_to(self, theta: Floats) -> None:
        self.theta, self.chances = theta, self.problem.chances(theta)
        self._gradient = self.problem.gradient(theta, self.chances)

    def set_spreads(self, spreads: Floats) -> None:
        of_loss = self._gradient - self.problem.prior_gradient(self.theta)
        self.problem = self.problem.with_spreads(spreads)
        self._gradient = of_loss + self.problem.prior_gradient(self.theta)

    def converge(self, tolerance: float = TOLERANCE, clock: Clock | None = None) -> None:
        """Step until the objective is provably within the tolerance of its least value."""
        for _ in range(_MOST_STEPS):
            if self.problem.gap(self._gradient) <= tolerance:
                return
            if clock:
                clock.check()
            self.step()

    def step(self) -> float:
        """Take a step with backtracking. Return Newton's decrement, squared."""
        start, step = self.theta, self._direction()
        slope = abs(float(self._gradient @ step))
        self.move_to(start + step)
        while self._gradient @ step > slope / 2:  # It went well past the lowest point.
            step = step / 2
            self.move_to(start + step)
        return slope

    def _direction(self) -> Floats:
        """Return the Newton direction, by preconditioned conjugate gradients."""
        problem, means = self.problem, self.problem.means
        weights, information, precisions = self.weights, self.information, problem.spreads**-2
        alone = 1 / (information + precisions + self._squared_means @ precisions)
        together = 1 / (information + precisions + self._squared_means @ information)
        together[~self._is_parent] = 0
        if problem.kind == "teams":  # A pair that moves alone mostly repeats its two strengths.
            pairs = slice(problem.blocks.counters.start, None)
            alone[pairs], together[pairs] = 0, 1 / (information + precisions)[pairs]

        def times_hessian(x: Floats) -> Floats:
            of_loss = problem.by_variable(weights * problem.by_entry(x))
            return np.asarray(of_loss + problem.prior_gradient(x), float)

        def precondition(x: Floats) -> Floats:
            """Move each variable alone, and also together with those whose prior mean it is."""
            shared = (x + problem.transposed_means @ x) * together
            return np.asarray(x * alone + shared + means @ shared, float)

        hessian, preconditioner = (
            LinearOperator((len(alone),) * 2, function, dtype=float)
            for function in (times_hessian, precondition)
        )
        direction, _ = cg(hessian, -self._gradient, rtol=0.02, maxiter=200, M=preconditioner)
        return np.asarray(direction, float)
