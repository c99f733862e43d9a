"""Whole steps and few changes: who runs, and who gets the credit.

A named solver goes first, and alone (solver_alone.py). Unless refinement is off, our own search
follows (own_search.py). `auto` mostly starts with the search, which may call a MILP for help.
"""

import math
from dataclasses import replace

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import InputError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import SearchClock, Settings
from evenhand.solvers.balance.core.objectives import Objective
from evenhand.solvers.balance.core.posed import PosedProblem
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.direct.sqp import descend
from evenhand.solvers.balance.discrete.local_search import local_search
from evenhand.solvers.balance.discrete.milp import Milp
from evenhand.solvers.balance.discrete.own_search import OwnSearch, Proposal
from evenhand.solvers.balance.discrete.ranking import NEARLY_EQUAL, IntegerAnswer
from evenhand.solvers.balance.discrete.solver_alone import SolverAlone, agree
from evenhand.solvers.limits.grid import Grid
from evenhand.solvers.limits.whole_steps import check_whole_steps, in_whole_steps

DEFAULT_SECONDS = 5.0
_SOLVERS_SHARE = 0.4  # Of the time, if the search follows.
_SHARE_AFTER_PROOF = 0.2  # The search then only looks for a refutation, or a smaller patch.
_MOST_REFINEMENT = 0.02  # A share of the objective. Tangents miss least squares by nearly this.
_SAME_VALUE = 1e-9


def search(posed: PosedProblem) -> Solution:
    """Return the best solution under integer limits that the time allows, not yet certified."""
    settings = posed.settings
    clock = SearchClock(settings.seconds_left() or DEFAULT_SECONDS)
    milp = first_solver(settings, posed.languages, posed.feasible if settings.refine else None)
    check_whole_steps(posed.feasible)
    if not posed.problem.function.pays_in_costs:  # A floor of one step would raise all their costs.
        posed = replace(posed, feasible=in_whole_steps(posed.feasible))
    solution = _best(posed, milp, clock)
    if solution.solver != auto.SEARCH:
        solution.modeler = Milp(solution.solver, posed.settings, posed.languages).language
    return solution


def _best(posed: PosedProblem, milp: Milp | None, clock: SearchClock) -> Solution:
    if milp is None:
        return _searched(posed, clock, auto.SEARCH, None, [])
    alone = SolverAlone(milp, posed)
    if posed.settings.refine:
        answer = alone.answer(clock.part(_SOLVERS_SHARE))
        clock = clock.part(_SHARE_AFTER_PROOF) if answer and answer.is_optimal else clock
        return _searched(posed, clock, milp.name, answer, alone.notes)
    if (answer := alone.answer(clock)) is None:
        raise alone.failure(clock)
    on_scale = alone.scale.notes(answer.z, is_held=not answer.is_optimal)
    return _solution(posed, answer, milp.name, [*alone.notes, *on_scale])


def first_solver(
    settings: Settings, languages: tuple[Language, ...], feasible: BalanceLimits | None = None
) -> Milp | None:
    """Return the solver that goes before the search, if any. Raise if it can't be used."""
    name = auto.for_integer(settings.solver, languages, feasible, settings.time_limit).solver
    if name != auto.SEARCH:
        return Milp(name, settings, languages)
    if settings.options or len(languages) == 1:
        raise InputError(
            "search takes no options and no modeler. Leave them out, or give "
            f"{option('solver', 'highs')}."
        )
    return None


def _searched(
    posed: PosedProblem,
    clock: SearchClock,
    name: str,
    given: IntegerAnswer | None,
    notes: list[str],
) -> Solution:
    own = OwnSearch(posed, clock, name, given.z if given else None)
    answer = _with_solvers_bound(posed.objective, own.answer(), given)
    solution = _solution(posed, answer, auto.SEARCH, [*notes, *own.notes])
    if own.proposal:
        _credit(solution, own.proposal, posed.objective)
    if given is None and name != auto.SEARCH:
        solution.notes.append(f"{name} gave no answer within its limits, so the search went on.")
    if answer.smaller is not None and not np.array_equal(answer.smaller, answer.z):
        solution = solution.moved_to(answer.smaller)
        solution.refined = solution.solver != auto.SEARCH
        solution.notes.append(
            f"Some changes were taken back, since they gained less than {NEARLY_EQUAL:.0%} of the "
            "residuals."
        )
    solution.notes += own.scale.notes(
        solution.levels, is_held=own.is_scale_held and not answer.is_optimal
    )
    return solution


def _with_solvers_bound(
    objective: Objective, own: IntegerAnswer, given: IntegerAnswer | None
) -> IntegerAnswer:
    """Add the solver's bound to our answer, unless we have a proof or a point below it."""
    if own.is_optimal or given is None or given.bound is None:
        return own
    value = objective.value(own.z)
    if given.bound > value and not agree(given.bound, value):
        return own
    bound = max(given.bound, -math.inf if own.bound is None else own.bound)
    if given.is_optimal and agree(given.bound, value):
        return IntegerAnswer(own.z, bound, is_optimal=True, note=given.note)
    return replace(own, bound=bound)


def _credit(solution: Solution, proposal: Proposal, objective: Objective) -> None:
    """Credit the solver if local search from its point is as good, and gained at most 2%."""
    name = proposal.solver
    before, after = objective.value(proposal.z), objective.value(solution.levels)
    is_small = before - after <= _MOST_REFINEMENT * abs(before) + _SAME_VALUE
    if not (is_small and proposal.refined_value <= after + _SAME_VALUE):
        solution.notes.append(f"The search found a better answer than {name} did.")
        return
    solution.solver = name
    solution.refined = not np.allclose(proposal.z, solution.levels, rtol=0, atol=LIMIT_TOLERANCE)
    if before - after > _SAME_VALUE:
        solution.notes.append(f"The search improved the answer of {name} a little.")
    elif solution.refined:
        solution.notes.append(f"The search moved the answer of {name} to one that is as good.")


def _solution(
    posed: PosedProblem, answer: IntegerAnswer, solver: str, notes: list[str]
) -> Solution:
    unproved = (
        "This is the best that the search found, with a time limit of "
        f"{posed.settings.time_limit or DEFAULT_SECONDS:g} s, and is not proved optimal."
    )
    return Solution(
        posed.feasible.knobs,
        answer.z,
        solver,
        posed.objective_name,
        notes,
        is_proved_best=answer.is_optimal,
        bound=None if answer.bound is None else min(answer.bound, posed.objective.value(answer.z)),
        note_if_closest=answer.note or unproved,
    )


def quick_search(objective: Objective, feasible: BalanceLimits, z: Floats) -> Floats:
    """Return a better point near z, in a fraction of a second."""
    if feasible.grids:
        grid = Grid.around(feasible, z)
        return grid.levels(local_search(objective, grid, grid.nearest(z), SearchClock(0.1)))
    free = np.abs(z - feasible.knobs.origin) > LIMIT_TOLERANCE if feasible.is_integer else None
    return descend(objective, feasible, z, SearchClock(1), free)
