"""The hit points that a fighter's damages tell apart.

A fighter falls once the damages add up to its hit points. So two numbers of hit points with no sum
of damages between them play exactly alike, and share a *rung*. Rung 0 is a knock-out.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Ints

_MOST_RUNS = 1_000_000


@dataclass(frozen=True, eq=False)
class Ladder:
    """One fighter's rungs.

    The sums of damages form arithmetic runs with the difference `step`, so they can be counted
    without being listed.
    """

    hp: int
    step: int  # No damage is smaller.
    firsts: Ints  # The first sum of each run.

    @classmethod
    def of(cls, hp: int, damages: Iterable[int]) -> "Ladder":
        """Find the sums of these damages below `hp`.

        With healing, which is a negative damage, every multiple of the common factor counts.
        """
        sizes = sorted({damage for damage in damages if damage})
        if not sizes or sizes[0] < 0:
            return cls.even(hp, math.gcd(*sizes) or hp)
        firsts = np.zeros(1, np.int64)
        for stride in sizes[1:]:
            while stride < hp:  # After k rounds, the sums hold this damage up to 2^k − 1 times.
                sums = np.sort(np.r_[firsts, firsts[firsts < hp - stride] + stride])
                sums = np.sort(sums[np.unique(sums % sizes[0], return_index=True)[1]])
                if np.array_equal(sums, firsts):
                    break
                if len(sums) > _MOST_RUNS:
                    raise InputError(
                        f"The damages have more sums below {hp:,} hit points than the limit of "
                        f"{_MOST_RUNS:,}. Lower the hit points, or round the damages."
                    )
                firsts, stride = sums, 2 * stride
        return cls(hp, sizes[0], firsts)

    @classmethod
    def even(cls, hp: int, step: int = 1) -> "Ladder":
        return cls(hp, step, np.zeros(1, np.int64))

    @cached_property
    def top(self) -> int:
        """The rung of full hit points."""
        return int(self._lengths.sum())

    @cached_property
    def points(self) -> Ints:
        """The most hit points of each rung."""
        starts = np.repeat(self._lengths.cumsum() - self._lengths, self._lengths)
        sums = np.repeat(self.firsts, self._lengths) + self.step * (np.arange(self.top) - starts)
        return np.append(np.sort(sums), self.hp)

    @cached_property
    def ranks(self) -> Ints:
        """For each rung, how many of the smallest hits it takes. Any damage lowers the rank."""
        return -(-self.points // self.step)

    def rung(self, hp: Any) -> Any:
        """The rung of a number of hit points, or of each in an array."""
        return np.searchsorted(self.points[:-1], hp)

    def after(self, rungs: Ints, damages: Ints | int) -> Ints:
        """The rungs that are left after these damages. Healing stops at the top."""
        if len(self.firsts) > 1:
            return np.asarray(self.rung(self.points[rungs] - damages))
        return np.asarray(np.minimum(np.maximum(rungs + -damages // self.step, 0), self.top))

    @property
    def _lengths(self) -> Ints:
        return -((self.firsts - self.hp) // self.step)
