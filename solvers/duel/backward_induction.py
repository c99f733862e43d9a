"""Solve a round of a plain duel, whose state is its hit points, one wave of them at a time.

The states of a wave depend on earlier waves alone, so their stage games go to the solver together.
"""

from collections.abc import Callable

import numpy as np

from evenhand.problems.duel.fight import Fight
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import EPSILON
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.solution import Continuation, RoundSolution, table_from
from evenhand.solvers.duel.stage_games import StageGames
from evenhand.solvers.duel.waves import waves
from evenhand.solvers.nash.batch import BatchSolver

SMALLEST_CHANCE = 1e-300
_MOST_CELLS_AT_ONCE = 2**20


def solve_round(
    fight: Fight,
    endings: Continuation,
    solver: BatchSolver,
    progress: Callable[[int], object],
    corners: Corners | None = None,
) -> RoundSolution:
    (menu,), (rows, cols) = fight.menus, fight.ladders
    height, width, _ = menu.probabilities.shape
    hurts = menu.damages.any(axis=1) & menu.probabilities.any(axis=(0, 1))
    leaving, damages = menu.probabilities[..., hurts], menu.damages[hurts]
    repeats = bool(menu.probabilities[..., ~hurts].any())
    stages = StageGames(leaving.sum(axis=2), fight.draw_value, solver, repeats)
    chances = table_from(fight, endings.chances).reshape(3, -1)
    x, y = (np.zeros((count, chances.shape[1])) for count in (height, width))
    gap, slack, holds, near_optimal, underflowed = 0.0, endings.slack.max(), True, 0, 0
    cells = max(height * width, len(damages), corners.most_pairs if corners else 0)
    for wave in waves(fight):
        widest = 0.0
        for i, j, _ in wave.parts(_MOST_CELLS_AT_ONCE // cells or 1):
            after = chances.take(fight.hurt(i, j, damages), axis=1)
            ends = (leaving.reshape(height * width, -1) @ after).reshape(3, height, width, -1)
            below = cols.after(j, cols.step)
            beside = np.where(below > 0, i, rows.after(i, rows.step)) * fight.shape[1]
            likeliest = chances[:, beside + np.where(below > 0, below, j)].argmax(axis=0)
            states = i * fight.shape[1] + j
            if corners is None:
                solved = stages.solve(ends, likeliest)
            else:
                within = corners.stacked(states, (height, width))
                solved = stages.solve_within(ends, likeliest, *within)
            if not np.isfinite(solved.gap).all():
                raise SolverError(
                    f"{solver.name} could not close the duality gap of a state. Try another "
                    "solver, and check the table for extremely small probabilities."
                )
            tiny = solved.chances < SMALLEST_CHANCE
            chances[:, states] = np.where(tiny, 0, solved.chances)
            x[:, states], y[:, states] = solved.x, solved.y
            widest, holds = max(widest, solved.gap.max()), holds and bool(solved.holds.all())
            near_optimal += int(solved.only_near_optimal.sum())
            underflowed += int((tiny & (solved.chances > 0)).any(axis=0).sum())
            progress(len(i))
        # A fight meets each wave at most once, and a best response gains at most the gap there.
        gap, slack = max(gap, widest), slack + widest + 16 * EPSILON
    slacks = np.broadcast_to(slack, (2, chances.shape[1]))
    return RoundSolution(chances, (x, y), slacks, float(gap), holds, near_optimal, underflowed)
