"""Whole steps and few changes: a quick search, then the MILP, then a proof or the time limit.

The MILP's relaxation is weak, and alone it can stay behind plain rounding for minutes. So it gets
the search's answer as a cutoff, and only has to find something better.
"""

from dataclasses import replace

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends.settings import Clock, SearchClock
from evenhand.solvers.balance.core.cost_scale import held_mean
from evenhand.solvers.balance.core.job import Job
from evenhand.solvers.balance.core.objectives import BY_NAME, Objective
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.least_change import least_change
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.direct.starting_points import local_optimum
from evenhand.solvers.balance.discrete.branch_and_bound import branch_and_bound
from evenhand.solvers.balance.discrete.local_search import local_search, ranked
from evenhand.solvers.balance.discrete.milp import MILP_SHARE, Milp, ends
from evenhand.solvers.balance.discrete.subset_search import SubsetSearch
from evenhand.solvers.limits.grid import Grid

DEFAULT_SECONDS = 5.0
_SEARCH_STARTS = 4
_LEAST_SECONDS_TO_RELAX = 1.0


def search(job: Job) -> Solution:
    feasible, milp = job.feasible, Milp(job.settings)
    seconds = job.settings.time_limit or DEFAULT_SECONDS
    clock = Clock(milp.name, seconds)
    optima = _relaxed_optima(job, SearchClock(max(seconds / 2, _LEAST_SECONDS_TO_RELAX)))
    method = _on_grid if feasible.grids else _with_few_changes
    z, is_proved, note = method(job.objective, feasible, optima, milp, clock)
    unproved = (
        f"This is the best that the search found, with a time limit of {seconds:g} s, and is not "
        "proved optimal."
    )
    return Solution(
        feasible.knobs,
        z,
        milp.name,
        job.objective_name,
        milp.notes,
        is_proved_best=is_proved,
        note_if_closest=note or unproved,
    )


def _relaxed_optima(job: Job, clock: Clock) -> list[Floats]:
    """Without the integer limits: the objective's optimum, and others that may round better."""
    relaxed = job.feasible.plus(held_mean(job.feasible, False)[0])
    others = ["potential"] * job.problem.function.one_parameter + ["least-squares"]
    names = dict.fromkeys([job.objective.name, *others])
    return [local_optimum(BY_NAME[name](relaxed.knobs), relaxed, clock) for name in names]


def _incumbent(
    objective: Objective, feasible: BalanceLimits, optima: list[Floats], milp: Milp, clock: Clock
) -> tuple[Grid, Ints]:
    """The best of the roundings after local search, and a grid that holds it."""
    centres = optima[:1]
    if feasible.most_changes < feasible.knobs.size:
        search_clock = SearchClock(MILP_SHARE * (clock.seconds_left or 0))
        few = _swapped(objective, feasible, optima, search_clock)
        if few.best is None and not feasible.cells:
            gridless = feasible.only(
                [item for item in feasible.items if item not in feasible.grids]
            )
            few.try_largest_of(
                milp.any_point(replace(gridless, built_in=()), np.array(optima), clock)
            )
        if few.best is not None:
            centres, optima = [few.best, *centres], [*optima, few.best]
    grid = Grid.around(feasible, np.array(centres))
    if all(map(len, grid.allowed)):
        roundings = np.unique(np.vstack([grid.roundings(z) for z in optima]), axis=0)
        starts = ranked(objective, grid, roundings)[:_SEARCH_STARTS]
        searched = [local_search(objective, grid, point, clock) for point in starts]
        best = ranked(objective, grid, np.array(searched))[0]
        if not grid.violations(grid.levels(best)):
            return grid, best
    z = milp.any_point(feasible, np.array(centres), clock)
    grid = Grid.around(feasible, np.array([z, *centres]))
    return grid, local_search(objective, grid, grid.nearest(z), clock)


def _on_grid(
    objective: Objective, feasible: BalanceLimits, optima: list[Floats], milp: Milp, clock: Clock
) -> tuple[Floats, bool, str | None]:
    grid, best = _incumbent(objective, feasible, optima, milp, clock)
    if (z := milp.better(objective, feasible, grid.allowed, grid.levels(best), clock)) is not None:
        proposed = local_search(objective, grid, grid.nearest(z), clock)
        best = ranked(objective, grid, np.array([best, proposed]))[0]
    proved, is_complete = branch_and_bound(objective, grid, best, clock)
    proved = branch_and_bound(objective, grid, proved, clock, among_equals=True)[0]
    if (proved != best).any():
        best = local_search(objective, grid, proved, SearchClock(0.5))
    function, note = feasible.knobs.problem.function, None
    if function.reversed_pairs:
        is_complete = False
        note = (
            f"In the tables for {listing(function.reversed_pairs)} a higher handicap sometimes "
            "helps, so this is the best that was found, and is not proved optimal."
        )
    elif is_complete and grid.whole.all():
        note = "Branch and bound proved that no other handicaps within the limits do better."
    elif is_complete:
        note = (
            "This is the best of the handicaps near the continuous answer. To prove it optimal, "
            "give bounds that leave each handicap at most 200 steps."
        )
    return grid.levels(best), is_complete and bool(grid.whole.all()), note


def _with_few_changes(
    objective: Objective, feasible: BalanceLimits, optima: list[Floats], milp: Milp, clock: Clock
) -> tuple[Floats, bool, str | None]:
    subsets = _swapped(objective, feasible, optima, clock)
    if subsets.best is None:
        subsets.try_largest_of(milp.any_point(feasible, np.array(optima), clock))
    if subsets.best is not None:
        z = milp.better(objective, feasible, ends(feasible, optima[0]), subsets.best, clock)
        subsets.try_largest_of(subsets.best if z is None else z)
        subsets.swap(clock)
    is_complete = subsets.try_all(clock)
    subsets.shake(20, clock)
    if subsets.best is None:
        raise SolverError(f"{milp.name} found no handicaps within the limits. Allow more time.")
    note = None
    if is_complete:
        note = "Every choice of which handicaps to change was tried."
        if not objective.is_convex:
            note += f" The {objective.name} objective is not convex, so each got a local optimum."
    tidy = least_change(feasible, subsets.best)
    z = tidy if feasible.violation(tidy) <= LIMIT_TOLERANCE else subsets.best
    return z, is_complete and objective.is_convex, note


def _swapped(
    objective: Objective, feasible: BalanceLimits, optima: list[Floats], clock: Clock
) -> SubsetSearch:
    subsets = SubsetSearch(objective, feasible)
    for z in optima:
        subsets.try_largest_of(z)
        if feasible.knobs.free_moves.size:  # Also try the shift that leaves the median alone.
            subsets.try_largest_of(z - np.median(z) + feasible.knobs.origin)
    subsets.swap(clock)
    subsets.shake(3, clock)
    return subsets


def quick_search(objective: Objective, feasible: BalanceLimits, z: Floats) -> Floats:
    """A better point near z, in a fraction of a second."""
    if feasible.grids:
        grid = Grid.around(feasible, z)
        return grid.levels(local_search(objective, grid, grid.nearest(z), SearchClock(0.1)))
    free = np.abs(z - feasible.knobs.origin) > LIMIT_TOLERANCE if feasible.is_integer else None
    return descend(objective, feasible, z, SearchClock(1), free)
