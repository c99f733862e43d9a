"""The grid that the search works on. For tables it skips levels that no payoff tells apart.

True hit points give thousands of levels, in long flat runs. Those have no slope to follow, so a
window on the continuous answer may be nowhere near the best.
"""

import math

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.limits.grid import Grid


def grid_to_search(feasible: BalanceLimits, centres: Floats) -> Grid:
    """Return the grid with only the least change of each flat run of a table.

    That does as well as any other in its run, unless a limit joins two knobs.
    """
    grid, knobs = Grid.around(feasible, centres), feasible.knobs
    if grid.whole.all() or (function := knobs.problem.function).is_continuous:
        return grid
    grid = Grid.around(feasible, centres, most_levels=math.inf)
    if not all(map(len, grid.allowed)):
        return grid
    allowed, nearest = list(grid.allowed), grid.nearest(centres)
    for knob in np.flatnonzero(~_joined(feasible)):
        levels = allowed[knob]
        by_change = np.argsort(np.abs(levels - knobs.origin), kind="stable")
        runs = function.plateaus(knobs.names[knob], knobs.units.to_handicaps(levels[by_change]))
        least = by_change[np.unique(runs, return_index=True)[1]]
        allowed[knob] = levels[np.union1d(least, nearest[:, knob])]
    return Grid(feasible, allowed, grid.whole)


def _joined(feasible: BalanceLimits) -> Mask:
    """Return the knobs that share a linear limit with another, such as a tie or an order."""
    rows, columns, _ = feasible.polytope.entries
    is_shared = (feasible.polytope.owners[rows] >= 0) & (np.bincount(rows)[rows] > 1)
    return np.isin(np.arange(feasible.knobs.size), columns[is_shared])
