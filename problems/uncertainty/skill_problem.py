"""A chart at equal skill, as a logistic regression with normal priors.

When player p on character a goes first against q on b,

    logit P(win) = matchup_ab + skill_p − skill_q + slope·(rating_p − rating_q) + edge

    matchup_ab ~ Normal(strength_a − strength_b, matchup spread),    matchup_ba = −matchup_ab
    skill_p    ~ Normal(Σ_c share_pc·following_c, skill spread)

share_pc is the share of p's games that are on c, so following_c is the usual skill of those who
play c. Shrinking skills towards 0 instead would leave a part of that in the character's strength.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.special import expit

from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.uncertainty.match_log import MatchLog

# The priors' standard deviations, in log odds. The fit learns the first two from the log.
_FIRST_SPREADS = {
    "matchups": 0.25,
    "skills": 1.0,
    "slope": 5.0,
    "edge": 1.0,
    "strengths": 2.0,
    "followings": 1.0,
}


class Blocks(NamedTuple):
    """Where each kind of variable is in the vector θ. A kind that the log lacks is empty."""

    matchups: slice
    skills: slice
    slope: slice
    edge: slice
    strengths: slice
    followings: slice


@dataclass(frozen=True, eq=False)
class SkillProblem:
    """Minimize Σ games·softplus(design·θ) − wins·design·θ + ½‖(θ − means·θ) / spreads‖².

    Attributes:
        design: For each line of the log, the log odds of a win as a function of θ.
        wins, games: The first side's, on each line.
        means, spreads: Each variable's prior mean as a function of θ, and its standard deviation.
        pairs: The two characters of each matchup that was played, the lower number first.
        rating_unit: The lead in rating to which the slope applies.
    """

    design: csr_array
    wins: Floats
    games: Floats
    means: csr_array
    spreads: Floats
    blocks: Blocks
    pairs: tuple[Ints, Ints]
    rating_unit: float

    @cached_property
    def squared_design(self) -> csr_array:
        design = self.design
        return csr_array((design.data**2, design.indices, design.indptr), design.shape)

    def with_spreads(self, spreads: Floats) -> "SkillProblem":
        changed = replace(self, spreads=spreads)
        vars(changed)["squared_design"] = self.squared_design
        return changed

    def deviations(self, theta: Floats) -> Floats:
        """How far each variable is from its prior mean."""
        return np.asarray(theta - self.means @ theta, float)

    def prior_gradient(self, theta: Floats) -> Floats:
        pulls = self.deviations(theta) / self.spreads**2
        return np.asarray(pulls - self.means.T @ pulls, float)

    def chances(self, theta: Floats) -> Floats:
        return np.asarray(expit(self.design @ theta), float)

    def gradient(self, theta: Floats, chances: Floats) -> Floats:
        excess = self.games * chances - self.wins
        return np.asarray(self.design.T @ excess + self.prior_gradient(theta), float)

    def weights(self, chances: Floats) -> Floats:
        """Each line's Fisher information about its log odds: the loss's second derivative."""
        return self.games * chances * (1 - chances)

    def gap(self, gradient: Floats) -> float:
        """A bound on how far the objective is above its least value, where it has this gradient.

        The loss is convex, so the objective curves at least as much as the priors' term does.
        """
        scaled = self.spreads * (gradient + self.means.T @ gradient)
        return float(scaled @ scaled) / 2

    def log_odds(self, theta: Floats) -> Floats:
        """The chart at equal skill. Strengths alone judge a matchup that was never played."""
        strengths, (a, b) = theta[self.blocks.strengths], self.pairs
        chart = strengths[:, None] - strengths
        chart[a, b], chart[b, a] = theta[self.blocks.matchups], -theta[self.blocks.matchups]
        return chart


def skill_problem(log: MatchLog) -> SkillProblem:
    """Build the regression for a log in which no rating and no player is missing."""
    size = len(log.names)
    low, high = np.minimum(log.first, log.second), np.maximum(log.first, log.second)
    codes = low * size + high
    is_played = (np.bincount(codes, minlength=size**2) > 0) & ~np.eye(size, dtype=bool).ravel()
    a, b = np.divmod(np.flatnonzero(is_played), size)
    players = 0 if log.players is None else int(log.players.max()) + 1
    slopes, edges = int(log.ratings is not None), int(_shows_edge(log))
    sizes = [len(a), players, slopes, edges, size, size if players else 0]
    blocks = Blocks(*(slice(*ends) for ends in pairwise(accumulate(sizes, initial=0))))
    count = blocks.followings.stop

    # Each term of a line's log odds: the variable, and its coefficient. A mirror match has 0.
    matchup = np.maximum(is_played.cumsum() - 1, 0)[codes]
    terms: list[tuple[Ints | int, Floats | float]] = [(matchup, np.sign(log.second - log.first))]
    each, strength, ones = np.arange(len(a)), blocks.strengths.start, np.ones(len(a))
    means = [(ones, each, strength + a), (-ones, each, strength + b)]
    if log.players is not None:
        ours, theirs = blocks.skills.start + log.players.T
        are_two = (ours != theirs).astype(float)
        terms += [(ours, are_two), (theirs, -are_two)]
        shares = _shares(log, log.players, players)
        player, character = shares.coords
        means += [(shares.data, blocks.skills.start + player, blocks.followings.start + character)]
    unit = 1.0
    if log.ratings is not None:
        leads = log.ratings[:, 0] - log.ratings[:, 1]
        unit = float(np.average(np.abs(leads), weights=log.games)) or 1.0
        terms += [(blocks.slope.start, leads / unit)]
    if edges:
        terms += [(blocks.edge.start, 1.0)]

    entries, down, across = map(np.concatenate, zip(*means, strict=True))
    return SkillProblem(
        design=_design(terms, (len(codes), count)),
        wins=log.wins,
        games=log.games,
        means=csr_array((entries, (down, across)), shape=(count, count)),
        spreads=np.repeat([_FIRST_SPREADS[kind] for kind in Blocks._fields], sizes),
        blocks=blocks,
        pairs=(a, b),
        rating_unit=unit,
    )


def _shows_edge(log: MatchLog) -> bool:
    """Whether the first player's edge can be estimated: some pair has met in both orders."""
    if not log.is_ordered or not 0 < log.wins.sum() < log.games.sum():
        return False
    has_met = np.zeros((len(log.names),) * 2, bool)
    has_met[log.first, log.second] = True
    return bool(np.triu(has_met & has_met.T, 1).any())


def _shares(log: MatchLog, players: Ints, count: int) -> coo_array:
    """For each player, the share of their games that are on each character."""
    spots = players.T.ravel(), np.r_[log.first, log.second]
    games = csr_array((np.tile(log.games, 2), spots), shape=(count, len(log.names))).tocoo()
    games.data /= np.bincount(games.row, games.data)[games.row]
    return games


def _design(terms: list[tuple[Ints | int, Floats | float]], shape: tuple[int, int]) -> csr_array:
    """Build the design matrix directly as CSR, since every row has the same number of terms."""
    variables = np.empty((shape[0], len(terms)), np.int32)
    coefficients = np.empty(variables.shape)
    for k, (variable, coefficient) in enumerate(terms):
        variables[:, k], coefficients[:, k] = variable, coefficient
    starts = np.arange(0, variables.size + 1, len(terms), dtype=np.int32)
    return csr_array((coefficients.ravel(), variables.ravel(), starts), shape)
