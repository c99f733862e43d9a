"""The certificate of an answer within limits, and the limits that hold it back."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.handicaps.built_in import Hazard
from evenhand.problems.limits.constraints import (
    TOLERANCE,
    AnyRule,
    BudgetRule,
    CellRule,
    CountRule,
    GridRule,
    Rules,
)
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Allowance
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.solution import Answer, Binding, judged, uncertified
from evenhand.solvers.balance.diagnostics.existence import check_solvable
from evenhand.solvers.balance.direct.sqp import descend, stationarity

STATIONARY = 1e-7
_NEARLY_BALANCED = 1e-5
_MOST_TRIED = 40
_SECONDS_TO_EXPLAIN = 2.0
_MOST_TRIED_CELLS = 100_000  # Over all the limits that are tried.


@dataclass(frozen=True, eq=False)
class Found:
    z: Floats
    solver: str
    refined: bool = False
    is_raw: bool = False
    is_opaque: bool = False  # It answers constraints that only the native model knows.
    is_best: bool = False  # Proved by a search, for the integer limits.
    improve: Callable[[Rules, Floats], Floats] | None = None  # A quick search under other rules.
    notes: tuple[str, ...] = ()
    search_note: str | None = None  # How far the search got, if it finds no exact balance.


def verdict(objective: Objective, rules: Rules, found: Found) -> Answer:
    problem, function = rules.knobs.problem, rules.knobs.problem.function
    knobs = function.to_handicaps(found.z) if found.is_raw else _tidy_handicaps(rules, found.z)
    z = function.to_levels(knobs)
    handicaps = (
        knobs if rules.knobs.counts is None else function.to_handicaps(rules.knobs.levels(z))
    )
    answer = judged(problem, handicaps, found.solver, objective.name)
    answer = replace(answer, knobs=knobs, refined=found.refined, notes=found.notes)
    if not answer.certificate.admissible:
        raise uncertified(problem, answer)
    if (violation := rules.violation(z)) > (100 * TOLERANCE if found.is_opaque else TOLERANCE):
        broken = f"The answer of {found.solver} breaks a limit by {violation:.2g}."
        if not found.is_raw:
            raise SolverError(f"{broken} Try another solver.")
        return replace(answer, status="inaccurate", notes=(*answer.notes, broken))
    if answer.status == "balanced":
        return answer
    if rules.is_integer or found.is_opaque:
        binding = () if found.is_opaque else _binding(objective, rules, z, found)
        notes = (*answer.notes, *filter(None, [found.search_note]))
        return replace(
            answer, status="closest", is_best=found.is_best, binding=binding, notes=notes
        )

    return _continuous_verdict(objective, rules, z, found, answer)


def _continuous_verdict(
    objective: Objective, rules: Rules, z: Floats, found: Found, answer: Answer
) -> Answer:
    """For an answer that keeps the limits, and is not balanced."""
    problem, notes = rules.knobs.problem, answer.notes
    if found.is_raw and answer.certificate.residual <= _NEARLY_BALANCED * problem.scale:
        return answer  # The solver's tolerance, and not a limit, may be all that stands in the way.
    is_stationary = stationarity(objective, rules, z) <= STATIONARY
    binding = _binding(objective, rules, z, found)
    has_reason = bool(binding) or rules.knobs.counts is not None
    if not has_reason:
        try:
            check_solvable(problem)
        except NoSolutionError as error:
            has_reason, notes = True, (*notes, f"No limit binds. {error}")
    if not has_reason or (not is_stationary and (found.is_raw or objective.is_convex)):
        if found.is_raw:
            return answer
        raise uncertified(problem, answer)
    if not objective.is_convex:
        kind = "a local optimum" if is_stationary else "the best that was found"
        notes += (f"The {objective.name} objective is not convex here. This is {kind}.",)
    if isinstance(problem.function, Hazard) and z.mean() < 0.9 and not rules.built_in:
        notes += ("Lower costs alone shrink Hazard's residuals. To prevent that, lock one cost.",)
    is_best = objective.is_convex and not rules.built_in  # A held mean is not the user's limit.
    return replace(answer, status="closest", is_best=is_best, binding=binding, notes=notes)


def _tidy_handicaps(rules: Rules, z: Floats) -> Floats:
    """Put what is at a bound or on a grid exactly there, as the user wrote it, and ties level."""
    z, exact = z.copy(), np.full(len(z), bool(rules.grids))
    for edge in (*rules.box, np.full(len(z), rules.knobs.origin)):
        there = np.abs(z - edge) <= 1e-11
        z[there], exact = edge[there], exact | there
    handicaps = rules.knobs.problem.function.to_handicaps(z)
    handicaps[exact] = [_as_written(handicap) for handicap in handicaps[exact]]
    for item in rules.items:
        if (
            isinstance(item, Rule)
            and item.low == item.high == 0
            and len(item.terms) == 2
            and sum(item.terms.values()) == 0
        ):
            first, second = sorted(item.terms, key=lambda knob: not exact[knob])
            if abs(z[first] - z[second]) <= TOLERANCE:
                handicaps[second], exact[second] = handicaps[first], exact[first]
    return handicaps


def _as_written(handicap: float) -> float:
    """Undo the rounding of 0.1·3 or exp(log 1.1), but leave a number that needs all its digits."""
    short = float(f"{handicap:.12g}")
    return short if abs(short - handicap) <= 4e-15 * abs(handicap) else handicap


def _binding(objective: Objective, rules: Rules, z: Floats, found: Found) -> tuple[Binding, ...]:
    problem, owners = rules.knobs.problem, rules.polytope.owners
    # On a grid, a rule binds if it is less than a step away.
    function, near = problem.function, 1e-7
    if rules.grids:
        up = function.to_levels(
            function.to_handicaps(z) + np.max([g.spacings for g in rules.grids], axis=0)
        )
        near = 0.999 * float((up - z).min())
    moves = rules.polytope.lengths > 0
    tight = set(owners[(rules.excess(z) > -near) & moves].tolist())

    def binds(index: int, item: AnyRule) -> bool:
        if isinstance(item, CountRule):
            return bool(rules.changes(z) >= item.most)
        if isinstance(item, CellRule):
            return bool(
                rules.only([item]).cell_excess(z - 1.002 * near, z + 1.002 * near, any_point=False)
                > 0
            )
        return isinstance(item, GridRule) or index in tight

    items = [
        item
        for index, item in enumerate(rules.items)
        if binds(index, item) and item not in rules.built_in
    ]
    items.sort(key=lambda item: not isinstance(item, GridRule | CountRule | BudgetRule))
    most = min(_MOST_TRIED, _MOST_TRIED_CELLS // problem.game.payoffs.size)

    allowance = Allowance(_SECONDS_TO_EXPLAIN)

    def without(item: AnyRule) -> Binding:
        if allowance.has_run_out:
            return Binding(item.text, None, None)
        looser = rules.without(item)
        if found.improve:
            moved = found.improve(looser, z)
        else:
            moved = descend(objective, looser, z, allowance)
        worst = float(np.abs(objective.residuals(moved)).max())
        return Binding(
            item.text, problem.scale * worst, problem.scale * objective.root_mean_square(moved)
        )

    tried = sorted(
        map(without, items[:most]),
        key=lambda one: (
            np.inf if one.rms_without is None else round(one.rms_without / problem.scale, 9)
        ),
    )
    return (*tried, *(Binding(item.text, None, None) for item in items[most:]))
