"""Whole steps and few changes: a quick search, then the MILP, then a proof or the time limit.

The MILP's relaxation is weak, and alone it can stay behind plain rounding for minutes. So it gets
the search's answer as a cutoff, and only has to find something better.
"""

from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from evenhand.models.balance.milp import IntegerModel
from evenhand.problems.errors import SolverError
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.limits.constraints import TOLERANCE, AnyRule, Rules
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import Allowance, Clock, Route, Settings, fallback_note
from evenhand.solvers.backends.stdout import silence
from evenhand.solvers.balance.certification import Found
from evenhand.solvers.balance.core.cost_scale import anchored
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.direct.starting_points import local_optimum, settled
from evenhand.solvers.balance.discrete.grid import Grid, branch_and_bound, local_search, ranked
from evenhand.solvers.balance.discrete.subset_search import SubsetSearch
from evenhand.solvers.limits.conflicts import conflict, irreducible

DEFAULT_SECONDS = 5.0
_MILP_SHARE = 0.3  # Of the time left. The rest goes to the proof, which can improve the answer too.
_LONGEST_MILP_BEFORE_PROOF = 1.5
_MOST_TABLE_ENTRIES = 30_000
_SEARCH_STARTS = 4
_FAR = 30.0  # In levels, for knobs that have no bounds.
_LEAST_SECONDS_TO_RELAX = 1.0


def solve_integer(objective: Objective, rules: Rules, settings: Settings) -> Found:
    name = "highs" if settings.solver == "auto" else settings.solver
    milp = _Milp(name, selection.integer_route(registry.find(name)), settings)
    seconds = settings.time_limit or DEFAULT_SECONDS
    clock = Clock(name, seconds)
    relaxed = rules.plus(anchored(rules, False)[0])
    names = ["potential"] * rules.knobs.problem.function.one_parameter + ["least-squares"]
    allowance = Allowance(max(seconds / 2, _LEAST_SECONDS_TO_RELAX))
    optima = [
        local_optimum(Objective(one, rules.knobs), relaxed, allowance)
        for one in dict.fromkeys([objective.name, *names])
    ]
    search = _on_grid if rules.grids else _with_few_changes
    z, is_best, note = search(objective, rules, optima, milp, clock)
    if note is None:
        note = (
            f"This is the best that the search found, with a time limit of {seconds:g} s, and is "
            "not proved optimal."
        )

    def improve(looser: Rules, start: Floats) -> Floats:
        return _quick_search(objective, looser, start)

    return Found(
        z, name, is_best=is_best, improve=improve, notes=tuple(milp.notes), search_note=note
    )


@dataclass(frozen=True)
class _Milp:
    name: str
    route: Route
    settings: Settings
    notes: list[str] = field(default_factory=list)

    def solve(self, model: IntegerModel, native: Any, seconds: float) -> tuple[Floats | None, str]:
        with nullcontext() if self.settings.verbose else silence():
            report = self.route.solve(self.name, native, replace(self.settings, time_limit=seconds))
        has_point = report.has_point and model.z.value is not None
        return (np.array(model.z.value, float) if has_point else None), report.status

    def any_point(self, rules: Rules, centres: Floats, clock: Clock) -> Floats:
        """A point within the rules near the first centre, or an error that names a conflict."""

        def attempt(some: Rules) -> tuple[Floats | None, bool]:
            allowed = (
                Grid.around(some, centres, wide=True).allowed
                if some.grids
                else _ends(some, centres)
            )
            if not all(map(len, allowed)):
                return None, True
            model = IntegerModel(some, allowed)
            z, status = self.solve(
                model, model.nearest(centres[0]), max(clock.seconds_left or 0, 2)
            )
            return z, "infeasible" in status

        def is_impossible(items: list[AnyRule]) -> bool:
            return attempt(rules.only([*rules.built_in, *items]))[1]

        z, is_infeasible = attempt(rules)
        if z is not None:
            return z
        if not is_infeasible:
            raise SolverError(f"{self.name} found no handicaps within the limits. Allow more time.")
        items = irreducible(
            [item for item in rules.items if item not in rules.built_in], is_impossible
        )
        knobs = [knob for item in items if isinstance(item, Rule) for knob in item.terms]
        if rules.only(items).grids and not Grid.around(rules, centres).whole[knobs].all():
            raise SolverError(
                "No handicaps within 100 steps of the continuous answer keep these limits: "
                f"{listing(item.text for item in items)}. Loosen one, or give bounds that leave "
                "each handicap at most 200 steps."
            )
        raise conflict(rules, items, " within the ranges and steps" * bool(rules.built_in))

    def better(
        self, objective: Objective, rules: Rules, allowed: list[Floats], z: Floats, clock: Clock
    ) -> Floats | None:
        """The potential has no MILP, so least squares proposes for it."""
        name = "worst-case" if objective.name == "worst-case" else "least-squares"
        cutoff = Objective(name, rules.knobs).value(z) * (1 - 1e-6)
        if clock.has_run_out or cutoff < TOLERANCE:
            return None
        entries = rules.knobs.problem.game.payoffs.size * max(map(len, allowed)) ** 2
        with_tables = (
            bool(rules.grids) and rules.knobs.counts is None and entries <= _MOST_TABLE_ENTRIES
        )
        model = IntegerModel(rules, allowed)
        seconds = _MILP_SHARE * (clock.seconds_left or 0)
        if self.settings.solver == "auto":
            seconds = min(seconds, _LONGEST_MILP_BEFORE_PROOF)
        try:
            return self.solve(model, model.better(name, z, with_tables, cutoff), seconds)[0]
        except SolverError as error:
            if self.settings.solver != "auto":
                raise
            self.notes.append(fallback_note("the search alone", error))
            return None


def _ends(rules: Rules, near: Floats) -> list[Floats]:
    far, origin = _FAR + np.abs(near).max(), rules.knobs.origin
    return list(
        np.column_stack([np.clip(rules.box[0], -far, origin), np.clip(rules.box[1], origin, far)])
    )


def _incumbent(
    objective: Objective, rules: Rules, optima: list[Floats], milp: _Milp, clock: Clock
) -> tuple[Grid, Ints]:
    """The best of the roundings after local search, and a grid that holds it."""
    centres = optima[:1]
    if rules.most_changes < rules.knobs.size:
        allowance = Allowance(_MILP_SHARE * (clock.seconds_left or 0))
        few = _swapped(objective, rules, optima, allowance)
        if few.best is None and not rules.cells:
            gridless = rules.only([item for item in rules.items if item not in rules.grids])
            few.try_largest_of(
                milp.any_point(replace(gridless, built_in=()), np.array(optima), clock)
            )
        if few.best is not None:
            centres, optima = [few.best, *centres], [*optima, few.best]
    grid = Grid.around(rules, np.array(centres))
    if all(map(len, grid.allowed)):
        roundings = np.unique(np.vstack([grid.roundings(z) for z in optima]), axis=0)
        starts = ranked(objective, grid, roundings)[:_SEARCH_STARTS]
        searched = [local_search(objective, grid, point, clock) for point in starts]
        best = ranked(objective, grid, np.array(searched))[0]
        if not grid.violations(grid.levels(best)):
            return grid, best
    z = milp.any_point(rules, np.array(centres), clock)
    grid = Grid.around(rules, np.array([z, *centres]))
    return grid, local_search(objective, grid, grid.nearest(z), clock)


def _on_grid(
    objective: Objective, rules: Rules, optima: list[Floats], milp: _Milp, clock: Clock
) -> tuple[Floats, bool, str | None]:
    grid, best = _incumbent(objective, rules, optima, milp, clock)
    if (z := milp.better(objective, rules, grid.allowed, grid.levels(best), clock)) is not None:
        proposed = local_search(objective, grid, grid.nearest(z), clock)
        best = ranked(objective, grid, np.array([best, proposed]))[0]
    proved, is_complete = branch_and_bound(objective, grid, best, clock)
    proved = branch_and_bound(objective, grid, proved, clock, among_equals=True)[0]
    if (proved != best).any():
        best = local_search(objective, grid, proved, Allowance(0.5))
    function, note = rules.knobs.problem.function, None
    if isinstance(function, Tabulated) and function.reversed_pairs:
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
    objective: Objective, rules: Rules, optima: list[Floats], milp: _Milp, clock: Clock
) -> tuple[Floats, bool, str | None]:
    search = _swapped(objective, rules, optima, clock)
    if search.best is None:
        search.try_largest_of(milp.any_point(rules, np.array(optima), clock))
    if search.best is not None:
        z = milp.better(objective, rules, _ends(rules, optima[0]), search.best, clock)
        search.try_largest_of(search.best if z is None else z)
        search.swap(clock)
    is_complete = search.try_all(clock)
    search.shake(20, clock)
    if search.best is None:
        raise SolverError(f"{milp.name} found no handicaps within the limits. Allow more time.")
    note = None
    if is_complete:
        note = "Every choice of which handicaps to change was tried."
        if not objective.is_convex:
            note += f" The {objective.name} objective is not convex, so each got a local optimum."
    tidy = settled(objective, rules, search.best)
    z = tidy if rules.violation(tidy) <= TOLERANCE else search.best
    return z, is_complete and objective.is_convex, note


def _swapped(
    objective: Objective, rules: Rules, optima: list[Floats], clock: Clock
) -> SubsetSearch:
    search = SubsetSearch(objective, rules)
    for z in optima:
        search.try_largest_of(z)
        if rules.knobs.free_moves.size:  # A shift can leave the middle of the field unchanged.
            search.try_largest_of(z - np.median(z) + rules.knobs.origin)
    search.swap(clock)
    search.shake(3, clock)
    return search


def _quick_search(objective: Objective, rules: Rules, z: Floats) -> Floats:
    if rules.grids:
        grid = Grid.around(rules, z)
        return grid.levels(local_search(objective, grid, grid.nearest(z), Allowance(0.1)))
    free = np.abs(z - rules.knobs.origin) > TOLERANCE if rules.is_integer else None
    return descend(objective, rules, z, Allowance(1), free)
