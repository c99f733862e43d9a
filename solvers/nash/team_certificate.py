"""How far two mixes of teams are from an equilibrium, when replies must keep to a budget."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evenhand.problems.numeric import EPSILON, Floats
from evenhand.problems.teams import Pool
from evenhand.solvers.nash.certificate import GAP_TOLERANCE, Equilibrium, certify

_MOST_PARTIAL_TEAMS = 50_000


def certify_teams(a: Floats, pools: Sequence[Pool], x: Floats, y: Floats) -> Equilibrium:
    """Check that no legal team gains against the mixes `x` and `y`, which are shares of slots."""
    gains, stakes = gains_against(a, x, y)
    gap = sum(max(most_gained(pool, one), 0.0) for pool, one in zip(pools, gains, strict=True))
    return replace(certify(a, x, y), gap=gap, holds=gap <= GAP_TOLERANCE * stakes)


def gains_against(a: Floats, x: Floats, y: Floats) -> tuple[list[Floats], float]:
    """Return what each side's strategies gain on its mix, less rounding, and the stakes."""
    leads = a - a[x.argmax(), y.argmax()]
    leads -= x @ leads @ y
    noise = 16 * EPSILON * np.abs(leads)
    return [(leads - noise) @ y, x @ (-leads - noise)], float(x @ np.abs(leads) @ y)


def most_gained(pool: Pool, gains: Floats) -> float:
    """Bound the mean gain of a legal team from above, by dynamic programming. It is mostly exact.

    Of the partial teams of each size, it keeps those that gain more than every cheaper one.
    """
    bundles = np.diff(np.minimum(2 ** np.arange(pool.copies.bit_length() + 1) - 1, pool.copies))
    digits = 14 - int(np.log10(pool.points))  # Sums that differ only by rounding are one cost.
    partial = np.zeros((3, 1))
    for member in np.c_[np.ones(len(gains)), pool.costs, gains][pool.contenders(gains)]:
        for copies in bundles:  # Every number of copies is a sum of some bundles.
            size, cost, gain = partial = np.c_[partial, partial + copies * member[:, None]]
            order = np.lexsort((-gain, cost.round(digits), size))
            partial = partial[:, order[((size <= pool.size) & (cost <= pool.most_spent))[order]]]
            partial = _undominated(partial)
    size, _, gain = partial
    return float(gain[size == pool.size].max()) / pool.size


def _undominated(partial: Floats) -> Floats:
    """Drop dominated partial teams. If too many are left, merge neighbours optimistically."""
    # Complex numbers compare by their real parts first, so the record restarts at each size.
    record = np.maximum.accumulate(partial[0] + 1j * partial[2])
    size, cost, gain = partial[:, np.r_[True, record[1:] != record[:-1]]]
    step = -(-len(size) // _MOST_PARTIAL_TEAMS)
    firsts = np.flatnonzero((np.arange(len(size)) % step == 0) | (np.diff(size, prepend=-1) > 0))
    return np.array([size[firsts], cost[firsts], np.maximum.reduceat(gain, firsts)])
