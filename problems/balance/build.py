"""From a user's arguments to a checked `BalanceProblem`, with a note for every choice made."""

from dataclasses import replace

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem, note_on_value
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, extremes, fit_of
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.messages import Detail, position
from evenhand.problems.numeric import EPSILON, to_amount, to_number, to_positive
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from
from evenhand.problems.symmetry import USUAL_SCALES, Mirror, check_spelling, mirror_of, rows_of_cols
from evenhand.problems.weights import Weights, target_mix


def build_problem(
    game: Game,
    handicap: str | HandicapFunction | None = None,
    value: float | None = None,
    row_weights: Weights | None = None,
    col_weights: Weights | None = None,
    exponent: float | None = None,
    symmetric: bool | None = None,
    within: float | str | None = None,
    *,
    sets_prices: bool = False,
) -> BalanceProblem:
    """Return the problem, with its handicap function, targets and value chosen and checked.

    `sets_prices` is for handicaps that become costs, of which a unit has only one.
    """
    notes = list(game.notes)
    symmetric = False if symmetric is None and game.sides_differ else symmetric
    value = None if value is None else to_number(value, "The value")
    handicap = handicap or _default_handicap(game, symmetric, sets_prices, notes)
    function = _function(handicap, exponent)
    if function.scales_chart and symmetric is None and _is_one_roster_of_ratios(game):
        notes.append(
            "These cells look like one roster's strength ratios, but multiplicative handicaps give "
            "each unit two. For one price a unit, choose lanchester or hazard with "
            f"{option('handicap')}."
        )
    if symmetric is not False and function.is_continuous:  # Tables check their own symmetry.
        game = _reconciled(game, function, symmetric, notes)
    function = function.fitted(game, value)
    game, symmetric = function.chart_for(game), function.sharing(symmetric)
    problem = BalanceProblem(
        game,
        function,
        target_mix(row_weights, game.rows, "row"),
        target_mix(col_weights, game.cols, "column"),
        value=np.nan,
        symmetric=False,
    )
    even = None if symmetric is False else _even_value(problem)
    if even is None:
        if symmetric:
            raise InputError(
                f"With {function.name} handicaps this game is not symmetric. Choose another "
                f"handicap, or leave out {option('symmetric', True)}."
            )
        if symmetric is None and function.pairing and rows_of_cols(game) is not None:
            notes.append("Opposite payoffs do not mirror each other, so the sides are kept apart.")
    else:
        problem = _with_shared_weights(problem, row_weights is None, col_weights is None, notes)
        problem = _shared_if_possible(problem, even, value, symmetric, notes)
        value = even if value is None or problem.symmetric else value
    if value is None:
        value = float(problem.row_weights @ problem.before[0])
        notes.append(note_on_value("the mean payoff", value))
    else:
        _check_in_reach(problem, value)
    if game.out_of and not function.keeps_win_rates:
        notes.append(
            f"{function.name.capitalize()} handicaps can take a cell beyond {game.out_of:g}. "
            "Logistic ones keep it on its scale."
        )
    if within is not None:
        problem = replace(problem, within=to_tolerance(within, function.sure_win(game)))
    return problem.with_value(value, (*notes, *function.notes))


def to_tolerance(within: float | str, sure_win: float | None) -> float:
    """Return a tolerance in payoffs. A percentage is of the payoff of a sure win."""
    if sure_win is None and str(within).strip().endswith("%"):
        raise InputError(
            f"The tolerance {within} is a percentage, but these payoffs are not win rates. Give a "
            "plain number, in the chart's own units."
        )
    return to_positive(to_amount(within, "The tolerance", sure_win), "The tolerance")


def _overridden(keyword: str) -> str:
    return f"{option(keyword)} overrides that."


def _default_handicap(
    game: Game, symmetric: bool | None, sets_prices: bool, notes: list[str]
) -> str:
    """Return the name of the handicap function that suits the chart, and note why."""
    if sets_prices and symmetric is not False:
        check_spelling(game, "product")
        if _is_one_roster_of_ratios(game):
            notes.append(
                "Chose lanchester handicaps, since these are one roster's strength ratios, taken "
                f"to be for equal spend at today's costs; {_overridden('handicap')}"
            )
            return "lanchester"
    if symmetric is not False:
        check_spelling(game)
    mirror = mirror_of(game)
    if mirror and mirror.has_typos and symmetric is not False:
        raise mirror.complaint(game.rows)
    lowest, highest = extremes(game)
    if lowest < 0 or highest == 0:
        name, reason = "additive", "the cells are signed scores"
    elif mirror and mirror.holds and symmetric is not False:
        name, reason = "logistic", "this is a symmetric chart of win rates"
    elif _are_win_rates(game, mirror if symmetric is False else None):
        name, reason = "logistic", "the cells are win rates"
    else:
        name, reason = "multiplicative", "the cells are neither signed nor known to be win rates"
    note = f"Chose {name} handicaps, since {reason}; {_overridden('handicap')}"
    notes.append(Detail(note) if fit_of(game) else note)
    return name


def _is_one_roster_of_ratios(game: Game) -> bool:
    """Return whether opposite cells multiply to 1, but for typos, which are refused later."""
    if extremes(game)[0] <= 0 or not (mirror := mirror_of(game, "product")):
        return False
    return mirror.holds or mirror.has_typos


def _are_win_rates(game: Game, mirror: Mirror | None) -> bool:
    """Return whether the cells are win rates, by their stated scale or by an even diagonal.

    `mirror` is given for one roster whose sides differ.
    """
    if game.out_of is not None and (mirror or game.out_of in USUAL_SCALES):
        return extremes(game)[1] <= game.out_of
    if mirror is None:
        return False
    return 2 * mirror.even in USUAL_SCALES and (mirror.holds or mirror.has_typos)


def _function(handicap: object, exponent: float | None) -> HandicapFunction:
    if callable(handicap):
        raise InputError(
            "Wrap your handicap function: OneParameter(f) for f(a, d), or TwoParameter(f) for "
            "f(a, r, c)."
        )
    if not isinstance(handicap, HandicapFunction):
        position(handicap, list(BUILT_IN), "handicap")
        handicap = BUILT_IN[str(handicap)]()
    return handicap if exponent is None else handicap.with_exponent(exponent)


def _reconciled(
    game: Game, function: HandicapFunction, symmetric: bool | None, notes: list[str]
) -> Game:
    """Refuse a symmetric chart with typos, and even out one that is off only by rounding."""
    if function.pairing:
        check_spelling(game, function.pairing)
    if symmetric and rows_of_cols(game) is None:
        raise InputError(
            "A symmetric game lists the same strategies on both sides, and this one does not. "
            "Give the rows and the columns the same names."
        )
    mirror = mirror_of(game, function.pairing) if function.pairing else None
    if mirror and (mirror.has_typos or (symmetric and not mirror.holds)):
        raise mirror.complaint(game.rows)
    if mirror and mirror.holds and mirror.has_rounding:
        notes.append("Opposite cells disagreed by rounding, and were averaged.")
        cells = mirror.averaged()
        cells = cells if game.rows == game.cols else cells[:, rows_of_cols(game)]
        return made_from(Game(cells, game.rows, game.cols, out_of=game.out_of), game)
    return game


def _even_value(problem: BalanceProblem) -> float | None:
    """Return a mirror match's payoff, if opposite payoffs keep one sum under shared handicaps."""
    function = problem.function
    if function.pairing is None or (rows := rows_of_cols(problem.game)) is None:
        return None
    if function.has_exact_formulas:
        mirror = mirror_of(problem.game, function.pairing)
        return function.even_value(mirror) if mirror and mirror.holds else None
    shared = replace(problem, symmetric=True)
    trial = shared.unchanged + np.random.default_rng(0).uniform(-0.25, 0.25, shared.size)
    payoffs = shared.payoffs(trial)[:, np.argsort(rows)]
    even = float(shared.payoffs(shared.unchanged)[rows[0], 0])
    slack = 1e-10 * np.ptp(payoffs) + 16 * EPSILON * np.abs(payoffs).max()
    return even if np.abs(payoffs + payoffs.T - 2 * even).max() <= slack else None


def _with_shared_weights(
    problem: BalanceProblem, no_row_weights: bool, no_col_weights: bool, notes: list[str]
) -> BalanceProblem:
    if no_row_weights == no_col_weights:
        return problem
    notes.append("The game is symmetric, so the weights given for one side serve both.")
    rows = replace(problem, symmetric=True).col_slots
    if no_col_weights:
        return replace(problem, col_weights=problem.row_weights[rows])
    return replace(problem, row_weights=problem.col_weights[np.argsort(rows)])


def _shared_if_possible(
    problem: BalanceProblem,
    even: float,
    value: float | None,
    symmetric: bool | None,
    notes: list[str],
) -> BalanceProblem:
    """Give both sides one handicap a strategy, unless the targets tell the sides apart."""
    shared = replace(problem, symmetric=True)
    mirrored = problem.row_weights[shared.col_slots]
    if (np.abs(mirrored - problem.col_weights) > 1e-12 * mirrored).any():
        obstacle = "the two sides' weights differ"
    elif value is not None and abs(value - even) > 4 * EPSILON * abs(even):
        obstacle = f"the value {value:g} is not the even {even:g}"
    else:
        return replace(shared, col_weights=mirrored)
    if symmetric:
        raise InputError(
            f"The sides can't share their handicaps, since {obstacle}. Change that, or leave out "
            f"{option('symmetric', True)}."
        )
    notes.append(f"The chart is symmetric, but {obstacle}, so each side has its own handicaps.")
    return problem


def _check_in_reach(problem: BalanceProblem, value: float) -> None:
    """Refuse a value that no cell can take. Subtler obstacles get a `NoSolutionError` later."""
    (lowest, _), (_, highest) = problem.reach
    if not lowest < value < highest and _any_cell_moves(problem):
        span = []
        if lowest > -np.inf:
            span.append(f"above {lowest:g}")
        if highest < np.inf:
            span.append(f"below {highest:g}")
        raise InputError(
            f"The value {value:g} is out of reach of {problem.function.name} handicaps. Give a "
            f"value {' and '.join(span)}."
        )


def _any_cell_moves(problem: BalanceProblem) -> bool:
    return bool(np.less(*problem.function.reach(problem.game.payoffs)).any())
