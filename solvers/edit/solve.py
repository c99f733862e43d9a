"""Find the least edit with the solver that was asked for."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.edit.obstacles import check_possible
from evenhand.problems.edit.problem import EditProblem
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.edit.amounts import GAP, least_change
from evenhand.solvers.edit.certificate import Edit
from evenhand.solvers.edit.levels import fewest_changes
from evenhand.solvers.edit.posing import EditJob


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
    job = EditJob(problem, solver.name, backend, settings.restarted())
    choices = job.program.choices
    edit, bound = fewest_changes(job, choices) if choices else least_change(job)
    optimal = bool(edit.cost <= bound * (1 + GAP))
    bound, notes = edit.cost if optimal else bound, tuple(_notes(job, edit, optimal))
    return EditSolution(edit, bound, optimal, solver.name, backend.language, notes)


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
        yield "Some cells moved a little, only to break ties; --margin sets how far."
    if edit.cells.min() < 0 <= before.min():
        yield "Some cells become negative; --bounds 0 inf forbids that."
