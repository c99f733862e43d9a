"""The fewest changed cells, where each must take one of a few levels.

A free value leaves the MILP a weak bound. But levels allow only a few values, so each gets a MILP
of its own, in the order of their LP bounds, until no other can beat the best edit.
"""

import heapq
import math
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce

import numpy as np
from scipy.linalg import qr

from evenhand.models.edit.program import Choices, Cut, EditProgram
from evenhand.problems.numeric import Floats
from evenhand.solvers.edit.certificate import Edit, certify, ties
from evenhand.solvers.edit.posing import EditJob

_MOST_VALUES = 2_000  # With more, the value stays a variable.
_BROKEN_TIE = 1e-3  # Well above what the solvers' tolerance for integers could fake.


def fewest_changes(job: EditJob, choices: Choices) -> tuple[Edit, float]:
    """The best edit that there was time for, and a lower bound on the cost of any."""
    are_whole = np.array_equal(choices.costs, choices.costs.round())
    gain = 0.999 if are_whole else 1e-4  # The least that counts as better.

    def rounded_up(cost: float) -> float:
        return float(np.ceil(cost - 1e-5)) if are_whole else cost

    best, bound, cutoff = None, math.inf, math.inf
    for least, value in _by_bound(job, choices):
        if rounded_up(least) > cutoff:
            break
        found, proved = _solved(job, choices, replace(job.program, value=value, cutoff=cutoff))
        bound = min(bound, rounded_up(max(least, proved)))
        if found:
            best, cutoff = found, found.cost / job.price_unit - gain
    if best is None:
        raise job.impossible() if bound == math.inf else job.uncertified()
    return best, bound * job.price_unit


def _solved(job: EditJob, choices: Choices, program: EditProgram) -> tuple[Edit | None, float]:
    """One MILP's edit and bound. If it must be unique, ties are cut off until none is left."""
    bound = 0.0
    while not job.is_late:
        model, run = job.run(program)
        bound = math.inf if run.is_infeasible else max(bound, run.bound or 0)
        if not run.has_point:
            break
        found = certify(job.problem, job.chart(model.changes()))
        if found.holds and (found.unique or not job.problem.unique):
            return found, bound
        if not found.holds or not (cuts := tuple(_cuts(job, choices, found.cells))):
            raise job.uncertified()
        program = replace(program, cuts=program.cuts + cuts)
    return None, bound


def _by_bound(job: EditJob, choices: Choices) -> Iterator[tuple[float, float | None]]:
    """Each possible value with its LP bound, the lowest first.

    That bound is convex in the value, so it rises both ways from the LP's own value.
    """
    program = replace(job.program, is_relaxed=True)
    values = None if program.value is not None else _possible_values(job, choices)
    if values is None:
        yield 0.0, program.value
        return
    model, run = job.run(program)
    if not run.claims_optimal:
        yield from [(0.0, None)] * (not run.is_infeasible)
        return
    middle = (program.side * (program.lead + program.S @ model.changes()))[program.is_played][0]

    def outwards(values: Floats) -> Iterator[tuple[float, float]]:
        least = model.cost()
        for value in values.tolist():
            relaxed, run = job.run(replace(program, value=value))
            if run.is_infeasible:
                return
            least = relaxed.cost() if run.claims_optimal else least
            yield least, value
            if job.is_late:  # This bound stands for all that are further out.
                return

    is_above = values > middle - 1e-7
    yield from heapq.merge(outwards(values[is_above]), outwards(values[~is_above][::-1]))


def _possible_values(job: EditJob, choices: Choices) -> Floats | None:
    """The payoffs that the first played row and column can both have. None if they are too many."""
    program, lists = job.program, []
    steps = np.split(choices.steps, np.flatnonzero(np.diff(choices.owners)) + 1)
    for side in (1, -1):
        s = np.flatnonzero(program.is_played & (program.side == side))[0]
        line, sums = program.S[[s]].tocoo(), program.lead[[s]]
        for k, slope in zip(line.col, line.data, strict=True):
            sums = np.sort(np.add.outer(sums, slope * steps[k]), axis=None)
            sums = sums[np.diff(sums, prepend=-np.inf) > 1e-10]
            if len(sums) > _MOST_VALUES:
                break
        else:
            lists.append(np.sort(side * sums))
    if not lists:
        return None
    return reduce(lambda a, b: a[np.abs(a[:, None] - b).min(axis=1) < 1e-8], lists)


def _cuts(job: EditJob, choices: Choices, cells: Floats) -> Iterator[Cut]:
    """Each shift of a mix that goes unfelt in this chart must be felt by some played strategy.

    The target weights average what they feel to 0, so one of them must feel a gain.
    """
    problem = job.problem
    before, largest = (job.before - job.origin) / problem.unit, np.abs(choices.steps).max()
    sides = (job.by_col, before.T, problem.col_weights), (job.by_row, before, problem.row_weights)
    for shifts, (slopes, payoffs, mix) in zip(ties(problem, cells), sides, strict=True):
        pivots = qr(shifts, mode="r", pivoting=True)[1][: len(shifts)]
        for shift in np.linalg.solve(shifts[:, pivots], shifts).round(12):  # A sparse basis.
            floors = _BROKEN_TIE - (payoffs @ shift)[mix > 0]
            yield Cut(slopes(shift)[mix > 0], floors, floors.max() + largest * np.abs(shift).sum())
