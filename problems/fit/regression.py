"""Every log of games, as one logistic regression with normal priors.

    logit P(side 1 wins) = Σ_own strength − Σ_other strength + Σ counters + Σ synergies
                           + skill of side 1 − skill of side 2 + edge

A duel has one strategy a side, and a record against the field has only strengths and the edge.

A player's skill with a character is skill_p + knack_pc, and a bonus if it is their main. skill_p
has the prior mean Σ_c share_pc·following_c, where share_pc is the share of p's games that are on c.
So following_c is the usual skill of those who play c: shrinking skills towards 0 instead would
leave a part of that in the character's strength. The games of a set share a term of their own.
Ratings add slope·rating, and a term for being unrated.

Variables have prior means so that each is as well determined alone as it can be. In a duel, the
"counter" is the whole matchup, with the prior mean strength_a − strength_b. In a team game, a
strength's prior mean takes back what its pairs add against the usual picks.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from math import comb
from typing import NamedTuple, Self, TypeAlias

import numpy as np
from scipy.sparse import csc_array, csr_array
from scipy.special import expit

from evenhand.problems.fit.pair_terms import PairTerms
from evenhand.problems.fitted import WIDE_SPREAD
from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.numeric import Floats, Ints

# The priors' standard deviations, in log odds. Learning starts from these.
_FIRST_SPREADS = {
    "strengths": WIDE_SPREAD,
    "edge": 1.0,
    "slopes": 5.0,
    "main": 0.5,
    "followings": 1.0,
    "skills": 0.7,
    "knacks": 0.15,
    "sets": 0.3,
    "counters": 0.25,
    "synergies": 0.25,
}
_MOST_PAIR_TERMS = 60_000_000  # In the whole design matrix. Each takes 4 bytes.
_LARGEST_PAIRED_TEAM = 8
_MOST_KNACKS = 100_000  # More of them average out, and would take most of the time.
_LEAST_IN_SETS = 0.1  # With a smaller share of the games in sets, they count as single games.
_ROWS_AT_ONCE, _TERMS_AT_ONCE = 10_000, 250_000  # So that they stay in the cache.
_MOST_MERGED_TERMS = 10_000_000

_Term: TypeAlias = tuple[str, Ints | int, Floats | float]  # A block, places in it, coefficients.
_Mean: TypeAlias = tuple[str, Ints, str, Ints, Floats]  # Variables, their parents, coefficients.


class Blocks(NamedTuple):
    """Where each kind of variable is in the vector θ. A kind that the log lacks is empty."""

    strengths: slice
    edge: slice
    slopes: slice
    main: slice
    followings: slice
    skills: slice
    knacks: slice
    sets: slice
    counters: slice
    synergies: slice

    @property
    def of_players(self) -> slice:
        return slice(self.skills.start, self.sets.stop)


@dataclass(frozen=True, eq=False)
class Regression:
    """Minimize Σ games·softplus(design·θ) − wins·design·θ + ½‖(θ − means·θ) / spreads‖².

    Attributes:
        terms, pair_terms: Their sum is the design: for each entry of the log, the log odds of a
            win as a function of θ. Only a large log of teams has its pairs apart.
        wins, games: The first side's. A draw is half a win.
        means, spreads: Each variable's prior mean as a function of θ, and its standard deviation.
            A variable that is in another's mean has none of its own.
        pairs: The two strategies of each counter and of each synergy, the lower number first.
        kind: "duels", "teams" or "records".
        height: The number of rows if the sides differ. The edge is then a part of their strengths.
    """

    terms: csr_array
    pair_terms: PairTerms | None
    wins: Floats
    games: Floats
    means: csr_array
    spreads: Floats
    blocks: Blocks
    pairs: tuple[Ints, Ints]
    kind: str
    height: int | None

    def with_spreads(self, spreads: Floats) -> Self:
        return replace(self, spreads=spreads)

    @cached_property
    def transposed_means(self) -> csc_array:
        """It is kept, since for a small log transposing takes longer than a product does."""
        return self.means.T

    @cached_property
    def _transposed_terms(self) -> csc_array:
        return self.terms.T

    def design(self) -> csr_array:
        return csr_array(self.terms + self.pair_terms.matrix()) if self.pair_terms else self.terms

    def by_entry(self, theta: Floats) -> Floats:
        """design·θ"""
        odds: Floats = self.terms @ theta
        if self.pair_terms:
            odds += self.pair_terms.times(theta)
        return odds

    def by_variable(self, values: Floats) -> Floats:
        """designᵀ·values"""
        sums: Floats = self._transposed_terms @ values
        if self.pair_terms:
            sums += np.subtract(*self.pair_terms.sums(values))
        return sums

    def deviations(self, theta: Floats) -> Floats:
        """How far each variable is from its prior mean."""
        return np.asarray(theta - self.means @ theta, float)

    def prior_gradient(self, theta: Floats) -> Floats:
        pulls = self.deviations(theta) / self.spreads**2
        return np.asarray(pulls - self.transposed_means @ pulls, float)

    def chances(self, theta: Floats) -> Floats:
        return np.asarray(expit(self.by_entry(theta)), float)

    def gradient(self, theta: Floats, chances: Floats) -> Floats:
        excess = self.games * chances - self.wins
        return self.by_variable(excess) + self.prior_gradient(theta)

    def weights(self, chances: Floats) -> Floats:
        """Each entry's Fisher information about its log odds: the loss's second derivative."""
        return self.games * chances * (1 - chances)

    def information(self, weights: Floats) -> Floats:
        """The diagonal of designᵀ·diag(weights)·design, with no copy of a large design."""
        design, total = self.terms, np.zeros(len(self.spreads))
        if self.pair_terms:
            total += np.add(*self.pair_terms.sums(weights))
        step = max(_TERMS_AT_ONCE, len(total)) * len(weights) // max(design.nnz, 1) + 1
        for first in range(0, len(weights), step):
            starts = design.indptr[first : first + step + 1]
            terms = slice(starts[0], starts[-1])
            parts = design.data[terms] ** 2, design.indices[terms], starts - starts[0]
            total += weights[first : first + step] @ csr_array(parts, (len(starts) - 1, len(total)))
        return total

    def gap(self, gradient: Floats) -> float:
        """A bound on how far the objective is above its least value, where it has this gradient.

        The loss is convex, so the objective curves at least as much as the priors' term does.
        """
        scaled = self.spreads * (gradient + self.transposed_means @ gradient)
        return float(scaled @ scaled) / 2

    def by_pair(self, values: Floats, sign: int = 1) -> Floats:
        """Return a value for each pair as a square matrix, times `sign` under the diagonal."""
        size = self.blocks.strengths.stop
        square = np.zeros((size, size))
        if len(values):
            square[self.pairs] = values
        return np.asarray(square + sign * square.T, float)

    def log_odds(self, theta: Floats) -> Floats:
        """The log odds of each strategy against each other one, with all else equal."""
        counters = self.by_pair(theta[self.blocks.counters], -1)
        if self.kind == "duels":
            rows = np.arange(len(counters)) < (self.height or 0)
            strengths = rows * theta[self.blocks.edge].sum()
        else:
            strengths = self.deviations(theta)[self.blocks.strengths] - counters.mean(axis=1)
        return np.asarray(strengths[:, None] - strengths + counters, float)


def regression(matches: Matches, height: int | None = None) -> Regression:
    """Pose the fit. `height` is the number of rows if the sides' strategies differ."""
    size, members = len(matches.names), matches.members
    kind = "duels" if matches.is_of_duels else "records" if matches.is_of_records else "teams"
    has_pairs = kind == "duels" or (kind == "teams" and _affords_pairs(matches))
    a, b = np.triu_indices(size if has_pairs else 0, 1)
    if height is not None:
        a, b = np.repeat(np.arange(height), size - height), np.tile(np.arange(height, size), height)
    sizes = dict.fromkeys(Blocks._fields, 0) | {"strengths": size, "counters": len(a)}
    terms: list[_Term] = []
    means: list[_Mean] = []
    each, ones = np.arange(len(a)), np.ones(len(a))
    if kind == "duels":
        means += [
            ("counters", each, "strengths", a, ones),
            ("counters", each, "strengths", b, -ones),
        ]
    else:
        terms += _on_both_sides("strengths", members, members != NOBODY)
    if kind == "teams" and has_pairs:
        sizes["synergies"] = len(a)
        means += _centring(matches, a, b)
    if height is not None or kind == "records" or _shows_edge(matches):
        sizes["edge"] = 1
        terms.append(("edge", 0, 1.0))
    if matches.ratings is not None:
        sizes["slopes"] = 2
        terms += _rating_terms(matches, matches.ratings)
    if matches.players is not None:
        terms += _player_terms(matches, matches.players, sizes, means)

    blocks = Blocks(*(slice(*ends) for ends in pairwise(accumulate(sizes.values(), initial=0))))
    count, team = blocks.synergies.stop, matches.team_size
    design = _design(terms, blocks, len(members))
    paired = PairTerms(matches, (a, b), blocks.counters.start, count) if has_pairs else None
    is_small = design.nnz + (_count_pair_terms(matches) if has_pairs else 0) <= _MOST_MERGED_TERMS
    if is_small:
        design.sum_duplicates()  # Copies of a card then count right in `information`.
    if paired and (is_small or kind == "duels"):
        design, paired = csr_array(design + paired.matrix()), None
    spreads = np.repeat([_FIRST_SPREADS[name] for name in sizes], list(sizes.values()))
    spreads[blocks.counters.start :] /= team
    # Draws make a game's score vary less, and so each game tells more.
    won, lost, drawn = matches.results.T
    worth = 1 / (1 - drawn.sum() / (matches.results.sum() + 8))
    return Regression(
        terms=design,
        pair_terms=paired,
        wins=worth * (won + drawn / 2),
        games=worth * (won + lost + drawn),
        means=_means(means, blocks, count),
        spreads=spreads,
        blocks=blocks,
        pairs=(a, b),
        kind=kind,
        height=height,
    )


def _affords_pairs(matches: Matches) -> bool:
    is_small = matches.team_size <= _LARGEST_PAIRED_TEAM
    return is_small and _count_pair_terms(matches) <= _MOST_PAIR_TERMS and len(matches.names) > 1


def _count_pair_terms(matches: Matches) -> int:
    return len(matches.members) * comb(2 * matches.team_size, 2)


def _shows_edge(matches: Matches) -> bool:
    """Whether the first side's edge can be told from the matchups."""
    won, lost, _ = matches.results.sum(axis=0)
    if not (matches.is_ordered and won and lost):
        return False
    if matches.team_size > 1:
        return True
    has_met = np.zeros((len(matches.names),) * 2, bool)
    has_met[matches.members[:, 0, 0], matches.members[:, 1, 0]] = True
    return bool((has_met & has_met.T).any())  # A mirror match, or a pair in both orders.


def _on_both_sides(block: str, places: Ints, weights: Floats) -> Iterator[_Term]:
    """Yield a term for each slot: plus its weight on the first side, and minus on the second."""
    for side, slot in np.ndindex(places.shape[1:]):
        weight = weights[:, side, slot].astype(np.int8 if weights.dtype == bool else float)
        yield block, places[:, side, slot].clip(0), -weight if side else weight


def _centring(matches: Matches, a: Ints, b: Ints) -> Iterator[_Mean]:
    """Yield the prior means that make a strength its strategy's whole effect on a usual game."""
    each = np.arange(len(a))
    on_a_side = matches.records.sum(axis=1) / (2 * matches.results.sum())
    as_mate = on_a_side * (1 - 1 / max(on_a_side.sum(), 1))
    yield "strengths", a, "counters", each, -on_a_side[b]
    yield "strengths", b, "counters", each, on_a_side[a]
    yield "strengths", a, "synergies", each, -as_mate[b]
    yield "strengths", b, "synergies", each, -as_mate[a]


def _rating_terms(matches: Matches, ratings: Floats) -> Iterator[_Term]:
    """Yield the lead in mean rating, in units of its usual size, and that in unrated players."""
    shares = _slot_shares(matches)
    is_rated = np.isfinite(ratings)
    centred = np.where(is_rated, ratings - np.median(ratings[is_rated]), 0)
    leads, unrated = ((shares * x).sum(axis=2) @ [1, -1] for x in (centred, ~is_rated))
    yield "slopes", 0, leads / (np.abs(leads).mean() or 1)
    yield "slopes", 1, unrated


def _slot_shares(matches: Matches) -> Floats:
    is_filled = matches.members != NOBODY
    return np.asarray(is_filled / is_filled.sum(axis=2, keepdims=True).clip(1), float)


def _player_terms(
    matches: Matches, players: Ints, sizes: dict[str, int], means: list[_Mean]
) -> Iterator[_Term]:
    """Yield the terms of skill, and add their blocks to `sizes` and their priors to `means`."""
    size, members, shares = len(matches.names), matches.members.clip(0), _slot_shares(matches)
    # The unknown players of a strategy count as one player.
    is_known = players != NOBODY
    who = _numbered(np.where(is_known, players.astype(np.int64) + size, members))
    uses = _numbered(who * size + members)
    games = np.bincount(uses.ravel(), (shares * matches.results.sum(axis=1)[:, None, None]).ravel())
    player, character = np.zeros((2, len(games)), np.intp)
    player[uses], character[uses] = who, members
    used = games / np.bincount(player, games).clip(1e-300)[player]
    most = np.zeros(who.max() + 1)
    np.maximum.at(most, player, used)
    sizes |= {"main": 1, "followings": size, "skills": len(most)}
    means.append(("skills", player, "followings", character, used))
    yield from _on_both_sides("skills", who, shares)
    yield "main", 0, (shares * (used == most[player])[uses]).sum(axis=2) @ [1, -1]
    if matches.team_size > 1:
        return
    if len(games) <= _MOST_KNACKS:
        sizes["knacks"] = len(games)
        yield from _on_both_sides("knacks", uses, shares)
    ours, theirs = uses[:, :, 0].T
    sets = _numbered(np.minimum(ours, theirs) * len(games) + np.maximum(ours, theirs))
    played = matches.results.sum(axis=1) * is_known.all(axis=(1, 2))
    is_in_set = np.bincount(sets, played)[sets] > 1
    if played @ is_in_set > _LEAST_IN_SETS * played.sum():
        sizes["sets"] = int(sets.max()) + 1
        yield "sets", sets, np.sign(theirs - ours).astype(float)


def _numbered(keys: Ints) -> Ints:
    return np.unique(keys, return_inverse=True)[1].reshape(keys.shape)


def _design(terms: list[_Term], blocks: Blocks, height: int) -> csr_array:
    """Build the design matrix directly as CSR, since every row has the same number of terms."""
    shape = height, len(terms)
    variables, coefficients = np.empty(shape, np.int32), np.empty(shape)
    for first in range(0, height, _ROWS_AT_ONCE):
        rows = slice(first, first + _ROWS_AT_ONCE)
        for k, (block, *parts) in enumerate(terms):
            places, coefficients[rows, k] = (np.broadcast_to(x, height)[rows] for x in parts)
            variables[rows, k] = getattr(blocks, block).start + places
    starts = np.arange(height + 1, dtype=np.int32) * np.int32(len(terms))
    return csr_array(
        (coefficients.ravel(), variables.ravel(), starts), (height, blocks.synergies.stop)
    )


def _means(means: list[_Mean], blocks: Blocks, count: int) -> csr_array:
    total: csr_array = csr_array((count, count))
    for block, places, parent, parents, coefficients in means:
        spots = getattr(blocks, block).start + places, getattr(blocks, parent).start + parents
        total = csr_array(total + csr_array((coefficients, spots), shape=(count, count)))
    return total
