"""Linear limits as one system of inequalities."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Self

import numpy as np

from evenhand.problems.limits.constraints import (
    BudgetConstraint,
    Constraint,
    LinearBlock,
    LinearConstraint,
    terms_of,
)
from evenhand.problems.numeric import Floats, Ints, Mask

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_MOST_DENSE_ENTRIES = 200_000  # Below this, a dense product is quicker than a sparse one.
_LOWEST_BOUND = -1e300

_Row = tuple[dict[int, float], float, int]  # Its terms, its bound and the index of its constraint.


@dataclass(frozen=True, eq=False)
class Polytope:
    """matrix·point ≤ bound. A point is the levels and, under a budget, the sizes of the changes."""

    width: int
    entries: tuple[Ints, Ints, Floats]  # The matrix's rows, columns and numbers, where not 0.
    bound: Floats
    owners: Ints  # Each row's constraint. −1 is for a budget's own rows, size ≥ |change|.
    places: Ints  # Each row's place in its owner, if that is a block.

    @classmethod
    def of(cls, items: Sequence[Constraint], size: int, origin: float) -> Self:
        """The linear constraints and the budgets. Each row's largest coefficient is 1."""
        rows: list[_Row] = []
        for index, item in enumerate(items):
            if isinstance(item, LinearConstraint):
                scale = max(map(abs, item.terms.values()), default=0) or 1
                for sign, limit in ((1, item.high), (-1, item.low)):
                    if sign * limit < np.inf:
                        terms = {knob: sign * term / scale for knob, term in item.terms.items()}
                        rows.append((terms, max(sign * limit / scale, _LOWEST_BOUND), index))
            elif isinstance(item, BudgetConstraint):
                rows.append((dict.fromkeys(range(size, 2 * size), 1.0), item.total, index))
        if has_budget := any(isinstance(item, BudgetConstraint) for item in items):
            rows += [({k: s, size + k: -1}, s * origin, -1) for k in range(size) for s in (1, -1)]
        polytope = cls._of_rows(2 * size if has_budget else size, rows)
        for index, item in enumerate(items):
            if isinstance(item, LinearBlock):
                polytope = polytope._with_block(item, index)
        return polytope

    @classmethod
    def _of_rows(cls, width: int, rows: list[_Row]) -> Self:
        entries = [(i, j, term) for i, row in enumerate(rows) for j, term in row[0].items() if term]
        numbers, columns, values = np.array(entries, float).reshape(-1, 3).T
        return cls(
            width,
            (numbers.astype(np.intp), columns.astype(np.intp), values),
            np.array([row[1] for row in rows], float),
            np.array([row[2] for row in rows], np.intp),
            np.zeros(len(rows), np.intp),
        )

    def _with_block(self, block: LinearBlock, owner: int) -> Self:
        ends = np.column_stack([block.high, -block.low])
        places, is_low = np.nonzero(ends < np.inf)
        scales = abs(block.matrix).max(axis=1).toarray().ravel()[places]
        scales[scales == 0] = 1
        stated = block.matrix[places].tocoo()
        terms = stated.data * (1 - 2 * is_low[stated.row]) / scales[stated.row]
        rows, columns, values = self.entries
        rows = np.append(rows, len(self.bound) + stated.row)
        return type(self)(
            self.width,
            (rows, np.append(columns, stated.col), np.append(values, terms)),
            np.append(self.bound, np.maximum(ends[places, is_low] / scales, _LOWEST_BOUND)),
            np.append(self.owners, np.full(len(places), owner)),
            np.append(self.places, places),
        )

    @property
    def is_small(self) -> bool:
        return len(self.bound) * self.width <= _MOST_DENSE_ENTRIES

    @cached_property
    def matrix(self) -> Floats:
        """The dense matrix. Use it only if the polytope `is_small`."""
        matrix = np.zeros((len(self.bound), self.width))
        matrix[self.entries[:2]] = self.entries[2]
        return matrix

    @cached_property
    def sparse(self) -> "csr_array[np.float64]":
        from scipy.sparse import csr_array

        return csr_array((self.entries[2], self.entries[:2]), (len(self.bound), self.width))

    @cached_property
    def lengths(self) -> Ints:
        """The number of terms in each row."""
        return np.bincount(self.entries[0], minlength=len(self.bound))

    def terms(self, row: int) -> dict[int, float]:
        return terms_of(self.sparse, row)

    def along(self, rows: Ints, moves: Floats) -> Floats:
        """How fast some rows rise along each column of `moves`."""
        return np.asarray((self.matrix if self.is_small else self.sparse)[rows] @ moves)

    def times(self, points: Floats) -> Floats:
        if points.ndim > 1:
            return np.asarray(points @ (self.matrix if self.is_small else self.sparse).T)
        rows, columns, terms = self.entries
        return np.asarray(np.bincount(rows, terms * points[columns], len(self.bound)), float)

    @cached_property
    def _rows_of_equalities(self) -> tuple[Mask, Mask]:
        """Mark the first and the second of each two opposite rows that form an equality."""
        pairs = np.flatnonzero((self.bound[:-1] == -self.bound[1:]) & (self.owners[:-1] >= 0))
        first = np.zeros(len(self.bound), bool)
        first[pairs] = abs(self.sparse[pairs] + self.sparse[pairs + 1]).sum(axis=1) == 0
        return first, np.roll(first, 1)

    @property
    def equal(self) -> Mask:
        """The rows to declare as equalities."""
        first, second = self._rows_of_equalities
        return first & ~second & (self.lengths > 0)

    @property
    def open(self) -> Mask:
        """The rows to declare as inequalities."""
        first, second = self._rows_of_equalities
        return ~first & ~second & (self.lengths > 0)
