"""The potential's Hessian: a graph Laplacian, with a link for each cell that handicaps move.

A *leak* is a term added to its diagonal. Leaks damp a step, hold a slot where it is, and remove
the free offsets, which would make the matrix singular.
"""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats, Ints

_MOST_FACTORED = 200  # With more strategies on both sides, conjugate gradients are tried first.
_MOST_ITERATIONS = 200


@dataclass(frozen=True, eq=False)
class Laplacian:
    """Row i and column j have the link row_factors[i]·cells[i, j]·col_factors[j]."""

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
