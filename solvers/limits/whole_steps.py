"""Limits on differences, counted in the whole steps of an even grid.

Rounding their ends inwards loses no point of the grid. After that, any point within them can be
rounded onto the grid and stay within them, so shortest paths decide whether there is one.
"""

from dataclasses import replace

import numpy as np

from evenhand.problems.limits.constraints import (
    Constraint,
    GridConstraint,
    LinearBlock,
    LinearConstraint,
)
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet, SomeKnobs
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats
from evenhand.solvers.limits.conflicts import conflict
from evenhand.solvers.limits.differences import Differences


def check_whole_steps(feasible: FeasibleSet[Knobs]) -> None:
    """Raise `NoSolutionError` if a negative cycle proves that no point of the grid is allowed."""
    if (grid := _even_grid(feasible)) is None:
        return
    knobs, edges = feasible.knobs, Differences.of(feasible)
    at_origin = knobs.origin * (1.0 * (edges.heads < knobs.size) - (edges.tails < knobs.size))
    steps = _whole(edges.lengths - at_origin, grid.spacings[0] / knobs.units.unit, 1)
    if (cycle := replace(edges, lengths=steps).negative_cycle()).size:
        raise conflict(feasible, [*feasible.stating(cycle), grid])


def in_whole_steps(feasible: FeasibleSet[SomeKnobs]) -> FeasibleSet[SomeKnobs]:
    """Return tighter limits that allow the same points of the grid."""
    if (grid := _even_grid(feasible)) is None:
        return feasible
    step, origin = grid.spacings[0] / feasible.knobs.units.unit, feasible.knobs.origin
    return feasible.only([_tightened(item, step, origin) for item in feasible.items])


def _even_grid(feasible: FeasibleSet[Knobs]) -> GridConstraint | None:
    """Return the user's widest grid whose steps are one size in levels, for all knobs."""
    if feasible.knobs.units.ratio or feasible.built_in:
        return None
    even = [one for one in feasible.grids if np.ptp(one.spacings) == 0 and not np.any(one.shifts)]
    return max(even, key=lambda grid: grid.spacings[0], default=None)


def _tightened(item: Constraint, step: float, origin: float) -> Constraint:
    """Round a constraint's ends inwards if its coefficients all have one size.

    It then takes only whole multiples of that size times the step.
    """

    def inwards(ends: Floats, size: float, sums: Floats, sign: Floats | int) -> Floats:
        steps = _whole(sign * (ends - origin * sums), step, size)
        return np.asarray(origin * sums + sign * steps * step * size)

    if isinstance(item, LinearConstraint) and len(set(map(abs, item.terms.values()))) == 1:
        terms = np.array(list(item.terms.values()))
        if size := abs(terms[0]):
            low, high = inwards(
                np.array([item.low, item.high]), size, terms.sum(), np.array([-1, 1])
            )
            return replace(item, low=float(low), high=float(high))
    if isinstance(item, LinearBlock) and (np.abs(item.matrix.data) == 1).all():
        sums: Floats = item.matrix.sum(axis=1)
        return replace(
            item, low=inwards(item.low, 1, sums, -1), high=inwards(item.high, 1, sums, 1)
        )
    return item


def _whole(slack: Floats, step: float, size: float) -> Floats:
    """Return how many steps fit into this slack, if the coefficients have this size."""
    return np.asarray(np.floor((slack / size + LIMIT_TOLERANCE / 2) / step))
