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
    LinearBlock,
    LinearConstraint,
)
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.limits.polytope import Polytope
from evenhand.problems.numeric import Floats, Ints, Mask

LIMIT_TOLERANCE = 1e-9  # In levels.

SomeKnobs = TypeVar("SomeKnobs", bound=Knobs)
_Knobs_co = TypeVar("_Knobs_co", bound=Knobs, covariant=True)


@dataclass(frozen=True, eq=False)
class FeasibleSet(Generic[_Knobs_co]):
    knobs: _Knobs_co
    items: tuple[Constraint, ...] = ()
    built_in: tuple[Constraint, ...] = ()  # The items that no user stated, and none can drop.

    def plus(self, more: Sequence[Constraint]) -> Self:
        return replace(self, items=(*self.items, *more)) if more else self

    def only(self, kept: Sequence[Constraint]) -> Self:
        return replace(self, items=tuple(kept))

    def without(self, dropped: Constraint) -> Self:
        return self.only([item for item in self.items if item is not dropped])

    def stating(self, rows: Ints | Mask) -> list[Constraint]:
        """The constraints behind these rows of the polytope, with a block's listed one by one."""
        pairs = np.column_stack([self.polytope.owners[rows], self.polytope.places[rows]])
        return [
            item.at(place) if isinstance(item := self.items[owner], LinearBlock) else item
            for owner, place in np.unique(pairs[pairs[:, 0] >= 0], axis=0).tolist()
        ]

    def apart(self, rows: Ints | Mask) -> Self:
        """The same set, with the constraints behind these rows taken out of their blocks."""
        if not any(isinstance(item, LinearBlock) for item in self.items):
            return self
        owners, places = self.polytope.owners[rows], self.polytope.places[rows]
        items: list[Constraint] = []
        for index, item in enumerate(self.items):
            if isinstance(item, LinearBlock):
                taken = np.unique(places[owners == index])
                items += [*map(item.at, taken.tolist()), item.without(taken)]
            else:
                items.append(item)
        return self.only(items)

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
        return Polytope.of(self.items, self.knobs.size, self.knobs.origin)

    @cached_property
    def box(self) -> tuple[Floats, Floats]:
        """Each knob's lowest and highest level, by the constraints that mention it alone."""
        size, origin = self.knobs.size, self.knobs.origin
        budgets = [item.total for item in self.items if isinstance(item, BudgetConstraint)]
        reach = min(budgets, default=np.inf)
        low, high = np.full(size, origin - reach), np.full(size, origin + reach)
        if self.items:
            (rows, knobs, terms), bound = self.polytope.entries, self.polytope.bound
            alone = (self.polytope.lengths[rows] == 1) & (knobs < size)
            below, above = alone & (terms < 0), alone & (terms > 0)
            np.maximum.at(low, knobs[below], -bound[rows[below]])
            np.minimum.at(high, knobs[above], bound[rows[above]])
        return low, high

    @cached_property
    def is_box(self) -> bool:
        """Whether the constraints are only bounds, so that `box` describes the whole set."""
        is_linear = all(isinstance(item, LinearConstraint | LinearBlock) for item in self.items)
        return is_linear and bool((self.polytope.lengths == 1).all())

    def point(self, levels: Floats) -> Floats:
        """The polytope's variables: the levels, and under a budget the sizes of their changes."""
        if not self.has_budget:
            return levels
        return np.concatenate([levels, np.abs(levels - self.knobs.origin)], axis=-1)

    def excess(self, levels: Floats) -> Floats:
        """By how much each row of the polytope is violated, for one set of levels or a batch."""
        return self.polytope.times(self.point(levels)) - self.polytope.bound

    def changes(self, levels: Floats) -> Ints:
        is_changed = np.abs(levels - self.knobs.origin) > LIMIT_TOLERANCE
        return np.asarray(np.count_nonzero(is_changed, axis=-1))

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
        """How far cells violate their ranges over boxes of levels: at best, or else at worst."""
        if not self.cells:
            return np.zeros(low.shape[:-1])
        payoff, scale = self.cells[0].payoff, self.cells[0].scale
        fields = ((c.cell, c.row_knob, c.col_knob, c.low, c.high) for c in self.cells)
        a, rows, cols, least, most = map(np.array, zip(*fields, strict=True))
        low, high = (low, high) if any_point else (high, low)
        over = payoff(a, high[..., rows], low[..., cols]) - most
        under = least - payoff(a, low[..., rows], high[..., cols])
        excess = np.maximum(over, under) / scale
        return np.asarray(np.where(excess > LIMIT_TOLERANCE, excess, 0).sum(axis=-1))

    def violation(self, levels: Floats) -> float:
        """The most by which any constraint is violated."""
        off_grid = self.off_grid(self.knobs.units.to_handicaps(levels))
        too_many = self.changes(levels) - self.most_changes
        linear = self.excess(levels).max(initial=0)
        return float(np.max([linear, off_grid.max(), too_many, self.cell_excess(levels, levels)]))
