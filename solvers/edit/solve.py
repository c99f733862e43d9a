"""Find the least edit with the solver that was asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.models.edit.open import AddedConstraints
from evenhand.problems.edit.obstacles import check_possible
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.options import option, option_name
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.edit.amounts import GAP, least_change
from evenhand.solvers.edit.certificate import TIE, Edit
from evenhand.solvers.edit.levels import fewest_changes
from evenhand.solvers.edit.running import EditSolver, edit_spec
from evenhand.solvers.solve import choose

_LEAST_MARGIN = 10 * TIE


@dataclass(frozen=True, eq=False)
class EditSolution:
    edit: Edit
    bound: float
    optimal: bool
    solver: str
    language: Language
    notes: tuple[str, ...]


def solve_edit(
    problem: EditProblem,
    languages: Sequence[Language],
    settings: Settings,
    added: AddedConstraints | None = None,
) -> EditSolution:
    """Return the least edit, certified. A chart with no negative cell gets none, if that can be."""
    route = choose(edit_spec(problem.levels is not None, added), settings.solver, languages)
    check_possible(problem)
    settings, notes = settings.restarted(), []
    solver, edit, bound = _solve(EditSolver(problem, route, settings, added))
    has_first_negative = edit.cells.min() < 0 <= problem.game.payoffs.min()
    if has_first_negative and problem.levels is None and not problem.are_bounds_stated:
        floored = replace(problem, low=problem.low.clip(min=0).clip(max=problem.high))
        try:
            solver, edit, bound = _solve(EditSolver(floored, route, settings, added))
            notes.append(
                "No cell is negative today, so only edits that keep it so were compared. "
                f"{option('bounds', (-np.inf, np.inf))} allows a cheaper one."
            )
        except NoSolutionError:
            notes.append("Some cells become negative, since no edit reaches the target otherwise.")
    optimal = bool(edit.cost <= bound * (1 + GAP))
    notes += _notes(solver, edit, optimal)
    bound = edit.cost if optimal else bound
    return EditSolution(edit, bound, optimal, route.solver, route.language, tuple(notes))


def _solve(solver: EditSolver) -> tuple[EditSolver, Edit, float]:
    """Return the edit and a bound, after the solver that found them.

    A default margin shrinks until it fits, and that solver's problem has the margin that did.
    """
    problem = solver.problem
    if problem.levels is not None:
        return solver, *fewest_changes(solver)
    try:
        return solver, *least_change(solver)
    except NoSolutionError:
        smaller = replace(problem, margin=problem.margin / 10)
        may_shrink = not (problem.is_margin_stated or problem.is_played.all())
        if not may_shrink or smaller.margin < _LEAST_MARGIN * problem.unit:
            raise
    return _solve(EditSolver(smaller, solver.route, solver.settings, solver.added))


def _notes(solver: EditSolver, edit: Edit, optimal: bool) -> Iterator[str]:
    problem, before = solver.problem, solver.problem.game.payoffs
    if problem.margin and not problem.is_played.all():
        yield (
            f"Strategies of weight 0 miss the value by at least {problem.margin:g}; "
            f"{option_name('margin')} sets that."
        )
    if problem.levels is not None:
        if strays := np.count_nonzero(~np.isin(before, problem.levels) & (edit.cells != before)):
            yield f"Of the changed cells, {strays:,} had to change, being on no level."
        if solver.is_late and not optimal:
            yield f"The time ran out before the proof; {option_name('time_limit')} allows more."
    elif problem.unique and not optimal:
        yield (
            "Some of the change only makes the other mixes lose clearly. A smaller "
            f"{option_name('margin')} would cost less, so no edit is the least."
        )
