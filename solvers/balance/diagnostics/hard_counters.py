"""The hard counters that handicaps leave.

A handicap moves all of a strategy's matchups at once. So a lopsided matchup of the balanced chart
can be evened only by giving up the balance, and a fixed cell can't be evened at all.
"""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.numeric import Floats

MOST_COUNTERS = 10


@dataclass(frozen=True)
class HardCounter:
    """A matchup that stays lopsided.

    Attributes:
        row, col: The two strategies. In a symmetric game the row is the winner.
        payoff: The row's payoff after the handicaps.
        fixed: Whether no handicap moves it at all, as with an immunity or a sure win.
    """

    row: str
    col: str
    payoff: float
    fixed: bool


def hard_counters(
    problem: BalanceProblem, payoffs: Floats, is_balanced: bool
) -> tuple[HardCounter, ...]:
    """Return them, hardest first. Without balance, only fixed cells are known to stay."""
    if problem.all_cells_move and not is_balanced:
        return ()

    stakes = problem.function.stakes(problem.game, problem.value)

    def hardness(cells: Floats) -> Floats:
        leans = problem.function.lopsidedness(cells, problem.value, stakes)
        return leans if problem.symmetric else np.abs(leans)

    if not is_balanced:
        payoffs = np.where(problem.movable, problem.value, payoffs)
    rows = np.arange(len(payoffs))
    if payoffs.size > 100 * MOST_COUNTERS:  # The hardest cells lie in the rows with the hardest.
        peaks = hardness(payoffs.max(axis=1))
        if not problem.symmetric:
            peaks = np.maximum(peaks, hardness(payoffs.min(axis=1)))
        rows = np.sort(np.argsort(-peaks, kind="stable")[:MOST_COUNTERS])
    hard = hardness(payoffs[rows]).round(9)  # Ties keep the chart's order, whatever the solver.
    cells = np.flatnonzero(hard >= 1)
    cells = cells[np.argsort(-hard.flat[cells], kind="stable")[:MOST_COUNTERS]]
    i, j = rows[cells // hard.shape[1]], cells % hard.shape[1]
    fixed = np.zeros(len(i), bool) if problem.all_cells_move else ~problem.movable[i, j]
    return tuple(
        HardCounter(problem.game.rows[row], problem.game.cols[col], payoff, is_fixed)
        for row, col, payoff, is_fixed in zip(
            i.tolist(), j.tolist(), payoffs[i, j].tolist(), fixed.tolist(), strict=True
        )
    )
