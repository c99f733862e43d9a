"""The least total change, where cells may take any payoff within their bounds."""

from dataclasses import replace

import numpy as np

from evenhand.models.edit.cells_cvxpy import LeastEdit
from evenhand.models.edit.program import DeclaredEdit, EditProgram
from evenhand.problems.game import extremes
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.selection import solve_by_highs
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.edit.certificate import Edit, certify, lower_bound
from evenhand.solvers.edit.cleaning import cleaned, try_to_solve
from evenhand.solvers.edit.posing import EditJob
from evenhand.solvers.edit.ties import without_ties

GAP = 1e-6  # An edit is optimal if its cost is within this share of the bound.
# Interior-point solvers need some room under the cutoff of the gentlest edit.
_CUTOFF_SLACKS = (0, GAP / 10)


def least_change(job: EditJob) -> tuple[Edit, float]:
    """The edit, and a lower bound on the cost of any."""
    problem, program = job.problem, job.program
    model, run = job.run(program)
    if run.is_infeasible:
        raise job.impossible()
    if not run.has_point or (changes := cleaned(job, program, model.changes())) is None:
        raise job.uncertified()
    bound = proved_bound(job, model, _cost(job, changes))
    if changes.any():
        changes = _gentlest(job, changes)
    if problem.unique and not certify(problem, job.chart(changes)).unique:
        changes = without_ties(job, changes)
    return certify(problem, job.chart(changes)), bound * job.price_unit * problem.unit


def proved_bound(job: EditJob, model: DeclaredEdit, cost: float, gap: float = GAP) -> float:
    """Any multipliers give a bound, so HiGHS may lend them where the solver's are of no use."""
    # A margin that the user did not ask for must not raise the bound.
    program = job.program if job.problem.is_margin_stated else replace(job.program, margin=0)
    bound = 0.0
    if isinstance(model, LeastEdit) and job.backend.gives_duals:
        bound = lower_bound(program, model.multipliers(), cost)
    if bound < cost * (1 - gap / 2):
        model = LeastEdit(program)
        seconds = job.settings.seconds_left()
        if solve_by_highs("edit", model.native, StageLog(), seconds=seconds).claims_optimal:
            bound = lower_bound(program, model.multipliers(), cost)
    return bound


def _cost(job: EditJob, changes: Floats) -> float:
    return float(job.program.prices @ np.abs(changes))


def _gentlest(job: EditJob, changes: Floats) -> Floats:
    """Choose among the edits that cost no more than this one.

    First comes no negative cell in a chart that has none, then the least largest change, and then
    no cell beyond today's lowest and highest.
    """
    cost, (lowest, highest) = _cost(job, changes), extremes(job.problem.game)

    def as_cheap(program: EditProgram) -> Floats | None:
        found = try_to_solve(job, program)
        return found if found is not None and _cost(job, found) <= cost * (1 + GAP / 2) else None

    program = job.program
    if lowest >= 0:
        without_negatives = job.narrowed(0, np.inf)
        found = changes if job.chart(changes).min() >= 0 else as_cheap(without_negatives)
        if found is not None:
            program, changes = without_negatives, found
    for slack in _CUTOFF_SLACKS:
        found = as_cheap(replace(program, minimizes_largest=True, cutoff=cost * (1 + slack)))
        if found is not None:
            changes = found
            break
    else:
        job.settings.notes.append(
            f"{job.name} did not get to the edit of this cost whose largest change is least."
        )
    cells, largest = job.chart(changes), np.abs(changes).max()
    if lowest <= cells.min() and cells.max() <= highest:
        return changes
    in_range = job.narrowed(lowest, highest)
    low, high = in_range.low.clip(min=-largest), in_range.high.clip(max=largest)
    found = as_cheap(replace(in_range, low=low, high=high)) if (low <= high).all() else None
    return changes if found is None else found
