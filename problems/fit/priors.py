"""How far to shrink noisy estimates, learned from the estimates themselves.

Each true value is normal around 0, or with a small chance an outlier with a wider spread. One
normal prior would flatten a lone outlier, and one that leans to 0 would miss a broad, small
imbalance. The spread and that chance are averaged over a grid, by their posterior.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import softmax

from evenhand.problems.numeric import Floats

_STEP = 1.4  # The ratio of neighbouring spreads on the grid.


@dataclass(frozen=True)
class Prior:
    """The range of the spread, what an outlier's has more, and the chances of being one."""

    least: float
    most: float
    outlier: float
    chances: tuple[float, ...]

    def variances(self, estimates: Floats, information: Floats) -> Floats:
        """Return for each value the normal prior that gives it the same posterior mean as this one.

        `information` is the precision of each estimate, and is 0 for a value without games.
        """
        # All values without games get the same answer, so one of them stands for the rest.
        is_seen = information > 0
        precisions = np.r_[information[is_seen], 0]
        squares = np.r_[estimates[is_seen], 0] ** 2 * precisions
        spreads = self.least * _STEP ** np.arange(np.log(self.most / self.least) / np.log(_STEP))
        evidence, pulls, rests = [], [], []
        for spread in spreads:
            variances = np.array([[spread**2], [spread**2 + self.outlier**2]])
            shrinkage = 1 / (1 + variances * precisions)
            logs = (np.log(shrinkage) - squares * shrinkage) / 2
            highest = logs.max(axis=0)
            likelihoods = np.exp(logs - highest)
            for chance in self.chances:
                joint = likelihoods * [[1 - chance], [chance]]
                total = joint.sum(axis=0)
                evidence.append((np.log(total) + highest).sum())
                rests.append((joint * shrinkage).sum(axis=0) / total)
                pulls.append((joint * shrinkage * variances).sum(axis=0) / total)
        weights = softmax(evidence)
        matched = (weights @ pulls) / (weights @ rests)
        variances = np.full(len(estimates), matched[-1])
        variances[is_seen] = matched[:-1]
        return variances


def common_spread(estimates: Floats, information: Floats, least: float, most: float) -> float:
    """Return the root of the posterior mean of the variance, for values with one normal prior."""
    variances = (most / _STEP ** np.arange(np.log(most / least) / np.log(_STEP))) ** 2
    shrinkage = 1 / (1 + variances[:, None] * information)
    evidence = (np.log(shrinkage) - estimates**2 * information * shrinkage).sum(axis=1) / 2
    return float(np.sqrt(softmax(evidence) @ variances))


STRENGTHS = Prior(least=0.002, most=3.0, outlier=0.6, chances=(0.03,))
MATCHUPS = Prior(least=0.005, most=3.0, outlier=1.5, chances=(0.002, 0.03))
TEAM_PAIRS = Prior(least=0.005, most=1.0, outlier=0.5, chances=(0.0002, 0.02))
