"""The levels that the knobs may take under steps or whole costs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.limits.differences import Differences

_MOST_LEVELS = 201
_SPARE_STEPS = 3  # At each end of a window.
_OFFSETS = 81  # How many shifts of a point are rounded.


@dataclass(frozen=True, eq=False)
class Grid:
    """The levels that each knob may take. A point is one index into `allowed` for each knob."""

    feasible: FeasibleSet[Knobs]
    allowed: list[Floats]
    whole: Mask  # False where a knob has only a window on what the limits allow.

    @classmethod
    def around(
        cls,
        feasible: FeasibleSet[Knobs],
        centres: Floats,
        wide: bool = False,
        most_levels: float = _MOST_LEVELS,
    ) -> Self:
        """Return the grid, cut to windows on these points and on no change if it is too large."""
        units, origin = feasible.knobs.units, feasible.knobs.origin
        spacings, shifts = _coarsest(feasible)

        def steps(levels: Floats) -> Floats:
            return np.asarray((units.to_handicaps(levels) - units.unchanged - shifts) / spacings)

        # Under a limit on changes or a budget, a knob may have to go further than at a centre.
        z = np.atleast_2d(centres)
        reach = 0.0
        if feasible.most_changes < z.shape[1] or feasible.has_budget:
            reach = np.ptp(np.append(z, origin))
        spare, half = _MOST_LEVELS if wide else _SPARE_STEPS, _MOST_LEVELS // 2
        near_low = np.maximum(
            np.floor(steps(np.minimum(z, origin - reach))) - spare, steps(z).round() - half
        )
        near_high = np.minimum(
            np.ceil(steps(np.maximum(z, origin + reach))) + spare, steps(z).round() + half
        )
        low, high = np.ceil(steps(feasible.box[0]) - 1e-9), np.floor(steps(feasible.box[1]) + 1e-9)
        whole = np.isfinite(feasible.box).all(axis=0) & (high - low < most_levels)
        first, last = np.where(whole, low, near_low), np.where(whole, high, near_high)
        allowed = []
        for knob, spacing in enumerate(spacings):
            windows = map(np.arange, first[:, knob], last[:, knob] + 1)
            counts = np.unique(np.concatenate([[0.0], *windows]))
            counts = counts[(low[knob] <= counts) & (counts <= high[knob])]
            changes = shifts[knob] + spacing * counts
            handicaps = units.unchanged + changes
            kept = (handicaps > 1e-9 * spacing) | units.admits(-np.ones(1))
            for grid in feasible.grids:
                shift = np.broadcast_to(grid.shifts, spacings.shape)[knob]
                others = (changes - shift) / grid.spacings[knob]
                kept &= np.abs(others - others.round()) <= LIMIT_TOLERANCE
            allowed.append(np.where(changes == 0, origin, units.to_levels(handicaps))[kept])
        return cls(feasible, allowed, whole)

    @cached_property
    def last(self) -> Ints:
        return np.array([len(levels) - 1 for levels in self.allowed])

    @cached_property
    def _table(self) -> Floats:
        width = self.last.max() + 1
        return np.array(
            [np.pad(levels, (0, width - len(levels)), "edge") for levels in self.allowed]
        )

    @cached_property
    def groups(self) -> Mask:
        """A mask for each set of knobs that equalities join, and so have to move together."""
        polytope, labels = self.feasible.polytope, np.arange(len(self.allowed))
        rows, knobs, _ = polytope.entries
        is_tied = polytope.equal[rows] & (knobs < len(labels))
        for joined in np.split(knobs[is_tied], np.flatnonzero(np.diff(rows[is_tied])) + 1):
            labels[np.isin(labels, labels[joined])] = labels[joined].min(initial=len(labels))
        return np.asarray(np.unique(labels)[:, None] == labels)

    def change_in_excess(self, knob: int, old: float, new: float) -> tuple[Ints, Floats]:
        """Return the user's rows of the polytope that one knob's move changes, and by how much."""
        rows, terms = self._column(knob)
        rise = terms * (new - old)
        if not self.feasible.has_budget:
            return rows, rise
        origin = self.feasible.knobs.origin
        budgets, shares = self._column(len(self.allowed) + knob)
        growth = abs(new - origin) - abs(old - origin)
        return np.append(rows, budgets), np.append(rise, shares * growth)

    def _column(self, column: int) -> tuple[Ints, Floats]:
        entries = slice(*self._columns.indptr[column : column + 2])
        rows, terms = self._columns.indices[entries], self._columns.data[entries]
        is_stated = self.feasible.polytope.owners[rows] >= 0
        return rows[is_stated], terms[is_stated]

    @cached_property
    def _columns(self) -> Any:
        return self.feasible.polytope.sparse.tocsc()

    def levels(self, points: Ints) -> Floats:
        return self._table[np.arange(len(self.allowed)), points]

    def nearest(self, z: Floats) -> Ints:
        """Return the point nearest to z, rounded in the handicaps' own units."""
        own = self.feasible.knobs.units.to_handicaps
        return np.asarray(np.abs(own(self._table) - own(z)[..., None]).argmin(axis=-1))

    def violations(self, z: Floats) -> Floats:
        """Return the total violation of the limits, for one set of levels or a batch."""
        excess = self.feasible.excess(z)
        too_many = np.maximum(self.feasible.changes(z) - self.feasible.most_changes, 0)
        return np.asarray(
            np.where(excess > LIMIT_TOLERANCE, excess, 0).sum(axis=-1)
            + too_many
            + self.feasible.cell_excess(z, z)
        )

    def roundings(self, z: Floats) -> Ints:
        """Return z rounded as it is, and then after ever larger shifts that change no payoff."""
        gaps = np.diff(self._table)
        spacing = np.median(gaps[gaps > 0]) if gaps.any() else 0
        shifts = np.append(0, np.linspace(-2, 2, _OFFSETS) * spacing)
        points = np.array([self.nearest(z + shift) for shift in shifts])
        first = np.unique(points, axis=0, return_index=True)[1]
        return np.asarray(points[first[np.argsort(np.abs(shifts[first]), kind="stable")]])

    def repairs(self, point: Ints) -> Ints:
        """Return the nearest points below and above that meet the limits on differences."""
        edges, table = Differences.of(self.feasible), self._table
        top = table.shape[1] - 1
        reversed_edges = replace(edges, heads=edges.tails, tails=edges.heads)
        raised = top - _lowered(-table[:, ::-1], top - point, reversed_edges)
        return np.minimum([_lowered(table, point, edges), raised], self.last)


def next_steps(feasible: FeasibleSet[Knobs], z: Floats) -> Floats:
    """Return how far each level rises from z with one step on its widest grid."""
    units = feasible.knobs.units
    return units.to_levels(units.to_handicaps(z) + _coarsest(feasible)[0]) - z


def _coarsest(feasible: FeasibleSet[Knobs]) -> tuple[Floats, Floats]:
    """Return each knob's spacing and shift on its widest grid, in the handicap's units."""
    spacings = np.array([grid.spacings for grid in feasible.grids])
    shifts = np.array([grid.shifts + 0 * grid.spacings for grid in feasible.grids])
    widest = spacings.argmax(axis=0), np.arange(feasible.knobs.size)
    return spacings[widest], shifts[widest]


def _lowered(table: Floats, point: Ints, edges: Differences) -> Ints:
    """Lower each knob to the highest of its levels that the edges allow, until none has to move."""
    knobs, moved = np.arange(len(point)), np.ones(len(point) + 1, bool)
    while moved.any():
        levels, live = np.append(table[knobs, point], 0), moved[edges.tails]
        ceilings = levels.copy()
        np.minimum.at(ceilings, edges.heads[live], levels[edges.tails[live]] + edges.lengths[live])
        highest = (table <= ceilings[:-1, None] + LIMIT_TOLERANCE / 2).sum(axis=1) - 1
        lower = np.clip(highest, 0, point)
        point, moved = lower, np.append(lower < point, False)
    return point
