"""The chart that is fitted to games, with notes on the fit and on what could mislead it."""

from collections.abc import Iterator
from itertools import compress

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.fit.matches import Sample, sample_of
from evenhand.problems.fitted import Fit
from evenhand.problems.game import Game, matches_of, with_fit
from evenhand.problems.matches import Matches
from evenhand.problems.messages import AboutObserved, Detail, Finding, counted, listing
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from
from evenhand.reading.options import Options
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.fit.chart import fit_chart

MOST_STRATEGIES = 1000


def fitted_game(raw: Game, options: Options) -> Game:
    """Fit the games behind the observed chart `raw`, and return the game of the fitted chart."""
    notes = [note for note in raw.notes if not isinstance(note, AboutObserved)]
    sample, is_gap = checked_sample(raw, options, notes)
    settings = Settings.checked(options.solver, None, None, verbose=False, refine=True)
    prior = options.prior if sample.matches.is_of_duels else None
    fit = fit_chart(raw, sample, settings, options.modeler, prior)
    top = raw.out_of or 1.0
    payoffs = fit.chart(fit.shrunk.log_odds, top)
    if options.gaps == "even":
        payoffs[is_gap] = top / 2
    notes += _findings(sample.matches, fit, options)
    if options.ratings:
        notes += _notes_on_order(raw)
    return made_from(with_fit(raw, payoffs, fit, [*notes, *settings.notes]), raw)


def checked_sample(raw: Game, options: Options, notes: list[str]) -> tuple[Sample, Mask]:
    """Return the matches to fit, and which cells of the chart count as missing."""
    sample = sample_of(raw, notes, with_ratings=options.ratings is not None)
    matches, is_gap = sample.matches, np.zeros(raw.payoffs.shape, bool)
    if len(matches.names) > MOST_STRATEGIES:
        raise InputError(
            f"A fit takes up to {MOST_STRATEGIES:,} strategies, and the games have "
            f"{len(matches.names):,}. Merge some, or drop the rare ones."
        )
    if raw.counts is not None:
        games, is_mirror = raw.counts.sum(axis=2), np.arange(len(raw.rows))[:, None] == sample.cols
        is_gap = ((games == 0) | (games < (options.min_games or 0))) & ~is_mirror
        is_missing = np.zeros((len(matches.names),) * 2, bool)
        is_missing[: len(raw.rows), sample.cols] = is_gap
        if options.min_games:
            matches = matches.only(~is_missing[tuple(matches.members[:, :, 0].T)])
    if not (matches.members[:, 0] != matches.members[:, 1]).any():
        raise InputError("No matchup has any games, so nothing is known. Check the counts.")
    return sample._replace(matches=matches), is_gap


def _findings(matches: Matches, fit: Fit, options: Options) -> Iterator[str]:
    games = _games_in_words(matches)
    skill = f" at equal {fit.equal}" if fit.by else ""
    if options.asks_for_fit:
        yield f"Fitted the chart{skill} to {games}."
    else:
        observed = option("as_observed", True)
        yield f"Fitted the chart{skill} to {games}; {observed} takes the observed one as exact."
    if fit.first_player and not fit.first_player[1] <= 0.5 <= fit.first_player[2]:
        yield Finding(
            f"The side that is listed first wins {fit.first_player[0]:.1%} of even matchups. "
            "The chart leaves that edge out."
        )
    if fit.by == ("ratings",):
        yield (
            "Ratings must be from before each game, or they leak its result. One that was earned "
            "with a character already holds that character's strength, and hides it. Player ids "
            "don't: log those if you can."
        )
    if fit.is_confounded.any():
        names = listing(compress(matches.names, fit.is_confounded))
        yield Finding(
            "Player ids tell skill from strength only through players who use several characters, "
            f"and there are too few such games for {names}."
        )
    if fit.kind == "teams" and not fit.plain.own.any():
        yield Detail("Left out counters and synergies, since the teams have too many pairs.")


def _games_in_words(matches: Matches) -> str:
    """Count a duel's mirror matches apart, as the chart does. They tell only of sides and skill."""
    if matches.has_assumed_games:
        return "the table's win rates"
    games, sides = matches.results.sum(axis=1), matches.members[:, :, 0]
    mirrors = games[sides[:, 0] == sides[:, 1]].sum() if matches.is_of_duels else 0
    words = counted(round(games.sum() - mirrors), "game")
    return (
        f"{words} and {counted(round(mirrors), 'mirror match', 'mirror matches')}"
        if mirrors
        else words
    )


def _notes_on_order(raw: Game) -> Iterator[str]:
    """Warn of ratings that were recorded after their games."""
    log = matches_of(raw)
    if log is None or log.ratings is None or log.players is None or not log.is_of_duels:
        return
    if _are_after_games(log, log.ratings[:, :, 0], log.players[:, :, 0]):
        yield (
            "These ratings seem to be from after each game, since they rise on the line of a "
            f"win. Name the earlier ones, or leave out {option('ratings')}."
        )


def _are_after_games(log: Matches, ratings: Floats, players: Ints) -> bool:
    """Whether the ratings rise on the line of a win, and so already include its result."""
    order = np.argsort(players.ravel(), kind="stable")
    results = np.sign(log.results[:, :1] - log.results[:, 1:2]) * [1, -1]
    results = results.ravel()[order]
    rises = np.nan_to_num(np.sign(np.diff(ratings.ravel()[order])))
    rises[np.diff(players.ravel()[order]) != 0] = 0
    # The second is for a log that lists the newest game first.
    agreements = (rises * results[1:], -rises * results[:-1])
    return any(one.sum() > max(0.8 * np.abs(one).sum(), 30) for one in agreements)
