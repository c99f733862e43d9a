"""A range for the cells of the balanced chart, as constraints on the knobs."""

from collections.abc import Iterator

import numpy as np

from evenhand.problems.balance.break_even import roots
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.limits.constraints import CellConstraint, Constraint, LinearConstraint
from evenhand.problems.messages import span
from evenhand.problems.numeric import Floats


def matchup_constraints(
    problem: BalanceProblem, counts: Floats, origin: float, low: float, high: float
) -> Iterator[Constraint]:
    """`counts` and `origin` are the knobs' `matrix` and `origin`."""
    game, function, words = problem.game, problem.function, span(low, high)
    cells = np.ones(game.payoffs.shape, bool)
    if problem.symmetric:  # One constraint serves a matchup and its mirror image.
        cells = problem.row_slots[:, None] <= problem.col_slots
        low, high = max(low, 2 * problem.value - high), min(high, 2 * problem.value - low)
    form = _linear_form(problem, low, high) if function.is_continuous else None
    before, slack = problem.payoffs(problem.unchanged), 1e-12 * problem.scale
    for i, j in np.argwhere(cells):
        text = f"{game.rows[i]} against {game.cols[j]} {words}"
        if not problem.movable[i, j]:
            if not low - slack <= before[i, j] <= high + slack:
                yield LinearConstraint({}, 1, np.inf, f"{text} (it is fixed at {before[i, j]:g})")
            continue
        if form is None:
            cell = game.payoffs[i, j], int(i), int(problem.col_slots[j])
            yield CellConstraint(function.payoff, problem.scale, *cell, low, high, text)
            continue
        fall, rise, least, most = form
        line = rise[i, j] * counts[problem.col_slots[j]] - fall[i, j] * counts[i]
        shift = origin * (line.sum() - rise[i, j] + fall[i, j])
        terms = {int(knob): float(line[knob]) for knob in np.flatnonzero(line)}
        if least[i, j] == np.inf or most[i, j] == -np.inf:
            yield LinearConstraint({}, 1, np.inf, f"{text} (no handicap takes it there)")
        else:
            yield LinearConstraint(terms, least[i, j] + shift, most[i, j] + shift, text)


def _linear_form(problem: BalanceProblem, low: float, high: float) -> tuple[Floats, ...]:
    """For each cell, the range as least ≤ rise·c − fall·r ≤ most."""
    function, a = problem.function, problem.game.payoffs
    ones = np.ones(a.shape)
    if function.is_linear and not function.one_parameter:
        return *function.slopes(a, ones, ones, a), low * ones, high * ones
    if not function.one_parameter:
        raise InputError(
            "With your own function of two parameters a matchup range is not linear. Add it as "
            "constraints to balance_model()."
        )
    floor, ceiling = function.reach(a)

    def gap_at(payoff: float) -> Floats:
        within = (floor < payoff) & (payoff < ceiling)
        gaps = roots(
            lambda d: np.where(within, payoff - function.payoff(a, 0 * d, d), 0), 0 * ones, noise=0
        )
        beyond = np.where(
            payoff <= np.where(within, function.payoff(a, 0 * a, 0 * a), floor), -1, 1
        )
        return np.where(within & np.isfinite(gaps), gaps, beyond * np.inf)

    return ones, ones, gap_at(low), gap_at(high)
