"""The surrogate's coordinates: how knobs are scaled, and which of them each matchup depends on."""

from functools import cached_property

import numpy as np

from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.problem import TuneProblem

# The shares of a slope's variance that its stat, its knob and its holder account for.
_POOLING = (0.6, 0.36, 0.04)


class Layout:
    """An *effect* is that of a knob on one of its holders. A *slot* is one effect in one pair.

    Attributes:
        stats: For each knob, a number that knobs of the same stat share.
        holders, knobs: Those of each effect.
        slot_effects, slot_knobs: By pair and slot.
        slot_sizes: How often the side holds the knob, against the usual. The second's are negative.
        columns: By pair, the places of its own variables among the `width` of s, g and q.
    """

    def __init__(self, problem: TuneProblem) -> None:
        self.problem = problem
        low, high = problem.ranges
        self.stats = self._by_stat()
        self.is_log = np.bincount(self.stats, low <= 0)[self.stats] == 0
        halves = (self._warped(high) - self._warped(low)) / 2
        typical = np.array([np.mean(halves[self.stats == stat]) for stat in self.stats])
        self.scales = np.where(self.is_log, np.minimum(typical, np.log(2)), typical)
        self.scales[self.scales <= 0] = 1

        held = problem.holdings * problem.is_movable
        self.holders, self.knobs = np.nonzero(held)
        counts = held[self.holders, self.knobs]
        shares = counts / (held.sum(axis=0) / np.maximum((held > 0).sum(axis=0), 1))[self.knobs]
        own = np.zeros((len(held), (held > 0).sum(axis=1).max()), np.intp)
        sizes = np.zeros(own.shape)  # 0 pads a strategy that holds fewer knobs than others.
        for strategy in range(len(held)):
            effects = np.flatnonzero(self.holders == strategy)
            own[strategy, : len(effects)] = effects
            sizes[strategy, : len(effects)] = shares[effects]
        first, second = problem.pairs.T
        self.slot_effects = np.hstack([own[first], own[second]])
        self.slot_sizes = np.hstack([sizes[first], -sizes[second]])
        self.slot_knobs = self.knobs[self.slot_effects]
        slopes = len(held) + self.slot_effects
        self.columns = np.hstack([problem.pairs, slopes, slopes + len(self.knobs)])
        self.width = len(held) + 2 * len(self.knobs)

    def z(self, patches: Floats) -> Floats:
        """In logs where a stat is positive, and of order 1 over its range."""
        return self._warped(patches) / self.scales

    def values(self, z: Floats) -> Floats:
        warped = z * self.scales
        return np.where(self.is_log, np.exp(np.where(self.is_log, warped, 0)), warped)

    def z_rates(self, patch: Floats) -> Floats:
        """How fast z rises with each value, over a step to either side."""
        low, high = self.problem.ranges
        reach = np.maximum(self.problem.steps, 1e-6 * self.problem.sizes)
        below, above = np.maximum(patch - reach, low), np.minimum(patch + reach, high)
        return (self.z(above) - self.z(below)) / np.where(above > below, above - below, 1)

    def in_slots(self, z: Floats) -> Floats:
        """From an array by pair, setting and knob."""
        return np.take_along_axis(z, self.slot_knobs[:, None, :], axis=2)

    @cached_property
    def precision(self) -> Floats:
        """Of the effects' prior, if each stat's variance is 1. Shared knobs have no common sign."""
        stats, is_own = self.stats[self.knobs], ~self.problem.is_shared[self.knobs]
        common = _POOLING[0] * (stats[:, None] == stats) * is_own
        common += _POOLING[1] * (self.knobs[:, None] == self.knobs) * is_own
        return np.linalg.inv(common + np.diag(np.where(is_own, _POOLING[2], 1)))

    def _by_stat(self) -> Ints:
        problem = self.problem
        kinds = zip(problem.knobs.stats, problem.is_shared.tolist(), strict=True)
        return np.unique(
            [f"{is_shared}{one.stat}" for one, is_shared in kinds], return_inverse=True
        )[1]

    def _warped(self, values: Floats) -> Floats:
        return np.where(self.is_log, np.log(np.where(self.is_log, values, 1)), values)
