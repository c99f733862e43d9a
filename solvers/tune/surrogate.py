"""The surrogate: a Bayesian model of the win rates at any patch near a centre.

    logit P(i beats j) = s_i − s_j + Σ_k (g_ik − g_jk)·z_k + Σ_k (q_ik − q_jk)·z_k² + r_ij(z)

z is each knob's distance from the centre, and g_ik and q_ik exist where i holds the knob k. Their
prior lets knobs of one stat learn from each other. Each pair's remainder r_ij is a Gaussian process
with a constant, a smooth and a rough part. The games decide how large those are, and so how much a
game far from the centre says about it: much in a smooth game, and little where the response jumps.
"""

from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers.tune.coordinates import Coordinates

# Prior variances, in log odds.
_STRENGTH_VARIANCE, _MATCHUP_VARIANCE, _SLOPE_VARIANCE = 9.0, 0.5, 2.0
_SMOOTH_VARIANCE, _ROUGH_VARIANCE = 0.05, 0.01
_CURVATURE_PER_SLOPE = 0.03  # The ratio of their variances.
_HYPERPRIOR_WEIGHT = 0.3  # What those variances count for against the games, in observations.
_LEAST_RELEVANCE = 0.2

# A likelihood is expanded about a mean of the result and the fit, which counts as this many games.
_GAMES_FOR_THE_FIT = 50
_LEAST_WIN_SHARE = 0.001  # A result with less for either side counts as one-sided.
_MOST_ONE_SIDED_GAMES = 0.3 / _LEAST_WIN_SHARE
_NO_GAMES = 1e-6  # What a setting that was not played counts as.
_SWEEPS = 4
_VARIANCE_IF_ROUGH = 0.16  # A game counts as rough if its rough part varies more.
_Z_SIGNIFICANT, _Z_TO_STAY_SIGNIFICANT = 2.5, 4.5  # In standard errors.
_ALL = slice(None)


@dataclass
class Observations:
    """The results of all games so far, by pair and setting. `z` is also by term."""

    z: Floats
    shares: Floats  # The share of the games that the pair's first strategy won.
    counts: Floats  # The games, which are 0 where a pair sat out.

    def plus(self, more: "Observations") -> "Observations":
        return Observations(
            np.concatenate([self.z, more.z], axis=1),
            np.hstack([self.shares, more.shares]),
            np.hstack([self.counts, more.counts]),
        )


@dataclass
class Spreads:
    """The prior's variances, which each fit updates by empirical Bayes."""

    stats: Floats
    smooth: float = _SMOOTH_VARIANCE
    rough: float = _ROUGH_VARIANCE
    relevance: Floats = field(default_factory=lambda: np.ones(1))  # By knob, up to 1.


class Forecast(NamedTuple):
    chances: Floats
    edges: Floats
    variances: Floats  # Of the edges.


class Surrogate:
    """The posterior, by Laplace's method. The pairs' remainders are integrated out one by one."""

    def __init__(
        self,
        coordinates: Coordinates,
        games: Observations,
        centre: Floats,
        earlier: "Surrogate | None",
    ) -> None:
        self.coordinates, self._observations = coordinates, games
        self._centre = coordinates.z(centre)[coordinates.term_knobs][:, None, :]
        stats = coordinates.stats.max() + 1
        self._spreads: Spreads = (
            earlier._learned if earlier else Spreads(np.full(stats, _SLOPE_VARIANCE))
        )
        relevance = np.broadcast_to(self._spreads.relevance, coordinates.stats.shape)
        self._inverse_lengths = (
            relevance[coordinates.term_knobs] * np.abs(coordinates.term_sizes)
        )[:, None, :]
        self._inverse_lengths /= np.sqrt(
            np.maximum((self._inverse_lengths > 0).sum(axis=2, keepdims=True), 1)
        )
        self._design = self._features(games.z)
        self._kernels = self._kernels_at(games.z)
        if earlier:
            odds = earlier._log_odds(games.z)
        else:
            won = (games.shares * games.counts).sum(axis=1)
            odds = logit((won + 0.5) / (games.counts.sum(axis=1) + 1))[:, None]
        self._learned: Spreads = self._spreads
        for _ in range(_SWEEPS):
            self._spreads = self._learned
            odds = self._sweep(odds)
        # A knob that clearly had an effect once stays significant, even on a plateau.
        self._scores = self._z_scores(centre)
        self._was_significant: Mask = self._scores > _Z_TO_STAY_SIGNIFICANT
        if earlier:
            self._was_significant |= earlier._was_significant

    def chances(self, patch: Floats) -> Floats:
        """Return the chance that each pair's first strategy wins."""
        return np.asarray(expit(self._log_odds(self._at(patch))[:, 0]))

    def forecast(self, patch: Floats) -> Forecast:
        """Return the chances and the edges, with the edges' posterior variances."""
        z, shares = self._at(patch), self.coordinates.problem.shares
        chances, own, explained = self._remainders(z)
        rates = shares * (chances * (1 - chances)).T
        loads = rates @ self._by_column((self._features(z) - explained @ self._design)[:, 0])
        variances = rates**2 @ own[:, 0] + ((loads @ self._posterior) * loads).sum(axis=1)
        return Forecast(chances[:, 0], shares @ (chances[:, 0] - 0.5), variances)

    def forecasts(self, patches: Floats) -> Forecast:
        """Return a quick forecast with a row for each patch, taking s, g and q as known."""
        shares = self.coordinates.problem.shares
        chances, own, _ = self._remainders(self._at(patches))
        variances = shares**2 @ (own * (chances * (1 - chances)) ** 2)
        return Forecast(chances.T, (shares @ (chances - 0.5)).T, variances.T)

    @property
    def is_rough(self) -> bool:
        """Whether the games show the response to jump."""
        return self._spreads.rough > _VARIANCE_IF_ROUGH

    def rates(self, patch: Floats) -> Floats:
        """Return the slope of each pair's chance in each knob's value, without the rough part."""
        coordinates, z = self.coordinates, self._at(patch)
        linear, square = np.split(self._theta[coordinates.columns[:, 2:]], 2, axis=1)
        slopes = coordinates.term_sizes * (linear + 2 * square * (z - self._centre)[:, 0])
        pull = self._spreads.smooth * self._kernels_at(z)[0] * self._alpha[:, None, :]
        slopes += (pull @ ((self._observations.z - z) * self._inverse_lengths**2))[:, 0]
        by_knob = np.zeros((len(slopes), len(coordinates.stats)))
        np.add.at(by_knob, (np.arange(len(slopes))[:, None], coordinates.term_knobs), slopes)
        chances = self.chances(patch)
        return by_knob * np.outer(chances * (1 - chances), coordinates.z_rates(patch))

    def rise(self, patch: Floats, knob: int, amount: float, mix: Floats) -> tuple[float, float]:
        """Return what a rise in one knob adds to `mix @ chances`, and its standard error."""
        coordinates, spreads = self.coordinates, self._spreads
        is_term = (coordinates.term_knobs == knob) & (coordinates.term_sizes != 0)
        pairs = np.flatnonzero(mix * is_term.any(axis=1))
        ends = np.array([patch, patch])
        ends[1, knob] += amount
        z = self._at(ends)
        prior = self._covariance(self._kernels_at(z, pairs))
        features, columns = self._features(z)[pairs], coordinates.columns[pairs]
        odds = features @ self._theta[columns][..., None] + prior @ self._alpha[pairs, :, None]
        chances = expit(odds[..., 0])
        rates = mix[pairs] * chances.mean(axis=1) * (1 - chances.mean(axis=1))
        step = np.diff(prior, axis=1)
        explained = step @ self._inverse[pairs]
        here = (z * self._inverse_lengths)[pairs]
        smooth, rough = (1 - kernel[:, 0, 0] for kernel in _kernels(here[:, :1], here[:, 1:]))
        own = 2 * (spreads.smooth * smooth + spreads.rough * rough)
        own -= (explained * step).sum(axis=(1, 2))
        rest = (np.diff(features, axis=1) - explained @ self._design[pairs])[:, 0]
        loads = np.bincount(columns.ravel(), (rates[:, None] * rest).ravel(), coordinates.width)
        variance = rates**2 @ own.clip(0) + loads @ self._posterior @ loads
        return float(mix[pairs] @ np.diff(chances)[:, 0]), float(np.sqrt(max(variance, 0)))

    @cached_property
    def strengths(self) -> tuple[Floats, Floats]:
        """Each knob's mean slope for its holders at the centre, and its standard error.

        For a shared knob, it is the most significant difference of one holder from the mean.
        """
        coordinates, problem = self.coordinates, self.coordinates.problem
        count, size = len(problem.strategies), len(coordinates.knobs)
        g, posterior = self._theta[count : count + size], self._posterior[count:, count:]
        means, errors = np.zeros(len(coordinates.stats)), np.full(len(coordinates.stats), np.inf)
        for knob in np.unique(coordinates.knobs):
            own = np.flatnonzero(coordinates.knobs == knob)
            mix = np.full((1, len(own)), 1 / len(own))
            mix = np.eye(len(own)) - mix if problem.is_shared[knob] else mix
            spread = np.sqrt(((mix @ posterior[np.ix_(own, own)]) * mix).sum(axis=1))
            best = np.argmax(np.abs(mix @ g[own]) / spread)
            means[knob], errors[knob] = mix[best] @ g[own], spread[best]
        return means, errors

    @cached_property
    def is_significant(self) -> Mask:
        """Whether each knob's effect is statistically significant."""
        return self.is_promising(strictness=1)

    def is_promising(self, strictness: float) -> Mask:
        """Whether each knob's effect has this share of the z-score that makes it significant."""
        return self._was_significant | (self._scores > strictness * _Z_SIGNIFICANT)

    @property
    def greatest_effects(self) -> Floats:
        """An upper confidence bound on each knob's effect in log odds, over half its range."""
        (means, errors), coordinates = self.strengths, self.coordinates
        low, high = map(coordinates.z, coordinates.problem.box)
        errors = np.where(coordinates.problem.is_movable, errors, 0)
        return (np.abs(means) + _Z_SIGNIFICANT * errors) * (high - low) / 2

    def _z_scores(self, centre: Floats) -> Floats:
        """Return the evidence of each knob's effect: by its slope, or by its whole change so far.

        Where the response jumps, a change can do much although the slope at its end is unclear.
        """
        problem, (means, errors) = self.coordinates.problem, self.strengths
        scores = np.abs(means) / errors
        is_open = (centre != problem.today) & problem.is_movable & ~problem.is_shared
        for knob in np.flatnonzero(is_open & (scores <= _Z_TO_STAY_SIGNIFICANT)).tolist():
            mix = problem.shares[problem.holdings[:, knob] > 0].mean(axis=0)
            change, error = self.rise(centre, knob, problem.today[knob] - centre[knob], mix)
            if error > 0:
                scores[knob] = max(scores[knob], abs(change) / error)
        return np.asarray(scores)

    def _sweep(self, odds: Floats) -> Floats:
        """Take a Newton step on the log odds, which it returns, and update the spreads."""
        games, coordinates, X = self._observations, self.coordinates, self._design
        # A one-sided result says that the log odds are large, but little of how large.
        is_one_sided = np.abs(games.shares - 0.5) > 0.5 - _LEAST_WIN_SHARE
        counts = np.where(
            is_one_sided, np.minimum(games.counts, _MOST_ONE_SIDED_GAMES), games.counts
        )
        expected = expit(odds).clip(_LEAST_WIN_SHARE, 1 - _LEAST_WIN_SHARE)
        near = (games.shares * counts + _GAMES_FOR_THE_FIT * expected) / (
            counts + _GAMES_FOR_THE_FIT
        )
        rate = near * (1 - near)
        y, noise = logit(near) + (games.shares - near) / rate, 1 / (counts.clip(_NO_GAMES) * rate)
        covariance = self._covariance(self._kernels)
        each = np.arange(games.counts.shape[1])
        covariance[:, each, each] += noise
        self._inverse = np.linalg.inv(covariance)
        weighted, columns = self._inverse @ X, coordinates.columns
        cells = (columns[:, :, None] * coordinates.width + columns[:, None, :]).ravel()
        information = np.bincount(cells, (X.mT @ weighted).ravel(), coordinates.width**2)
        prior = self._prior()
        factor = cho_factor(prior + information.reshape(prior.shape))
        self._posterior = cho_solve(factor, np.eye(coordinates.width))
        self._theta = self._posterior @ self._by_column((y[:, None] @ weighted)[:, 0]).sum(axis=0)
        rest = y - (X @ self._theta[columns][..., None])[..., 0]
        self._alpha = (self._inverse @ rest[..., None])[..., 0]
        self._learn(prior, weighted)
        return np.asarray(y - noise * self._alpha)

    def _learn(self, prior: Floats, weighted: Floats) -> None:
        """Update the spreads by MacKay's rule: each part's squares over its degrees of freedom."""
        coordinates, spreads, alpha = self.coordinates, self._spreads, self._alpha

        def updated(variance: Floats | float, size: Floats, freedom: Floats, at: float) -> Floats:
            return (variance * size + _HYPERPRIOR_WEIGHT * at) / (freedom + _HYPERPRIOR_WEIGHT)

        local = self._posterior[coordinates.columns[:, :, None], coordinates.columns[:, None, :]]
        unexplained = self._inverse - weighted @ local @ weighted.mT
        smooth, rough = (
            updated(
                variance,
                variance * (alpha[:, None] @ kernel @ alpha[..., None]).sum(),
                variance * (unexplained * kernel).sum(),
                at,
            )
            for variance, kernel, at in zip(
                (spreads.smooth, spreads.rough),
                self._kernels,
                (_SMOOTH_VARIANCE, _ROUGH_VARIANCE),
                strict=True,
            )
        )
        count, stats = (
            len(coordinates.problem.strategies),
            np.tile(coordinates.stats[coordinates.knobs], 2),
        )
        sizes, freedom = (
            np.bincount(stats, one[count:], len(spreads.stats)).astype(float)
            for one in (self._theta * (prior @ self._theta), 1 - (self._posterior * prior).sum(1))
        )
        variances = updated(spreads.stats, sizes, freedom, _SLOPE_VARIANCE)
        relevance = np.sqrt(variances / variances[stats].max())[coordinates.stats].clip(
            _LEAST_RELEVANCE, 1
        )
        self._learned = Spreads(variances, float(smooth), float(rough), relevance)

    def _prior(self) -> Floats:
        """Return the prior precision of s, g and q."""
        coordinates, count = self.coordinates, len(self.coordinates.problem.strategies)
        prior = np.eye(coordinates.width) / _STRENGTH_VARIANCE
        effects = coordinates.precision / self._spreads.stats[coordinates.stats[coordinates.knobs]]
        prior[count:, count:] = np.kron(np.diag([1, 1 / _CURVATURE_PER_SLOPE]), effects)
        return prior

    def _at(self, patches: Floats) -> Floats:
        """Return one patch or several as z by pair, patch and term."""
        return self.coordinates.z(np.atleast_2d(patches))[:, self.coordinates.term_knobs].swapaxes(
            0, 1
        )

    def _log_odds(self, z: Floats, prior: Floats | None = None) -> Floats:
        prior = self._covariance(self._kernels_at(z)) if prior is None else prior
        common = self._features(z) @ self._theta[self.coordinates.columns][..., None]
        return np.asarray(common + prior @ self._alpha[..., None])[..., 0]

    def _remainders(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """Return the chances, the variances of r, and the weight of each result in its estimate."""
        prior = self._covariance(self._kernels_at(z))
        explained, spreads = prior @ self._inverse, self._spreads
        own = _MATCHUP_VARIANCE + spreads.smooth + spreads.rough - (explained * prior).sum(axis=2)
        return expit(self._log_odds(z, prior)), own.clip(0), explained

    def _features(self, z: Floats) -> Floats:
        moves, sizes = z - self._centre, self.coordinates.term_sizes[:, None, :]
        sides = np.broadcast_to([1.0, -1.0], (*z.shape[:2], 2))
        return np.concatenate([sides, sizes * moves, sizes * moves**2], axis=2)

    def _kernels_at(self, z: Floats, pairs: Ints | slice = _ALL) -> tuple[Floats, Floats]:
        """Return the kernels between these settings and the played ones."""
        lengths = self._inverse_lengths[pairs]
        return _kernels(z[pairs] * lengths, self._observations.z[pairs] * lengths)

    def _covariance(self, kernels: tuple[Floats, Floats]) -> Floats:
        return (
            _MATCHUP_VARIANCE + self._spreads.smooth * kernels[0] + self._spreads.rough * kernels[1]
        )

    def _by_column(self, numbers: Floats) -> Floats:
        """Scatter each pair's own columns into those of all of s, g and q."""
        wide = np.zeros((len(numbers), self.coordinates.width))
        np.add.at(wide, (np.arange(len(numbers))[:, None], self.coordinates.columns), numbers)
        return wide


def _kernels(here: Floats, there: Floats) -> tuple[Floats, Floats]:
    """Return the smooth and the rough kernel, from scaled z by pair, setting and term."""
    squares, sums = np.zeros((2, *here.shape[:2], there.shape[1]))
    for term in range(here.shape[2]):
        gaps = np.abs(here[:, :, None, term] - there[:, None, :, term])
        sums += gaps
        squares += gaps**2
    return np.exp(-squares / 2), np.exp(-sums / np.sqrt(here.shape[2]))
