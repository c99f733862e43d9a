"""A balancing problem near one point: its residuals, their rounding noise, and Newton steps."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.game import extremes
from evenhand.problems.numeric import EPSILON, Floats, Ints, Mask

_TINY = 1e-150  # Keeps a strategy that nothing moves from dividing by zero.
_HELD = 1e20  # A leak this many times a slot's links keeps it where it is.
_FINEST_ACCURACY = 1e-10
_MOST_FACTORED = 200  # With more strategies on both sides, conjugate gradients are tried first.
_MOST_ITERATIONS = 200


class Linearization:
    """A problem's residuals and slopes at some levels. Every strategy must have weight.

    Attributes:
        residuals: Each slot's advantage over the payoff scale.
        noise: What rounding the payoffs can do to each.
        steepness: How fast each falls with the slot's own level.
    """

    def __init__(
        self, problem: BalanceProblem, levels: Floats, previous: Self | None = None
    ) -> None:
        """Measure them. The slopes are as large as the chart, so they reuse `previous`'s memory."""
        self.problem, self.levels = problem, levels
        self._is_factored = problem.function.scales_chart
        if self._is_factored:
            self._measure_factors()
        else:
            slopes = previous._slopes if previous else np.empty(problem.game.payoffs.shape)
            self._measure_cells(slopes)

    def _measure_factors(self) -> None:
        """Measure a multiplicative chart. Its slopes are its payoffs: A scaled by two vectors."""
        problem, height = self.problem, len(self.problem.row_weights)
        a = self._slopes = problem.game.payoffs
        r, c = np.exp(-self.levels[:height]) / problem.scale, np.exp(self.levels[height:])
        self._scalings = r, c
        wr, wc = self._factors = problem.row_weights * r, problem.col_weights * c
        self.steepness = np.concatenate([r * (a @ wc), c * (wr @ a)])
        self.residuals = self.steepness - problem.value / problem.scale
        self.residuals[height:] *= -1
        # Rounding grows with the length of a sum whose terms are all positive.
        self.noise = EPSILON * (self.steepness * max(1, math.sqrt(max(a.shape)) / 4) + 1)

    def _measure_cells(self, slopes: Floats) -> None:
        """Measure any other chart, in one pass over its cells."""
        problem, a = self.problem, self.problem.game.payoffs
        r, c = problem.sides(self.levels)
        self._slopes = slopes
        sizes = np.empty(len(r)), np.zeros(c.size)
        is_signed = problem.reach[0][0] < 0

        def noted(rows: slice, payoffs: Floats) -> tuple[slice, Floats]:
            fall, rise = problem.function.slopes(a[rows], r[rows], c, payoffs)
            np.abs(
                rise if fall is rise else np.maximum(np.abs(fall), np.abs(rise)), out=slopes[rows]
            )
            if is_signed:
                sizes[0][rows] = np.abs(payoffs) @ problem.col_weights
                sizes[1][:] += problem.row_weights[rows] @ np.abs(payoffs)
            return rows, payoffs

        leads = problem.leads(noted(*strip) for strip in problem.payoff_strips(self.levels))
        self.residuals = problem.advantages(*leads) / problem.scale
        size = problem.by_slot(*sizes) if is_signed else problem.by_slot(*leads) + problem.value
        self.noise = (size + abs(problem.value)) * (EPSILON / problem.scale)
        self._set_mirror_slopes(0)
        self._factors = problem.row_weights / problem.scale, problem.col_weights
        self.steepness = self._steepness_of_slopes()
        if not (problem.function.has_exact_formulas and math.isfinite(self.steepness.sum())):
            slopes[~(problem.movable & np.isfinite(slopes))] = 0
            self.steepness = self._steepness_of_slopes()

    def _set_mirror_slopes(self, slope: float) -> None:
        if self.problem.symmetric:
            self._slopes[self.problem.col_slots, self.problem.row_slots] = slope

    def _steepness_of_slopes(self) -> Floats:
        problem = self.problem
        if problem.symmetric:
            return np.asarray(self._slopes @ problem.col_weights / problem.scale)
        return problem.by_slot(*problem.expected(self._slopes)) / problem.scale

    @cached_property
    def floor(self) -> Floats:
        """The size below which each residual may be nothing but rounding."""
        farthest = float(np.abs(self.levels).max())
        # Where payoffs share a large offset, 4 times the noise would fail the certificate.
        of_payoffs = np.minimum(4 * self.noise, self.noise / 2 + 1e-12)
        return np.asarray(of_payoffs + 4 * EPSILON * (1 + farthest) * self.steepness)

    @cached_property
    def sensitivity(self) -> float:
        """No level is farther from balance than this many times the largest residual.

        If every cell moves, the weakest slope bounds how much a residual says about a level. That
        spares the certificate a linear solve.
        """
        problem = self.problem
        if not (problem.function.one_parameter and problem.all_cells_move):
            return math.inf
        if self._is_factored:
            r, c = self._scalings
            weakest = extremes(problem.game)[0] * r.min() * c.min()
        else:
            self._set_mirror_slopes(np.inf)
            weakest = self._slopes.min() / problem.scale
            self._set_mirror_slopes(0)
        return float(10 / weakest) if weakest > 0 else math.inf

    def step(self, radius: float, held: Mask | None = None) -> Floats:
        """Return Newton's step. With one parameter, damping keeps each move within `radius`."""
        if not self.problem.function.one_parameter:
            return self._solve_jacobian(self.residuals[:, None], self.drift)[:, 0]
        residuals = self.residuals if held is None else np.where(held, 0, self.residuals)
        sizes = np.abs(residuals)
        if held is None:
            residuals = residuals - self._rounding_of_sums()
        # A step leaves an error of about the residual squared, so solving it finer is wasted.
        worst = max(float(sizes.max()), _TINY)
        accuracy = min(max(worst / 10, self.noise.min() / worst, _FINEST_ACCURACY), 1e-3)
        return self._solve_laplacian(residuals[:, None], sizes / radius, accuracy, held)[:, 0]

    def _rounding_of_sums(self) -> Floats | float:
        """Return each block's mean residual, as far as that is rounding. No step can change it.

        Unless it is spread over the block, the heaviest strategy takes it all and never converges.
        """
        weights = self.problem.weights
        if self.problem.all_cells_move:
            return float(weights @ self.residuals / weights.sum())
        blocks = self.problem.blocks
        mean, floor = (
            np.bincount(blocks, weights * one) / np.bincount(blocks, weights)
            for one in (self.residuals, self.floor)
        )
        return np.where(np.abs(mean) <= floor, mean, 0)[blocks]

    def step_and_noise(self) -> tuple[Floats, Floats]:
        """Return Newton's full step, and how much of it rounding noise alone could account for."""
        both = np.array([self.residuals, self.noise]).T
        if self.problem.function.one_parameter:
            step, noise = self._solve_laplacian(both, 0.0, _FINEST_ACCURACY).T
        else:
            step, noise = self._solve_jacobian(both, 0.0).T
        return step, np.abs(noise)

    @property
    def drift(self) -> float:
        """How far the mean level is from where a two-parameter answer keeps it."""
        return float(self.levels.mean() - self.problem.function.mean_level)

    def _solve_jacobian(self, residuals: Floats, drift: float) -> Floats:
        """Solve with the dense Jacobian. The mean level replaces its one redundant equation."""
        matrix, right = self.problem.jacobian(self.levels), residuals.copy()
        np.nan_to_num(np.negative(matrix, out=matrix), copy=False)
        heaviest = self.problem.weights.argmax()
        matrix[heaviest], right[heaviest] = 1 / self.problem.size, -drift
        sizes = np.maximum(matrix.max(axis=1), -matrix.min(axis=1)).clip(min=_TINY)[:, None]
        matrix /= sizes
        matrix[np.diag_indices_from(matrix)] += 4 * EPSILON
        try:
            return np.asarray(np.linalg.solve(matrix, right / sizes), float)
        except np.linalg.LinAlgError:
            return np.asarray(np.linalg.lstsq(matrix, right / sizes)[0], float)

    def _solve_laplacian(
        self, residuals: Floats, damping: Floats | float, accuracy: float, held: Mask | None = None
    ) -> Floats:
        problem, weights = self.problem, self.problem.weights
        degrees, leaks = weights * self.steepness, weights * damping + _TINY
        # A leak at each block's heaviest strategy removes the free offset.
        grounded, firmness = (problem.heaviest, 1) if held is None else (held, _HELD)
        leaks[grounded] += firmness * np.maximum(degrees[grounded], weights[grounded])
        laplacian = _Laplacian(problem, self._slopes, *self._factors, degrees)
        return laplacian.solve(leaks, weights[:, None] * residuals, accuracy)


@dataclass(frozen=True, eq=False)
class _Laplacian:
    """The potential's Hessian: a graph Laplacian, with a link for each cell that handicaps move.

    Row i and column j have the link row_factors[i]·cells[i, j]·col_factors[j]. A *leak* is a term
    added to the diagonal. Leaks damp a step, hold a slot where it is, and remove the free offsets,
    which would make the matrix singular.
    """

    problem: BalanceProblem
    cells: Floats
    row_factors: Floats
    col_factors: Floats
    degrees: Floats  # The sum of each slot's links.

    def solve(self, leaks: Floats, right: Floats, accuracy: float) -> Floats:
        """Solve (Laplacian + diag(leaks))·x = right, for each column of `right`."""
        if min(self.cells.shape) > _MOST_FACTORED:
            iterate = self._iterate_shared if self.problem.symmetric else self._iterate_apart
            steps = np.stack([iterate(leaks, column, accuracy) for column in right.T], axis=1)
            if np.isfinite(steps).all():
                return steps
        return self._factor(leaks, right)

    def _factor(self, leaks: Floats, right: Floats) -> Floats:
        """Solve by dense LU, after a Schur complement if the sides are separate."""
        if self.problem.symmetric:
            links = self.cells.take(self.problem.mirror_cols, axis=1)
            links *= self.row_factors[:, None]
            links *= self.col_factors[self.problem.mirror_cols]
            return _solve_dense(links, leaks, right)
        links = self.row_factors[:, None] * self.cells
        links *= self.col_factors

        # Rows link only to columns, so the longer side can be eliminated first.
        long, short = slice(len(links)), slice(len(links), None)
        if links.shape[0] < links.shape[1]:
            links, long, short = links.T, short, long
        pivots = (self.degrees + leaks)[long, None]
        shares = (links / pivots).T
        step = np.empty_like(right)
        step[short] = _solve_dense(
            shares @ links, leaks[short] + shares @ leaks[long], right[short] + shares @ right[long]
        )
        step[long] = (right[long] + links @ step[short]) / pivots
        return step

    def _to_rows(self, of_cols: Floats) -> Floats:
        return self.row_factors * (self.cells @ (self.col_factors * of_cols))

    def _to_cols(self, of_rows: Floats) -> Floats:
        return self.col_factors * ((self.row_factors * of_rows) @ self.cells)

    def _iterate_shared(self, leaks: Floats, right: Floats, accuracy: float) -> Floats:
        """Solve a symmetric game's system by conjugate gradients."""
        problem, diagonal = self.problem, self.degrees + leaks
        return _conjugate_gradients(
            lambda x: self._to_rows(x[problem.col_slots]),
            diagonal,
            right,
            blocks=problem.blocks,
            block_leaks=np.bincount(problem.blocks, leaks).astype(float),
            accuracy=accuracy,
        )

    def _iterate_apart(self, leaks: Floats, right: Floats, accuracy: float) -> Floats:
        """Solve for separate sides by conjugate gradients, on the columns' Schur complement.

        Eliminating the rows first halves the iterations.
        """
        rows, cols = slice(len(self.cells)), slice(len(self.cells), None)
        blocks, diagonal = self.problem.blocks, self.degrees + leaks
        pivots, effective_leaks = diagonal[rows], leaks.copy()
        effective_leaks[rows] *= self.degrees[rows] / pivots
        of_cols = _conjugate_gradients(
            lambda x: self._to_cols(self._to_rows(x) / pivots),
            diagonal[cols],
            right[cols] + self._to_cols(right[rows] / pivots),
            blocks=blocks[cols],
            block_leaks=np.bincount(blocks, effective_leaks).astype(float),
            accuracy=accuracy,
        )
        return np.concatenate([(right[rows] + self._to_rows(of_cols)) / pivots, of_cols])


def _conjugate_gradients(
    links: Callable[[Floats], Floats],
    diagonal: Floats,
    right: Floats,
    blocks: Ints,
    block_leaks: Floats,
    accuracy: float,
) -> Floats:
    """Solve diagonal·x − links(x) = right. Return NaN if it converges too slowly."""
    from scipy.sparse.linalg import LinearOperator, cg

    root, shape = np.sqrt(diagonal), (len(right), len(right))

    def times(scaled: Floats) -> Floats:
        return np.asarray(scaled - links(scaled / root) / root)

    def with_offsets(scaled: Floats) -> Floats:
        """Precondition by solving for each block's offset, which would converge slowest."""
        offsets = np.bincount(blocks, root * scaled, len(block_leaks)) / block_leaks
        return np.asarray(scaled + root * offsets[blocks])

    operator: Any = LinearOperator(shape, times, dtype=np.float64)
    M: Any = LinearOperator(shape, with_offsets, dtype=np.float64)
    scaled, failed = cg(operator, right / root, rtol=accuracy, maxiter=_MOST_ITERATIONS, M=M)
    return np.asarray(scaled / root * (np.nan if failed else 1))


def _solve_dense(links: Floats, leaks: Floats, right: Floats) -> Floats:
    """Solve (Laplacian + diag(leaks))·x = right. It overwrites the square matrix `links`."""
    # The diagonal is summed without subtraction, so that rounding loses no weak link.
    links.flat[:: len(links) + 1] = 0
    diagonal = (links.sum(axis=1) + leaks)[:, None]
    links /= -diagonal
    links.flat[:: len(links) + 1] = 1 + 4 * EPSILON
    return np.asarray(np.linalg.solve(links, right / diagonal), float)
