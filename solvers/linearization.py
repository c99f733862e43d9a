"""A balancing problem near one point: its residuals, their rounding noise, and Newton steps."""

from typing import Any

import numpy as np

from evenhand.problems.balance import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats

_TINY = 1e-150  # Keeps a strategy that nothing moves from dividing by zero.
_MOST_FACTORED = 200  # With more strategies on both sides, conjugate gradients are tried first.


class Linearization:
    """Needs a problem in which every strategy has weight."""

    def __init__(self, problem: BalanceProblem, levels: Floats) -> None:
        self.problem, self.levels = problem, levels
        payoffs = problem.payoffs(levels)
        self.residuals = problem.advantages(payoffs) / problem.scale
        fall, rise = problem.slopes(levels, payoffs)
        slopes = np.abs(rise) if fall is rise else np.maximum(np.abs(fall), np.abs(rise))
        slopes /= problem.scale
        slopes[~(problem.movable & np.isfinite(slopes))] = 0
        self._slopes = slopes
        sizes = problem.by_slot(*problem.expected(np.abs(payoffs))) + abs(problem.value)
        # What rounding the payoffs can do to a residual, and what rounding the levels can add.
        self.noise = EPSILON * sizes / problem.scale
        steepness = self._steepness = problem.by_slot(*problem.expected(slopes))
        self.floor = 4 * (self.noise + EPSILON * steepness * (1 + np.abs(levels).max()))

    def step(self, radius: float) -> Floats:
        """Newton's step. For one parameter it is damped, so that no level moves beyond `radius`."""
        if self.problem.function.one_parameter:
            damping = np.abs(self.residuals) / radius
            return self._solve_laplacian(self.residuals[:, None], damping)[:, 0]
        return self._solve_jacobian(self.residuals[:, None], self.drift)[:, 0]

    def step_and_blur(self) -> tuple[Floats, Floats]:
        """Newton's full step, and how much of it rounding noise alone could account for."""
        both = np.stack([self.residuals, self.noise], axis=1)
        if self.problem.function.one_parameter:
            step, blur = self._solve_laplacian(both, np.zeros(self.problem.size)).T
        else:
            step, blur = self._solve_jacobian(both, 0.0).T
        return step, np.abs(blur)

    @property
    def drift(self) -> float:
        """How far the mean level is from where a two-parameter answer keeps it."""
        return float(self.levels.mean() - self.problem.function.mean_level)

    def _solve_jacobian(self, residuals: Floats, drift: float) -> Floats:
        """One equation is redundant, so the heaviest gives way to holding the mean level."""
        matrix, right = np.nan_to_num(-self.problem.jacobian(self.levels)), residuals.copy()
        heaviest = self.problem.weights.argmax()
        matrix[heaviest], right[heaviest] = 1 / self.problem.size, -drift
        sizes = np.maximum(np.abs(matrix).max(axis=1, keepdims=True), _TINY)
        matrix /= sizes
        matrix[np.diag_indices_from(matrix)] += 4 * EPSILON
        try:
            return np.asarray(np.linalg.solve(matrix, right / sizes), float)
        except np.linalg.LinAlgError:
            return np.asarray(np.linalg.lstsq(matrix, right / sizes)[0], float)

    def _solve_laplacian(self, residuals: Floats, damping: Floats) -> Floats:
        """The potential's Hessian is a graph Laplacian, with a link for each movable cell."""
        problem = self.problem
        rows, cols = problem.row_slots, problem.col_slots
        right = problem.weights[:, None] * residuals
        degrees = problem.weights * self._steepness
        leaks = problem.weights * damping + _TINY
        # Tying each block's heaviest strategy to the ground removes the free offset.
        by_weight = np.argsort(-problem.weights, kind="stable")
        grounded = by_weight[np.unique(problem.blocks[by_weight], return_index=True)[1]]
        leaks[grounded] += np.maximum(degrees[grounded], problem.weights[grounded])
        if min(self._slopes.shape) > _MOST_FACTORED:
            steps = [self._iterate(degrees + leaks, column) for column in right.T]
            if np.isfinite(steps).all():
                return np.stack(steps, axis=1)
        links = problem.row_weights[:, None] * self._slopes * problem.col_weights
        if problem.symmetric:
            return _solve_grounded(links[:, np.argsort(cols)], leaks, right)

        # Rows link only to columns, so the longer side can be eliminated first.
        if len(rows) < len(cols):
            links, rows, cols = links.T, cols, rows
        pivots = (degrees + leaks)[rows, None]
        shares = (links / pivots).T
        step = np.empty_like(right)
        step[cols] = _solve_grounded(
            shares @ links, leaks[cols] + shares @ leaks[rows], right[cols] + shares @ right[rows]
        )
        step[rows] = (right[rows] + links @ step[cols]) / pivots
        return step

    def _iterate(self, diagonal: Floats, right: Floats) -> Floats:
        """Conjugate gradients, which need one pass over the cells a step. NaN if they are slow."""
        from scipy.sparse.linalg import LinearOperator, cg

        problem, root = self.problem, np.sqrt(diagonal)
        rows, cols = problem.row_slots, problem.col_slots

        def times(scaled: Floats) -> Floats:
            spread = problem.weights * scaled / root
            pulled = self._slopes @ spread[cols]
            if not problem.symmetric:
                pulled = np.concatenate([pulled, spread[rows] @ self._slopes])
            return np.asarray(scaled - problem.weights * pulled / root)

        operator: Any = LinearOperator((problem.size, problem.size), times, dtype=np.float64)
        scaled, failed = cg(operator, right / root, rtol=1e-10, maxiter=50)
        return np.asarray(scaled / root * (np.nan if failed else 1))


def _solve_grounded(links: Floats, leaks: Floats, right: Floats) -> Floats:
    """Solve (Laplacian + diag(leaks))·x = right. Overwrites `links`."""
    # Summing the diagonal from the links, with no subtraction, keeps the weak ones.
    np.fill_diagonal(links, 0)
    diagonal = (links.sum(axis=1) + leaks)[:, None]
    links /= -diagonal
    np.fill_diagonal(links, 1 + 4 * EPSILON)
    return np.asarray(np.linalg.solve(links, right / diagonal), float)
