"""Our own search under integer limits: rounding, local moves, then a proof or the time limit."""

import math
from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.models.integer.program import INTEGER_MODEL, PairTables
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import (
    LeastSquaresObjective,
    PotentialObjective,
)
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.balance.discrete.branch_and_bound import BranchAndBound
from evenhand.solvers.balance.discrete.local_search import local_search, smaller_patch
from evenhand.solvers.balance.discrete.milp import Milp
from evenhand.solvers.balance.discrete.plateaus import grid_to_search
from evenhand.solvers.balance.discrete.ranking import (
    EQUALLY_GOOD,
    IntegerAnswer,
    balances,
    ranked,
    ranked_alike,
)
from evenhand.solvers.balance.discrete.relaxation import optima, with_minimum_time
from evenhand.solvers.balance.discrete.scale import HeldScale
from evenhand.solvers.balance.discrete.subset_search import SubsetSearch
from evenhand.solvers.limits.grid import Grid

_STARTS = 4
# Shares of the time that is left.
_SHARE_BEFORE_TIDYING = 0.9
_SHARE_TO_RELAX = 0.5
_SHARE_FOR_ROUNDING = 0.4
_SHARE_FOR_SUBSETS = 0.3  # When the changes are both few and on a grid.
_MOST_TABLE_ENTRIES = 15_000
_LEAST_GAIN = 1e-4  # The share of the objective by which the MILP must beat the search.
_PROVED = "Branch and bound proved that no other handicaps within the limits do better."


@dataclass(frozen=True, eq=False)
class Proposal:
    """A solver's point, and the objective that local moves from it reach."""

    solver: str
    z: Floats
    refined_value: float


class OwnSearch:
    """The search. `given` is the answer of the solver `name`, if that has run already."""

    def __init__(self, posed: PosedProblem, clock: Clock, name: str, given: Floats | None) -> None:
        self._posed, self._objective, self._feasible = posed, posed.objective, posed.feasible
        self._name, self._given = name, given
        self._clock, self._last_clock = clock.part(_SHARE_BEFORE_TIDYING), clock
        self._rounded = math.inf  # The objective after plain rounding, if that meets the limits.
        self._choice: auto.Choice | None = None  # Who solves a MILP where the search needs one.
        if (name := posed.settings.solver) != auto.SEARCH:
            self._choice = auto.for_model(name, INTEGER_MODEL, posed.languages, "the search alone")
        self.proposal: Proposal | None = None  # The last one that beat all before it.
        self.scale = HeldScale.empty(posed.feasible.knobs)
        self.is_scale_held = False  # Whether the answer might be better without that.
        self.notes: list[str] = []

    def answer(self) -> IntegerAnswer:
        return self._on_grid() if self._feasible.grids else self._with_few_changes()

    def _on_grid(self) -> IntegerAnswer:
        grid, best = self._incumbent()
        reversed_pairs = self._posed.problem.function.reversed_pairs
        can_prove = bool(grid.whole.all()) and not reversed_pairs
        # A proof has to cover every scale that the limits allow, and so needs time of its own.
        clock = self._clock.part(0.5 if self.scale and can_prove else 1)
        best, bound, is_complete = self._improved(grid, best, clock)
        self.is_scale_held, note = bool(self.scale), None
        if self.scale and (can_prove or is_complete):
            best, bound, is_complete = self._at_any_scale(grid, best)
        if is_complete and can_prove and not self.is_scale_held:
            return IntegerAnswer(grid.levels(best), bound, is_optimal=True, note=_PROVED)
        if reversed_pairs:
            note = (
                f"In the tables for {listing(reversed_pairs)} a higher handicap sometimes "
                "helps, so this is the best that was found, and is not proved optimal."
            )
        elif is_complete and can_prove:
            note = (
                "Branch and bound found a better answer at another scale, so this is not optimal."
            )
        elif is_complete:
            note = (
                "This is the best of the handicaps near the continuous answer. To prove it "
                "optimal, give bounds that leave each handicap at most 200 steps."
            )
        if not self.is_scale_held:
            grid = replace(grid, feasible=self._feasible)
        with self._stage():
            smaller = smaller_patch(self._objective, grid, best, self._rounded, self._last_clock)
        return IntegerAnswer(
            grid.levels(best), bound if can_prove else None, note=note, smaller=grid.levels(smaller)
        )

    def _improved(self, grid: Grid, first: Ints, clock: Clock) -> tuple[Ints, float, bool]:
        """Return the best point found, a bound for this grid, and whether that is a proof."""
        objective = self._objective
        with self._stage():
            proof = BranchAndBound(objective, grid)
            best = proof.improve(first, clock.part(auto.SHARE_BEFORE_MILP))
        if self._posed.problem.function.reversed_pairs or not proof.is_complete:
            z = self._improved_by_milp(grid.levels(best), grid)
            best = best if z is None else self._take(self._milp.name, z, grid, best)
        with self._stage():
            best, is_complete = proof.finish(best, clock)
            if (best != first).any():
                best = local_search(objective, grid, best, self._last_clock.part(0.5))
        return best, proof.bound(best), is_complete

    def _at_any_scale(self, grid: Grid, held: Ints) -> tuple[Ints, float, bool]:
        """Return the same as `_improved`, with the scale free. Only a proof may change it."""
        objective, grid = self._objective, replace(grid, feasible=self._feasible)
        with self._stage():
            proof = BranchAndBound(objective, grid)
            best, is_complete = proof.finish(held, self._clock)
        z, kept = grid.levels(best), grid.levels(held)
        # A window bounds no scale, so its best is just the one that has drifted furthest.
        is_final = grid.whole.all() or not self.scale.is_free or balances(objective.knobs, z)
        if is_complete and is_final and ranked_alike(objective, z, kept):
            self.is_scale_held = False
        elif is_complete and is_final and self.scale.gives_way(z, kept):
            self.is_scale_held, held = False, best
        return held, proof.bound(best), is_complete

    def _incumbent(self) -> tuple[Grid, Ints]:
        """Return a grid with the scale held, and the best rounding on it after local search."""
        objective, feasible = self._objective, self._feasible
        self.scale = HeldScale.at(feasible, self._optima[0])
        optima = [self.scale.centred(z) for z in self._optima]
        centres, given = optima[:1], [] if self._given is None else [self._given]
        if feasible.most_changes < feasible.knobs.size:
            few = self._searched_subsets(self._clock.part(_SHARE_FOR_SUBSETS))
            if few.best is None and not feasible.cells and self._choice and not given:
                gridless = feasible.only([i for i in feasible.items if i not in feasible.grids])
                few.try_largest_of(
                    self._any_point(replace(gridless, built_in=()), optima), self._clock
                )
            if few.best is not None:
                centres, optima = [few.best, *centres], [few.best, *optima]
        grid = grid_to_search(feasible, np.array([*centres, *given]))
        best = None
        if all(map(len, grid.allowed)):
            with self._stage():
                grid, starts = self._starts(grid, optima)
                searched = [local_search(objective, grid, point, self._clock) for point in starts]
                best = ranked(objective, grid, np.array(searched), self._clock)[0]
        if self._given is not None:
            grid = self._holding(grid, self._given)
            return grid, self._take(self._name, self._given, grid, best)
        if best is not None and feasible.violation(grid.levels(best)) <= LIMIT_TOLERANCE:
            return self._holding(grid, grid.levels(best)), best
        z = self._any_point(feasible, centres)
        grid = self._holding(grid_to_search(feasible, np.array([z, *centres])), z)
        return grid, self._take(self._milp.name, z, grid, None)

    def _starts(self, grid: Grid, optima: list[Floats]) -> tuple[Grid, Ints]:
        """Return the grid with the scale held, and the best few roundings."""
        objective, plain = self._objective, grid.nearest(optima[0])
        points = [plain[None], *map(grid.roundings, optima)]
        if not grid.violations(grid.levels(plain)):
            self._rounded = objective.value(grid.levels(plain))
        else:
            repairs = grid.repairs(plain)
            points.insert(0, repairs)
            is_feasible = grid.violations(grid.levels(repairs)) == 0
            plain = repairs[is_feasible.argmax()] if is_feasible.any() else plain
        grid, every = self._holding(grid, grid.levels(plain)), np.vstack(points)
        distinct = every[np.sort(np.unique(every, axis=0, return_index=True)[1])]
        best_first = ranked(objective, grid, distinct, self._clock.part(_SHARE_FOR_ROUNDING))
        return grid, best_first[:_STARTS]

    def _holding(self, grid: Grid, z: Floats) -> Grid:
        """Return the grid with the scale held, loosely enough to include z."""
        self.scale = self.scale.including(z)
        return replace(grid, feasible=self.scale.on(self._feasible)) if self.scale else grid

    def _take(self, solver: str, z: Floats, grid: Grid, best: Ints | None) -> Ints:
        """Return the better of `best` and a solver's point after local search."""
        objective = self._objective
        with self._stage():
            moved = local_search(objective, grid, grid.nearest(z), self._clock)
        value = objective.value(grid.levels(moved))
        if best is None or z is self._given or self._beats(value, grid.levels(best)):
            self.proposal = Proposal(solver, z, value)
        return moved if best is None else ranked(objective, grid, np.array([best, moved]))[0]

    def _with_few_changes(self) -> IntegerAnswer:
        objective, feasible, clock = self._objective, self._feasible, self._clock
        subsets = self._searched_subsets(clock)
        if self._given is not None:
            self._take_subset(self._name, self._given, subsets)
        elif subsets.best is None and self._choice:
            self._take_subset(self._milp.name, self._any_point(feasible, self._optima), subsets)
        with self._stage():
            is_complete = subsets.try_all(clock.part(auto.SHARE_BEFORE_MILP))
        best = None if is_complete else subsets.best
        if best is not None and (z := self._improved_by_milp(best, None)) is not None:
            self._take_subset(self._milp.name, z, subsets)
        with self._stage():
            is_complete = is_complete or subsets.try_all(clock)
            subsets.restart_at_random(20, clock)
        if subsets.best is None:
            raise _no_point()
        z, note = subsets.tidied(), None
        is_proved = is_complete and subsets.are_optima_global()
        if is_complete:
            note = "Every choice of which handicaps to change was tried."
            if not objective.is_convex:
                note += (
                    f" The {objective.name} objective is not convex, so each got a local optimum."
                )
            elif not is_proved:
                note += " Strategies of next to no weight got only a local optimum in each."
        if is_proved:
            return IntegerAnswer(z, objective.value(z), is_proved, note)
        with self._stage():
            smaller = subsets.with_fewer_changes(z, self._last_clock)
        return IntegerAnswer(z, note=note, smaller=smaller)

    def _take_subset(self, solver: str, z: Floats, subsets: SubsetSearch) -> None:
        best = subsets.best
        with self._stage():
            value = subsets.descend_from(z, self._clock)
            subsets.swap(self._clock)
        if best is None or z is self._given or self._beats(value, best):
            self.proposal = Proposal(solver, z, value)

    def _searched_subsets(self, clock: Clock) -> SubsetSearch:
        knobs, optima = self._feasible.knobs, [self.scale.centred(z) for z in self._optima]
        subsets = SubsetSearch(self._objective, self._feasible)
        first = with_minimum_time(clock, self._feasible)
        with self._stage():
            if self.scale:  # Leaving some handicaps alone moves the scale too.
                subsets.try_largest_of(optima[0], first)
                if subsets.best is not None:
                    self.scale = self.scale.including(subsets.best)
                    subsets = SubsetSearch(self._objective, self.scale.on(self._feasible))
            for z in optima:
                subsets.try_largest_of(z, first)
                if knobs.free_moves.size:  # Also try the shift that leaves the median alone.
                    subsets.try_largest_of(z - np.median(z) + knobs.origin, first)
            subsets.swap(clock)
            subsets.restart_at_random(3, clock)
        return subsets

    @cached_property
    def _optima(self) -> list[Floats]:
        clock = with_minimum_time(self._clock.part(_SHARE_TO_RELAX), self._feasible)
        with self._stage():
            return optima(self._posed, clock)

    @cached_property
    def _milp(self) -> Milp:
        if self._choice is None:
            raise _no_point()
        return Milp(self._choice.solver, self._posed.settings, self._posed.languages)

    def _any_point(self, feasible: BalanceLimits, centres: list[Floats]) -> Floats:
        return self._milp.any_point(feasible, np.array(centres), self._last_clock)

    def _improved_by_milp(self, z: Floats, grid: Grid | None) -> Floats | None:
        """Return a point that the MILP rates above z, if `auto` finds that worth the time."""
        objective, feasible, knobs = self._objective, self._feasible, self._feasible.knobs
        seconds = auto.milp_seconds(
            self._posed.settings.solver, feasible, objective.name, self._clock.seconds_left or 0
        )
        if not (seconds and self._choice) or self._clock.has_run_out:
            return None
        if isinstance(objective, PotentialObjective):
            objective = LeastSquaresObjective(knobs)
        if (cutoff := objective.value(z) * (1 - _LEAST_GAIN)) < LIMIT_TOLERANCE:
            return None
        feasible = self.scale.on(feasible)
        is_table = not knobs.problem.function.is_continuous
        if grid and is_table and PairTables.entries(knobs, grid.allowed) <= _MOST_TABLE_ENTRIES:
            program = formulation.tabulated(objective, feasible, grid.allowed, [z])
        else:
            domain = formulation.domain_of(grid) if grid else formulation.domain_around(feasible, z)
            program = formulation.linearized(objective, feasible, domain, z, [z])
        try:
            return self._milp.solve(replace(program, cutoff=cutoff), seconds).z
        except SolverError as error:
            self.notes += self._choice.after(error).notes
            return None

    def _beats(self, value: float, z: Floats) -> bool:
        return value < self._objective.value(z) - EQUALLY_GOOD

    def _stage(self) -> AbstractContextManager[None]:
        return self._posed.settings.log.direct(auto.SEARCH)


def _no_point() -> SolverError:
    return SolverError(
        f"The search found no handicaps within the limits. Try {option('solver', 'highs')}, which "
        f"can also tell if there are none, or allow more with {option('time_limit')}."
    )
