"""Make the target the only equilibrium, by breaking ties.

A tie is a shift of one side's mix that changes the payoff of no strategy that the other side plays.
"""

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
from evenhand.solvers.edit.certificate import ties
from evenhand.solvers.edit.cleaning import try_to_solve
from evenhand.solvers.edit.running import EditSolver

_MOST_SINGLE_TIES = 20  # Each takes an LP. More are broken all at once, by noise.
_AT_BOUND = 1e-7  # In the problem's unit.
_SAME_COST = 1e-8  # As a share of the cost.
_NOISE_IN_MARGINS = (1, 3, 10, 30, 100)
_SHARES_INWARDS = (0.01, 0.1, 1)


def without_ties(solver: EditSolver, changes: Floats) -> Floats:
    """Return changes near these after which the target is the only equilibrium."""
    program, rng = solver.program, np.random.default_rng(0)
    while (better := _with_fewer_ties(solver, changes, rng)) is not None:
        changes = better
    if solver.certified(changes).unique:
        return changes
    # The proof is about the problem's own constraints, so it stays true under any added ones.
    plain = EditSolver(solver.problem, solver.route, solver.settings)
    inside, is_held = _off_the_bounds(plain, changes)
    _check_no_tie_lasts(plain, is_held, changes, rng)
    for share in _SHARES_INWARDS:  # Bounds that held a tie no longer do, a little way inside.
        noise = share * program.margin * _noise(program, rng)
        anchor = program.A + changes + share * (inside - changes) + noise
        moved = try_to_solve(solver, solver.declare(replace(program, anchor=anchor)))
        if moved is not None and solver.certified(moved).unique:
            return moved
    raise solver.uncertified()


def _with_fewer_ties(
    solver: EditSolver, changes: Floats, rng: np.random.Generator
) -> Floats | None:
    """Return the answer of the first nudge that breaks a tie, or None."""

    def ties_of(changes: Floats) -> tuple[Floats, Floats]:
        return ties(solver.problem, solver.chart(changes), solver.program.margin / 10)

    rows, cols = ties_of(changes)
    if not len(rows):
        return None
    for nudge, most_cost in _nudges(solver, changes, rows, cols, rng):
        nudged = try_to_solve(solver, solver.declare(nudge))
        if nudged is None or solver.program.cost(nudged) > most_cost:
            continue
        if len(ties_of(nudged)[0]) < len(rows):
            return nudged
    return None


def _noise(program: EditProgram, rng: np.random.Generator) -> Floats:
    noise = np.zeros(program.A.shape)
    noise[program.is_leading] = rng.normal(size=np.count_nonzero(program.is_leading))
    return program.paired(noise)


def _nudges(
    solver: EditSolver, changes: Floats, rows: Floats, cols: Floats, rng: np.random.Generator
) -> Iterator[tuple[EditProgram, float]]:
    """Yield programs that may break a tie, each with the most that its answer may cost.

    The shifts u and w have uᵀ·R·w = 0. The least change that makes it the margin is a cycle of a
    few cells. It may even cost nothing more, as another optimum. First come those optima whose
    largest change is no larger, and then the programs that change the fewest cells.
    """
    program, edited = solver.program, solver.program.A + changes
    variants = [program]
    floored = program.within(*program.nearest_range(0, np.inf))
    if floored and solver.chart(changes).min() >= 0:
        variants.insert(0, floored)
    u, w = (rng.normal(size=len(shifts)) @ shifts for shifts in (rows, cols))
    u, w = u / np.linalg.norm(u), w / np.linalg.norm(w)
    movable = np.flatnonzero(program.is_free & (program.low < program.high))
    slopes = np.outer(u, w).ravel() @ program.spread(movable)
    cuts = []
    if len(rows) <= _MOST_SINGLE_TIES and (np.abs(slopes) > 1e-6).any():
        for left in (u, -u):
            floor = float(left @ edited @ w) + program.margin
            cuts.append(Cut(csr_array(left[None]), csr_array(w[:, None]), floor))
    largest = np.abs(changes).max()
    if as_gentle := variants[0].within(program.A - largest, program.A + largest):
        for cut in cuts:
            yield replace(as_gentle, cuts=(cut,)), program.cost(changes) * (1 + _SAME_COST)
    for variant in variants:
        for anchor, cut in product((program.A, edited), cuts):
            yield replace(variant, anchor=anchor, cuts=(cut,)), np.inf
        for margins in _NOISE_IN_MARGINS:
            noise = margins * program.margin * _noise(program, rng)
            yield replace(variant, anchor=edited + noise), np.inf


def _off_the_bounds(solver: EditSolver, changes: Floats) -> tuple[Floats, Mask]:
    """Return changes that leave every bound that any edit can, and the cells that a bound holds.

    Each LP pushes the cells that are still at a bound away from it. The answer is the LPs' mean.
    """
    program, found, edited = solver.program, [changes], solver.program.A + changes
    is_at_low = edited - program.low <= _AT_BOUND
    is_held = is_at_low | (program.high - edited <= _AT_BOUND)
    inwards = program.paired(np.where(is_at_low, 1.0, -1.0))
    while True:
        anchor, prices = edited + inwards * is_held, is_held.astype(float)
        # The margin is our own choice, and must hold no cell.
        model, run = solver.solve(replace(program, anchor=anchor, prices=prices, margin=0))
        if not run.claims_optimal:
            raise solver.uncertified()
        found.append(model.changes())
        is_freed = is_held & (np.abs(found[-1] - changes) > 100 * _AT_BOUND)
        if not is_freed.any():
            return np.asarray(np.mean(found, axis=0)), is_held
        is_held &= ~is_freed


def _check_no_tie_lasts(
    solver: EditSolver, is_held: Mask, changes: Floats, rng: np.random.Generator
) -> None:
    """Raise if a tie outlasts a random change of all the cells that no bound holds.

    A tie makes a determinant 0. A polynomial that is 0 at a random point of an affine space is 0 on
    all of it, so then no edit is free of ties.
    """
    problem, program = solver.problem, solver.program
    edited, reach = program.A + changes, np.where(is_held, 0, np.inf)
    anchor = program.A + _noise(program, rng)
    model, run = solver.solve(
        replace(program, low=edited - reach, high=edited + reach, anchor=anchor)
    )
    if not run.has_point:
        raise solver.uncertified()
    row_shifts, col_shifts = ties(problem, problem.game.payoffs + problem.unit * model.changes())
    rows, cols = _shifted(problem.game.rows, row_shifts), _shifted(problem.game.cols, col_shifts)
    if rows:
        raise NoSolutionError(
            f"The target can't be the only equilibrium: with {limits_in_force(problem)}, every "
            f"edit lets play shift among the rows {listing(rows)} and the columns {listing(cols)}. "
            "Keep fewer of their cells, loosen their bounds, or change the target.",
            rows,
            cols,
        )


def _shifted(names: tuple[str, ...], shifts: Floats) -> list[str]:
    return [names[k] for k in np.flatnonzero(np.abs(shifts).sum(axis=0) > 1e-6)]
