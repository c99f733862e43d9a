"""From a point of a grid to one that no nearby point beats, or to a smaller patch."""

from collections.abc import Callable, Iterator

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import (
    Objective,
    PotentialObjective,
    WorstCaseObjective,
)
from evenhand.solvers.balance.discrete.ranking import (
    batch_size,
    change,
    nearly_as_good,
    ranked,
    sizes_of_residuals,
)
from evenhand.solvers.limits.grid import Grid

_LONGER_STEPS = np.array([2, 3, 4, 6, 9])
_FEWEST_TO_SWEEP = 40  # With fewer knobs, every move can be tried on the true chart.
_POWER = 16  # Unlike the largest residual, this norm also sees a gain in the next largest.


def local_search(objective: Objective, grid: Grid, point: Ints, clock: Clock) -> Ints:
    """Return a point that no move in `_neighbourhoods` improves, or the best when time is up."""
    point = _swept(objective, grid, point, clock)
    seen = {point.tobytes()}
    while not clock.has_run_out:
        for moves in _neighbourhoods(objective, grid, point):
            moved = np.vstack([point, np.clip(point + moves, 0, grid.last)])
            best = ranked(objective, grid, moved, clock)[0]
            if best.tobytes() not in seen or clock.has_run_out:
                break
        if best.tobytes() in seen:
            break
        point = best
        seen.add(point.tobytes())
    return point


def smaller_patch(
    objective: Objective, grid: Grid, point: Ints, ceiling: float, clock: Clock
) -> Ints:
    """Take back changes while the answer stays nearly as good, and its value within `ceiling`."""
    knobs = objective.knobs
    if clock.has_run_out:
        return point
    allowed = nearly_as_good(knobs, grid.levels(point))

    def next_from(point: Ints) -> Ints | None:
        """Return the acceptable neighbour with the smallest patch, or None."""
        moved = np.clip(point + next(_neighbourhoods(objective, grid, point)), 0, grid.last)
        saved = change(knobs, grid.levels(point)) - change(knobs, grid.levels(moved))
        moved = moved[np.argsort(-saved, kind="stable")[: (saved > LIMIT_TOLERANCE).sum()]]
        for first in range(0, len(moved), size := batch_size(objective)):
            if clock.has_run_out:
                break
            z = grid.levels(batch := moved[first : first + size])
            fits = np.asarray((sizes_of_residuals(knobs, z) <= allowed).all(axis=1))
            fits[fits] = (grid.violations(z[fits]) == 0) & (
                objective.bounds(z[fits], z[fits]) <= ceiling
            )
            if fits.any():
                return np.asarray(batch[fits.argmax()])
        return None

    while (smaller := next_from(point)) is not None:
        point = smaller
    return point


def _neighbourhoods(objective: Objective, grid: Grid, point: Ints) -> Iterator[Ints]:
    """Yield sets of moves: a step of a knob, a tied group or all; longer steps; then pairs."""
    size = len(point)
    steps = np.vstack([grid.groups, np.ones(size, bool)]).astype(np.int16)
    back = (grid.nearest(objective.knobs.unchanged) - point).astype(np.int16)
    moves = np.vstack([steps, -steps, np.diag(back)[back != 0]])
    most = max(batch_size(objective), 8)
    rng = np.random.default_rng(point.sum())

    def some_of(shape: tuple[int, int], count: int) -> tuple[Ints, ...]:
        total = shape[0] * shape[1]
        return np.unravel_index(rng.choice(total, min(count, total), replace=False), shape)

    yield moves[rng.permutation(len(moves))[: 10 * most]]
    # Longer moves get past levels at which a table's payoffs don't change.
    lengths, chosen = some_of((len(_LONGER_STEPS), len(moves)), 10 * most)
    yield _LONGER_STEPS[lengths, None] * moves[chosen]
    first, second = some_of((len(moves), len(moves)), 2 * most)
    yield (moves[first] + moves[second])[first <= second]


def _swept(objective: Objective, grid: Grid, point: Ints, clock: Clock) -> Ints:
    """Sweep while the true chart confirms a gain. One linearization tries a step of each knob."""
    if len(point) < _FEWEST_TO_SWEEP or not objective.problem.function.is_continuous:
        return point
    while not clock.has_run_out:
        moved = _sweep(objective, grid, point, clock)
        if (moved == point).all() or (
            ranked(objective, grid, np.array([point, moved]))[0] == point
        ).all():
            break
        point = moved
    return point


def _sweep(objective: Objective, grid: Grid, point: Ints, clock: Clock) -> Ints:
    feasible, origin = grid.feasible, objective.knobs.origin
    point, z = point.copy(), grid.levels(point)
    residuals, slopes = objective.residuals(z), objective.jacobian(z).T.copy()
    excess, changes, gain = feasible.excess(z), int(feasible.changes(z)), _gain(objective)
    # The furthest off go first, since the limits may leave room for only a few.
    for knob in np.argsort(-np.abs(slopes @ residuals), kind="stable"):
        if clock.has_run_out:
            break
        for place in {max(point[knob] - 1, 0), min(point[knob] + 1, grid.last[knob])}:
            old, new = z[knob], grid.allowed[knob][place]
            after = residuals + (new - old) * slopes[knob]
            count = changes + int(new != origin) - int(old != origin)
            if count > feasible.most_changes or not gain(residuals, after, knob, new - old) > 0:
                continue
            rows, rise = grid.change_in_excess(knob, old, new)
            if ((rise <= 0) | (excess[rows] + rise <= LIMIT_TOLERANCE)).all():
                excess[rows] += rise
                point[knob], z[knob], residuals, changes = place, new, after, count
                break
    return point


def _gain(objective: Objective) -> Callable[[Floats, Floats, int, float], float]:
    """Return a function that is above 0 if a knob's step, from `before` to `after`, helps."""
    weights, counts = objective.weights, objective.knobs.matrix

    def gain(before: Floats, after: Floats, knob: int, step: float) -> float:
        if isinstance(objective, PotentialObjective):
            return float(step * (weights * (before + after)) @ counts[:, knob])
        if isinstance(objective, WorstCaseObjective):
            return float(np.linalg.norm(before, _POWER) - np.linalg.norm(after, _POWER))
        return float(weights @ (before**2 - after**2))

    return gain
