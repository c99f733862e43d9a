"""The level at which a strategy earns the value while its opponents' levels stay as they are."""

from collections.abc import Callable

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import EPSILON, Floats, Mask

_DOUBLINGS = 60
_HALVINGS = 110


def break_even_levels(
    problem: BalanceProblem, levels: Floats, wanted: Mask | None = None
) -> Floats:
    """Move each wanted slot to its own level. NaN marks a strategy for which none was found."""
    wanted = np.ones(problem.size, bool) if wanted is None else wanted
    rows = wanted[problem.row_slots]
    cols = wanted[problem.col_slots] & (not problem.symmetric)
    played_rows, played_cols = problem.row_weights > 0, problem.col_weights > 0
    of_rows = problem.game.payoffs[np.ix_(rows, played_cols)]
    of_cols = problem.game.payoffs[np.ix_(played_rows, cols)]
    r, c = problem.sides(levels)
    payoff, value = problem.function.payoff, problem.value

    def row_advantages(own: Floats) -> Floats:
        leads: Floats = payoff(of_rows, own[:, None], c[:, played_cols]) - value
        return leads @ problem.col_weights[played_cols]

    def col_advantages(own: Floats) -> Floats:
        leads: Floats = value - payoff(of_cols, r[played_rows], own[None, :])
        return problem.row_weights[played_rows] @ leads

    noise = EPSILON * (4 * problem.scale + abs(value))
    moved = levels.copy()
    for slots, advantages in (
        (problem.row_slots[rows], row_advantages),
        (problem.col_slots[cols], col_advantages),
    ):
        if slots.size:
            moved[slots] = roots(advantages, levels[slots], noise)
    return moved


def roots(falling: Callable[[Floats], Floats], start: Floats, noise: float) -> Floats:
    """Return a root of each of many falling functions, by bisection, or NaN for none.

    One that is already within `noise` of 0 stays where it starts.
    """
    at_start = falling(start)
    direction = np.where(np.abs(at_start) <= noise, 0.0, np.sign(at_start))

    near, far = start, start + direction / 16
    for _ in range(_DOUBLINGS):
        if not (short := direction * falling(far) > 0).any():
            break
        near, far = np.where(short, far, near), np.where(short, 2 * far - start, far)
    unbracketed = direction * falling(far) > 0
    for _ in range(_HALVINGS):
        middle = (near + far) / 2
        if ((middle == near) | (middle == far)).all():
            break
        short = direction * falling(middle) > 0
        near, far = np.where(short, middle, near), np.where(short, far, middle)
    # If the function is 0 over a stretch, go a little way in, or rounding would leave it again.
    inside = far + direction * 8 * EPSILON
    far = np.where(np.abs(falling(inside)) <= np.abs(falling(far)), inside, far)
    return np.where(unbracketed, np.nan, far)
