"""The proof that a point of a grid is the best."""

from typing import Any

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.discrete.ranking import (
    EQUALLY_GOOD,
    batch_size,
    change,
    ranked,
    tie_breaker,
)
from evenhand.solvers.limits.grid import Grid

_BOXES_AT_ONCE = 2048


class BranchAndBound:
    """Depth-first branch and bound on boxes of grid points.

    Payoffs are monotone, so a box's corners bound every residual in it. `among_equals` also looks
    for a point that is as good, and that `ranked` prefers.
    """

    def __init__(self, objective: Objective, grid: Grid, *, among_equals: bool = False) -> None:
        self._objective, self._grid, self._among_equals = objective, grid, among_equals
        low, high = np.zeros_like(grid.last)[None], grid.last[None]
        # The open boxes in batches, each with a value that no point in it beats.
        self._stack = [(low, high, objective.bounds(grid.levels(low), grid.levels(high))[0])]

    @property
    def is_complete(self) -> bool:
        return not self._stack

    def bound(self, best: Ints) -> float:
        """Return a value that no point of the grid is below."""
        value = self._objective.value(self._grid.levels(best))
        return float(min([value, *(bound for _, _, bound in self._stack)]))

    def finish(self, best: Ints, clock: Clock) -> tuple[Ints, bool]:
        """Run `improve`, and then settle ties. Also return whether the proof is complete."""
        best = self.improve(best, clock)
        if not self.is_complete:
            return best, False
        ties = BranchAndBound(self._objective, self._grid, among_equals=True)
        best = ties.improve(best, clock)
        return best, ties.is_complete or tie_breaker(self._objective) is None

    def improve(self, best: Ints, clock: Clock) -> Ints:
        """Return the best point so far, from a feasible incumbent. A later call resumes."""
        objective, grid, stack = self._objective, self._grid, self._stack
        value = objective.value(grid.levels(best))
        at_once = min(_BOXES_AT_ONCE, batch_size(objective))
        while stack and not clock.has_run_out:
            low, high, _ = stack.pop()
            z_low, z_high = grid.levels(low), grid.levels(high)
            kept = _may_be_feasible(grid.feasible, z_low, z_high)
            low, high, z_low, z_high = (low[kept], high[kept], z_low[kept], z_high[kept])
            bounds = objective.bounds(z_low, z_high)
            is_point = (low == high).all(axis=1)
            if (hits := is_point & (bounds <= value + EQUALLY_GOOD)).any():
                best = ranked(objective, grid, np.vstack([best, low[hits]]))[0]
                value = objective.value(grid.levels(best))
            promising = bounds < value - EQUALLY_GOOD
            if self._among_equals:
                tied = ~promising & (bounds <= value + EQUALLY_GOOD)
                promising[tied] = self._may_win_tie(z_low[tied], z_high[tied], grid.levels(best))
            order = np.flatnonzero(~is_point & promising)
            order = order[np.argsort(-bounds[order])]  # The most promising end on top of the stack.
            low, high = (np.repeat(array[order], 2, axis=0) for array in (low, high))
            bounds = np.repeat(bounds[order], 2)
            each = np.arange(0, len(low), 2)
            knob = (z_high - z_low)[order].argmax(axis=1)
            middle = (low[each, knob] + high[each, knob]) // 2
            high[each, knob], low[each + 1, knob] = middle, middle + 1
            batches = (slice(first, first + at_once) for first in range(0, len(low), at_once))
            stack += [(low[batch], high[batch], bounds[batch].min()) for batch in batches]
        return best

    def _may_win_tie(self, low: Floats, high: Floats, best: Floats) -> Mask:
        knobs = self._objective.knobs
        least_change = change(knobs, np.clip(knobs.origin, low, high))
        is_smaller = least_change < change(knobs, best) - LIMIT_TOLERANCE
        if (even := tie_breaker(self._objective)) is None:
            return is_smaller
        gain = even.value(best) - even.bounds(low, high)
        return (gain > EQUALLY_GOOD) | ((gain >= -EQUALLY_GOOD) & is_smaller)


def _may_be_feasible(feasible: FeasibleSet[Knobs], low: Floats, high: Floats) -> Mask:
    """Return for each box whether some point in it might meet the limits."""
    polytope, least_change = feasible.polytope, np.clip(feasible.knobs.origin, low, high)
    sizes = feasible.point(least_change)[:, low.shape[1] :]
    middle, radius = np.hstack([(low + high) / 2, sizes]), np.hstack([(high - low) / 2, 0 * sizes])
    matrix: Any = polytope.matrix if polytope.is_small else polytope.sparse
    least = polytope.times(middle) - radius @ abs(matrix).T
    kept = ((least <= polytope.bound + LIMIT_TOLERANCE) | (polytope.owners < 0)).all(axis=1)
    kept &= feasible.cell_excess(low, high) == 0
    return np.asarray(kept & (feasible.changes(least_change) <= feasible.most_changes))
