"""Local moves for many knobs: a sweep tries a step of each, for the price of one linearization."""

from collections.abc import Callable

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import (
    Objective,
    PotentialObjective,
    WorstCaseObjective,
)
from evenhand.solvers.balance.discrete.ranking import ranked
from evenhand.solvers.limits.grid import Grid

_FEWEST_KNOBS = 40  # Below this, every move can be tried on the true chart.
_POWER = 16  # Unlike the largest residual, this norm also sees a gain in the next largest.


def swept(objective: Objective, grid: Grid, point: Ints, clock: Clock) -> Ints:
    """Sweep for as long as the true chart confirms a gain."""
    if len(point) < _FEWEST_KNOBS or not objective.problem.function.is_continuous:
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
