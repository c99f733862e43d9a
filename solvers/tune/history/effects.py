"""What each stat is worth, by a linear mixed model of strategy i's strength in patch p:

    strength_ip = start_i + Σ_k (slope_k + own_ik)·Δz_ipk + Σ_k bend_k·Δ(z_ipk − centre_k)²/2
                  + Σ_{q ≤ p} (hidden_iq + FADE^(p−q)·fad_iq) + passing_ip
                  − adaptation·Σ_{q < p} seen_iq + offset_p

z is a stat on the scale of `History.z`, and Δ its change since the strategy's first games. Only
changes teach a slope: designers pay for one high stat with a low other, so comparing strategies
would not. `hidden` are changes that the stats don't show, and `fad` and `passing` are fashions.

Designers nerf whoever looked strong, and some of that lead would have gone anyway. Three things
keep this from being credited to the nerf. `start` has a prior, so luck is taken for luck. Fashions
pass. And `adaptation` lets every lead that was `seen` shrink, with a nerf or without.

The priors of each strategy's own variables are learned by empirical Bayes, and allow outliers.
"""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.fit.priors import STRENGTHS, Prior
from evenhand.problems.fitted import normal_margin, root_of
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.history import History
from evenhand.solvers.tune.history.strengths import Strengths

_FADE = 0.6
_RISK = 0.01  # That any stat without an effect is shown to have one.
_RARE = 0.025
_ROUNDS = 12
_DRAWS = 1000
# The priors' standard deviations. A slope of 5 makes a tenth more worth 12 points of win rate.
_OF_OFFSET, _OF_ADAPTATION, _OF_SLOPE = 3.0, 0.2, 5.0
_OF_BEND = 0.7  # As a share of the slope. An effect that is linear in the stat itself has 1.
_USUAL_LEAD = 0.2  # A strength that is measured less well than this counts for less as seen.
_HIDDEN = Prior(least=0.003, most=1.0, outlier=0.4, chances=(0.003, 0.03))
_FASHION = Prior(least=0.003, most=1.0, outlier=0, chances=(0,))  # A lone leap is taken to last.
_OWN_SLOPES = Prior(least=0.05, most=1.0, outlier=1.0, chances=(0.03,))  # As shares of the slope.
_FIRST_VARIANCE, _FIRST_OF_START = 0.05**2, 0.5**2


@dataclass(frozen=True, eq=False)
class Effects:
    """Draws from the posterior, along the last axis.

    Attributes:
        today: Each strategy's strength.
        lasting: The same in the next patch, if no stat changes and nothing new happens.
        news: What hidden changes and fashions add in the next patch.
        slopes: By strategy and stat, at the stat's `centres`.
        pooled, bends: By stat.
        is_shown: Whether each stat's effect is statistically significant.
    """

    today: Floats
    lasting: Floats
    news: Floats
    slopes: Floats
    pooled: Floats
    bends: Floats
    centres: Floats
    is_shown: Mask


def learn_effects(history: History, strengths: Strengths, rng: np.random.Generator) -> Effects:
    """Test each stat with one slope for all, and then let the slopes bend and differ."""
    plain = _Model(history, strengths, np.zeros(len(history.stats)))
    means, variances = plain.theta[plain.slopes], plain.covariance.diagonal()[plain.slopes]
    margin = normal_margin(_RISK / max(int(np.count_nonzero(history.changes)), 1))
    is_shown = (means**2 > margin**2 * variances) & (history.changes > 0)
    return _Model(history, strengths, np.sqrt(means**2 + variances)).drawn(is_shown, rng)


class _Model:
    """strengths_i = shared_i·θ + own_i·v_i + noise. Their last row is for the next patch.

    `scales` are the sizes of the slopes, in which their bends and own parts are counted.
    """

    def __init__(self, history: History, strengths: Strengths, scales: Floats) -> None:
        self._scales, self._strengths = scales, strengths
        size, length = strengths.estimates.shape
        z = np.nan_to_num(history.z(history.values))
        z = np.concatenate([z, z[:, -1:]], axis=1)
        firsts = history.has_games.argmax(axis=1)
        start = z[np.arange(size), firsts][:, None]
        self._centres = _centres(z)
        rises, bends = z - start, ((z - self._centres) ** 2 - (start - self._centres) ** 2) / 2

        trusted = strengths.precisions / (strengths.precisions + _USUAL_LEAD**-2)
        seen = np.c_[np.zeros(size), (trusted * strengths.estimates).cumsum(axis=1)]
        offsets = np.broadcast_to(np.eye(length + 1, length), (size, length + 1, length))
        self._shared = np.concatenate([rises, bends * scales, -seen[:, :, None], offsets], axis=2)
        stats = len(scales)
        self.slopes, self._bends = slice(stats), slice(stats, 2 * stats)
        spreads = [_OF_SLOPE, _OF_BEND, _OF_ADAPTATION, _OF_OFFSET]
        self._spreads = np.repeat(spreads, [stats, stats, 1, length])

        patches = np.arange(length + 1)
        ages = patches[:, None] - patches
        kinds = [
            (_OWN_SLOPES, rises * scales),
            (STRENGTHS, np.ones((size, length + 1, 1))),
            (_HIDDEN, (ages >= 0) * (patches > firsts[:, None, None])),
            (_FASHION, np.where(ages >= 0, _FADE ** ages.clip(0), 0)),
            (_FASHION, ages == 0),
        ]
        blocks = [np.broadcast_to(x, (size, length + 1, x.shape[-1])) for _, x in kinds]
        self._own = np.concatenate(blocks, axis=2, dtype=float)
        self._kinds = np.repeat(np.arange(len(kinds)), [x.shape[2] for x in blocks])
        self._variances = np.full((size, len(self._kinds)), _FIRST_VARIANCE)
        self._variances[:, stats] = _FIRST_OF_START
        for _ in range(_ROUNDS):
            self._solve()
            self._learn([prior for prior, _ in kinds])
        # A rare outlier adds much to a variance, and nothing to a 95% interval. So the next
        # patch's news get the mean variance of the past ones, without the largest few.
        self._is_news = self._own[:, -1].any(axis=0) & ~self._own[:, :-1].any(axis=(0, 1))
        for column in np.flatnonzero(self._is_news):
            is_alike = (self._kinds == self._kinds[column]) & self._own[:, :-1].any(axis=1)
            past = self._variances[is_alike]
            self._variances[:, column] = past[past <= np.quantile(past, 1 - _RARE)].mean()
        self._solve()

    def _solve(self) -> None:
        """Find the posterior of θ by generalized least squares, a strategy's block at a time."""
        own, shared, roots = (
            self._own[:, :-1],
            self._shared[:, :-1],
            self._strengths.precisions**0.5,
        )
        both = roots[:, :, None] * roots[:, None]
        prior = (own * self._variances[:, None]) @ own.mT
        self._weights = both * np.linalg.inv(np.eye(own.shape[1]) + both * prior)
        self._weighted = self._weights @ shared
        precision = np.tensordot(shared, self._weighted, ([0, 1], [0, 1]))
        self.covariance = np.linalg.inv(precision + np.diag(self._spreads**-2))
        self.theta = self.covariance @ np.tensordot(self._strengths.estimates, self._weighted)

    def _learn(self, priors: list[Prior]) -> None:
        """Move each own variable's prior variance halfway, in logs, to what the data suggest."""
        own = self._own[:, :-1]
        residuals = self._strengths.estimates - self._shared[:, :-1] @ self.theta
        weighted, through_theta = self._weights @ own, own.mT @ self._weighted
        pulls = (weighted * residuals[:, :, None]).sum(axis=1)
        curvatures = (own * weighted).sum(axis=1)
        curvatures -= (through_theta @ self.covariance * through_theta).sum(axis=2)
        is_seen = curvatures > 1e-6
        estimates = pulls / np.where(is_seen, curvatures, np.inf)
        information = np.where(
            is_seen, curvatures / (1 - self._variances * curvatures).clip(1e-9), 0
        )
        for kind, prior in enumerate(priors):
            block = np.s_[:, self._kinds == kind]
            learned = prior.variances(estimates[block].ravel(), information[block].ravel())
            self._variances[block] = np.sqrt(self._variances[block] * learned.reshape(len(own), -1))

    def drawn(self, is_shown: Mask, rng: np.random.Generator) -> Effects:
        """Draw θ, and then each strategy's own variables by Matheron's rule."""

        def normals(size: int) -> Floats:
            half = rng.normal(size=(size, _DRAWS // 2))
            return np.hstack([half, -half])  # So that the means are exact.

        theta = self.theta[:, None] + root_of(self.covariance) @ normals(len(self.theta))
        found = []
        for i, (own, shared) in enumerate(zip(self._own, self._shared, strict=True)):
            variances, precisions = (
                self._variances[i, :, None],
                self._strengths.precisions[i, :, None],
            )
            v = np.sqrt(variances) * normals(len(variances))
            noise = normals(len(precisions)) / np.sqrt(np.where(precisions > 0, precisions, 1))
            missed = (
                self._strengths.estimates[i, :, None] - shared[:-1] @ theta - own[:-1] @ v - noise
            )
            v += variances * (own[:-1].T @ self._weights[i] @ missed)
            doubt = np.sqrt(self._strengths.skill_doubts[i]) * normals(1)
            today, following = shared[-2:] @ theta + own[-2:] @ v + doubt
            news = own[-1, self._is_news] @ v[self._is_news]
            slopes = theta[self.slopes] + self._scales[:, None] * v[self.slopes]
            found.append((today, following - news, news, slopes))
        today, lasting, news, slopes = map(np.array, zip(*found, strict=True))
        bends = self._scales[:, None] * theta[self._bends]
        return Effects(
            today, lasting, news, slopes, theta[self.slopes], bends, self._centres, is_shown
        )


def _centres(z: Floats) -> Floats:
    """Return the z around which each stat was changed, where its slope is known best."""
    weights, middles = np.diff(z, axis=1) ** 2, (z[:, 1:] + z[:, :-1]) / 2
    return np.asarray((weights * middles).sum(axis=(0, 1)) / weights.sum(axis=(0, 1)).clip(1e-300))
