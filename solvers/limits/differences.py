"""Bounds and limits on differences, which shortest paths decide without any solver.

A constraint `level[head] − level[tail] ≤ length` is an edge of a graph. One more node stands for
the level 0, so that a bound is an edge too. They can all hold unless a cycle is negative.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.problems.limits.feasible_set import FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Ints

_ROUNDING = 1e-13  # A cycle of equalities can sum to this much below 0, for each edge.


@dataclass(frozen=True, eq=False)
class Differences:
    size: int  # The number of knobs, and so the index of the node for 0.
    heads: Ints
    tails: Ints
    lengths: Floats
    rows: Ints  # Each edge's row of the polytope.
    is_complete: bool  # Whether the polytope has no other rows.

    @classmethod
    def of(cls, feasible: FeasibleSet[Knobs]) -> Self:
        """Return the graph of those constraints that are bounds or differences."""
        polytope, size = feasible.polytope, feasible.knobs.size
        (rows, knobs, terms), count = polytope.entries, len(polytope.bound)
        ends = np.full((2, count), size)
        for end, sign in zip(ends, (1, -1), strict=True):
            is_end = (terms == sign) & (knobs < size)
            end[rows[is_end]] = knobs[is_end]
        edges = np.flatnonzero((ends < size).sum(axis=0) == polytope.lengths)
        heads, tails = ends[:, edges]
        return cls(size, heads, tails, polytope.bound[edges], edges, len(edges) == count)

    def points_around(self, z: Floats) -> tuple[Floats, Floats] | None:
        """Return two points that meet every edge: z with levels lowered, and with levels raised.

        Whole lengths and a whole z give whole points. None if there is a negative cycle.
        """
        lowered, cycle = self._lowered(z)
        if cycle.size:
            return None
        raised, cycle = replace(self, heads=self.tails, tails=self.heads)._lowered(-z)
        return None if cycle.size else (lowered, -raised)

    def negative_cycle(self) -> Ints:
        """Return the polytope's rows that form a negative cycle, or none."""
        return self.rows[self._lowered(np.zeros(self.size))[1]]

    def _lowered(self, z: Floats) -> tuple[Floats, Ints]:
        """Run Bellman-Ford from z. Return the levels, and the edges of any negative cycle."""
        levels = np.append(z, 0.0)
        last_edges = np.full(len(levels), -1)  # The edge that last lowered each node.
        edges = np.arange(len(self.lengths))
        while edges.size:
            offers, heads = levels[self.tails[edges]] + self.lengths[edges], self.heads[edges]
            helps = offers < levels[heads] - _ROUNDING * (1 + np.abs(levels[heads]))
            edges, offers, heads = edges[helps], offers[helps], heads[helps]
            np.minimum.at(levels, heads, offers)
            is_best = offers == levels[heads]
            last_edges[heads[is_best]] = edges[is_best]
            if (cycle := self._cycle_among(last_edges)).size:
                return levels[:-1], cycle
            has_moved = np.bincount(heads, minlength=len(levels)) > 0
            edges = np.flatnonzero(has_moved[self.tails])
        return levels[:-1] - levels[-1], edges

    def _cycle_among(self, last_edges: Ints) -> Ints:
        """Return a cycle among the edges that last lowered the nodes. Any such is negative."""
        nodes = np.arange(len(last_edges))
        parents = ancestors = np.where(last_edges < 0, nodes, self.tails[last_edges])
        for _ in range(len(nodes).bit_length()):
            ancestors = ancestors[ancestors]
        on_cycles = ancestors[last_edges[ancestors] >= 0]
        cycle = on_cycles[:1].tolist()
        while cycle and parents[cycle[-1]] != cycle[0]:
            cycle.append(parents[cycle[-1]])
        return last_edges[np.array(cycle, np.intp)]
