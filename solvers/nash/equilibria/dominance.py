"""Rows that another row, or a mix of the others, does at least as well as against every column."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.nash.certificate import as_mix
from evenhand.solvers.nash.equilibria.optimal_set import (
    RATE_TOLERANCE,
    SLACK,
    OptimalSet,
    both_sides,
    rounding,
)
from evenhand.solvers.nash.equilibria.ranges import RangeSolver
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver

_LEAST_FULL_SHARE = 1e-4  # A mix is full if it plays every column more often than this.
_LEAST_ROW_SIZE = 1e-2  # Of the median row's.


@dataclass(frozen=True, eq=False)
class Domination:
    row: int
    by: Floats  # A mix of all the rows.
    is_strict: bool


def dominated(a: Floats, reply: Floats, shared: SharedSolver) -> Iterator[Domination]:
    """Yield each dominated row. `reply` is an optimal mix of the columns."""
    noise = np.broadcast_to(rounding(a, a), a.shape)
    trials = np.c_[np.eye(a.shape[1]), reply, np.full(a.shape[1], 1 / a.shape[1])]
    for row in range(len(a)):
        gains = np.delete(a - a[row], row, axis=0)
        gains[np.abs(gains) <= noise[row]] = 0
        if _is_a_best_reply(gains, trials) or not (usable := _usable(gains)).any():
            continue
        # A row's scale does not decide dominance, and a near copy's gains are too small for an LP.
        sizes = np.abs(gains[usable]).max(axis=1)
        factors = np.maximum(_LEAST_ROW_SIZE * np.median(sizes) / sizes, 1)
        if found := _better_mix(factors[:, None] * gains[usable], shared):
            by, is_strict = np.zeros(len(gains)), found[1]
            by[usable] = as_mix(factors * found[0])
            # A row that is a mix of others differs from that mix by rounding alone.
            if (by @ gains > noise[row] + SLACK * (by @ np.abs(gains))).any():
                yield Domination(row, np.insert(by, row, 0), is_strict)


def _is_a_best_reply(gains: Floats, trials: Floats) -> bool:
    """Whether the row is the only best reply to a trial mix, or a best reply to a full mix."""
    earned, slack = gains @ trials, SLACK * (np.abs(gains) @ trials)
    is_alone, is_among = (earned < -slack).all(axis=0), (earned <= slack).all(axis=0)
    return bool((is_alone | (is_among & (trials > _LEAST_FULL_SHARE).all(axis=0))).any())


def _usable(gains: Floats) -> Mask:
    """Return the rows that a dominating mix may need.

    Each gains somewhere, and none loses where no other gains.
    """
    usable = np.asarray(gains.max(axis=1) > 0)
    while usable.any():
        hopeless = gains[usable].max(axis=0) <= 0
        if not (losing := usable & (gains[:, hopeless] < 0).any(axis=1)).any():
            break
        usable &= ~losing
    return usable


def _better_mix(gains: Floats, shared: SharedSolver) -> tuple[Floats, bool] | None:
    """Return a mix that never loses and sometimes gains, and whether it always gains.

    One strategy is easier to read than a mix, so it is preferred where it does as much.
    """
    if (always := gains.min(axis=1) > 0).any():
        return _best_single(gains, always), True
    found = shared.equilibrium(gains).equilibrium
    if (found.x @ gains > SLACK * (found.x @ np.abs(gains))).all():
        return found.x, True
    if (sometimes := (gains.min(axis=1) >= 0) & (gains.max(axis=1) > 0)).any():
        return _best_single(gains, sometimes), False
    if (gains @ found.y < -SLACK * (np.abs(gains) @ found.y)).all():
        return None
    mix = _with_some_gain(both_sides(gains, found)[0], shared)
    return None if mix is None else (mix, False)


def _best_single(gains: Floats, eligible: Mask) -> Floats:
    best = np.where(eligible, gains.mean(axis=1), -np.inf).argmax()
    return np.where(np.arange(len(gains)) == best, 1.0, 0.0)


def _with_some_gain(never_loses: OptimalSet, shared: SharedSolver) -> Floats | None:
    gains = never_loses.leads * never_loses.candidates[:, None]
    sizes = np.abs(gains).max(axis=0)
    total_gain = (gains / np.where(sizes > 0, sizes, 1)).mean(axis=1)
    found = RangeSolver(never_loses, shared).farthest(total_gain)
    if found.bound <= RATE_TOLERANCE:
        return None
    return as_mix(np.where(found.mix > RATE_TOLERANCE, found.mix, 0))
