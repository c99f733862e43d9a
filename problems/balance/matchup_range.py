"""A range for the cells of the balanced chart, as constraints on the knobs."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from evenhand.problems.balance.break_even import roots
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.limits.constraints import (
    CellConstraint,
    Constraint,
    LinearBlock,
    LinearConstraint,
)
from evenhand.problems.messages import span
from evenhand.problems.numeric import Floats, Ints


def matchup_constraints(
    problem: BalanceProblem, counts: Floats, origin: float, low: float, high: float
) -> Iterator[Constraint]:
    """Yield the constraints that keep every cell in the range.

    `counts` and `origin` are the knobs' `matrix` and `origin`.
    """
    game, function, range_text = problem.game, problem.function, span(low, high)
    if function.is_continuous and not (function.one_parameter or function.is_linear):
        raise InputError(
            "With your own function of two parameters a matchup range is not linear. Add it as "
            "constraints to balance_model()."
        )
    slack = 1e-12 * problem.scale
    if problem.symmetric and not low - slack <= problem.value <= high + slack:
        yield _impossible(
            f"every matchup {range_text} (in the balanced chart's units, an even matchup is "
            f"{problem.value:zg})"
        )
        return
    cells = np.ones(game.payoffs.shape, bool)
    if problem.symmetric:  # One constraint serves a matchup and its mirror image.
        cells = problem.row_slots[:, None] <= problem.col_slots
        low, high = max(low, 2 * problem.value - high), min(high, 2 * problem.value - low)
    before = problem.payoffs(problem.unchanged)
    is_outside = (before < low - slack) | (before > high + slack)
    if (stuck := np.argwhere(cells & ~problem.movable & is_outside)).size:
        i, j = stuck[0]  # One such cell is proof enough.
        yield _impossible(f"{_text(game, range_text, i, j)} (it is fixed at {before[i, j]:g})")
    rows, cols = np.nonzero(cells & problem.movable)
    if function.is_continuous:
        yield from _linear_constraints(
            problem, counts, origin, (rows, cols), (low, high), range_text
        )
        return
    for i, j in zip(rows.tolist(), cols.tolist(), strict=True):
        cell, text = (
            (game.payoffs[i, j], i, int(problem.col_slots[j])),
            _text(game, range_text, i, j),
        )
        yield CellConstraint(function.payoff, problem.scale, *cell, low, high, text)


def _linear_constraints(
    problem: BalanceProblem,
    counts: Floats,
    origin: float,
    cells: tuple[Ints, Ints],
    ends: tuple[float, float],
    range_text: str,
) -> Iterator[Constraint]:
    """Yield the range of each cell as least ≤ rise·c − fall·r ≤ most."""
    from scipy.sparse import csr_array, diags_array

    function, a, (rows, cols) = problem.function, problem.game.payoffs[cells], cells
    ones: Floats = np.ones(len(a))
    fall = rise = ones
    if function.one_parameter:
        least, most = (_gaps(function, a, end) for end in ends)
    else:
        (fall, rise), (least, most) = function.slopes(a, ones, ones, a), np.outer(ends, ones)
    text_at = partial(_text_at, problem.game, range_text, cells)
    out_of_reach = np.flatnonzero((least == np.inf) | (most == -np.inf))
    if out_of_reach.size:
        yield _impossible(f"{text_at(int(out_of_reach[0]))} (no handicap takes it there)")
    made_of = csr_array(counts)
    matrix = csr_array(
        diags_array(rise) @ made_of[problem.col_slots[cols]] - diags_array(fall) @ made_of[rows]
    )
    shift = origin * (matrix.sum(axis=1) - rise + fall)
    block = LinearBlock(matrix, least + shift, most + shift, text_at, f"every matchup {range_text}")
    yield block.without(out_of_reach)


def _gaps(function: HandicapFunction, a: Floats, payoff: float) -> Floats:
    """Return the c − r at which each cell has this payoff, or an infinity if none does."""
    floor, ceiling = function.reach(a)
    within = (floor < payoff) & (payoff < ceiling)
    gaps, some = np.where(payoff <= floor, -np.inf, np.inf), a[within]
    if not some.size:
        return gaps
    if (found := function.gap_for(some, payoff)) is None:
        found = roots(lambda d: payoff - function.payoff(some, 0 * d, d), 0 * some, noise=0)
    beyond = np.where(payoff <= function.payoff(some, 0 * some, 0 * some), -np.inf, np.inf)
    gaps[within] = np.where(np.isfinite(found), found, beyond)
    return gaps


def _impossible(text: str) -> LinearConstraint:
    return LinearConstraint({}, 1, np.inf, text)


def _text(game: Game, range_text: str, row: int, col: int) -> str:
    return f"{game.rows[row]} against {game.cols[col]} {range_text}"


def _text_at(game: Game, range_text: str, cells: tuple[Ints, Ints], place: int) -> str:
    return _text(game, range_text, cells[0][place], cells[1][place])
