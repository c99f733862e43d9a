"""One run of a solver on an integer model, and the check that it gave a point."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.models.integer.program import INTEGER_MODEL, IntegerProgram
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.limits.constraints import Constraint, LinearConstraint
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers.backends.base import stopped
from evenhand.solvers.backends.settings import Clock, Ending, SearchClock, Settings, SolverRun
from evenhand.solvers.balance.discrete import formulation
from evenhand.solvers.balance.discrete.relaxation import with_minimum_time
from evenhand.solvers.limits.conflicts import conflict, irreducible
from evenhand.solvers.limits.grid import Grid
from evenhand.solvers.limits.projection import projected
from evenhand.solvers.solve import choose

_SOLVER_TOLERANCE = 1e-3  # In levels. A point that needs more rounding than this is no point.
# The time to declare, compile and load a model, which no solver's time limit interrupts.
_SECONDS_PER_ENTRY: dict[Language, float] = {"cvxpy": 4e-6, "pyomo": 2e-5}
_NEGLIGIBLE_SECONDS = 0.1
_TOO_LARGE = "too large for the time limit"


@dataclass(frozen=True, eq=False)
class MilpResult:
    """A run, its checked point if any, and the solver's bound on the model's residuals."""

    run: SolverRun
    z: Floats | None = None
    bound: float | None = None

    @property
    def is_infeasible(self) -> bool:
        return self.z is None and self.run.is_infeasible


class Milp:
    """A solver of integer models, with its settings."""

    def __init__(self, name: str, settings: Settings, languages: tuple[Language, ...]) -> None:
        self.name, self._settings = name, settings
        self._route = choose(INTEGER_MODEL, name, languages)
        self.language = self._route.language

    def solve(self, program: IntegerProgram, seconds: float | None) -> MilpResult:
        """Declare and solve the program, unless declaring it would take all the time."""
        from evenhand.models.integer.milp import IntegerModel

        if program.domain.is_empty:
            return MilpResult(SolverRun("infeasible", Ending.INFEASIBLE))
        clock, overhead = SearchClock(seconds), program.entries * _SECONDS_PER_ENTRY[self.language]
        if seconds is not None and overhead > max(seconds, _NEGLIGIBLE_SECONDS):
            return MilpResult(SolverRun(_TOO_LARGE, Ending.LIMIT))
        model = IntegerModel(program)
        if (left := clock.seconds_left) is not None:
            left = max(left - overhead / 2, left / 4)
        run = self._route.solve(model.native, replace(self._settings, time_limit=left))
        z = _checked_point(program, *model.answer()) if run.has_point else None
        return MilpResult(run, z, None if run.bound is None else max(run.bound, 0) * program.unit)

    def any_point(self, feasible: BalanceLimits, centres: Floats, clock: Clock) -> Floats:
        """Return a feasible point near the first centre, or raise an error naming a conflict."""

        def attempt(some: BalanceLimits) -> MilpResult:
            domain = formulation.domain_around(some, centres, wide=True)
            return self.solve(formulation.nearest(some, domain, centres[0]), clock.seconds_left)

        def is_impossible(items: list[Constraint]) -> bool:
            """Return False once the time is up, so that the conflict shrinks no further."""
            some = feasible.only([*feasible.built_in, *items])
            return not clock.has_run_out and attempt(some).is_infeasible

        clock = with_minimum_time(clock, feasible)
        result = attempt(feasible)
        if result.z is not None:
            return result.z
        if not result.is_infeasible:
            raise self.no_point(result, clock)
        single = feasible.apart(feasible.polytope.owners >= 0)
        items = irreducible(
            [item for item in single.items if item not in feasible.built_in], is_impossible
        )
        knobs = [
            knob for item in items if isinstance(item, LinearConstraint) for knob in item.terms
        ]
        if feasible.only(items).grids and not Grid.around(feasible, centres).whole[knobs].all():
            raise SolverError(
                "No handicaps within 100 steps of the continuous answer keep these limits: "
                f"{listing(item.text for item in items)}. Loosen one, or give bounds that leave "
                "each handicap at most 200 steps."
            )
        raise conflict(feasible, items, " within the ranges and steps" if feasible.built_in else "")

    def no_point(self, result: MilpResult, clock: Clock) -> SolverError:
        """Return the error for a run that gave no point."""
        if not clock.has_run_out and result.run.status != _TOO_LARGE:
            return stopped(self.name, result.run, "handicaps within the limits")
        return TimeLimitError(
            f"{self.name} found no handicaps within the limits in time. Allow more with "
            f"{option('time_limit')}."
        )


def _checked_point(program: IntegerProgram, z: Floats, p: Floats) -> Floats | None:
    """Return z without the solver's rounding errors, or None if it does not solve the model."""
    if not (np.isfinite(z).all() and np.isfinite(p).all()):
        return None
    # After a time-out some solvers leave zeros, which may meet the limits but not this equation.
    if not np.allclose(p * program.unit, program.residuals.at(z), rtol=1e-3, atol=1e-5):
        return None
    rounded = _rounded(program.feasible, z)
    if rounded is None or np.abs(rounded - z).max() > _SOLVER_TOLERANCE:
        return None
    return rounded if program.feasible.violation(rounded) <= LIMIT_TOLERANCE else None


def _rounded(feasible: BalanceLimits, z: Floats) -> Floats | None:
    if feasible.grids:
        grid = Grid.around(feasible, z)
        return grid.levels(grid.nearest(z)) if all(map(len, grid.allowed)) else None
    origin = feasible.knobs.origin
    changed = np.zeros(len(z), bool)
    changed[np.argsort(-np.abs(z - origin))[: feasible.most_changes]] = True
    return projected(feasible, np.where(changed, z, origin), changed)
