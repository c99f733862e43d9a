"""An equilibrium in exact arithmetic, for games whose digits no floating-point LP can hold."""

from fractions import Fraction
from typing import Any

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Clock


def exact_equilibrium(a: Floats, x: Floats, y: Floats, clock: Clock) -> tuple[Floats, Floats]:
    """Solve the game on the strategies that x and y play, adding better replies until none is."""
    whole = _as_positive_integers(a)
    rows, cols = (set(np.flatnonzero(mix >= 1e-6 * mix.max()).tolist() or [0]) for mix in (x, y))
    while True:
        row_list, col_list = sorted(rows), sorted(cols)
        row_shares, col_shares, level = _simplex(whole[np.ix_(row_list, col_list)], clock)
        better_rows = np.flatnonzero(whole[:, col_list] @ col_shares > level)
        better_cols = np.flatnonzero(row_shares @ whole[row_list] < level)
        if not better_rows.size and not better_cols.size:
            return _mix(len(x), row_list, row_shares), _mix(len(y), col_list, col_shares)
        rows.update(better_rows.tolist())
        cols.update(better_cols.tolist())


def _as_positive_integers(a: Floats) -> Any:
    """The same game, since a float is a whole number over a power of two."""
    ratios = [cell.as_integer_ratio() for cell in a.ravel().tolist()]
    common = max(denominator for _, denominator in ratios)
    whole = np.array([top * (common // bottom) for top, bottom in ratios], object).reshape(a.shape)
    return whole - whole.min() + 1


def _simplex(a: Any, clock: Clock) -> tuple[Any, Any, int]:
    """Maximize Σy subject to a·y ≤ 1 and y ≥ 0, by integer pivoting on a condensed tableau.

    Returns the multipliers, y, and their common denominator.
    """
    height, width = a.shape
    tableau = np.ones((height + 1, width + 1), object)
    tableau[:-1, :-1], tableau[-1] = a, [-1] * width + [0]
    basic, nonbasic = list(range(width, width + height)), list(range(width))
    denominator, stalled = 1, False
    while improving := [j for j in range(width) if tableau[-1, j] < 0]:
        clock.check()
        # The steepest column is quick, and Bland's rule after a stall prevents cycling.
        j = min(improving, key=nonbasic.__getitem__ if stalled else tableau[-1].__getitem__)
        ratio, _, i = min(
            (Fraction(tableau[i, -1], tableau[i, j]), basic[i], i)
            for i in range(height)
            if tableau[i, j] > 0
        )
        pivot, row, col = tableau[i, j], tableau[i].copy(), tableau[:, j].copy()
        tableau = (tableau * pivot - np.outer(col, row)) // denominator
        tableau[i], tableau[:, j] = row, -col
        tableau[i, j] = denominator
        basic[i], nonbasic[j] = nonbasic[j], basic[i]
        denominator, stalled = pivot, ratio == 0
    primal, dual = np.zeros(width + height, object), np.zeros(width + height, object)
    primal[basic], dual[nonbasic] = tableau[:-1, -1], tableau[-1, :-1]
    return dual[width:], primal[:width], denominator


def _mix(size: int, played: list[int], shares: Any) -> Floats:
    mix = np.zeros(size)
    mix[played] = shares / shares.sum()
    return mix
