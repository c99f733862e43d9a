"""An order for the pairs of rungs, in which each leads only to earlier ones or to its own group."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from evenhand.problems.duel.duel import heals
from evenhand.problems.duel.fight import Fight
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Ints

MOST_GROUP_STATES = 100_000


class Wave(NamedTuple):
    """Pairs of rungs that can be solved together. A group's pairs stand side by side."""

    i: Ints
    j: Ints
    groups: Ints  # They rise from 0. Play never passes between two groups of a wave.

    def parts(self, most: int) -> Iterator["Wave"]:
        """Cut into runs of about `most` pairs, between the groups."""
        if len(self.i) <= most:
            yield self
            return
        firsts = np.unique(np.searchsorted(self.groups, self.groups[::most])).tolist()
        for first, last in zip(firsts, [*firsts[1:], None], strict=True):
            part = slice(first, last)
            yield Wave(self.i[part], self.j[part], self.groups[part] - self.groups[first])


def waves(fight: Fight, from_the_top: bool = False) -> Iterable[Wave]:
    order = slice(None, None, -1 if from_the_top else 1)
    if heals(fight.duel, 0) or heals(fight.duel, 1):
        return list(_with_healing(fight))[order]
    return _anti_diagonals(fight, order)


def _anti_diagonals(fight: Fight, order: slice) -> Iterator[Wave]:
    """Yield a wave for each sum of the two ranks, which damage always lowers."""
    rows, cols = (ladder.ranks for ladder in fight.ladders)
    tops, starts = (np.searchsorted(ranks, np.arange(ranks[-1] + 2)) for ranks in (rows, cols))
    widths = np.diff(starts)
    for total in range(2, rows[-1] + cols[-1] + 1)[order]:
        i = np.arange(tops[max(total - cols[-1], 1)], tops[min(total, len(tops) - 1)])
        ranks = total - rows[i]
        firsts, counts = starts[ranks], widths[ranks]
        each = np.arange(counts.sum())
        yield Wave(
            i.repeat(counts), each + (firsts + counts - counts.cumsum()).repeat(counts), each
        )


def _with_healing(fight: Fight) -> Iterator[Wave]:
    """Yield the strongly connected components of damage and healing, in topological order."""
    from scipy.sparse import csr_array
    from scipy.sparse.csgraph import connected_components

    height, width = fight.size
    i, j = np.indices(fight.size).reshape(2, -1) + 1
    graph = csr_array((len(i), len(i)))
    for taken, dealt in np.unique(np.vstack([menu.damages for menu in fight.menus]), axis=0):
        left = fight.ladders[0].after(i, taken) - 1, fight.ladders[1].after(j, dealt) - 1
        stand = np.flatnonzero((left[0] >= 0) & (left[1] >= 0))
        ends = stand, (left[0] * width + left[1])[stand]
        graph = graph + csr_array((np.ones(len(stand)), ends), graph.shape)
    count, groups = connected_components(graph, connection="strong")
    if (largest := np.bincount(groups).max() * len(fight.modes)) > MOST_GROUP_STATES:
        raise InputError(
            f"Healing joins {largest:,} states in one cycle, and the limit is "
            f"{MOST_GROUP_STATES:,}. Lower the hit points or the caps, or round the damages and "
            "the healing to a common factor."
        )
    sources, targets = (groups[ends] for ends in graph.nonzero())
    apart = sources != targets
    needs = csr_array((np.ones(apart.sum()), (targets[apart], sources[apart])), (count, count))
    members = csr_array((np.ones(len(i)), (groups, np.arange(len(i)))), (count, height * width))
    waiting = np.bincount(needs.indices, minlength=count)
    ready = np.flatnonzero(waiting == 0)
    while len(ready):
        places, pairs = members[ready].nonzero()
        yield Wave(i[pairs], j[pairs], places.astype(np.intp))
        freed, times = np.unique(needs[ready].indices, return_counts=True)
        waiting[freed] -= times
        ready = freed[waiting[freed] == 0]
