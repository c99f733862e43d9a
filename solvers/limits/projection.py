"""The nearest point within linear limits, and the pieces that other methods build on."""

import numpy as np

from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE, FeasibleSet
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.limits.active_set import SLACK, ActiveSet


def projected(
    feasible: FeasibleSet[Knobs], z: Floats, free: Mask | None = None, clock: Clock | None = None
) -> Floats | None:
    """Return the nearest point within the linear limits, or None. Only the free knobs move."""
    if feasible.is_box and free is None and np.less_equal(*feasible.box).all():
        return np.clip(z, *feasible.box)
    for _ in range(3):  # A long step has rounding errors of its own, which the next corrects.
        excess = feasible.excess(z)
        if excess.max(initial=0) <= 100 * SLACK:
            return z
        moves = with_budget_moves(feasible, knob_directions(len(z), free))
        count = moves.shape[1]
        program = ActiveSet(feasible.polytope, moves, clock)
        step = program.step(np.eye(count), np.zeros(count), SLACK - excess) if count else None
        if step is None:
            break
        z = z + moves[: len(z)] @ step
    return z if feasible.excess(z).max(initial=0) <= LIMIT_TOLERANCE else None


def slacks_at(feasible: FeasibleSet[Knobs], z: Floats) -> Floats:
    """Return the slack of each row of the polytope. A violated row has none."""
    return SLACK + np.maximum(-feasible.excess(z), 0)


def knob_directions(size: int, free: Mask | None = None) -> Floats:
    """Return the directions that move one free knob each, as columns."""
    return np.eye(size) if free is None else np.eye(size)[:, free]


def with_budget_moves(feasible: FeasibleSet[Knobs], moves: Floats, scale: float = 1.0) -> Floats:
    """Extend the knobs' directions with one for each |change| variable of a budget, if any."""
    if not feasible.has_budget:
        return moves
    sizes = scale * knob_directions(len(moves), np.abs(moves).sum(axis=1) > 0)
    return np.block([[moves, np.zeros(sizes.shape)], [np.zeros(moves.shape), sizes]])
