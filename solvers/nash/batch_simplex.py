"""The simplex method on many small games at once, where building a model would be the cost."""

import numpy as np

from evenhand.problems.numeric import Floats

_ZERO = 1e-13
_SMALLEST_PIVOT = 1e-11


def solve(games: Floats) -> tuple[Floats, Floats]:
    """Solve each of `games[:, :, g]`, whose pure maximin must be 0.

    With B = games + 1, it maximizes Σy subject to B·y ≤ 1 and y ≥ 0. Scaled to sum to 1, y is the
    column's mix, and the multipliers are the row's. A game that does not finish gets zeros.
    """
    height, width, count = games.shape
    tableau = np.ones((height + 1, width + 1, count))
    tableau[:-1, :-1] += games
    tableau[-1, :-1], tableau[-1, -1] = -1, 0
    labels = np.repeat(np.arange(width + height)[:, None], count, axis=1)
    nonbasic, basic = labels[:width], labels[width:]
    primal, dual = np.zeros((2, width + height, count))
    live = np.arange(count)
    for _ in range(10 * (height + width)):
        done = tableau[-1, :-1].min(axis=0) >= -_ZERO
        if done.any():
            primal[basic[:, done], live[done]] = tableau[:-1, -1, done]
            dual[nonbasic[:, done], live[done]] = tableau[-1, :-1][:, done]
            if done.all():
                break
            tableau, basic, nonbasic, live = (
                array.compress(~done, axis=-1) for array in (tableau, basic, nonbasic, live)
            )
        each = np.arange(len(live))
        j = tableau[-1, :-1].argmin(axis=0)
        col = tableau[:, j, each]
        i = np.where(col[:-1] > _SMALLEST_PIVOT, tableau[:-1, -1] / col[:-1], np.inf).argmin(axis=0)
        pivot = col[i, each]
        row = tableau[i, :, each].T / pivot
        tableau -= col[:, None] * row
        tableau[i, :, each], tableau[:, j, each] = row.T, -col / pivot
        tableau[i, j, each] = 1 / pivot
        basic[i, each], nonbasic[j, each] = nonbasic[j, each], basic[i, each]
    return dual[width:], primal[:width]
