"""Each strategy's strength in each patch, from the fit that every log of games gets.

A matchup's log odds are the difference of two strengths, plus a counter that all patches share.
Without the counters, a strategy would seem to change whenever its prey left the game.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from evenhand.problems.fitted import WIDE_SPREAD, Estimate, Fit, distances, root_of
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.history import History

_SWEEPS = 20  # Of fitting the counters and the strengths in turn.
_LEAST_DETERMINED = 0.01  # The share of a strength's prior variance that its games must remove.


@dataclass(frozen=True, eq=False)
class Strengths:
    """In log odds. Those of one patch are known but for a constant, and are taken as independent.

    Attributes:
        estimates, precisions: By strategy and patch, without any prior. No games give precision 0.
        counters, counter_variances: By strategy and opponent.
        skill_doubts: By strategy, the variance from the players' skill. More patches with the same
            players don't reduce it.
    """

    estimates: Floats
    precisions: Floats
    counters: Floats
    counter_variances: Floats
    skill_doubts: Floats


class _Fitted(NamedTuple):
    patch: int
    present: Ints
    games: Floats
    plain: Estimate
    shrunk: Estimate


def strengths_of(history: History, by_patch: Mapping[int, Fit]) -> Strengths:
    """`by_patch` has the fit to each of `history.games_by_patch()`."""
    size, length = history.has_games.shape
    fits = [
        _Fitted(
            patch, np.flatnonzero(history.has_games[:, patch]), fit.games, fit.plain, fit.shrunk
        )
        for patch, fit in by_patch.items()
    ]
    counters, counter_variances = _counters(fits, size)
    estimates, precisions = np.zeros((2, size, length))
    skill_doubts = np.zeros(size)
    for fit in fits:
        means = (fit.plain.log_odds - counters[np.ix_(fit.present, fit.present)]).mean(axis=1)
        own = fit.present, fit.patch
        estimates[own], precisions[own] = _without_prior(means, _root_of_means(fit.plain))
        skill_doubts[fit.present] = np.median(distances(fit.plain.errors), axis=1) / 2
    return Strengths(estimates, precisions, counters, counter_variances, skill_doubts)


def _counters(fits: list[_Fitted], size: int) -> tuple[Floats, Floats]:
    """Return the mean over the patches of what the strengths leave of each matchup."""
    cells = [np.ix_(fit.present, fit.present) for fit in fits]
    weights = [np.outer(fit.games, fit.games) / fit.games.sum() for fit in fits]
    counters, totals, variances = np.zeros((3, size, size))
    for fit, own, weight in zip(fits, cells, weights, strict=True):
        totals[own] += weight
        variances[own] += weight**2 * fit.plain.own
    totals[totals == 0] = 1
    for _ in range(_SWEEPS):
        sums = np.zeros((size, size))
        for fit, own, weight in zip(fits, cells, weights, strict=True):
            strengths = (fit.shrunk.log_odds - counters[own]).mean(axis=1)
            sums[own] += weight * (fit.shrunk.log_odds - strengths[:, None] + strengths)
        counters = sums / totals
    return counters, variances / totals**2


def _root_of_means(estimate: Estimate) -> Floats:
    """Return a root of the covariance of the rows' mean log odds."""

    def laplacian(links: Floats) -> Floats:
        return np.asarray(np.diag(links.sum(axis=1)) - links)

    size = len(estimate.own)
    shared = laplacian(estimate.leaning) @ estimate.shared / size
    return np.hstack([shared, estimate.errors, root_of(laplacian(estimate.own)) / size])


def _without_prior(means: Floats, root: Floats) -> tuple[Floats, Floats]:
    """Return what the games alone say of each strength, and its precision.

    Each is measured from a mean that leans on the well measured, so a rare one blurs no other.
    """
    size = len(means)
    weights = 1 / np.sort(distances(root), axis=1)[:, size // 2].clip(1e-12)
    weights /= weights.sum()
    variances = ((root - weights @ root) ** 2).sum(axis=1) / (1 - weights)
    determined = 1 - variances / WIDE_SPREAD**2
    is_seen = determined > _LEAST_DETERMINED
    estimates = (means - weights @ means) / np.where(is_seen, determined, np.inf)
    return estimates, np.where(is_seen, determined / variances.clip(1e-12), 0)
