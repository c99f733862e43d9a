"""What the games so far say of any patch near a centre.

    logit P(i beats j) = s_i − s_j + Σ_k (g_ik − g_jk)·z_k + Σ_k (q_ik − q_jk)·z_k² + r_ij(z)

z is each knob's distance from the centre, and g_ik and q_ik exist where i holds the knob k. Their
prior lets knobs of one stat learn from each other. Each pair's remainder r_ij is a Gaussian process
with a constant, a smooth and a rough part. The games decide how large those are, and so how much a
game far from the centre says about it: much in a smooth game, and little where the response jumps.
"""

from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from scipy.linalg import cho_factor, cho_solve
from scipy.special import expit, logit

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.tune.layout import Layout

# Prior variances, in log odds.
_STRENGTH, _MATCHUP, _SLOPE, _SMOOTH, _ROUGH = 9.0, 0.5, 2.0, 0.05, 0.01
_CURVATURE = 0.03  # Its variance, over a slope's.
_TRUST_IN_PRIORS = 0.3  # In observations.
_GAMES_OF_TRUST = 50  # A pair's likelihood is expanded about its result only beyond these.
_JUMPS = 0.16  # The variance of the rough part from which a game counts as rough.
_ROUT = 0.001  # A share of the games.
_SWEEPS = 4
_SHOWN, _SHOWN_FOR_GOOD = 2.5, 4.5  # Standard errors.


@dataclass
class Games:
    """All that were played, by pair and setting. `z` is also by slot."""

    z: Floats
    shares: Floats  # Of the games, which the pair's first strategy won.
    counts: Floats  # For each setting, the games of one pair.

    def plus(self, more: "Games") -> "Games":
        return Games(
            np.concatenate([self.z, more.z], axis=1),
            np.hstack([self.shares, more.shares]),
            np.append(self.counts, more.counts),
        )


@dataclass
class Spreads:
    """The prior's variances, which each fit learns further."""

    stats: Floats
    smooth: float = _SMOOTH
    rough: float = _ROUGH
    relevance: Floats = field(default_factory=lambda: np.ones(1))  # By knob, up to 1.


@dataclass(frozen=True, eq=False)
class Forecast:
    chances: Floats
    edges: Floats
    variances: Floats  # Of the edges.

    @property
    def imbalance(self) -> float:
        """The mean square of the edges that is to be expected."""
        return float(np.mean(self.edges**2 + self.variances))


class Surrogate:
    """The posterior, by Laplace's method. The pairs' remainders are integrated out one by one."""

    def __init__(
        self, layout: Layout, games: Games, centre: Floats, earlier: "Surrogate | None"
    ) -> None:
        self.layout, self._games = layout, games
        self._centre = layout.z(centre)[layout.slot_knobs][:, None, :]
        stats = layout.stats.max() + 1
        self._spreads: Spreads = earlier._learned if earlier else Spreads(np.full(stats, _SLOPE))
        relevance = np.broadcast_to(self._spreads.relevance, layout.stats.shape)
        self._reach = (relevance[layout.slot_knobs] * np.abs(layout.slot_sizes))[:, None, :]
        self._reach /= np.sqrt(np.maximum((self._reach > 0).sum(axis=2, keepdims=True), 1))
        self._design = self._features(games.z)
        self._kernels = self._likeness(games.z)
        if earlier:
            odds = earlier._log_odds(games.z)
        else:
            won = games.shares @ games.counts
            odds = logit((won + 0.5) / (games.counts.sum() + 1))[:, None]
        self._learned: Spreads = self._spreads
        for _ in range(_SWEEPS):
            self._spreads = self._learned
            odds = self._sweep(odds)
        # A knob that has moved the game once is no dud, though it may now be on a plateau.
        self._was_shown: Mask = np.abs(self.strengths[0]) > _SHOWN_FOR_GOOD * self.strengths[1]
        self._was_shown |= earlier._was_shown if earlier else False

    def chances(self, patch: Floats) -> Floats:
        return np.asarray(expit(self._log_odds(self._at(patch))[:, 0]))

    def forecast(self, patch: Floats) -> Forecast:
        z, shares = self._at(patch), self.layout.problem.shares
        chances, own, explained = self._remainders(z)
        rates = shares * (chances * (1 - chances)).T
        loads = rates @ self._by_column((self._features(z) - explained @ self._design)[:, 0])
        variances = rates**2 @ own[:, 0] + ((loads @ self._posterior) * loads).sum(axis=1)
        return Forecast(chances[:, 0], shares @ (chances[:, 0] - 0.5), variances)

    def imbalances(self, patches: Floats) -> Floats:
        """As `Forecast.imbalance` for many patches at once, but taking s, g and q as known."""
        shares = self.layout.problem.shares
        chances, own, _ = self._remainders(self._at(patches))
        variances = shares**2 @ (own * (chances * (1 - chances)) ** 2)
        return np.asarray(((shares @ (chances - 0.5)) ** 2 + variances).mean(axis=0))

    @property
    def is_rough(self) -> bool:
        """Whether the games show the response to jump."""
        return self._spreads.rough > _JUMPS

    def rates(self, patch: Floats) -> Floats:
        """How fast each pair's chance rises with each knob's value, without the rough part."""
        layout, z = self.layout, self._at(patch)
        linear, square = np.split(self._theta[layout.columns[:, 2:]], 2, axis=1)
        slopes = layout.slot_sizes * (linear + 2 * square * (z - self._centre)[:, 0])
        pull = self._spreads.smooth * self._likeness(z)[0] * self._alpha[:, None, :]
        slopes += (pull @ ((self._games.z - z) * self._reach**2))[:, 0]
        by_knob = np.zeros((len(slopes), len(layout.stats)))
        np.add.at(by_knob, (np.arange(len(slopes))[:, None], layout.slot_knobs), slopes)
        chances = self.chances(patch)
        return by_knob * np.outer(chances * (1 - chances), layout.z_rates(patch))

    @cached_property
    def strengths(self) -> tuple[Floats, Floats]:
        """For each knob, what it does for its holders at the centre, and the standard error.

        For a shared knob, that is for the strategy whose gain or loss against the others is surest.
        """
        layout, problem = self.layout, self.layout.problem
        count, size = len(problem.strategies), len(layout.knobs)
        g, posterior = self._theta[count : count + size], self._posterior[count:, count:]
        means, errors = np.zeros(len(layout.stats)), np.full(len(layout.stats), np.inf)
        for knob in np.unique(layout.knobs):
            own = np.flatnonzero(layout.knobs == knob)
            mix = np.full((1, len(own)), 1 / len(own))
            mix = np.eye(len(own)) - mix if problem.is_shared[knob] else mix
            spread = np.sqrt(((mix @ posterior[np.ix_(own, own)]) * mix).sum(axis=1))
            surest = np.argmax(np.abs(mix @ g[own]) / spread)
            means[knob], errors[knob] = mix[surest] @ g[own], spread[surest]
        return means, errors

    @cached_property
    def is_shown(self) -> Mask:
        """Whether the games show that a knob does anything."""
        means, errors = self.strengths
        return self._was_shown | (np.abs(means) > _SHOWN * errors)

    @property
    def greatest_effects(self) -> Floats:
        """The most log odds that each knob may yet be worth, from the centre to an end."""
        (means, errors), layout = self.strengths, self.layout
        low, high = map(layout.z, layout.problem.box)
        errors = np.where(layout.problem.is_movable, errors, 0)
        return (np.abs(means) + _SHOWN * errors) * (high - low) / 2

    def _sweep(self, odds: Floats) -> Floats:
        """One Newton step on the log odds, and one of MacKay's on the spreads."""
        games, layout, X = self._games, self.layout, self._design
        # A rout says that the log odds are large, and little of how large.
        is_rout = np.abs(games.shares - 0.5) > 0.5 - _ROUT
        counts = np.where(is_rout, np.minimum(games.counts, 0.3 / _ROUT), games.counts)
        expected = expit(odds).clip(_ROUT, 1 - _ROUT)
        near = (games.shares * counts + _GAMES_OF_TRUST * expected) / (counts + _GAMES_OF_TRUST)
        rate = near * (1 - near)
        y, noise = logit(near) + (games.shares - near) / rate, 1 / (counts * rate)
        covariance = self._covariance(self._kernels)
        each = np.arange(len(games.counts))
        covariance[:, each, each] += noise
        self._inverse = np.linalg.inv(covariance)
        weighted, columns = self._inverse @ X, layout.columns
        cells = (columns[:, :, None] * layout.width + columns[:, None, :]).ravel()
        information = np.bincount(cells, (X.mT @ weighted).ravel(), layout.width**2)
        prior = self._prior()
        factor = cho_factor(prior + information.reshape(prior.shape))
        self._posterior = cho_solve(factor, np.eye(layout.width))
        self._theta = self._posterior @ self._by_column((y[:, None] @ weighted)[:, 0]).sum(axis=0)
        rest = y - (X @ self._theta[columns][..., None])[..., 0]
        self._alpha = (self._inverse @ rest[..., None])[..., 0]
        self._learn(prior, weighted)
        return np.asarray(y - noise * self._alpha)

    def _learn(self, prior: Floats, weighted: Floats) -> None:
        """Each variance becomes the size of its part, over the degrees of freedom that it takes."""
        layout, spreads, alpha = self.layout, self._spreads, self._alpha

        def updated(variance: Floats | float, size: Floats, freedom: Floats, at: float) -> Floats:
            return (variance * size + _TRUST_IN_PRIORS * at) / (freedom + _TRUST_IN_PRIORS)

        local = self._posterior[layout.columns[:, :, None], layout.columns[:, None, :]]
        unexplained = self._inverse - weighted @ local @ weighted.mT
        smooth, rough = (
            updated(
                variance,
                variance * (alpha[:, None] @ kernel @ alpha[..., None]).sum(),
                variance * (unexplained * kernel).sum(),
                at,
            )
            for variance, kernel, at in zip(
                (spreads.smooth, spreads.rough), self._kernels, (_SMOOTH, _ROUGH), strict=True
            )
        )
        count, stats = len(layout.problem.strategies), np.tile(layout.stats[layout.knobs], 2)
        sizes, freedom = (
            np.bincount(stats, one[count:], len(spreads.stats)).astype(float)
            for one in (self._theta * (prior @ self._theta), 1 - (self._posterior * prior).sum(1))
        )
        variances = updated(spreads.stats, sizes, freedom, _SLOPE)
        relevance = np.sqrt(variances / variances[stats].max())[layout.stats].clip(0.2, 1)
        self._learned = Spreads(variances, float(smooth), float(rough), relevance)

    def _prior(self) -> Floats:
        """The precision of s, g and q."""
        layout, count = self.layout, len(self.layout.problem.strategies)
        prior = np.eye(layout.width) / _STRENGTH
        effects = layout.precision / self._spreads.stats[layout.stats[layout.knobs]]
        prior[count:, count:] = np.kron(np.diag([1, 1 / _CURVATURE]), effects)
        return prior

    def _at(self, patches: Floats) -> Floats:
        """One patch or several, as z by pair, patch and slot."""
        return self.layout.z(np.atleast_2d(patches))[:, self.layout.slot_knobs].swapaxes(0, 1)

    def _log_odds(self, z: Floats, prior: Floats | None = None) -> Floats:
        prior = self._covariance(self._likeness(z)) if prior is None else prior
        common = self._features(z) @ self._theta[self.layout.columns][..., None]
        return np.asarray(common + prior @ self._alpha[..., None])[..., 0]

    def _remainders(self, z: Floats) -> tuple[Floats, Floats, Floats]:
        """The chances, the variances of r, and the weight of each result in its estimate."""
        prior = self._covariance(self._likeness(z))
        explained, spreads = prior @ self._inverse, self._spreads
        own = _MATCHUP + spreads.smooth + spreads.rough - (explained * prior).sum(axis=2)
        return expit(self._log_odds(z, prior)), own.clip(0), explained

    def _features(self, z: Floats) -> Floats:
        moves, sizes = z - self._centre, self.layout.slot_sizes[:, None, :]
        sides = np.broadcast_to([1.0, -1.0], (*z.shape[:2], 2))
        return np.concatenate([sides, sizes * moves, sizes * moves**2], axis=2)

    def _likeness(self, z: Floats) -> tuple[Floats, Floats]:
        """The smooth and the rough kernel, between these settings and those that were played."""
        here, there = z * self._reach, self._games.z * self._reach
        squares, sums = np.zeros((2, *here.shape[:2], there.shape[1]))
        for slot in range(z.shape[2]):
            gaps = np.abs(here[:, :, None, slot] - there[:, None, :, slot])
            sums += gaps
            squares += gaps**2
        return np.exp(-squares / 2), np.exp(-sums / np.sqrt(z.shape[2]))

    def _covariance(self, kernels: tuple[Floats, Floats]) -> Floats:
        return _MATCHUP + self._spreads.smooth * kernels[0] + self._spreads.rough * kernels[1]

    def _by_column(self, numbers: Floats) -> Floats:
        """From each pair's own columns to those of all of s, g and q."""
        wide = np.zeros((len(numbers), self.layout.width))
        np.add.at(wide, (np.arange(len(numbers))[:, None], self.layout.columns), numbers)
        return wide
