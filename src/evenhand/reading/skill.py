"""A log's chart at equal skill, with notes on what the fit found and on what could mislead it."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import compress
from typing import NamedTuple

import numpy as np
from scipy.special import expit

from evenhand.problems.equal_skill import EqualSkill
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, with_skill
from evenhand.problems.messages import counted, listing, with_sides
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.options import option
from evenhand.problems.symmetry import is_symmetric
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.reading.layout.chart import places
from evenhand.reading.options import Options
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.skill.chart import chart_at_equal_skill

MOST_STRATEGIES = 1000
_LARGE_ERROR = 0.12  # A standard error in log odds, which is about 3 points of win rate.


class NumberedLog(NamedTuple):
    log: MatchLog
    rows: Ints  # The places of the chart's strategies among the log's names.
    cols: Ints
    is_gap: Mask


def numbered(raw: Game, log: MatchLog, options: Options, notes: list[str]) -> NumberedLog:
    """Number the log's lines for the fit, with the strategies and gaps of its `raw` chart."""
    assert raw.counts is not None
    symmetric = is_symmetric(raw)
    names = raw.rows if symmetric else tuple(with_sides(raw.rows, raw.cols))
    if len(names) > MOST_STRATEGIES:
        raise InputError(
            f"A fit at equal skill takes up to {MOST_STRATEGIES:,} strategies, and the log has "
            f"{len(names):,}. Merge some, or drop the rare ones."
        )
    rows = np.arange(len(raw.rows))
    cols = len(rows) + np.arange(len(raw.cols))
    if symmetric:
        cols = places(list(raw.cols), list(raw.rows))
    games = raw.counts.sum(axis=2)
    is_gap = ((games == 0) | (games < (options.min_games or 0))) & (rows[:, None] != cols)
    log = _complete(_on_chart(log, raw, is_gap, names, cols), notes)
    return NumberedLog(log, rows, cols, is_gap)


def at_equal_skill(raw: Game, log: MatchLog, options: Options) -> Game:
    notes = list(raw.notes)
    log, rows, cols, is_gap = numbered(raw, log, options, notes)
    settings = Settings.checked(options.solver, None, None, verbose=False, refine=True)
    fit = chart_at_equal_skill(raw, log, rows, cols, options.prior, settings, options.modeler)
    rates = np.where(is_gap, 0.5, fit.rates) if options.gaps == "even" else fit.rates
    payoffs = (raw.out_of or 1.0) * rates
    notes += _findings(raw, payoffs, fit.skill)
    if log.ratings is not None:
        notes += _notes_on_ratings(log, log.ratings, fit.slope)
    if log.players is not None:
        notes += _notes_on_players(log.names, fit.skill, is_symmetric(raw))
    return with_skill(raw, payoffs, fit.skill, [*notes, *settings.notes])


def _on_chart(
    log: MatchLog, raw: Game, is_gap: Mask, names: tuple[str, ...], cols: Ints
) -> MatchLog:
    """The lines that the chart counts, with its numbers for the strategies."""
    i = places(list(log.names), list(raw.rows))[log.first]
    j = places(list(log.names), list(raw.cols))[log.second]
    renumbered = replace(log, names=names, first=i, second=cols[j])
    return renumbered.lines((i >= 0) & (j >= 0) & ~is_gap[i, j] & (log.games > 0))


def _complete(log: MatchLog, notes: list[str]) -> MatchLog:
    """Drop the lines that lack a rating or a player."""
    lacks = {
        "a rating": None if log.ratings is None else ~np.isfinite(log.ratings).all(axis=1),
        "a player": None if log.players is None else (log.players < 0).any(axis=1),
    }
    lacking = {what: lines for what, lines in lacks.items() if lines is not None and lines.any()}
    if lacking:
        is_left_out, what = np.any([*lacking.values()], axis=0), listing(lacking, last="or")
        games = counted(round(log.games[is_left_out].sum()), "game")
        notes.append(f"The fit at equal skill leaves out {games} without {what} on both sides.")
        log = log.lines(~is_left_out)
    if not (log.first != log.second).any():
        raise InputError(
            "No game between two different strategies has both sides' ratings or players. Check "
            "that the right columns are named."
        )
    return log


def _findings(raw: Game, payoffs: Floats, skill: EqualSkill) -> Iterator[str]:
    before, after = (cells.mean(axis=1) / (raw.out_of or 1) for cells in (raw.payoffs, payoffs))
    largest = np.argsort(-np.abs(after - before), kind="stable")[:3]
    moves = listing(f"{raw.rows[k]} from {before[k]:.1%} to {after[k]:.1%}" for k in largest)
    yield (
        f"Fitted the chart at equal skill, by {listing(skill.by)}. Against an even field that "
        f"takes {moves}."
    )
    if skill.first_player and not skill.first_player[1] <= 0.5 <= skill.first_player[2]:
        yield (
            f"The side that is listed first wins {skill.first_player[0]:.1%} of even matchups. "
            "The chart leaves that edge out."
        )


def _notes_on_ratings(log: MatchLog, ratings: Floats, slope: float) -> Iterator[str]:
    leads = np.abs(ratings[:, 0] - ratings[:, 1])
    if not leads.any():
        yield "Both sides always have the same rating, so the ratings correct nothing."
        return
    lead = float(f"{np.median(leads[leads > 0]):.1g}")
    yield (
        f"A lead of {lead:,g} in rating wins {expit(slope * lead):.0%} of even matchups. Ratings "
        "must be from before each game, or they leak its result. One that was earned with a "
        "single character already holds that character's strength, and hides it; "
        f"{option('players')} does not."
    )
    if log.players is not None and _are_after_games(log, ratings, log.players):
        yield (
            "These ratings seem to be from after each game, since they rise on the line of a "
            f"win. Name the earlier ones, or use {option('players')} alone."
        )


def _are_after_games(log: MatchLog, ratings: Floats, players: Ints) -> bool:
    """Whether the ratings rise on the line of a win, and so already include its result."""
    order = np.argsort(players.ravel(), kind="stable")
    results = np.sign(2 * log.wins - log.games)[:, None] * [1, -1]
    results, rises = results.ravel()[order], np.sign(np.diff(ratings.ravel()[order]))
    rises[np.diff(players.ravel()[order]) != 0] = 0
    # The second is for a log that lists the newest game first.
    agreements = (rises * results[1:], -rises * results[:-1])
    return any(one.sum() > max(0.8 * np.abs(one).sum(), 30) for one in agreements)


def _notes_on_players(names: tuple[str, ...], skill: EqualSkill, symmetric: bool) -> Iterator[str]:
    errors = skill.row_errors if symmetric else np.vstack([skill.row_errors, skill.col_errors])
    # Measure from the median, so that one uncertain strategy does not taint the others.
    sizes = np.linalg.norm(errors - np.median(errors, axis=0), axis=1)
    if (sizes > _LARGE_ERROR).any():
        uncertain = listing(compress(names, sizes > _LARGE_ERROR))
        yield (
            "Player ids tell skill from strength only through players who use several "
            f"characters, and there are too few such games for {uncertain}. Those win rates may be "
            f"off by up to {100 * (expit(2 * sizes.max()) - 0.5):.0f} points for that reason "
            f"alone. Ratings, used without {option('players')}, don't need such games."
        )
