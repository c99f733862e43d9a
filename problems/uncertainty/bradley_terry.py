"""How far the strategies' strengths explain their matchups, learned from the games.

Strengths s predict the win rate μ = σ(s_i − s_j), as in the Bradley-Terry model. A matchup's true
rate is Beta distributed, as after the prior's even games and `trust` more games at the rate μ. With
no trust the matchups are unrelated, and with infinite trust they are a ranking. A few matchups
are exceptions that owe nothing to the strengths, so that a lone hard counter is not explained away.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaln, digamma, expit, softmax

from evenhand.problems.numeric import Floats, Ints

EXCEPTIONS = 0.01  # The prior probability that a matchup is an exception.
# A smaller spread of strengths, in log odds, would pull the one that stands out towards the rest.
LEAST_SPREAD = 0.75
_TRUSTS = 2.0 ** np.arange(-1, 14.5, 0.5)
_MOST_STEPS = 50
_CONVERGED = 1e-3  # A gain in log probability that is not worth another step.


@dataclass(frozen=True, eq=False)
class Fit:
    """Laplace's normal approximation to the strengths' posterior, at one level of trust."""

    trust: float
    strengths: Floats
    root: Floats  # Their covariance is root·rootᵀ.
    log_evidence: float


@dataclass(frozen=True, eq=False)
class BradleyTerry:
    """For each matchup, the numbers of its two strengths, and the first one's wins and losses."""

    first: Ints
    second: Ints
    won: Floats
    lost: Floats
    prior: float
    size: int

    def fits(self) -> tuple[list[Fit], Floats]:
        """A fit for each level of trust, and each level's posterior probability."""
        fits, strengths = [], np.zeros(self.size)
        for trust in _TRUSTS:
            fits.append(self._fit(trust, strengths))
            strengths = fits[-1].strengths
        # This prior on the trust is uniform in a matchup's standard deviation from its prediction.
        before = _TRUSTS * (_TRUSTS + self.prior + 1) ** -1.5
        return fits, softmax(np.log(before) + [fit.log_evidence for fit in fits])

    def predicted(self, strengths: Floats) -> Floats:
        return np.asarray(expit(strengths[self.first] - strengths[self.second]), float)

    def shapes(self, trust: Floats | float, predicted: Floats) -> tuple[Floats, Floats]:
        """The parameters of each matchup's Beta distribution, before its own games."""
        return self.prior / 2 + trust * predicted, self.prior / 2 + trust * (1 - predicted)

    def likelihood(self, trust: float, predicted: Floats) -> tuple[float, Floats]:
        """The log likelihood, and each matchup's posterior chance of not being an exception."""

        def log_chance(a: Floats | float, b: Floats | float) -> Floats:
            return np.asarray(betaln(a + self.won, b + self.lost) - betaln(a, b), float)

        usual = np.log1p(-EXCEPTIONS) + log_chance(*self.shapes(trust, predicted))
        unusual = np.log(EXCEPTIONS) + log_chance(self.prior / 2, self.prior / 2)
        return float(np.logaddexp(usual, unusual).sum()), expit(usual - unusual)

    def _fit(self, trust: float, strengths: Floats) -> Fit:
        """Fisher scoring from the last fit's strengths, which also give their prior variance."""
        variance = max(LEAST_SPREAD**2, float(np.mean(strengths**2)))

        def log_posterior(point: Floats) -> float:
            penalty = float(point @ point) / variance / 2
            return self.likelihood(trust, self.predicted(point))[0] - penalty

        reached = log_posterior(strengths)
        for _ in range(_MOST_STEPS):
            gradient, information = self._slopes(trust, strengths)
            gradient -= strengths / variance
            information += np.eye(self.size) / variance
            step = np.linalg.solve(information, gradient)
            while (
                gradient @ step > _CONVERGED
                and (higher := log_posterior(strengths + step)) < reached
            ):
                step = step / 2
            if gradient @ step <= _CONVERGED:
                break
            strengths, reached = strengths + step, higher
        root = np.linalg.inv(np.linalg.cholesky(information)).T
        return Fit(trust, strengths, root, reached + np.log(root.diagonal() / variance**0.5).sum())

    def _slopes(self, trust: float, strengths: Floats) -> tuple[Floats, Floats]:
        """The gradient of the log likelihood, and the Fisher information."""
        predicted, games, size = self.predicted(strengths), self.won + self.lost, self.size
        (a, b), usual = self.shapes(trust, predicted), self.likelihood(trust, predicted)[1]
        slope = trust * predicted * (1 - predicted)
        by_matchup = digamma(a + self.won) - digamma(a) - digamma(b + self.lost) + digamma(b)
        by_matchup *= usual * slope
        gradient = np.bincount(self.first, by_matchup, size)
        gradient -= np.bincount(self.second, by_matchup, size)
        links = np.zeros((size, size))
        information = usual * slope**2 / (a * b) * games * (a + b + 1) / (a + b + games)
        links[self.first, self.second] = information
        links += links.T
        return gradient.astype(float), np.diag(links.sum(axis=1)) - links
