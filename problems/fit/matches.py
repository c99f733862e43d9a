"""The matches behind a game, as the fit takes them."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from evenhand.problems.game import Game, matches_of
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.messages import counted, listing, with_sides
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.symmetry import is_symmetric, rows_of_cols

_FEWEST_RATINGS = 8  # Among fewer different ratings, a gap is no sign of a marker.
_MOST_MARKERS = 3  # At each end of the scale.


class Sample(NamedTuple):
    """Matches among a game's rows, and then its columns if the sides differ."""

    matches: Matches
    cols: Ints  # Each column's place among the names.
    height: int | None  # The number of rows, if the sides differ.


def sample_of(game: Game, notes: list[str], *, with_ratings: bool = False) -> Sample:
    """Return the game's matches, or else make them from its counts.

    Player ids tell skill better than ratings do. A log that has both keeps its ratings only on
    request.
    """
    height, matches = len(game.rows), matches_of(game)
    has_teams = matches is not None and not matches.is_of_duels
    cols = rows_of_cols(game) if has_teams or is_symmetric(game) else None
    names, is_one_roster = game.rows, cols is not None
    if cols is None:
        names, cols = tuple(with_sides(game.rows, game.cols)), height + np.arange(len(game.cols))
    if matches is None:
        assert game.counts is not None
        matches = _of_counts(game.counts, names, cols)
    matches = matches.only(matches.results.sum(axis=1) > 0)
    if matches.players is not None:
        matches = replace(matches, players=_of_every_slot(matches.players))
    if matches.players is not None and not with_ratings:
        matches = replace(matches, ratings=None)
    matches = _merged(without_markers(matches, notes))
    return Sample(matches, cols, None if is_one_roster else height)


def _of_every_slot(players: Ints) -> Ints | None:
    """Give one who played a whole deck all its slots. Return None if no player is known."""
    if (players == NOBODY).all():
        return None
    if (players[:, :, 1:] == NOBODY).all():
        return players[:, :, :1].repeat(players.shape[2], axis=2)
    return players


def _of_counts(counts: Floats, names: tuple[str, ...], cols: Ints) -> Matches:
    """In a symmetric chart each game is in two cells, and so each cell counts by half."""
    i, j = np.nonzero(counts.any(axis=2) & (np.arange(len(counts))[:, None] != cols))
    share = 0.5 if len(names) == len(counts) else 1.0
    members = np.c_[i, cols[j]][:, :, None]
    return Matches(names=names, members=members, results=share * counts[i, j], is_ordered=False)


def _merged(matches: Matches) -> Matches:
    """Add up the duels between the same strategies and players."""
    if matches.team_size > 1 or matches.ratings is not None or not len(matches.members):
        return matches
    sides = matches.members[:, :, 0].astype(np.int64) - NOBODY
    if matches.players is not None:
        sides += (matches.players[:, :, 0].astype(np.int64) - NOBODY) * (len(matches.names) + 1)
        sides = np.unique(sides, return_inverse=True)[1].reshape(sides.shape)
    keys = sides[:, 0] * (sides.max() + 1) + sides[:, 1]
    _, firsts, groups = np.unique(keys, return_index=True, return_inverse=True)
    results = np.stack([np.bincount(groups, games) for games in matches.results.T], 1).astype(float)
    players = None if matches.players is None else matches.players[firsts]
    members = matches.members[firsts]
    return replace(matches, members=members, results=results, players=players, patches=None)


def without_markers(matches: Matches, notes: list[str]) -> Matches:
    """Take for "unrated" the few values, such as 0 or 99999, that lie far from all the rest."""
    if (ratings := matches.ratings) is None:
        return matches
    values = np.unique(ratings[np.isfinite(ratings)])
    if len(values) < _FEWEST_RATINGS:
        return matches if len(values) else replace(matches, ratings=None)
    lower, upper = np.quantile(values, [0.25, 0.75])
    gaps = np.flatnonzero(np.diff(values) > upper - lower)
    first = gaps[gaps < _MOST_MARKERS].max(initial=-1) + 1
    last = gaps[gaps >= len(values) - 1 - _MOST_MARKERS].min(initial=len(values))
    markers = np.r_[values[:first], values[last + 1 :]]
    if not len(markers):
        return matches
    is_marker = np.isin(ratings, markers)
    count = counted(round(matches.results.sum(axis=1) @ is_marker.sum(axis=(1, 2))), "rating")
    shown = listing((f"{marker:.10g}" for marker in markers), last="or")
    notes.append(f'Took {count} of {shown} to mean "unrated", being far from all the others.')
    return replace(matches, ratings=np.where(is_marker, np.nan, ratings))
