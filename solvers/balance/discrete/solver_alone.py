"""A solver's own answer under integer limits, with no start, cutoff or window from our search.

Pair tables are exact, but their relaxation is weak, and a solver can stay behind plain rounding for
minutes. So unless they are small it first solves linearized models, each at its own last answer.
"""

import math

import numpy as np

from evenhand.models.integer.program import IntegerProgram, PairTables
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.objectives import PotentialObjective, WorstCaseObjective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.direct.least_change import least_offsets
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.balance.discrete.milp import Milp, MilpResult
from evenhand.solvers.balance.discrete.ranking import IntegerAnswer
from evenhand.solvers.balance.discrete.relaxation import relaxed
from evenhand.solvers.balance.discrete.scale import HeldScale, may_drift
from evenhand.solvers.limits.grid import Grid

_SMALL_TABLES = 600  # In entries, as are the next.
_MOST_TABLE_ENTRIES = 60_000
_MOST_WINDOW_ENTRIES = 5_000
_MOST_ROUNDS = 12
_FIRST_RADIUS = 2.0  # In levels, as is the next.
_SETTLED = 1e-4
_SURELY_ABOVE_0 = 1e-5  # Of the payoff scale.
# Solvers stop once their bound is this near their answer: relatively, or in the payoff scale.
RELATIVE_GAP, ABSOLUTE_GAP = 2e-4, 1e-7


class SolverAlone:
    def __init__(self, milp: Milp, posed: PosedProblem) -> None:
        objective, feasible = posed.objective, posed.feasible
        self._milp, self._objective, self._limits = milp, objective, feasible
        self._feasible = feasible  # With the scale, while that is held.
        self.scale = HeldScale.empty(feasible.knobs)
        self._log = posed.settings.log
        self._found: list[Floats] = []
        self._bounds: list[float] = []
        self._last: MilpResult | None = None
        self._obstacle = formulation.obstacle_to_exactness(feasible, _MOST_TABLE_ENTRIES)
        self._is_exact = self._obstacle is None and not isinstance(objective, PotentialObjective)
        self.notes: list[str] = []

    def answer(self, clock: Clock) -> IntegerAnswer | None:
        """Return its best point, or None. Raise if it fails, or the limits conflict."""
        try:
            self._solve_all(clock)
        except SolverError as error:
            if not self._found:
                raise
            self.notes.append(f"An earlier answer stands, after this: {str(error).split('. ')[0]}.")
        if not self._found:
            return None
        if self._feasible is not self._limits:  # They say nothing of other scales.
            self._bounds.clear()
        bound = max(self._bounds) if self._bounds and not self._refutes_bound() else None
        return IntegerAnswer(self._best, bound, self._is_optimal(), self._note())

    def failure(self, clock: Clock) -> SolverError:
        """Return the error that says why there was no answer."""
        assert self._last
        return self._milp.no_point(self._last, clock)

    def _solve_all(self, clock: Clock) -> None:
        centre = None
        if may_drift(self._limits):
            centre = self._centre(clock.part(0.3))
            self.scale = HeldScale.at(self._limits, centre)
            self._feasible, centre = self.scale.on(self._limits), self.scale.centred(centre)
        tries_any_scale = bool(self.scale) and self._is_exact
        self._solve_held(centre, clock.part(0.5 if tries_any_scale else 1))
        if tries_any_scale and self._found:
            self._solve_at_any_scale(clock)

    def _solve_at_any_scale(self, clock: Clock) -> None:
        """Solve the exact model with the scale free, for a bound. Only a proof may change it."""
        held = self._best
        self._feasible, self._bounds = self._limits, []
        try:
            self._solve_exact(clock)
        finally:
            z = self._best
            self._found = [z if self._has_closed_gap() and self.scale.gives_way(z, held) else held]

    def _solve_held(self, centre: Floats | None, clock: Clock) -> None:
        feasible, knobs = self._feasible, self._feasible.knobs
        is_quick = knobs.problem.function.is_linear or not formulation.obstacle_to_exactness(
            feasible, _SMALL_TABLES
        )
        if self._is_exact and is_quick:
            self._solve_exact(clock)
            if self._found or not (self._last and self._last.is_infeasible):
                return
        centre = self._centre(clock.part(0.3)) if centre is None else centre
        has_tables = bool(feasible.grids) and knobs.counts is None and not is_quick
        has_tables &= not isinstance(self._objective, PotentialObjective)
        part = clock.part(0.5) if has_tables else clock
        self._found += self._relinearize(feasible, centre, part)
        if not self._found and self._last and self._last.is_infeasible:
            self._found.append(self._milp.any_point(self._limits, centre[None], clock))
            self._feasible = self.scale.including(self._best).on(self._limits)
            self._found += self._relinearize(self._feasible, self._best, part)
        if has_tables and self._found and not clock.has_run_out:
            self._solve_window(clock.part(0.5) if self._is_exact else clock)
        if self._is_exact and not clock.has_run_out:
            self._solve_exact(clock)

    def _centre(self, clock: Clock) -> Floats:
        """Return the solver's answer to the relaxation, or no change if few knobs may move."""
        feasible, knobs = self._feasible, self._feasible.knobs
        if feasible.most_changes < knobs.size and not feasible.grids:
            return knobs.unchanged
        linear = relaxed(feasible, self._log)
        found = self._relinearize(linear, knobs.unchanged, clock)
        return least_offsets(linear, found[-1]) if found else knobs.unchanged

    def _relinearize(self, feasible: BalanceLimits, z: Floats, clock: Clock) -> list[Floats]:
        """Return ever better points, by sequential MILPs. A failed step halves the trust region."""
        objective, origin = self._objective, feasible.knobs.origin
        is_linear = feasible.knobs.problem.function.is_linear
        domain, found = formulation.domain_around(feasible, z[None]), list[Floats]()
        # On a grid z is the relaxed answer, and the window on it is narrow enough.
        radius = math.inf if is_linear or feasible.grids else _FIRST_RADIUS
        for _ in range(_MOST_ROUNDS):
            near = formulation.within(domain, z, radius, origin)
            program = formulation.linearized(objective, feasible, near, z, found[-3:])
            # A solver may take all the time that it gets, and later rounds need some.
            result = self._solve(program, clock.part(0.5))
            if result.z is None and not (found or result.is_infeasible or clock.has_run_out):
                result = self._solve(program, clock)
            if result.is_infeasible and not found and radius < math.inf:
                radius = math.inf
                continue
            if result.z is None:
                break
            step = float(np.abs(result.z - z).max())
            if not found or objective.value(result.z) < objective.value(z) - ABSOLUTE_GAP:
                z = result.z
                found.append(z)
            elif objective.distance(result.z, z) <= ABSOLUTE_GAP or is_linear:
                break
            else:
                radius = min(radius, step) / 2
            if step < _SETTLED or clock.has_run_out:
                break
        return found

    def _solve_window(self, clock: Clock) -> None:
        """Solve tables of one step each way from the best answer, while that improves it."""
        while not clock.has_run_out:
            best = self._best
            grid = Grid.around(self._feasible, best)
            places = zip(grid.allowed, grid.nearest(best), strict=True)
            levels = [some[max(place - 1, 0) : place + 2] for some, place in places]
            if PairTables.entries(self._feasible.knobs, levels) > _MOST_WINDOW_ENTRIES:
                return
            program = formulation.tabulated(self._objective, self._feasible, levels, [best])
            z = self._solve(program, clock).z
            if z is None or self._objective.value(z) >= self._objective.value(best):
                return
            self._found.append(z)

    def _solve_exact(self, clock: Clock) -> None:
        """Solve the exact model. Least squares gets tangents at each answer, and goes on."""
        for _ in range(_MOST_ROUNDS):
            program = formulation.exact(self._objective, self._feasible, self._found)
            result = self._solve(program, clock)
            if result.bound is not None:
                self._bounds.append(result.bound)
            if result.z is None:
                return
            is_new = not any(np.allclose(result.z, z) for z in self._found)
            self._found.append(result.z)
            is_done = isinstance(self._objective, WorstCaseObjective) or self._has_closed_gap()
            if is_done or not is_new or clock.has_run_out:
                return

    def _solve(self, program: IntegerProgram, clock: Clock) -> MilpResult:
        self._last = self._milp.solve(program, clock.seconds_left)
        return self._last

    @property
    def _best(self) -> Floats:
        return min(self._found, key=self._objective.value)

    def _has_closed_gap(self) -> bool:
        return bool(self._bounds) and agree(max(self._bounds), self._objective.value(self._best))

    def _is_optimal(self) -> bool:
        """Return whether the gap is closed above 0. At 0, some point might yet balance exactly."""
        return self._has_closed_gap() and max(self._bounds) > _SURELY_ABOVE_0

    def _refutes_bound(self) -> bool:
        is_above = max(self._bounds) > self._objective.value(self._best)
        return is_above and not self._has_closed_gap()

    def _note(self) -> str:
        name = self._milp.name
        if self._is_optimal():
            return f"That this is optimal is the word of {name}, to within its tolerances."
        if isinstance(self._objective, PotentialObjective):
            cause = "No MILP states the potential"
        elif self._obstacle:
            cause = f"There is no exact integer model, since {self._obstacle.split('. ')[0]}"
        else:
            return f"This is the best that {name} found, and is not proved optimal."
        return f"{cause}. So {name} solved approximations, and this is not proved optimal."


def agree(bound: float, value: float) -> bool:
    """Return whether a solver's bound is this value, to within its tolerances."""
    return math.isclose(bound, value, rel_tol=RELATIVE_GAP, abs_tol=ABSOLUTE_GAP)
