"""The elements that the strategies can't tell apart: a change to one can stand in for others."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs, BalanceLimits
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Floats, Mask

_SAME = 1e-7


def confounded_elements(feasible: BalanceLimits) -> tuple[str, ...]:
    """Return the elements whose handicap can move without changing any payoff.

    A class of which every strategy holds as many, such as weapons, can always move as one. That is
    only an offset, and its members are still told from each other.
    """
    knobs = feasible.knobs
    if knobs.counts is None:
        return ()
    move = _idle_move(feasible)
    is_open = np.abs(move) > _SAME
    for knob in np.flatnonzero(is_open):
        if is_open[knob] and _is_class(knobs, together := np.abs(move - move[knob]) < _SAME):
            is_open &= ~together
    return tuple(knobs.labels[knob] for knob in np.flatnonzero(is_open))


def _idle_move(feasible: BalanceLimits) -> Floats:
    """Return a random direction that changes no payoff, and meets every lock and tie."""
    knobs, (low, high) = feasible.knobs, feasible.box
    effects = [np.apply_along_axis(knobs.problem.centred, 0, knobs.matrix)]
    for item in feasible.items:
        if isinstance(item, LinearConstraint) and item.low == item.high:
            coefficients = np.zeros(knobs.size)
            coefficients[list(item.terms)] = list(item.terms.values())
            effects.append(coefficients)
    matrix = np.vstack(effects) * (low < high)
    move = np.random.default_rng(0).normal(size=knobs.size) * (low < high)
    return np.asarray(move - np.linalg.lstsq(matrix, matrix @ move, rcond=1e-10)[0], float)


def _is_class(knobs: BalanceKnobs, members: Mask) -> bool:
    """Return whether there are several, of which a side's strategies hold equally many."""
    held, problem = knobs.matrix @ members, knobs.problem
    kinds = 2 * problem.blocks + np.isin(np.arange(problem.size), problem.row_slots)
    return members.sum() > 1 and all(np.ptp(held[kinds == one]) < _SAME for one in np.unique(kinds))
