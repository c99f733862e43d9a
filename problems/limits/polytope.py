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

_Line = tuple[dict[int, float], float, int]  # Its terms, its bound and its owner.


@dataclass(frozen=True, eq=False)
class Polytope:
    """matrix·point ≤ bound. A point is the levels and, under a budget, the sizes of the changes."""

    width: int
    entries: tuple[Ints, Ints, Floats]  # The matrix's lines, columns and numbers, where not 0.
    bound: Floats
    owners: Ints  # Each line's constraint. −1 is for a budget's own lines, size ≥ |change|.
    places: Ints  # Each line's place in its owner, if that is a block.

    @classmethod
    def of(cls, items: Sequence[Constraint], size: int, origin: float) -> Self:
        """The linear constraints and the budgets. Each line's largest coefficient is 1."""
        lines: list[_Line] = []
        for index, item in enumerate(items):
            if isinstance(item, LinearConstraint):
                scale = max(map(abs, item.terms.values()), default=0) or 1
                for sign, limit in ((1, item.high), (-1, item.low)):
                    if sign * limit < np.inf:
                        terms = {knob: sign * term / scale for knob, term in item.terms.items()}
                        lines.append((terms, max(sign * limit / scale, _LOWEST_BOUND), index))
            elif isinstance(item, BudgetConstraint):
                lines.append((dict.fromkeys(range(size, 2 * size), 1.0), item.total, index))
        if has_budget := any(isinstance(item, BudgetConstraint) for item in items):
            lines += [({k: s, size + k: -1}, s * origin, -1) for k in range(size) for s in (1, -1)]
        polytope = cls._of_lines(size * (1 + has_budget), lines)
        for index, item in enumerate(items):
            if isinstance(item, LinearBlock):
                polytope = polytope._with_block(item, index)
        return polytope

    @classmethod
    def _of_lines(cls, width: int, lines: list[_Line]) -> Self:
        entries = [
            (number, column, term)
            for number, line in enumerate(lines)
            for column, term in line[0].items()
            if term
        ]
        numbers, columns, values = np.array(entries, float).reshape(-1, 3).T
        return cls(
            width,
            (numbers.astype(np.intp), columns.astype(np.intp), values),
            np.array([line[1] for line in lines], float),
            np.array([line[2] for line in lines], np.intp),
            np.zeros(len(lines), np.intp),
        )

    def _with_block(self, block: LinearBlock, owner: int) -> Self:
        ends = np.column_stack([block.high, -block.low])
        places, is_low = np.nonzero(ends < np.inf)
        scales = abs(block.matrix).max(axis=1).toarray().ravel()[places]
        scales[scales == 0] = 1
        stated = block.matrix[places].tocoo()
        terms = stated.data * (1 - 2 * is_low[stated.row]) / scales[stated.row]
        lines, columns, values = self.entries
        return type(self)(
            self.width,
            (
                np.append(lines, len(self.bound) + stated.row),
                np.append(columns, stated.col),
                np.append(values, terms),
            ),
            np.append(self.bound, np.maximum(ends[places, is_low] / scales, _LOWEST_BOUND)),
            np.append(self.owners, np.full(len(places), owner)),
            np.append(self.places, places),
        )

    @property
    def is_small(self) -> bool:
        return len(self.bound) * self.width <= _MOST_DENSE_ENTRIES

    @cached_property
    def matrix(self) -> Floats:
        """Dense, and so only for a polytope that is small."""
        matrix = np.zeros((len(self.bound), self.width))
        matrix[self.entries[:2]] = self.entries[2]
        return matrix

    @cached_property
    def sparse(self) -> "csr_array[np.float64]":
        from scipy.sparse import csr_array

        return csr_array((self.entries[2], self.entries[:2]), (len(self.bound), self.width))

    @cached_property
    def lengths(self) -> Ints:
        """The number of terms in each line."""
        return np.bincount(self.entries[0], minlength=len(self.bound))

    def terms(self, line: int) -> dict[int, float]:
        return terms_of(self.sparse, line)

    def along(self, lines: Ints, moves: Floats) -> Floats:
        """How fast some lines rise along each column of `moves`."""
        return np.asarray((self.matrix if self.is_small else self.sparse)[lines] @ moves)

    def times(self, points: Floats) -> Floats:
        if points.ndim > 1:
            return np.asarray(points @ (self.matrix if self.is_small else self.sparse).T)
        lines, columns, terms = self.entries
        return np.asarray(np.bincount(lines, terms * points[columns], len(self.bound)), float)

    @cached_property
    def _lines_of_equalities(self) -> tuple[Mask, Mask]:
        """Solvers want an equality as one, and not as the two opposite lines that it is here."""
        pairs = np.flatnonzero((self.bound[:-1] == -self.bound[1:]) & (self.owners[:-1] >= 0))
        first = np.zeros(len(self.bound), bool)
        first[pairs] = abs(self.sparse[pairs] + self.sparse[pairs + 1]).sum(axis=1) == 0
        return first, np.roll(first, 1)

    @property
    def equal(self) -> Mask:
        """The lines to declare as equalities."""
        first, second = self._lines_of_equalities
        return first & ~second & (self.lengths > 0)

    @property
    def open(self) -> Mask:
        """The lines to declare as inequalities."""
        first, second = self._lines_of_equalities
        return ~first & ~second & (self.lengths > 0)
