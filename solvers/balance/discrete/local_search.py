"""From a point of a grid to one that no nearby point beats."""

from collections.abc import Iterator

import numpy as np

from evenhand.problems.numeric import Ints
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import (
    LeastSquaresObjective,
    Objective,
    WorstCaseObjective,
)
from evenhand.solvers.limits.grid import Grid

EQUALLY_GOOD = 1e-12
MOST_PAYOFFS_AT_ONCE = 2_000_000


def ranked(objective: Objective, grid: Grid, points: Ints) -> Ints:
    """Best first: by what they break, then the objective; among equals, the least change."""
    z = grid.levels(points)
    broken = grid.violations(z)
    points, z = (array[broken <= broken.min() + EQUALLY_GOOD] for array in (points, z))
    values = objective.bounds(z, z)
    tied = values <= values.min() + EQUALLY_GOOD
    keys = np.zeros((3, len(z)))  # np.lexsort sorts by the last key first.
    ties = z[tied]
    keys[0, tied] = LeastSquaresObjective(objective.knobs).bounds(ties, ties).round(11)
    keys[1] = np.abs(z - objective.knobs.origin).sum(axis=1).round(11)
    if not objective.weights.all():  # Only the worst case sees a strategy of weight 0.
        keys[2, tied] = WorstCaseObjective(objective.knobs).bounds(ties, ties).round(11)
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
    size, polytope = len(point), grid.feasible.polytope
    groups = np.eye(size, dtype=np.intp)
    for line in polytope.matrix[polytope.equal, :size]:
        joined = groups[line != 0].any(axis=0)
        groups[joined] = joined
    steps = np.vstack([np.unique(groups, axis=0), np.ones(size, np.intp)])
    back = grid.nearest(np.full(size, objective.knobs.origin)) - point
    moves = np.vstack([steps, -steps, np.diag(back)[back != 0]])
    most = max(MOST_PAYOFFS_AT_ONCE // objective.cost, 8)
    rng = np.random.default_rng(point.sum())
    yield rng.permutation(moves)[: 10 * most]
    # Longer moves get past levels at which a table's payoffs don't change.
    yield rng.permutation(np.vstack([length * moves for length in (2, 3, 4, 6, 9)]))[: 10 * most]
    first, second = np.triu_indices(len(moves))
    chosen = rng.permutation(len(first))[:most]
    yield moves[first[chosen]] + moves[second[chosen]]
