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
from scipy.sparse import csr_array

from evenhand.models.edit.program import Cut, EditProgram
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.edit.certificate import Edit, ties
from evenhand.solvers.edit.running import EditSolver

_MOST_VALUES = 2_000  # With more, the value stays a variable.
_LEAST_GAIN = 1e-3  # That ends a tie. It is well above what the tolerance for integers could fake.


def fewest_changes(solver: EditSolver) -> tuple[Edit, float]:
    """Return the best edit that there was time for, and a lower bound on the cost of any."""
    program = solver.program
    prices = program.pair_prices[program.is_free]
    are_whole = np.array_equal(prices, prices.round())
    least_saving = 0.999 if are_whole else 1e-4

    def rounded_up(cost: float) -> float:
        return float(np.ceil(cost - 1e-5)) if are_whole else cost

    best, bound, cutoff = None, math.inf, math.inf
    for relaxed_cost, value in _values_by_bound(solver):
        if rounded_up(relaxed_cost) > cutoff:
            break
        found, proved = _solve_milp(solver, replace(program, value=value, cutoff=cutoff))
        bound = min(bound, rounded_up(max(relaxed_cost, proved)))
        if found:
            best, cutoff = found, found.cost / program.price_unit - least_saving
    if best is None:
        raise solver.impossible() if bound == math.inf else solver.uncertified()
    return best, bound * program.price_unit


def _solve_milp(solver: EditSolver, program: EditProgram) -> tuple[Edit | None, float]:
    """Return one MILP's edit and bound. If it must be unique, cut ties off until none is left."""
    bound = 0.0
    while not solver.is_late:
        model, run = solver.solve(program)
        bound = math.inf if run.is_infeasible else max(bound, run.bound or 0)
        if not run.has_point:
            break
        found = solver.certified(model.changes())
        if found.holds and (found.unique or not solver.problem.unique):
            return found, bound
        if not found.holds or not (cuts := tuple(_cuts(solver, found.cells))):
            raise solver.uncertified()
        program = replace(program, cuts=program.cuts + cuts)
    return None, bound


def _values_by_bound(solver: EditSolver) -> Iterator[tuple[float, float | None]]:
    """Yield the LP bound of each possible value with that value, the lowest bound first.

    That bound is convex in the value, so it rises both ways from the LP's own value.
    """
    program = replace(solver.program, is_relaxed=True)
    is_convex = not (solver.added and solver.added.is_integer)
    values = _possible_values(program) if program.value is None and is_convex else None
    if values is None:
        yield 0.0, program.value
        return
    model, run = solver.solve(program)
    if not run.claims_optimal:
        if not run.is_infeasible:
            yield 0.0, None
        return
    lowest, middle = float(model.native.value), program.value_of(program.A + model.changes())

    def outwards(values: Floats) -> Iterator[tuple[float, float]]:
        bound = lowest
        for value in values.tolist():
            relaxed, run = solver.solve(replace(program, value=value))
            if run.is_infeasible:
                return
            if run.claims_optimal:
                bound = float(relaxed.native.value)
            yield bound, value
            if solver.is_late:  # This bound stands for all that are further out.
                return

    is_above = values > middle - 1e-7
    yield from heapq.merge(outwards(values[is_above]), outwards(values[~is_above][::-1]))


def _possible_values(program: EditProgram) -> Floats | None:
    """Return the payoffs that the first played row and column can both have, if they are few."""
    A, levels, is_allowed = program.A, program.levels, program.is_allowed
    assert levels is not None
    assert is_allowed is not None
    i, j = np.flatnonzero(program.x)[0], np.flatnonzero(program.y)[0]
    of_row = _possible_means(A[i], program.y, levels, is_allowed[i])
    of_col = _possible_means(A[:, j], program.x, levels, is_allowed[:, j])
    known = [means for means in (of_row, of_col) if means is not None]
    if not known:
        return None
    return reduce(lambda a, b: a[np.abs(a[:, None] - b).min(axis=1) < 1e-8], known)


def _possible_means(cells: Floats, mix: Floats, levels: Floats, is_allowed: Mask) -> Floats | None:
    """Return the sorted payoffs that one strategy can have against the mix, if they are few."""
    means = np.zeros(1)
    for k in np.flatnonzero(mix):
        payoffs = levels[is_allowed[k]] if is_allowed[k].any() else cells[[k]]
        means = np.sort(np.add.outer(means, mix[k] * payoffs), axis=None)
        means = means[np.diff(means, prepend=-np.inf) > 1e-10]
        if len(means) > _MOST_VALUES:
            return None
    return means


def _cuts(solver: EditSolver, cells: Floats) -> Iterator[Cut]:
    """Yield a cut for each tie of this chart: its shift must raise some played opponent's payoff.

    Under the target mix the effects of a shift average to 0. So unless all are 0, one is a gain.
    """
    program = solver.program
    assert program.levels is not None
    payoffs = np.append(program.levels, program.A)
    played_rows, played_cols = (csr_array(np.eye(len(w))[w > 0]) for w in (program.x, program.y))
    row_shifts, col_shifts = (_sparse_basis(shifts) for shifts in ties(solver.problem, cells))

    def big_m(shift: Floats) -> float:
        return float(_LEAST_GAIN + np.ptp(payoffs) * np.abs(shift).sum() / 2)  # A shift sums to 0.

    for shift in row_shifts:
        yield Cut(csr_array(shift[None]), csr_array(played_cols.T), _LEAST_GAIN, big_m(shift))
    for shift in col_shifts:
        yield Cut(played_rows, csr_array(shift[:, None]), _LEAST_GAIN, big_m(shift))


def _sparse_basis(shifts: Floats) -> Floats:
    """Return a basis of the same span in reduced row echelon form, pivoted by QR."""
    pivots = qr(shifts, mode="r", pivoting=True)[1][: len(shifts)]
    return np.asarray(np.linalg.solve(shifts[:, pivots], shifts).round(12))
