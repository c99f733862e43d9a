"""A live game's past patches: the stats that each had, and the games that were played on it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.problems.game import Game, with_matches
from evenhand.problems.matches import Matches
from evenhand.problems.numeric import Floats, Ints, Mask


@dataclass(frozen=True, eq=False)
class History:
    """The last patch is today's.

    Attributes:
        matches: Their `names` are the strategies, and their `patch_names` begin with the oldest. A
            patch may have no games.
        field: The places of the strategies that are in the game today.
        stats: The names of the stats that are numbers.
        values: By strategy, patch and stat. It is NaN throughout where a strategy lacks the stat.
    """

    matches: Matches
    field: Ints
    stats: tuple[str, ...]
    values: Floats

    @cached_property
    def is_log(self) -> Mask:
        """For each stat, whether it is always positive, so that its changes count as ratios."""
        return np.asarray(~(self.values <= 0).any(axis=(0, 1)))

    @cached_property
    def sizes(self) -> Floats:
        """Each stat's mean size."""
        sizes = np.nanmean(np.abs(self.values), axis=(0, 1))
        return np.where(sizes > 0, sizes, 1.0)

    @cached_property
    def grains(self) -> Floats:
        """The largest amount that all of each stat's values are multiples of, to six decimals."""
        millionths = np.nan_to_num(self.values).clip(-1e12, 1e12) * 1e6
        return np.asarray(np.gcd.reduce(millionths.round().astype(np.int64), axis=(0, 1)) / 1e6)

    def z(self, values: Floats, stats: Ints | slice = slice(None)) -> Floats:
        """Put values of these stats on a scale on which 0.1 more is about a tenth more."""
        is_log, shares = self.is_log[stats], values / self.sizes[stats]
        return np.where(is_log, np.log(np.where(is_log, shares.clip(1e-6), 1)), shares)

    @cached_property
    def has_games(self) -> Mask:
        """By strategy and patch."""
        matches = self.matches
        played = np.zeros((len(matches.names) + 1, len(matches.patch_names)), bool)
        played[matches.members, self._patches[:, None, None]] = True
        return played[:-1]  # The last row took the empty slots.

    def games_by_patch(self) -> Iterator[tuple[int, Game]]:
        """Yield each patch's place, and a blank chart that holds its matches for the fit."""
        for patch in np.flatnonzero(self.has_games.sum(axis=0) > 1).tolist():
            names = [self.matches.names[k] for k in np.flatnonzero(self.has_games[:, patch])]
            own = replace(self.matches.only(np.equal(self._patches, patch)), patches=None)
            blank = Game(np.full((len(names), len(names)), 0.5), names, names, out_of=1)
            yield patch, with_matches(blank, own.among(names))

    @cached_property
    def changes(self) -> Ints:
        """For each stat, the changes that have games before and after them."""
        return np.asarray(sum(np.count_nonzero(np.diff(z, axis=0), axis=0) for z in self._played))

    def supported(self, strategy: int, stat: int) -> tuple[float, float]:
        """Return the values that the history can speak for.

        They reach as far beyond the strategy's own past values as any strategy's have ever spread.
        """
        own, span = self.values[strategy, :, stat], self._spans[stat]
        if self.is_log[stat]:
            return own.min() / np.exp(span), own.max() * np.exp(span)
        low, high = own.min() - span * self.sizes[stat], own.max() + span * self.sizes[stat]
        if own[-1] < 0:  # A stat keeps its sign.
            return low, min(high, 0)
        return max(low, 0), high

    @property
    def _patches(self) -> Ints:
        assert self.matches.patches is not None
        return self.matches.patches

    @cached_property
    def _played(self) -> list[Floats]:
        """For each strategy, its z by stat in the patches where it has games."""
        z = np.nan_to_num(self.z(self.values))
        return [own[played] for own, played in zip(z, self.has_games, strict=True) if played.any()]

    @cached_property
    def _spans(self) -> Floats:
        return np.asarray(np.max([np.ptp(own, axis=0) for own in self._played], axis=0))
