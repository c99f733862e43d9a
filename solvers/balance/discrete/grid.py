"""The levels that the knobs may take under steps or whole costs, and searches among them."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from evenhand.problems.limits.constraints import TOLERANCE, Rules
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.backends.base import Clock
from evenhand.solvers.balance.core.objectives import Objective

TIE = 1e-12
_MOST_LEVELS = 201
_SPARE_STEPS = 3
_OFFSETS = 81
_MOST_MOVE_CELLS = 2_000_000  # For one round of paired moves.
_BOXES_AT_ONCE = 2048


@dataclass(frozen=True, eq=False)
class Grid:
    """A point is one index into `allowed` for each knob."""

    rules: Rules
    allowed: list[Floats]
    whole: Mask  # False where a knob has only a window on what the limits allow.

    @classmethod
    def around(cls, rules: Rules, centres: Floats, wide: bool = False) -> Self:
        """Cut open-ended or very fine grids down to windows on these points, and on no change."""
        function, origin = rules.knobs.problem.function, rules.knobs.origin
        spacings = np.max([grid.spacings for grid in rules.grids], axis=0)

        def steps(levels: Floats) -> Floats:
            return np.asarray((function.to_handicaps(levels) - function.unchanged) / spacings)

        # A few changes must each go further, to make up for those that are not made.
        z = np.atleast_2d(centres)
        reach = np.ptp(np.append(z, origin)) * (rules.most_changes < z.shape[1] or rules.has_budget)
        spare, half = _MOST_LEVELS if wide else _SPARE_STEPS, _MOST_LEVELS // 2
        near_low = np.maximum(
            np.floor(steps(np.minimum(z, origin - reach))) - spare, steps(z).round() - half
        )
        near_high = np.minimum(
            np.ceil(steps(np.maximum(z, origin + reach))) + spare, steps(z).round() + half
        )
        low, high = np.ceil(steps(rules.box[0]) - 1e-9), np.floor(steps(rules.box[1]) + 1e-9)
        whole = np.isfinite(rules.box).all(axis=0) & (high - low < _MOST_LEVELS)
        first, last = np.where(whole, low, near_low), np.where(whole, high, near_high)
        allowed = []
        for knob, spacing in enumerate(spacings):
            windows = map(np.arange, first[:, knob], last[:, knob] + 1)
            counts = np.unique(np.concatenate([[0.0], *windows]))
            counts = counts[(low[knob] <= counts) & (counts <= high[knob])]
            handicaps = function.unchanged + spacing * counts
            kept = (handicaps > 1e-9 * spacing) | function.admits(-np.ones(1))
            for grid in rules.grids:
                others = spacing * counts / grid.spacings[knob]
                kept &= np.abs(others - others.round()) <= TOLERANCE
            allowed.append(np.where(counts == 0, origin, function.to_levels(handicaps))[kept])
        return cls(rules, allowed, whole)

    @cached_property
    def last(self) -> Ints:
        return np.array([len(levels) - 1 for levels in self.allowed])

    @cached_property
    def _table(self) -> Floats:
        width = self.last.max() + 1
        return np.array(
            [np.pad(levels, (0, width - len(levels)), "edge") for levels in self.allowed]
        )

    def levels(self, points: Ints) -> Floats:
        return self._table[np.arange(len(self.allowed)), points]

    def nearest(self, z: Floats) -> Ints:
        """Rounded in the handicap's own units."""
        own = self.rules.knobs.problem.function.to_handicaps
        return np.asarray(np.abs(own(self._table) - own(z)[..., None]).argmin(axis=-1))

    def violations(self, z: Floats) -> Floats:
        excess = self.rules.excess(z)
        too_many = np.maximum(self.rules.changes(z) - self.rules.most_changes, 0)
        return np.asarray(
            np.where(excess > TOLERANCE, excess, 0).sum(axis=-1)
            + too_many
            + self.rules.cell_excess(z, z)
        )

    def roundings(self, z: Floats) -> Ints:
        """z rounded as it is, and after each of many shifts that change no payoff."""
        gaps = np.diff(self._table)
        spacing = np.median(gaps[gaps > 0]) if gaps.any() else 0
        shifts = np.append(0, np.linspace(-2, 2, _OFFSETS) * spacing)
        return np.unique([self.nearest(z + shift) for shift in shifts], axis=0)


def ranked(objective: Objective, grid: Grid, points: Ints) -> Ints:
    """Best first: by what they break, then the objective; among equals, the least change."""
    z = grid.levels(points)
    broken = grid.violations(z)
    points, z = (array[broken <= broken.min() + TIE] for array in (points, z))
    values = objective.bounds(z, z)
    tied = values <= values.min() + TIE
    keys = np.zeros((3, len(z)))  # The last counts most.
    ties = z[tied]
    keys[0, tied] = Objective("least-squares", objective.knobs).bounds(ties, ties).round(11)
    keys[1] = np.abs(z - objective.knobs.origin).sum(axis=1).round(11)
    if not objective.weights.all():  # Only the worst case sees a strategy of weight 0.
        keys[2, tied] = Objective("worst-case", objective.knobs).bounds(ties, ties).round(11)
    return np.asarray(points[np.lexsort((*keys, np.where(tied, -np.inf, values)))])


def local_search(objective: Objective, grid: Grid, point: Ints, clock: Clock) -> Ints:
    seen = {point.tobytes()}
    while not clock.has_run_out:
        for moves in _neighbourhoods(objective, grid, point):
            best = ranked(
                objective, grid, np.vstack([point, np.clip(point + moves, 0, grid.last)])
            )[0]
            if best.tobytes() not in seen or clock.has_run_out:
                break
        if best.tobytes() in seen:
            break
        point = best
        seen.add(point.tobytes())
    return point


def _neighbourhoods(objective: Objective, grid: Grid, point: Ints) -> Iterator[Ints]:
    """Step one knob, a tied group or all, or undo one knob; then make two such moves."""
    size, polytope = len(point), grid.rules.polytope
    groups = np.eye(size, dtype=np.intp)
    for line in polytope.matrix[polytope.equal, :size]:
        joined = groups[line != 0].any(axis=0)
        groups[joined] = joined
    steps = np.vstack([np.unique(groups, axis=0), np.ones(size, np.intp)])
    back = grid.nearest(np.full(size, objective.knobs.origin)) - point
    moves = np.vstack([steps, -steps, np.diag(back)[back != 0]])
    most = max(_MOST_MOVE_CELLS // objective.cost, 8)
    rng = np.random.default_rng(point.sum())
    yield rng.permutation(moves)[: 10 * most]
    # Longer moves cross the flat stretches of a table.
    yield rng.permutation(np.vstack([length * moves for length in (2, 3, 4, 6, 9)]))[: 10 * most]
    first, second = np.triu_indices(len(moves))
    chosen = rng.permutation(len(first))[:most]
    yield moves[first[chosen]] + moves[second[chosen]]


def branch_and_bound(
    objective: Objective, grid: Grid, best: Ints, clock: Clock, *, among_equals: bool = False
) -> tuple[Ints, bool]:
    """Improve on a point that keeps the rules. Returns the best, and whether that is proved.

    Payoffs are monotone, so the corners of a box of points bound every residual in it.
    `among_equals` also looks for a point that is as good, and changes less.
    """
    value, origin = objective.value(grid.levels(best)), objective.knobs.origin
    stack = [(np.zeros_like(best)[None], grid.last[None])]
    at_once = min(_BOXES_AT_ONCE, max(_MOST_MOVE_CELLS // objective.cost, 2))
    while stack and not clock.has_run_out:
        low, high = stack.pop()
        z_low, z_high = grid.levels(low), grid.levels(high)
        keeps = _may_keep_rules(grid.rules, z_low, z_high)
        low, high, z_low, z_high = low[keeps], high[keeps], z_low[keeps], z_high[keeps]
        bounds = objective.bounds(z_low, z_high)
        is_point = (low == high).all(axis=1)
        if (hits := is_point & (bounds <= value + TIE)).any():
            best = ranked(objective, grid, np.vstack([best, low[hits]]))[0]
            value = objective.value(grid.levels(best))
        promising = bounds < value - TIE
        if among_equals:
            change = np.abs(np.clip(origin, z_low, z_high) - origin).sum(axis=1)
            is_smaller = change < np.abs(grid.levels(best) - origin).sum() - TOLERANCE
            promising |= (bounds <= value + TIE) & is_smaller
        order = np.flatnonzero(~is_point & promising)
        order = order[np.argsort(-bounds[order])]  # The most promising end on top of the stack.
        low, high = (np.repeat(array[order], 2, axis=0) for array in (low, high))
        each = np.arange(0, len(low), 2)
        knob = (z_high - z_low)[order].argmax(axis=1)
        middle = (low[each, knob] + high[each, knob]) // 2
        high[each, knob], low[each + 1, knob] = middle, middle + 1
        stack += [
            (low[k : k + at_once], high[k : k + at_once]) for k in range(0, len(low), at_once)
        ]
    return best, not stack


def _may_keep_rules(rules: Rules, low: Floats, high: Floats) -> Mask:
    size, matrix = low.shape[1], rules.polytope.matrix
    stated = rules.polytope.owners >= 0
    least_change = np.clip(rules.knobs.origin, low, high)
    least = (
        low @ np.maximum(matrix[stated, :size], 0).T + high @ np.minimum(matrix[stated, :size], 0).T
    )
    least += rules.point(least_change)[:, size:] @ matrix[stated, size:].T
    keeps = (least <= rules.polytope.bound[stated] + TOLERANCE).all(axis=1)
    keeps &= rules.cell_excess(low, high) == 0
    return np.asarray(keeps & (rules.changes(least_change) <= rules.most_changes))
