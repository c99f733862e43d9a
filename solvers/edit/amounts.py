"""The least total change, where cells may take any payoff within their bounds."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.sparse import csr_array, hstack
from scipy.sparse.linalg import lsqr

from evenhand.models.edit.cells_cvxpy import LeastEdit
from evenhand.models.edit.program import Cut, DeclaredEdit, EditProgram
from evenhand.problems.edit.obstacles import limits_in_force
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.game import extremes
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.selection import solve_by_highs
from evenhand.solvers.backends.settings import NEAR
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.edit.certificate import Edit, certify, lower_bound, ties
from evenhand.solvers.edit.posing import EditJob

GAP = 1e-6  # An edit is optimal if its cost is within this share of the bound.
_MOST_SINGLE_TIES = 20  # Each takes an LP. More are broken all at once, by noise.


def least_change(job: EditJob) -> tuple[Edit, float]:
    """The edit, and a lower bound on the cost of any."""
    program = job.program
    model, run = job.run(program)
    if run.is_infeasible:
        raise job.impossible()
    if not run.has_point or (changes := _cleaned(job, program, model.changes())) is None:
        raise job.uncertified()
    bound = proved_bound(job, model, float(program.prices @ np.abs(changes)))
    changes = _within_todays_range(job, changes)
    if job.problem.unique and not certify(job.problem, job.chart(changes)).unique:
        changes = _without_ties(job, changes)
    return certify(job.problem, job.chart(changes)), bound * job.price_unit * job.problem.unit


def _solved(job: EditJob, program: EditProgram) -> Floats | None:
    """For a variant that may well be infeasible, which some solvers report by failing."""
    try:
        model, run = job.run(program)
    except SolverError:
        return None
    return _cleaned(job, program, model.changes()) if run.has_point else None


def _cleaned(job: EditJob, program: EditProgram, raw: Floats) -> Floats | None:
    """Take a solver's noise for no change, and let the changed cells make up for it.

    None if that gives no certified chart close to the solver's own.
    """
    for noise in (1e-6, 1e-9, 0):
        changes = np.where(np.abs(raw) <= noise, 0, raw).clip(program.low, program.high)
        is_free = (
            (changes != 0) & (program.low + noise < changes) & (changes < program.high - noise)
        )
        excess = program.lead + program.S @ changes
        value = program.value
        value = (program.side * excess)[program.is_played].mean() if value is None else value
        excess += program.margin * ~program.is_played - program.side * value
        is_tight = program.is_played | (excess > -noise)
        if np.abs(excess[is_tight]).max() > 1e-12:
            of_value = csr_array(-program.side[:, None] * (program.value is None))
            slopes = hstack([program.S[:, is_free], of_value], format="csr")[is_tight]
            changes[is_free] -= lsqr(slopes, excess[is_tight], atol=1e-14, btol=1e-14)[0][:-1]
        if np.abs(changes - raw).max() <= NEAR and certify(job.problem, job.chart(changes)).holds:
            return changes
    return None


def proved_bound(job: EditJob, model: DeclaredEdit, cost: float, gap: float = GAP) -> float:
    """Any multipliers give a bound, so HiGHS may lend them where the solver's are of no use."""
    bound = 0.0
    if isinstance(model, LeastEdit) and job.backend.gives_duals:
        bound = lower_bound(job.program, model.multipliers(), cost)
    if bound < cost * (1 - gap / 2):
        model = LeastEdit(job.program)
        seconds = job.settings.seconds_left()
        if solve_by_highs("edit", model.native, StageLog(), seconds=seconds).claims_optimal:
            bound = lower_bound(job.program, model.multipliers(), cost)
    return bound


def _within_todays_range(job: EditJob, changes: Floats) -> Floats:
    """Many edits cost the same. Prefer one with no new extreme, or else with no first negative."""
    cells, prices = job.chart(changes), job.program.prices
    lowest, highest = extremes(job.problem.game)
    for low, high in [(lowest, highest), *[(0, np.inf)] * (lowest >= 0)]:
        if low <= cells.min() and cells.max() <= high:
            break
        found = _solved(job, job.narrowed(low, high))
        if found is not None and prices @ np.abs(found) <= prices @ np.abs(changes) * (
            1 + GAP / 10
        ):
            return found
    return changes


def _without_ties(job: EditJob, changes: Floats) -> Floats:
    """Nudge the chart until the target is its only equilibrium, a tie or more at a time."""
    problem, rng = job.problem, np.random.default_rng(0)

    def ties_of(changes: Floats) -> tuple[Floats, Floats]:
        return ties(problem, job.chart(changes), job.program.margin / 10)

    while count := len((found := ties_of(changes))[0]):
        nudged = (_solved(job, program) for program in _nudges(job, changes, *found, rng))
        better = next((d for d in nudged if d is not None and len(ties_of(d)[0]) < count), None)
        if better is None:
            break
        changes = better
    if not certify(problem, job.chart(changes)).unique:
        raise _lasting_tie(job, rng)
    return changes


def _nudges(
    job: EditJob, changes: Floats, rows: Floats, cols: Floats, rng: np.random.Generator
) -> Iterator[EditProgram]:
    """Programs that may break a tie, the tidiest first.

    The shifts u and w have uᵀ·R·w = 0. The least change that makes it the margin is a cycle of a
    few cells. It may even come free, as another optimum.
    """
    programs = [job.narrowed(0, np.inf)] * bool(job.chart(changes).min() >= 0) + [job.program]
    margin, is_movable = job.program.margin, job.program.low < job.program.high
    u, w = (rng.normal(size=len(shifts)) @ shifts for shifts in (rows, cols))
    slopes = (u / np.linalg.norm(u)) @ job.by_row(w / np.linalg.norm(w))
    has_cycle = len(rows) <= _MOST_SINGLE_TIES and bool((np.abs(slopes[is_movable]) > 1e-6).any())
    cuts = [Cut(csr_array(G), G @ changes + margin) for G in (slopes[None], -slopes[None])]
    for program in programs:
        for start, cut in product((program.start, changes), cuts * has_cycle):
            yield replace(program, start=start, cuts=(cut,))
        for size in margin * np.array([1, 3, 10, 30, 100]):
            yield replace(program, start=changes + size * rng.normal(size=len(changes)))


def _lasting_tie(job: EditJob, rng: np.random.Generator) -> Exception:
    """A determinant that is 0 at a random point of a linear space is 0 all over it."""
    program, problem = job.program, job.problem
    far = np.where(program.low < program.high, np.inf, 0)
    start = rng.normal(size=len(far))
    model, run = job.run(
        replace(program, low=program.low - far, high=program.high + far, start=start)
    )
    if not run.has_point:
        return job.uncertified()
    cells = job.before + problem.unit * (job.spread @ model.changes()).reshape(job.before.shape)
    rows, cols = (
        [names[k] for k in np.flatnonzero(np.abs(shifts).sum(axis=0) > 1e-6)]
        for names, shifts in zip(
            (problem.game.rows, problem.game.cols), ties(problem, cells), strict=True
        )
    )
    if not rows:
        return SolverError(
            f"Found no edit that makes the target the only equilibrium, with "
            f"{limits_in_force(problem)}. Bounds, or the ends of the scale, may hold cells in a "
            "tie. Loosen those limits, or change the target."
        )
    return NoSolutionError(
        "The target can't be the only equilibrium: however the other cells change, the kept ones "
        f"let play shift among the rows {listing(rows)} and the columns {listing(cols)}. Keep "
        "fewer of their cells.",
        rows,
        cols,
    )
