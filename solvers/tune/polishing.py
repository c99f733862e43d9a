"""Refining a step where the response jumps, which the linear model can't see."""

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.solvers.tune.surrogate import Surrogate

_PASSES = 15
_CHANCES_A_PASS, _FEWEST_PATCHES, _MOST_PATCHES = 3000, 10, 100
_KNOBS_A_MOVE = 1.5  # On average.


def polished(
    surrogate: Surrogate,
    patch: Floats,
    reach: Floats,
    allowed: tuple[Floats, Floats],
    rng: np.random.Generator,
) -> Floats:
    """A random local search on the surrogate, with moves up to `reach` in z. It plays no games."""
    layout, problem = surrogate.layout, surrogate.layout.problem
    count = np.clip(_CHANCES_A_PASS // len(problem.pairs), _FEWEST_PATCHES, _MOST_PATCHES)
    shape, is_useful = (count, len(patch)), surrogate.is_shown
    for _ in range(_PASSES):
        is_moved = is_useful & (rng.random(shape) * is_useful.sum() < _KNOBS_A_MOVE)
        is_moved[0] = False
        moved = layout.values(layout.z(patch) + reach * rng.uniform(-1, 1, shape))
        tried = np.where(is_moved, problem.nearest(moved).clip(*allowed), patch)
        ranked = tried[surrogate.imbalances(tried).argsort(kind="stable")]
        patch = next(one for one in ranked if problem.allows(one))
    return patch
