"""An equilibrium in exact arithmetic, for games whose digits no floating-point LP can hold."""

from collections.abc import Iterator
from contextlib import contextmanager
from fractions import Fraction
from typing import Any

import numpy as np

from evenhand.models.nash.base import PrimalDual
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option
from evenhand.solvers.backends.settings import Clock, Settings

# The first working set holds what the approximate answer has above these.
_LEAST_SHARE, _LEAST_MULTIPLIER = 1e-6, 1e-9
# Its numbers grow with every pivot, so a hundred strategies in play can take hours.
DEFAULT_SECONDS = 20.0


@contextmanager
def exact_stage(
    settings: Settings,
    clock: Clock | None = None,
    *,
    name: str = "simplex",
    is_asked_for: bool = False,
    spent: float = 0.0,
) -> Iterator[Clock]:
    """Record the block as a stage of exact arithmetic, and give it a clock that runs out.

    Args:
        settings: Without a time limit in them, it gets `DEFAULT_SECONDS`.
        clock: The user's time limit, if that is already running.
        name: What the stage is called.
        is_asked_for: Whether the user named it as the solver. It then has no default limit.
        spent: The part of the default seconds that earlier blocks have used.
    """
    with settings.log.direct(name):
        if settings.time_limit is not None or is_asked_for:
            yield clock or Clock("Exact arithmetic", settings.time_limit)
            return
        try:
            yield Clock("Exact arithmetic", DEFAULT_SECONDS - spent)
        except TimeLimitError:
            raise TimeLimitError(
                "Floating point gave no certified answer, and exact arithmetic had none after "
                f"{DEFAULT_SECONDS:g} s. Allow more with {option('time_limit')}, or give "
                f"{option('refine', False)} for the solver's raw answer."
            ) from None


def exact_equilibrium(a: Floats, x: Floats, y: Floats, clock: Clock) -> tuple[Floats, Floats]:
    """Solve the game on the strategies that x and y play, adding better replies until none is."""
    whole = _as_integers(a)[0]
    rows, cols = (mix >= _LEAST_SHARE * mix.max() for mix in (x, y))
    for played in (rows, cols):
        played[0] |= not played.any()  # A mix may be NaN.
    dual, primal = _on_working_set(whole - whole.min() + 1, a.shape, rows, cols, clock)
    return np.array(dual / dual.sum(), float), np.array(primal / primal.sum(), float)


def exact_within(
    a: Floats, row_matrix: Floats, col_matrix: Floats, start: PrimalDual, clock: Clock
) -> PrimalDual:
    """Solve the game within G·x ≤ 0 and H·y ≤ 0 in the same way. Each side must have such a mix.

    It maximizes Σy subject to a·y − Gᵀ·p ≤ 1 and H·y ≤ 0, whose multipliers are x and q.
    """
    (height, width), (whole, unit) = a.shape, _as_integers(a)
    (G, row_unit), (H, col_unit) = _as_integers(row_matrix), _as_integers(col_matrix)
    table = np.block([[whole - whole.min() + 1, -G.T], [H, np.zeros((len(H), len(G)), object)]])
    rows = np.r_[start.x > _LEAST_SHARE, start.q > _LEAST_MULTIPLIER]
    cols = np.r_[start.y > _LEAST_SHARE, start.p > _LEAST_MULTIPLIER]
    dual, primal = _on_working_set(table, a.shape, rows, cols, clock)
    total = primal[:width].sum()
    p, q = primal[width:] * row_unit / (total * unit), dual[height:] * col_unit / (total * unit)
    parts = (dual[:height] / total, primal[:width] / total, p, q)
    return PrimalDual(*(np.array(part, float) for part in parts))


def _on_working_set(
    table: Any, chart_shape: tuple[int, ...], rows: Mask, cols: Mask, clock: Clock
) -> tuple[Any, Any]:
    """Solve the LP on these rows and columns, adding those that improve it. Returns dual, primal.

    The table begins with the chart. Its other rows have the limit 0, and its other columns gain 0.
    """
    height, width = chart_shape
    limits, gains = np.zeros(len(rows), object), np.zeros(len(cols), object)
    limits[:height] = gains[:width] = 1
    while True:
        dual, primal = np.zeros(len(limits), object), np.zeros(len(gains), object)
        dual[rows], primal[cols], denominator = _simplex(
            table[np.ix_(rows, cols)], limits[rows].tolist(), gains[cols].tolist(), clock
        )
        if not primal[:width].any():  # The strategies so far make no allowed mix.
            if rows.all() and cols.all():
                raise SolverError("The constraints leave a mix only within rounding. Loosen them.")
            rows[:], cols[:] = True, True
            continue
        better_rows = table[:, cols] @ primal[cols] > denominator * limits
        better_cols = dual[rows] @ table[rows] < denominator * gains
        if not better_rows.any() and not better_cols.any():
            return dual, primal
        rows, cols = rows | better_rows, cols | better_cols


def _as_integers(a: Floats) -> tuple[Any, int]:
    """Return the cells as whole numbers, and the power of two that they were multiplied by."""
    ratios = [cell.as_integer_ratio() for cell in a.ravel().tolist()]
    common = max(denominator for _, denominator in ratios)
    whole = np.array([top * (common // bottom) for top, bottom in ratios], object).reshape(a.shape)
    return whole, common


def _simplex(a: Any, limits: list[int], gains: list[int], clock: Clock) -> tuple[Any, Any, int]:
    """Maximize gains·y subject to a·y ≤ limits and y ≥ 0, by integer pivoting.

    Returns the multipliers, y, and their common denominator. All are 0 if there is no maximum.
    """
    height, width = a.shape
    tableau = np.ones((height + 1, width + 1), object)
    tableau[:-1, :-1], tableau[:-1, -1] = a, limits
    tableau[-1] = [-gain for gain in gains] + [0]
    basic, nonbasic = list(range(width, width + height)), list(range(width))
    denominator, stalled = 1, False
    while improving := [j for j in range(width) if tableau[-1, j] < 0]:
        clock.check()
        # The steepest column is quick, and Bland's rule after a stall prevents cycling.
        j = min(improving, key=nonbasic.__getitem__ if stalled else tableau[-1].__getitem__)
        if not (tableau[:-1, j] > 0).any():
            return np.zeros(height, object), np.zeros(width, object), 0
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
