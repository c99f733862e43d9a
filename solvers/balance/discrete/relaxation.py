"""The continuous relaxation, without steps or a limit on changes, where the search starts."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.constraints import CellConstraint, CountConstraint, GridConstraint
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import Clock, SearchClock
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.balance.core.cost_scale import held_mean
from evenhand.solvers.balance.core.objectives import BY_NAME, Objective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.direct.least_change import least_offsets
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.direct.starting_points import first_point
from evenhand.solvers.balance.discrete.ranking import EQUALLY_GOOD, overlooked, tie_breaker

_BALANCED = 1e-10
_MOST_CELLS_OF_SMALL_CHART = 1000
_MINIMUM_SECONDS = 2.0


def relaxed(feasible: BalanceLimits, log: StageLog) -> BalanceLimits:
    """Return only the linear limits and the budgets, with the mean held if it needs that."""
    integer = GridConstraint | CountConstraint | CellConstraint
    linear = feasible.only([item for item in feasible.items if not isinstance(item, integer)])
    return linear.plus(held_mean(linear, False, log)[0])


def with_minimum_time(clock: Clock, feasible: BalanceLimits) -> Clock:
    """Return a clock that allows a small chart some time, for work that any answer needs.

    On a small chart only imports can make that work slow.
    """
    is_small = feasible.knobs.problem.game.payoffs.size <= _MOST_CELLS_OF_SMALL_CHART
    return SearchClock(max(clock.seconds_left or 0, _MINIMUM_SECONDS)) if is_small else clock


def optima(posed: PosedProblem, clock: Clock) -> list[Floats]:
    """Return the objective's optimum, and then those of the others, which may round better.

    Each objective starts at the optimum of a simpler one, so any of them will do if time runs out.
    """
    feasible = relaxed(posed.feasible, posed.settings.log)
    names = ["least-squares"]
    if posed.problem.function.one_parameter:
        names.insert(0, "potential")
    z, found = first_point(feasible), {}
    for name in dict.fromkeys([*names, posed.objective.name]):
        objective = BY_NAME[name](feasible.knobs)
        z = found[name] = least_offsets(feasible, descend_for_all(objective, feasible, z, clock))
        if clock.has_run_out or np.abs(objective.residuals(z)).max() < _BALANCED:
            break
    return [found.pop(posed.objective.name, z), *found.values()]


def descend_for_all(
    objective: Objective, feasible: BalanceLimits, z: Floats, clock: Clock, free: Mask | None = None
) -> Floats:
    """Return an optimum that also serves the strategies which the objective overlooks."""
    if (even := tie_breaker(objective)) is None:
        return descend(objective, feasible, z, clock, free)
    # This finds an exact balance, even one in which the others must move to suit a light strategy.
    z = descend(even, feasible, z, clock, free)
    if even.value(z) < _BALANCED:
        return z
    z = descend(objective, feasible, z, clock, free)
    only_light: Mask = ~np.asarray(feasible.knobs.matrix[~overlooked(objective)].any(axis=0))
    placed = descend(even, feasible, z, clock, only_light if free is None else only_light & free)
    return placed if objective.value(placed) <= objective.value(z) + EQUALLY_GOOD else z
