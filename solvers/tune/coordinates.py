"""The surrogate's coordinates: each knob on a common scale, and the knobs of each matchup."""

from functools import cached_property

import numpy as np

from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.problem import TuneProblem

# The shares of a slope's variance that its stat, its knob and its holder account for.
_SHARE_OF_STAT, _SHARE_OF_KNOB, _SHARE_OF_HOLDER = 0.6, 0.36, 0.04
_SHARE_OF_CHALLENGER = 0.3  # In place of the holder's, since it may use a part in another way.


class Coordinates:
    """How the knobs are scaled, and which of them each pair of strategies depends on.

    An *effect* is that of a knob on one of its holders. A *term* is one effect in one pair.

    Attributes:
        stats: For each knob, a number that knobs of the same stat share.
        holders, knobs: Those of each effect.
        term_effects, term_knobs: The effect and the knob, by pair and term.
        term_sizes: How often the side holds the knob, over the field's mean, or 1 for a
            challenger. The second's are negative.
        columns: By pair, the places of its own variables among the `width` of s, g and q.
    """

    def __init__(self, problem: TuneProblem) -> None:
        self.problem = problem
        low, high = problem.ranges
        self.stats = self._by_stat()
        self.is_log = np.bincount(self.stats, low <= 0)[self.stats] == 0
        halves = (self._logged(high) - self._logged(low)) / 2
        typical = np.array([np.mean(halves[self.stats == stat]) for stat in self.stats])
        self.scales = np.where(self.is_log, np.minimum(typical, np.log(2)), typical)
        self.scales[self.scales <= 0] = 1

        held = problem.holdings * problem.is_movable
        self.holders, self.knobs = np.nonzero(held)
        counts = held[self.holders, self.knobs]
        in_field = held[: problem.field_size]
        usual = (in_field.sum(axis=0) / np.maximum((in_field > 0).sum(axis=0), 1))[self.knobs]
        shares = counts / np.where(problem.is_challenger[self.holders], counts, usual)
        own = np.zeros((len(held), (held > 0).sum(axis=1).max()), np.intp)
        sizes = np.zeros(own.shape)  # 0 pads a strategy that holds fewer knobs than others.
        for strategy in range(len(held)):
            effects = np.flatnonzero(self.holders == strategy)
            own[strategy, : len(effects)] = effects
            sizes[strategy, : len(effects)] = shares[effects]
        first, second = problem.pairs.T
        self.term_effects = np.hstack([own[first], own[second]])
        self.term_sizes = np.hstack([sizes[first], -sizes[second]])
        self.term_knobs = self.knobs[self.term_effects]
        slopes = len(held) + self.term_effects
        self.columns = np.hstack([problem.pairs, slopes, slopes + len(self.knobs)])
        self.width = len(held) + 2 * len(self.knobs)

    def z(self, patches: Floats) -> Floats:
        """Return patches in z: in logs where a stat is positive, and of order 1 over its range."""
        return self._logged(patches) / self.scales

    def values(self, z: Floats) -> Floats:
        """Return the patches at these z."""
        logged = z * self.scales
        return np.where(self.is_log, np.exp(np.where(self.is_log, logged, 0)), logged)

    def z_rates(self, patch: Floats) -> Floats:
        """Return the slope of z in each value, by central differences over a step."""
        low, high = self.problem.ranges
        reach = np.maximum(self.problem.steps, 1e-6 * self.problem.sizes)
        below, above = np.maximum(patch - reach, low), np.minimum(patch + reach, high)
        return (self.z(above) - self.z(below)) / np.where(above > below, above - below, 1)

    def in_terms(self, z: Floats) -> Floats:
        """Return z by pair, setting and term, from z by pair, setting and knob."""
        return np.take_along_axis(z, self.term_knobs[:, None, :], axis=2)

    @cached_property
    def precision(self) -> Floats:
        """The effects' prior precision if each stat's variance is 1. Shared ones are not pooled."""
        stats, is_own = self.stats[self.knobs], ~self.problem.is_shared[self.knobs]
        common = _SHARE_OF_STAT * (stats[:, None] == stats) * is_own
        common += _SHARE_OF_KNOB * (self.knobs[:, None] == self.knobs) * is_own
        is_challenger = self.problem.is_challenger[self.holders]
        own = np.where(is_challenger, _SHARE_OF_CHALLENGER, _SHARE_OF_HOLDER)
        return np.linalg.inv(common + np.diag(np.where(is_own, own, 1)))

    def _by_stat(self) -> Ints:
        problem = self.problem
        kinds = zip(problem.knobs.stats, problem.is_shared.tolist(), strict=True)
        return np.unique(
            [f"{is_shared}{one.stat}" for one, is_shared in kinds], return_inverse=True
        )[1]

    def _logged(self, values: Floats) -> Floats:
        return np.where(self.is_log, np.log(np.where(self.is_log, values, 1)), values)
