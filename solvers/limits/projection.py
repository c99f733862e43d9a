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
    """The nearest point within the linear limits, moving only the free knobs."""
    if feasible.is_box and free is None and np.less_equal(*feasible.box).all():
        return np.clip(z, *feasible.box)
    for _ in range(3):  # A long step has rounding errors of its own, which the next mends.
        excess = feasible.excess(z)
        if excess.max(initial=0) <= 100 * SLACK:
            return z
        moves = with_sizes(feasible, turning(len(z), free))
        count = moves.shape[1]
        program = ActiveSet(feasible.polytope, moves, clock)
        if (
            not count
            or (step := program.step(np.eye(count), np.zeros(count), SLACK - excess)) is None
        ):
            break
        z = z + moves[: len(z)] @ step
    return z if feasible.excess(z).max(initial=0) <= LIMIT_TOLERANCE else None


def room_left(feasible: FeasibleSet[Knobs], z: Floats) -> Floats:
    """How far each line of the polytope is from its bound. One that is broken has no room."""
    return SLACK + np.maximum(-feasible.excess(z), 0)


def turning(size: int, free: Mask | None = None) -> Floats:
    """The moves that turn one free knob each."""
    return np.eye(size) if free is None else np.eye(size)[:, free]


def with_sizes(feasible: FeasibleSet[Knobs], moves: Floats, scale: float = 1.0) -> Floats:
    """Moves of the knobs as moves of the polytope's points: a budget's sizes follow, each alone."""
    if not feasible.has_budget:
        return moves
    sizes = scale * turning(len(moves), np.abs(moves).sum(axis=1) > 0)
    return np.block([[moves, np.zeros(sizes.shape)], [np.zeros(moves.shape), sizes]])
