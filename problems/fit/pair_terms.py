"""The terms of the counters and synergies, which are most of a team game's design matrix."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import numpy as np
from scipy.sparse import csr_array, vstack

from evenhand.problems.matches import NOBODY, Matches
from evenhand.problems.numeric import Floats, Ints

_TERMS_IN_A_STRIP = 1_000_000
_MOST_THREADS = 4
_Found = TypeVar("_Found")


class PairTerms:
    """A matrix with a row for each match, and in it +1 or −1 for every two of the match's slots.

    Only the columns are stored, which takes a third of the memory. They point into (θ, −θ, 0), so
    all coefficients are 1, and strips of rows share one array of those.

    Args:
        pairs: The two strategies of each counter and of each synergy, the lower number first.
        start: The first counter's place in θ. Any synergies follow the counters.
        count: The length of θ.
    """

    def __init__(self, matches: Matches, pairs: tuple[Ints, Ints], start: int, count: int) -> None:
        team, size = matches.team_size, len(matches.names) + 1  # The first is an empty slot's.
        a, b = (side - NOBODY for side in pairs)
        self._count, counters = count, start + np.arange(len(a))
        synergies = counters + len(a)
        # A table for opponents, one for mates on the first side, and one for mates on the second.
        columns = np.full((3, size, size), 2 * count, np.int32)
        columns[:, a, b] = counters, synergies, synergies + count
        columns[:, b, a] = counters + count, synergies, synergies + count
        ones, others = np.triu_indices(2 * team, 1)
        tables = np.where(ones // team == others // team, 1 + ones // team, 0) * size**2

        # With fewer terms than variables, a strip's sums would cost more than its product.
        self._height = min(max(_TERMS_IN_A_STRIP, 4 * count) // len(ones), len(matches.members)) + 1
        coefficients = np.ones(self._height * len(ones))
        starts = np.arange(self._height + 1, dtype=np.int32) * np.int32(len(ones))
        self._firsts = range(0, len(matches.members), self._height)

        def strip(rows: slice) -> csr_array:
            some = matches.members[rows].reshape(-1, 2 * team)
            slots = np.array(some.T, np.int32, order="C") - NOBODY
            cells = (slots * size)[ones]
            cells += slots[others]
            cells += tables[:, None]
            own = columns.take(cells.T).ravel()
            parts = coefficients[: len(own)], own, starts[: len(some) + 1]
            return csr_array(parts, (len(some), 2 * count + 1))

        self._strips = dict(zip(self._firsts, self._for_each_strip(strip), strict=True))

    def times(self, theta: Floats) -> Floats:
        signed = np.r_[theta, -theta, 0]
        return np.concatenate(
            [*self._for_each_strip(lambda rows: self._strips[rows.start] @ signed)]
        )

    def sums(self, values: Floats) -> tuple[Floats, Floats]:
        """For each variable, sum the values of the rows where it has +1, and where it has −1."""
        total = np.zeros(2 * self._count + 1)
        for own in self._for_each_strip(lambda rows: self._strips[rows.start].T @ values[rows]):
            total += own
        return total[: self._count], total[self._count : -1]

    def matrix(self) -> csr_array:
        whole = csr_array(vstack(list(self._strips.values())))
        return csr_array(whole[:, : self._count] - whole[:, self._count : -1])

    def _for_each_strip(self, function: Callable[[slice], _Found]) -> Iterator[_Found]:
        """Call a function on each strip's rows, in threads, and yield the results in order."""
        rows = [slice(first, first + self._height) for first in self._firsts]
        with ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1)) as pool:
            yield from pool.map(function, rows)
