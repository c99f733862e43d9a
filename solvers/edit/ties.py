"""Make the target the only equilibrium, by breaking the ties that let a mix shift unfelt."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import product

import numpy as np
from scipy.sparse import csr_array

from evenhand.models.edit.program import Cut, EditProgram
from evenhand.problems.edit.obstacles import limits_in_force
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.edit.certificate import certify, ties
from evenhand.solvers.edit.cleaning import try_to_solve
from evenhand.solvers.edit.posing import EditJob

_MOST_SINGLE_TIES = 20  # Each takes an LP. More are broken all at once, by noise.
_AT_BOUND = 1e-7  # In the problem's unit.


def without_ties(job: EditJob, changes: Floats) -> Floats:
    """Nudge the chart until the target is its only equilibrium, a tie or more at a time."""
    problem, rng = job.problem, np.random.default_rng(0)

    def ties_of(changes: Floats) -> tuple[Floats, Floats]:
        return ties(problem, job.chart(changes), job.program.margin / 10)

    while count := len((found := ties_of(changes))[0]):
        nudged = (try_to_solve(job, program) for program in _nudges(job, changes, *found, rng))
        better = next((d for d in nudged if d is not None and len(ties_of(d)[0]) < count), None)
        if better is None:
            break
        changes = better
    if certify(problem, job.chart(changes)).unique:
        return changes
    inside, is_held = _off_the_bounds(job, changes)
    _check_no_tie_lasts(job, is_held, changes, rng)
    for share in (0.01, 0.1, 1):  # Bounds that held a tie no longer do, a little way inside.
        noise = share * job.program.margin * rng.normal(size=len(changes))
        start = changes + share * (inside - changes) + noise
        moved = try_to_solve(job, replace(job.program, start=start))
        if moved is not None and certify(problem, job.chart(moved)).unique:
            return moved
    raise job.uncertified()


def _nudges(
    job: EditJob, changes: Floats, rows: Floats, cols: Floats, rng: np.random.Generator
) -> Iterator[EditProgram]:
    """Programs that may break a tie, the tidiest first.

    The shifts u and w have uᵀ·R·w = 0. The least change that makes it the margin is a cycle of a
    few cells. It may even come free, as another optimum.
    """
    programs = [job.program]
    if job.chart(changes).min() >= 0:
        programs.insert(0, job.narrowed(0, np.inf))
    margin, is_movable = job.program.margin, job.program.low < job.program.high
    u, w = (rng.normal(size=len(shifts)) @ shifts for shifts in (rows, cols))
    slopes = (u / np.linalg.norm(u)) @ job.by_row(w / np.linalg.norm(w))
    has_cycle = len(rows) <= _MOST_SINGLE_TIES and bool((np.abs(slopes[is_movable]) > 1e-6).any())
    cuts = [Cut(csr_array(G), G @ changes + margin) for G in (slopes[None], -slopes[None])]
    for program in programs:
        for start, cut in product((program.start, changes), cuts if has_cycle else ()):
            yield replace(program, start=start, cuts=(cut,))
        for size in margin * np.array([1, 3, 10, 30, 100]):
            yield replace(program, start=changes + size * rng.normal(size=len(changes)))


def _off_the_bounds(job: EditJob, changes: Floats) -> tuple[Floats, Mask]:
    """An edit that leaves every bound that any edit can, and which cells none can move off one.

    Each LP pushes the cells that are still at a bound away from it. The answer is the LPs' mean.
    """
    program, found = job.program, [changes]
    is_held = np.minimum(changes - program.low, program.high - changes) <= _AT_BOUND
    inwards = np.where(changes - program.low <= _AT_BOUND, 1.0, -1.0)
    while True:
        # The margin is our own choice, and must hold no cell.
        push = replace(
            program, start=changes + inwards * is_held, prices=is_held.astype(float), margin=0
        )
        model, run = job.run(push)
        if not run.claims_optimal:
            raise job.uncertified()
        found.append(model.changes())
        is_freed = is_held & (np.abs(found[-1] - changes) > 100 * _AT_BOUND)
        if not is_freed.any():
            return np.asarray(np.mean(found, axis=0)), is_held
        is_held &= ~is_freed


def _check_no_tie_lasts(
    job: EditJob, is_held: Mask, changes: Floats, rng: np.random.Generator
) -> None:
    """Raise if a tie outlasts a random change of all the cells that no bound holds.

    A tie is a determinant of 0. One that is 0 at a random point of a linear space is 0 all over it.
    """
    problem, reach = job.problem, np.where(is_held, 0, np.inf)
    start = rng.normal(size=len(changes))
    model, run = job.run(
        replace(job.program, low=changes - reach, high=changes + reach, start=start)
    )
    if not run.has_point:
        raise job.uncertified()
    cells = job.before + problem.unit * (job.spread @ model.changes()).reshape(job.before.shape)
    rows, cols = (
        [names[k] for k in np.flatnonzero(np.abs(shifts).sum(axis=0) > 1e-6)]
        for names, shifts in zip(
            (problem.game.rows, problem.game.cols), ties(problem, cells), strict=True
        )
    )
    if rows:
        raise NoSolutionError(
            f"The target can't be the only equilibrium: with {limits_in_force(problem)}, every "
            f"edit lets play shift among the rows {listing(rows)} and the columns {listing(cols)}. "
            "Keep fewer of their cells, loosen their bounds, or change the target.",
            rows,
            cols,
        )
