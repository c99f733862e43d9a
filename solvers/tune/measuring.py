"""Win rates and their intervals, from games at one patch and from nothing else."""

import math
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri, stdtrit

from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.terms import FirstSeat

CONFIDENCE = 0.95
EVEN, NEARLY_EVEN = 0.005, 0.05  # Distances of a win rate from ½.
_DEGREES_OF_FREEDOM = 40  # Wanted for a win rate's standard error.
_ROUNDING = 1e-9
_LAST_DIGITS = 1e-13  # Even an exact win rate is a rounded sum.


@dataclass(frozen=True, eq=False)
class Measurement:
    """The results at one patch. Errors are estimated from repeated calls, so they allow for draws.

    Attributes:
        wins: By pair, repeat and seat.
        each: The games in one call.
    """

    problem: TuneProblem
    wins: Floats
    each: int
    is_exact: bool

    @cached_property
    def chances(self) -> Floats:
        return np.asarray(self.wins.mean(axis=(1, 2)) / self.each)

    @property
    def edges(self) -> Floats:
        return self.problem.shares @ (self.chances - 0.5)

    @property
    def games_a_pair(self) -> int:
        return self.each * int(self.wins[0].size)

    @property
    def seats_matter(self) -> bool:
        return bool(np.ptp(self.wins, axis=2).max() > _ROUNDING * self.each)

    @property
    def repeats_agree(self) -> bool:
        spread = np.ptp(self.wins, axis=1).max()
        return bool(self.wins.shape[1] > 1 and spread <= _ROUNDING * self.each)

    @property
    def shows_chance(self) -> bool:
        """Whether any call had another result than all wins, all losses or all draws."""
        return bool((2 * self.wins % self.each).any())

    @property
    def is_certain(self) -> bool:
        """Whether the results have no chance in them."""
        return self.is_exact or (self.repeats_agree and self.each > 2 and not self.shows_chance)

    @cached_property
    def variances(self) -> Floats:
        """The chances' variances. A matchup that always ended alike gets one game's worth."""
        games = self.games_a_pair
        if self.is_exact or self.wins.shape[1] == 1:
            return np.full(len(self.wins), 0 if self.is_exact else 0.25 / games)
        one_game = 1 / (games + 2) ** 2
        if self.is_certain:
            return np.full(len(self.wins), one_game)
        spread = self.wins.var(axis=1, ddof=1).mean(axis=1) / (self.each * games)
        if self.repeats_agree:  # The simulator ignores its seed, so the repeats are copies.
            spread = self.chances * (1 - self.chances) / self.each
        is_one_sided = self.chances % 1 == 0
        return np.asarray(np.where(is_one_sided, spread + one_game, spread), float)

    @cached_property
    def covariance(self) -> Floats:
        """The edges' covariance."""
        return (self.problem.shares * self.variances) @ self.problem.shares.T

    def margins(self, claims: int = 1) -> Floats:
        """Return half of each win rate's t-interval, Bonferroni-corrected for so many `claims`."""
        squares = self.problem.shares**2
        effective = squares.sum(axis=1) ** 2 / np.maximum((squares**2).sum(axis=1), 1e-300)
        return self._quantile(effective, claims) * np.sqrt(self.covariance.diagonal())

    @property
    def matchup_margin(self) -> float:
        """Half of a matchup's interval, at the largest variance, Bonferroni-corrected for all."""
        quantile = ndtri(1 - (1 - CONFIDENCE) / 2 / len(self.wins))
        return 0.0 if self.is_exact else float(quantile * 0.5 / self.games_a_pair**0.5)

    @property
    def intervals(self) -> Floats:
        ends = 0.5 + self.edges[:, None] + np.outer(self.margins() + _LAST_DIGITS, [-1, 1])
        return ends.clip(0, 1)

    @cached_property
    def counted(self) -> tuple[Floats, Floats]:
        """The edges and their covariance, with 0 for a challenger that loses to the field."""
        counts = ~self.problem.is_challenger | (self.edges > 0)
        return self.edges * counts, self.covariance * np.outer(counts, counts)

    def is_beyond(self, tolerance: float) -> Mask:
        """Return which edges are shown to be larger than this, allowing for their number."""
        margins = self.margins(len(self.problem.strategies)) + _ROUNDING
        return np.abs(self.counted[0]) > tolerance + margins

    @property
    def first_seat(self) -> FirstSeat:
        """The first seat's win rate in the field's matchups. With one seat, seats don't matter."""
        wins = self.wins[self.problem.is_field_pair] / self.each
        leads = (wins[..., 0] - wins[..., -1]) / 2  # By pair and repeat.
        pairs, repeats = leads.shape
        if self.is_certain:
            margin = 0.0
        elif repeats == 1 or self.repeats_agree:
            margin = ndtri((1 + CONFIDENCE) / 2) * 0.5 / math.sqrt(2 * pairs * self.each)
        else:
            error = math.sqrt(leads.var(axis=1, ddof=1).mean() / leads.size)
            margin = stdtrit(pairs * (repeats - 1), (1 + CONFIDENCE) / 2) * error
        rate = 0.5 + float(leads.mean())
        return FirstSeat(rate, max(rate - float(margin), 0), min(rate + float(margin), 1))

    @property
    def imbalance(self) -> float:
        """An unbiased estimate of the edges' sum of squares, as far as they count."""
        edges, covariance = self.counted
        return float(edges @ edges - covariance.trace())

    def imbalance_variance(self, truth: float) -> float:
        """Return the variance of `imbalance` if the true sum of squares is as given."""
        edges, covariance = self.counted
        along = edges @ covariance @ edges / max(float(edges @ edges), 1e-300)
        return float(4 * max(truth, 0) * along + 2 * (covariance**2).sum())

    @property
    def worst_edge_interval(self) -> tuple[float, float]:
        """A confidence interval for the largest distance of a win rate from ½."""
        sizes, margins = np.abs(self.counted[0]), self.margins(len(self.problem.strategies))
        return float((sizes - margins).max()), float((sizes + margins).max())

    def _quantile(self, pairs: Floats, claims: int) -> Floats:
        _, repeats, seats = self.wins.shape
        freedom = np.maximum(pairs, 1) * seats * (repeats - 1) if repeats > 1 else pairs + np.inf
        return np.asarray(stdtrit(freedom, 1 - (1 - CONFIDENCE) / 2 / claims))


def measure(
    problem: TuneProblem,
    player: Player,
    patch: Floats,
    games: int,
    exact_seats: int | None,
    *,
    may_ignore_seeds: bool = False,
) -> Measurement:
    """Play up to `games` of each pair. `exact_seats` is for a simulator that is known as exact."""
    wanted = 1 + math.ceil(_DEGREES_OF_FREEDOM / (2 * (problem.field_size - 1)))
    seats, repeats = (exact_seats, 1) if exact_seats else (2, min(wanted, games // 2))
    each = games // (seats * repeats)
    if may_ignore_seeds and not exact_seats:
        each -= 1 - each % 2  # Make it odd, so that winning half can't be mistaken for all draws.
    patches = np.broadcast_to(patch, (len(problem.pairs), repeats, len(patch)))
    wins = player.play(patches, np.full(patches.shape[:2], each), seats)
    # Real games end in whole or half wins, and differ from seed to seed.
    has_fractions = np.abs(2 * wins - (2 * wins).round()).max() > _ROUNDING * each
    found = Measurement(problem, wins, each, is_exact=bool(exact_seats))
    return replace(found, is_exact=True) if found.repeats_agree and has_fractions else found
