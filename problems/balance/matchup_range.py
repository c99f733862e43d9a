"""A range for the cells of the balanced chart, as linear rules on the knobs."""

from collections.abc import Iterator

import numpy as np

from evenhand.problems.balance.break_even import roots
from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.built_in import Hazard
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.limits.constraints import AnyRule, CellRule
from evenhand.problems.limits.expressions import Rule
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.messages import span
from evenhand.problems.numeric import Floats


def matchup_rules(knobs: Knobs, low: float, high: float) -> Iterator[AnyRule]:
    problem, game, words = knobs.problem, knobs.problem.game, span(low, high)
    cells = np.ones(game.payoffs.shape, bool)
    if problem.symmetric:  # One rule serves a matchup and its mirror image.
        cells = problem.row_slots[:, None] <= problem.col_slots
        low, high = max(low, 2 * problem.value - high), min(high, 2 * problem.value - low)
    is_tabulated = isinstance(problem.function, Tabulated)
    form = () if is_tabulated else _linear_form(problem, low, high)
    before, slack = problem.payoffs(problem.unchanged), 1e-12 * problem.scale
    for i, j in np.argwhere(cells):
        text = f"{game.rows[i]} against {game.cols[j]} {words}"
        if not problem.movable[i, j]:
            if not low - slack <= before[i, j] <= high + slack:
                yield Rule({}, 1, np.inf, f"{text} (it is fixed at {before[i, j]:g})")
            continue
        if is_tabulated:
            yield CellRule(i, j, low, high, text)
            continue
        fall, rise, least, most = form
        line = rise[i, j] * knobs.matrix[problem.col_slots[j]] - fall[i, j] * knobs.matrix[i]
        shift = knobs.origin * (line.sum() - rise[i, j] + fall[i, j])
        terms = {int(knob): float(line[knob]) for knob in np.flatnonzero(line)}
        if least[i, j] == np.inf or most[i, j] == -np.inf:
            yield Rule({}, 1, np.inf, f"{text} (no handicap takes it there)")
        else:
            yield Rule(terms, least[i, j] + shift, most[i, j] + shift, text)


def _linear_form(problem: BalanceProblem, low: float, high: float) -> tuple[Floats, ...]:
    """For each cell, the range as least ≤ rise·c − fall·r ≤ most."""
    function, a = problem.function, problem.game.payoffs
    ones = np.ones(a.shape)
    if isinstance(function, Hazard):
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
