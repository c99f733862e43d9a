"""Our own search under integer limits: rounding, local moves, then a proof or the time limit."""

from contextlib import AbstractContextManager
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.models.integer.program import PairTables
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import Clock, SearchClock
from evenhand.solvers.balance.core.cost_scale import held_mean
from evenhand.solvers.balance.core.job import Job
from evenhand.solvers.balance.core.objectives import (
    BY_NAME,
    LeastSquaresObjective,
    PotentialObjective,
)
from evenhand.solvers.balance.direct.least_change import least_change
from evenhand.solvers.balance.direct.starting_points import local_optimum
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.balance.discrete.answer import Answer
from evenhand.solvers.balance.discrete.branch_and_bound import BranchAndBound
from evenhand.solvers.balance.discrete.local_search import EQUALLY_GOOD, local_search, ranked
from evenhand.solvers.balance.discrete.milp import Milp
from evenhand.solvers.balance.discrete.subset_search import SubsetSearch
from evenhand.solvers.limits.grid import Grid

_STARTS = 4
_LEAST_SECONDS_TO_RELAX = 1.0
_SHARE_FOR_SUBSETS = 0.3  # Of the time left, when the changes are both few and on a grid.
_MOST_TABLE_ENTRIES = 15_000
_PROVED = "Branch and bound proved that no other handicaps within the limits do better."


@dataclass(frozen=True, eq=False)
class Proposal:
    """A solver's point, and the objective that local moves from it reach."""

    solver: str
    z: Floats
    refined_value: float


class OwnSearch:
    """`given` is the answer of the solver `name`, which has run already."""

    def __init__(self, job: Job, clock: Clock, name: str, given: Floats | None) -> None:
        self._job, self._objective, self._feasible = job, job.objective, job.feasible
        self._clock, self._name, self._given = clock, name, given
        self._choice = auto.for_milp(job.settings.solver)
        self.proposal: Proposal | None = None  # The last one that beat all before it.
        self.notes: list[str] = []

    def answer(self) -> Answer:
        return self._on_grid() if self._feasible.grids else self._with_few_changes()

    def _on_grid(self) -> Answer:
        objective, clock = self._objective, self._clock
        grid, first = self._incumbent()
        reversed_pairs = self._job.problem.function.reversed_pairs
        with self._stage():
            proof = BranchAndBound(objective, grid)
            best = proof.improve(first, self._share(auto.SHARE_BEFORE_MILP))
        if reversed_pairs or not proof.is_complete:
            z = self._better(grid.levels(best), grid)
            best = best if z is None else self._take(self._milp.name, z, grid, best)
        with self._stage():
            best = proof.improve(best, clock)
            best = BranchAndBound(objective, grid, among_equals=True).improve(best, clock)
            if (best != first).any():
                best = local_search(objective, grid, best, SearchClock(0.5))
        z, note = grid.levels(best), None
        if reversed_pairs:
            note = (
                f"In the tables for {listing(reversed_pairs)} a higher handicap sometimes "
                "helps, so this is the best that was found, and is not proved optimal."
            )
        elif grid.whole.all():
            if proof.is_complete:
                note = _PROVED
            return Answer(z, proof.bound(best), proof.is_complete, note)
        elif proof.is_complete:
            note = (
                "This is the best of the handicaps near the continuous answer. To prove it "
                "optimal, give bounds that leave each handicap at most 200 steps."
            )
        return Answer(z, note=note)

    def _incumbent(self) -> tuple[Grid, Ints]:
        """The best of the roundings after local search, and a grid that holds it."""
        objective, feasible, optima = self._objective, self._feasible, self._optima
        centres, given = optima[:1], [] if self._given is None else [self._given]
        if feasible.most_changes < feasible.knobs.size:
            few = self._swapped(self._share(_SHARE_FOR_SUBSETS))
            if few.best is None and not feasible.cells and self._choice and not given:
                gridless = feasible.only([i for i in feasible.items if i not in feasible.grids])
                few.try_largest_of(self._any_point(replace(gridless, built_in=()), optima))
            if few.best is not None:
                centres, optima = [few.best, *centres], [*optima, few.best]
        grid = Grid.around(feasible, np.array([*centres, *given]))
        best = None
        if all(map(len, grid.allowed)):
            with self._stage():
                roundings = np.unique(np.vstack([grid.roundings(z) for z in optima]), axis=0)
                starts = ranked(objective, grid, roundings)[:_STARTS]
                searched = [local_search(objective, grid, point, self._clock) for point in starts]
                best = ranked(objective, grid, np.array(searched))[0]
        if self._given is not None:
            return grid, self._take(self._name, self._given, grid, best)
        if best is not None and not grid.violations(grid.levels(best)):
            return grid, best
        z = self._any_point(feasible, centres)
        grid = Grid.around(feasible, np.array([z, *centres]))
        return grid, self._take(self._milp.name, z, grid, None)

    def _take(self, solver: str, z: Floats, grid: Grid, best: Ints | None) -> Ints:
        """The better of `best` and a solver's point after local moves."""
        objective = self._objective
        with self._stage():
            moved = local_search(objective, grid, grid.nearest(z), self._clock)
        value = objective.value(grid.levels(moved))
        if best is None or z is self._given or self._beats(value, grid.levels(best)):
            self.proposal = Proposal(solver, z, value)
        return moved if best is None else ranked(objective, grid, np.array([best, moved]))[0]

    def _with_few_changes(self) -> Answer:
        objective, feasible, clock = self._objective, self._feasible, self._clock
        subsets = self._swapped(clock)
        if self._given is not None:
            self._take_subset(self._name, self._given, subsets)
        elif subsets.best is None and self._choice:
            self._take_subset(self._milp.name, self._any_point(feasible, self._optima), subsets)
        with self._stage():
            is_complete = subsets.try_all(self._share(auto.SHARE_BEFORE_MILP))
        z = None if is_complete or subsets.best is None else self._better(subsets.best, None)
        if z is not None:
            self._take_subset(self._milp.name, z, subsets)
        with self._stage():
            is_complete = is_complete or subsets.try_all(clock)
            subsets.shake(20, clock)
        if subsets.best is None:
            raise _no_point()
        note = None
        if is_complete:
            note = "Every choice of which handicaps to change was tried."
            if not objective.is_convex:
                note += (
                    f" The {objective.name} objective is not convex, so each got a local optimum."
                )
        tidy = least_change(feasible, subsets.best)
        z = tidy if feasible.violation(tidy) <= LIMIT_TOLERANCE else subsets.best
        is_proved = is_complete and objective.is_convex
        return Answer(z, objective.value(z) if is_proved else None, is_proved, note)

    def _take_subset(self, solver: str, z: Floats, subsets: SubsetSearch) -> None:
        best = subsets.best
        with self._stage():
            value = subsets.descend_from(z)
            subsets.swap(self._clock)
        if best is None or z is self._given or self._beats(value, best):
            self.proposal = Proposal(solver, z, value)

    def _swapped(self, clock: Clock) -> SubsetSearch:
        knobs, optima = self._feasible.knobs, self._optima
        subsets = SubsetSearch(self._objective, self._feasible)
        with self._stage():
            for z in optima:
                subsets.try_largest_of(z)
                if knobs.free_moves.size:  # Also try the shift that leaves the median alone.
                    subsets.try_largest_of(z - np.median(z) + knobs.origin)
            subsets.swap(clock)
            subsets.shake(3, clock)
        return subsets

    @cached_property
    def _optima(self) -> list[Floats]:
        """Without the integer limits: the objective's optimum, and others that may round better."""
        job = self._job
        clock = SearchClock(max((self._clock.seconds_left or 0) / 2, _LEAST_SECONDS_TO_RELAX))
        relaxed = job.feasible.plus(held_mean(job.feasible, False, job.settings.log)[0])
        others = ["potential"] * job.problem.function.one_parameter + ["least-squares"]
        names = dict.fromkeys([job.objective.name, *others])
        with self._stage():
            return [local_optimum(BY_NAME[name](relaxed.knobs), relaxed, clock) for name in names]

    @cached_property
    def _milp(self) -> Milp:
        if self._choice is None:
            raise _no_point()
        return Milp(self._choice.solver, self._job.settings, self._job.languages)

    def _any_point(self, feasible: BalanceLimits, centres: list[Floats]) -> Floats:
        return self._milp.any_point(feasible, np.array(centres), self._clock)

    def _better(self, z: Floats, grid: Grid | None) -> Floats | None:
        """A point that the MILP rates above z, where `auto` finds that worth the time."""
        objective, feasible, knobs = self._objective, self._feasible, self._feasible.knobs
        seconds = auto.milp_seconds(
            self._job.settings.solver, feasible, objective.name, self._clock.seconds_left or 0
        )
        if not (seconds and self._choice) or self._clock.has_run_out:
            return None
        if isinstance(objective, PotentialObjective):
            objective = LeastSquaresObjective(knobs)
        if (cutoff := objective.value(z) * (1 - 1e-4)) < LIMIT_TOLERANCE:
            return None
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

    def _share(self, share: float) -> Clock:
        return SearchClock(share * (self._clock.seconds_left or 0))

    def _stage(self) -> AbstractContextManager[None]:
        return self._job.settings.log.direct(auto.SEARCH)


def _no_point() -> SolverError:
    return SolverError(
        f"The search found no handicaps within the limits. Try {option('solver', 'highs')}, which "
        f"can also tell if there are none, or allow more with {option('time_limit')}."
    )
