"""All the constraints on some knobs, in the forms that models and methods read."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Generic, Self, TypeVar

import numpy as np

from evenhand.problems.limits.constraints import (
    BudgetConstraint,
    CellConstraint,
    Constraint,
    CountConstraint,
    GridConstraint,
    LinearConstraint,
)
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Ints, Mask

LIMIT_TOLERANCE = 1e-9  # In levels.

SomeKnobs = TypeVar("SomeKnobs", bound=Knobs)
_Knobs_co = TypeVar("_Knobs_co", bound=Knobs, covariant=True)


@dataclass(frozen=True, eq=False)
class Polytope:
    """matrix·point ≤ bound. A point is the levels and, under a budget, the sizes of the changes."""

    width: int
    entries: tuple[Ints, Ints, Floats]  # The matrix's lines, columns and numbers, where not 0.
    bound: Floats
    owners: Ints  # Each line's constraint. −1 is for a budget's own lines, size ≥ |change|.

    @cached_property
    def matrix(self) -> Floats:
        """Dense, and so best left alone where thousands of knobs have nothing but bounds."""
        matrix = np.zeros((len(self.bound), self.width))
        matrix[self.entries[:2]] = self.entries[2]
        return matrix

    @cached_property
    def lengths(self) -> Ints:
        """The number of terms in each line."""
        return np.bincount(self.entries[0], minlength=len(self.bound))

    def times(self, points: Floats) -> Floats:
        if points.ndim > 1:
            return points @ self.matrix.T
        lines, columns, terms = self.entries
        return np.asarray(np.bincount(lines, terms * points[columns], len(self.bound)), float)

    @cached_property
    def _lines_of_equalities(self) -> tuple[Mask, Mask]:
        """Solvers want an equality as one, and not as the two opposite lines that it is here."""
        opposed = (self.matrix[:-1] == -self.matrix[1:]).all(axis=1) & (
            self.bound[:-1] == -self.bound[1:]
        )
        first = np.append(opposed & (self.owners[:-1] >= 0), False)[: len(self.bound)]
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


@dataclass(frozen=True, eq=False)
class FeasibleSet(Generic[_Knobs_co]):
    knobs: _Knobs_co
    items: tuple[Constraint, ...] = ()
    built_in: tuple[Constraint, ...] = ()  # The items that no user stated, and none can drop.

    def plus(self, more: Sequence[Constraint]) -> Self:
        return replace(self, items=(*self.items, *more))

    def only(self, kept: Sequence[Constraint]) -> Self:
        return replace(self, items=tuple(kept))

    def without(self, dropped: Constraint) -> Self:
        return self.only([item for item in self.items if item is not dropped])

    @cached_property
    def grids(self) -> list[GridConstraint]:
        return [item for item in self.items if isinstance(item, GridConstraint)]

    @cached_property
    def most_changes(self) -> int:
        counts = [item.most for item in self.items if isinstance(item, CountConstraint)]
        return min([self.knobs.size, *counts])

    @property
    def is_integer(self) -> bool:
        return bool(self.grids) or self.most_changes < self.knobs.size

    @cached_property
    def has_budget(self) -> bool:
        return any(isinstance(item, BudgetConstraint) for item in self.items)

    @cached_property
    def polytope(self) -> Polytope:
        """The linear constraints and the budgets. Each line's largest coefficient is 1."""
        size, origin = self.knobs.size, self.knobs.origin
        lines: list[tuple[dict[int, float], float, int]] = []
        for index, item in enumerate(self.items):
            if isinstance(item, LinearConstraint):
                scale = max(map(abs, item.terms.values()), default=0) or 1
                for sign, limit in ((1, item.high), (-1, item.low)):
                    if sign * limit < np.inf:
                        terms = {knob: sign * term / scale for knob, term in item.terms.items()}
                        lines.append((terms, max(sign * limit / scale, -1e300), index))
            elif isinstance(item, BudgetConstraint):
                lines.append((dict.fromkeys(range(size, 2 * size), 1.0), item.total, index))
        if self.has_budget:
            lines += [({k: s, size + k: -1}, s * origin, -1) for k in range(size) for s in (1, -1)]
        entries = [
            (number, column, term)
            for number, line in enumerate(lines)
            for column, term in line[0].items()
            if term
        ]
        numbers, columns, values = np.array(entries, float).reshape(-1, 3).T
        return Polytope(
            size * (1 + self.has_budget),
            (numbers.astype(np.intp), columns.astype(np.intp), values),
            np.array([line[1] for line in lines], float),
            np.array([line[2] for line in lines], np.intp),
        )

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """Each knob's lowest and highest level, by the constraints that mention it alone."""
        size, origin = self.knobs.size, self.knobs.origin
        budgets = [item.total for item in self.items if isinstance(item, BudgetConstraint)]
        reach = min(budgets, default=np.inf)
        low, high = np.full(size, origin - reach), np.full(size, origin + reach)
        if self.items:
            (lines, knobs, terms), bound = self.polytope.entries, self.polytope.bound
            alone = (self.polytope.lengths[lines] == 1) & (knobs < size)
            below, above = alone & (terms < 0), alone & (terms > 0)
            np.maximum.at(low, knobs[below], -bound[lines[below]])
            np.minimum.at(high, knobs[above], bound[lines[above]])
        return low, high

    @cached_property
    def is_box(self) -> bool:
        """Whether `box` says all that the constraints do."""
        is_linear = all(isinstance(item, LinearConstraint) for item in self.items)
        return is_linear and bool((self.polytope.lengths == 1).all())

    def point(self, levels: Floats) -> Floats:
        if not self.has_budget:
            return levels
        return np.concatenate([levels, np.abs(levels - self.knobs.origin)], axis=-1)

    def excess(self, levels: Floats) -> Floats:
        """By how much each line of the polytope is broken, for one set of levels or a batch."""
        return self.polytope.times(self.point(levels)) - self.polytope.bound

    def changes(self, levels: Floats) -> Ints:
        return np.asarray(
            np.count_nonzero(np.abs(levels - self.knobs.origin) > LIMIT_TOLERANCE, axis=-1)
        )

    def off_grid(self, handicaps: Floats) -> Floats:
        """How far each handicap is from its grids, in steps."""
        distance = np.zeros_like(handicaps)
        for grid in self.grids:
            steps = (handicaps - self.knobs.units.unchanged - grid.shifts) / grid.spacings
            distance = np.maximum(distance, np.abs(steps - steps.round()) / (1 + np.abs(steps)))
        return distance

    @cached_property
    def cells(self) -> list[CellConstraint]:
        return [item for item in self.items if isinstance(item, CellConstraint)]

    def cell_excess(self, low: Floats, high: Floats, any_point: bool = True) -> Floats:
        """For boxes of levels, how far cells break their ranges at the best point, or the worst."""
        if not self.cells:
            return np.zeros(low.shape[:-1])
        payoff, scale = self.cells[0].payoff, self.cells[0].scale
        lines = ((c.cell, c.row_knob, c.col_knob, c.low, c.high) for c in self.cells)
        a, rows, cols, least, most = map(np.array, zip(*lines, strict=True))
        low, high = (low, high) if any_point else (high, low)
        over = payoff(a, high[..., rows], low[..., cols]) - most
        under = least - payoff(a, low[..., rows], high[..., cols])
        excess = np.maximum(over, under) / scale
        return np.asarray(np.where(excess > LIMIT_TOLERANCE, excess, 0).sum(axis=-1))

    def violation(self, levels: Floats) -> float:
        """The most by which any constraint is broken."""
        off_grid = self.off_grid(self.knobs.units.to_handicaps(levels))
        too_many = self.changes(levels) - self.most_changes
        return float(
            np.max(
                [
                    self.excess(levels).max(initial=0),
                    off_grid.max(),
                    too_many,
                    self.cell_excess(levels, levels),
                ]
            )
        )
