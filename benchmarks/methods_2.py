"""The peers that version 2 of the benchmark adds. Running this file registers them."""

from importlib.util import find_spec
from typing import Any

import numpy as np

import evenhand as eh

STEPS_A_CHECK = 100


def regret_matching(chart: np.ndarray, on_iterate: Any, tol: float = 1e-4) -> Any:
    """Regret matching+, with alternating updates and averages that weigh step t by t."""
    row_regrets, col_regrets = (np.zeros(count) for count in chart.shape)
    rows, cols = np.zeros_like(row_regrets), np.zeros_like(col_regrets)
    x, y, step = as_mix(row_regrets), as_mix(col_regrets), 0
    enough = tol * np.abs(chart - np.median(chart)).mean()
    while True:
        step += 1
        earned = chart @ y
        row_regrets = np.maximum(row_regrets + earned - x @ earned, 0)
        x = as_mix(row_regrets)
        conceded = x @ chart
        col_regrets = np.maximum(col_regrets + conceded @ y - conceded, 0)
        y = as_mix(col_regrets)
        rows += step * x
        cols += step * y
        on_iterate(rows, cols)
        if step % STEPS_A_CHECK == 0:
            gap = (chart @ as_mix(cols)).max() - (as_mix(rows) @ chart).min()
            if gap <= enough:
                return rows, cols, step


def as_mix(weights: np.ndarray) -> np.ndarray:
    total = weights.sum()
    return weights / total if total > 0 else np.full(len(weights), 1 / len(weights))


def by_open_spiel(chart: np.ndarray) -> Any:
    """OpenSpiel's two LPs. It gives them to ECOS, at tolerances that a caller can't set."""
    import pyspiel
    from open_spiel.python.algorithms import lp_solver

    game = pyspiel.create_matrix_game(chart.tolist(), (-chart).tolist())
    x, y, *_ = lp_solver.solve_zero_sum_matrix_game(game)
    return np.ravel(x), np.ravel(y)


eh.register_solver("regret-matching", nash_method=regret_matching, tolerance_options=["tol"])
if find_spec("open_spiel"):
    eh.register_solver("open_spiel", nash_method=by_open_spiel)
