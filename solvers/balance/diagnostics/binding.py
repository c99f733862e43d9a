"""The limits that hold an answer back, and what dropping each one would gain."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.constraints import (
    BudgetConstraint,
    CellConstraint,
    Constraint,
    CountConstraint,
    GridConstraint,
)
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import SearchClock
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.solution import Binding
from evenhand.solvers.balance.core.stationarity import kkt_multipliers
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.discrete.search import quick_search
from evenhand.solvers.limits.grid import next_steps

_MOST_TRIED = 40
_MOST_TRIED_CELLS = 100_000  # Over all the limits that are tried.
_SECONDS_TO_EXPLAIN = 2.0


def tight_limits(feasible: BalanceLimits, z: Floats) -> tuple[Binding, ...]:
    """Return the limits that are tight at z, without what dropping each would gain."""
    listed = feasible.apart(_tight_inequalities(feasible, z))
    return tuple(Binding(item.text, None, None) for item in tight_constraints(listed, z))


def tight_constraints(feasible: BalanceLimits, z: Floats, accuracy: float = 0) -> list[Constraint]:
    """Return the user's constraints that have no slack at z, to this accuracy."""
    near = _least_slack(feasible, z)
    tight = set(feasible.polytope.owners[_tight_inequalities(feasible, z, accuracy)].tolist())

    def is_tight(index: int, item: Constraint) -> bool:
        if isinstance(item, CountConstraint):
            changes = feasible.changes(z)  # With none, so few changes were of no use.
            return bool(changes == 0 or changes >= item.most)
        if isinstance(item, CellConstraint):
            low, high = z - 1.002 * near, z + 1.002 * near  # Just over a step each way.
            return bool(feasible.only([item]).cell_excess(low, high, any_point=False) > 0)
        return isinstance(item, GridConstraint) or index in tight

    return [
        item
        for index, item in enumerate(feasible.items)
        if is_tight(index, item) and item not in feasible.built_in
    ]


def _tight_inequalities(feasible: BalanceLimits, z: Floats, accuracy: float = 0) -> Mask:
    near = max(_least_slack(feasible, z), accuracy)
    return (feasible.excess(z) > -near) & (feasible.polytope.lengths > 0)


def _least_slack(feasible: BalanceLimits, z: Floats) -> float:
    """Return the slack below which a constraint is tight. On a grid that is one step."""
    if not feasible.grids:
        return 1e-7
    return 0.999 * float(next_steps(feasible, z).min())


def binding_limits(
    objective: Objective, feasible: BalanceLimits, z: Floats, seconds: float | None
) -> tuple[Binding, ...]:
    """Solve again without each tight limit, and return them by how much that gains.

    Time may run out, so limits on all the knobs are tried first.
    """
    feasible = feasible.apart(_tight_inequalities(feasible, z))
    problem, items = feasible.knobs.problem, tight_constraints(feasible, z)
    on_all_knobs = GridConstraint | CountConstraint | BudgetConstraint
    items.sort(key=lambda item: not isinstance(item, on_all_knobs))
    most = min(_MOST_TRIED, _MOST_TRIED_CELLS // problem.game.payoffs.size)
    clock = SearchClock(min(_SECONDS_TO_EXPLAIN, seconds or np.inf))
    multipliers = _multipliers(objective, feasible, z)

    def untried(item: Constraint) -> Binding:
        return Binding(item.text, None, None, multipliers.get(item))

    def without(item: Constraint) -> Binding:
        if clock.has_run_out:
            return untried(item)
        if feasible.is_integer:
            moved = quick_search(objective, feasible.without(item), z)
        else:
            moved = descend(objective, feasible.without(item), z, clock)
            if clock.has_run_out:  # Where it stopped would understate the gain.
                return untried(item)
        worst = problem.scale * float(np.abs(objective.residuals(moved)).max())
        rms = problem.scale * objective.root_mean_square(moved)
        return Binding(item.text, worst, rms, multipliers.get(item))

    def rms_left(one: Binding) -> float:
        return np.inf if one.rms_without is None else round(one.rms_without / problem.scale, 9)

    tried = sorted(map(without, items[:most]), key=rms_left)
    return (*tried, *map(untried, items[most:]))


def _multipliers(
    objective: Objective, feasible: BalanceLimits, z: Floats
) -> dict[Constraint, float]:
    """Return each limit's multiplier. They come from the chart, whichever solver ran."""
    multipliers = None if feasible.is_integer else kkt_multipliers(objective, feasible, z)
    if multipliers is None:
        return {}
    owners = feasible.polytope.owners
    totals = np.bincount(owners[owners >= 0], multipliers[owners >= 0], len(feasible.items))
    slopes = objective.in_users_units(totals.astype(float), z)
    return dict(zip(feasible.items, slopes.tolist(), strict=True))
