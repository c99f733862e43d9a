import itertools

import numpy as np
from scipy.optimize import linprog

from evenhand.solvers.limits.differences import Differences


def test_shortest_paths_decide_as_an_lp_does(rng):
    size = 5
    for _ in range(10):
        pairs = np.array(list(itertools.permutations(range(size + 1), 2)))
        heads, tails = rng.permutation(pairs)[:12].T
        lengths = rng.integers(-2, 6, 12).astype(float)
        edges = Differences(size, heads, tails, lengths, np.arange(12), is_complete=True)
        lines = (np.eye(size + 1)[heads] - np.eye(size + 1)[tails])[:, :size]
        has_point = linprog(np.zeros(size), lines, lengths, bounds=(None, None)).status == 0
        points, cycle = edges.points_around(np.zeros(size)), edges.negative_cycle()
        assert (points is not None) == has_point == (cycle.size == 0)
        if has_point:
            assert (np.array(points) @ lines.T <= lengths).all()
        else:
            assert lengths[cycle].sum() < 0
            assert not lines[cycle].sum(axis=0).any()
