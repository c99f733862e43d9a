"""Find the least edit with the solver that was asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.edit.obstacles import check_possible
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import NoSolutionError
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.edit.amounts import GAP, least_change
from evenhand.solvers.edit.certificate import TIE, Edit
from evenhand.solvers.edit.levels import fewest_changes
from evenhand.solvers.edit.posing import EditJob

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
    problem: EditProblem, languages: Sequence[Language], settings: Settings
) -> EditSolution:
    solver = registry.find(auto.for_linear(settings.solver).solver)
    backend = selection.edit_backend(solver, languages, has_levels=problem.levels is not None)
    check_possible(problem)
    job, edit, bound = _solve(EditJob(problem, solver.name, backend, settings.restarted()))
    notes = []
    has_first_negative = edit.cells.min() < 0 <= problem.game.payoffs.min()
    if has_first_negative and problem.levels is None and not problem.are_bounds_stated:
        floored = replace(problem, low=problem.low.clip(min=0).clip(max=problem.high))
        try:
            job, edit, bound = _solve(EditJob(floored, job.name, backend, job.settings))
            notes.append(
                "No cell is negative today, so only edits that keep it so were compared. "
                "--bounds -inf inf allows a cheaper one."
            )
        except NoSolutionError:
            notes.append("Some cells become negative, since no edit reaches the target otherwise.")
    optimal = bool(edit.cost <= bound * (1 + GAP))
    notes += _notes(job, edit, optimal)
    bound = edit.cost if optimal else bound
    return EditSolution(edit, bound, optimal, solver.name, backend.language, tuple(notes))


def _solve(job: EditJob) -> tuple[EditJob, Edit, float]:
    """The job as it was solved, its edit and a bound. A default margin shrinks until it fits."""
    problem, choices = job.problem, job.program.choices
    try:
        return job, *(fewest_changes(job, choices) if choices else least_change(job))
    except NoSolutionError:
        smaller = problem.margin / 10
        may_shrink = not (problem.is_margin_stated or choices or problem.is_played.all())
        if not may_shrink or smaller < _LEAST_MARGIN * problem.unit:
            raise
    return _solve(EditJob(replace(problem, margin=smaller), job.name, job.backend, job.settings))


def _notes(job: EditJob, edit: Edit, optimal: bool) -> Iterator[str]:
    problem, before = job.problem, job.problem.game.payoffs
    if problem.margin and not problem.is_played.all():
        yield (
            f"Strategies of weight 0 miss the value by at least {problem.margin:g}; --margin sets "
            "that."
        )
    if problem.levels is not None:
        if strays := np.count_nonzero(~np.isin(before, problem.levels) & (edit.cells != before)):
            yield f"Of the changed cells, {strays:,} had to change, being on no level."
        if job.is_late and not optimal:
            yield "The time ran out before the proof; --time-limit allows more."
    elif problem.unique and not optimal:
        yield (
            "Some of the change only makes the other mixes lose clearly. A smaller --margin would "
            "cost less, so no edit is the least."
        )
