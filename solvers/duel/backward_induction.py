"""Solve every state of a duel, one anti-diagonal of equal total hit points at a time.

Damage only lowers the total, so the states of an anti-diagonal depend on earlier ones alone, and
their stage games go to the solver together.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.duel.duel import Duel, common_factors
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.stage_games import DRAW, LOSS, WIN, Stages
from evenhand.solvers.nash.batch import BatchSolver

Progress: TypeAlias = Callable[[int], object]

MOST_NUMBERS = 500_000_000  # 4 GB, which is 50 million states with three moves a side.
SMALLEST_CHANCE = 1e-300
_MOST_CELLS_AT_ONCE = 2**20


@dataclass(frozen=True, eq=False)
class DuelSolution:
    """Tables whose last two axes are the two fighters' hit points, from 0."""

    chances: Floats  # Of a win, a draw and a loss.
    x: Floats
    y: Floats
    gap: float
    holds: bool
    near_optimal_states: int
    underflowed_states: int

    def values(self, draw_value: float) -> Floats:
        return np.asarray(self.chances[WIN] + draw_value * self.chances[DRAW])

    def played(self, draw_value: float) -> tuple[Mask, Mask]:
        """Where each side plays each choice, however rarely: a rare one can end a stand-off.

        A fighter with no hope may play anything, so those states do not count.
        """
        win, draw, loss = self.chances
        hopes = win + draw_value * draw, loss + (1 - draw_value) * draw
        return (self.x > 0) & (hopes[0] > 0), (self.y > 0) & (hopes[1] > 0)


def check_size(size: tuple[int, int], moves: int) -> None:
    states, most = size[0] * size[1], MOST_NUMBERS // (moves + 4)
    if states > most:
        raise InputError(
            f"This duel has {states:,} states, and the limit with {moves} moves in all is "
            f"{most:,}. Lower the hit points, or round the damages to a common factor, which is "
            "divided out."
        )


def batch_solver(
    settings: Settings, languages: Sequence[Language], size: tuple[int, int], needs_lp: bool
) -> BatchSolver:
    name = auto.for_duel(settings.solver, languages, size, needs_lp).solver
    solver, clock = registry.find(name), Clock(name, settings.time_limit)
    if not solver.is_simplex:
        backend = selection.nash_backend(solver, languages)
        if backend.name.upper() == "HIGHS":  # Presolving tiny games takes longer than solving.
            backend = replace(backend, options={"presolve": "off", **backend.options})
        return BatchSolver(name, backend, settings, clock)
    selection.check_plain_simplex(settings, languages)
    return BatchSolver(name, None, settings, clock)


def solve_plainly(duel: Duel, size: tuple[int, int], solver: BatchSolver) -> DuelSolution:
    """With every move allowed, a draw worth half a win, and no word of progress."""
    damages = duel.damages // common_factors(duel)
    return solve_states(duel.probabilities, damages, size, 0.5, solver, lambda _: None)


def solve_states(
    probabilities: Floats,
    damages: Ints,
    size: tuple[int, int],
    draw_value: float,
    solver: BatchSolver,
    progress: Progress,
    corners: Corners | None = None,
) -> DuelSolution:
    """`progress` is told how many more states are done."""
    height, width, _ = probabilities.shape
    hurts = damages.any(axis=1) & probabilities.any(axis=(0, 1))
    leaving, damages = probabilities[..., hurts], damages[hurts]
    taken, dealt = damages.T[..., None]
    stages = Stages(leaving.sum(axis=2), draw_value, solver, bool(probabilities[..., ~hurts].any()))
    shape = (size[0] + 1, size[1] + 1)
    chances, x, y = (np.zeros((count, *shape)) for count in (3, height, width))
    chances[WIN, 1:, 0] = chances[DRAW, 0, 0] = chances[LOSS, 0, 1:] = 1
    gap, holds, near_optimal, underflowed = 0.0, True, 0, 0
    cells = max(height * width, len(damages), corners.most_pairs() if corners else 0)
    batch = max(1, _MOST_CELLS_AT_ONCE // cells)
    for total in range(2, sum(size) + 1):
        diagonal = np.arange(max(1, total - size[1]), min(size[0], total - 1) + 1)
        for first in range(0, len(diagonal), batch):
            h1 = diagonal[first : first + batch]
            h2 = total - h1
            after = chances[:, np.maximum(h1 - taken, 0), np.maximum(h2 - dealt, 0)]
            ends = (leaving.reshape(height * width, -1) @ after).reshape(3, height, width, -1)
            neighbours = chances[:, h1 - (h2 == 1), h2 - (h2 > 1)]
            if corners is None:
                solved = stages.solve(ends, neighbours.argmax(axis=0))
            else:
                rows, cols = corners.stacked("row", h1, h2), corners.stacked("col", h1, h2)
                solved = stages.solve_within(ends, neighbours.argmax(axis=0), rows, cols)
            if not solved.holds.all() and (
                solver.settings.refine or not np.isfinite(solved.gap).all()
            ):
                raise SolverError(
                    f"{solver.name} could not close the duality gap of a state. Try another "
                    "solver, and check the table for extremely small probabilities."
                )
            tiny = solved.chances < SMALLEST_CHANCE
            chances[:, h1, h2] = np.where(tiny, 0, solved.chances)
            x[:, h1, h2], y[:, h1, h2] = solved.x, solved.y
            gap, holds = max(gap, solved.gap.max()), holds and bool(solved.holds.all())
            near_optimal += int(solved.only_near_optimal.sum())
            underflowed += int((tiny & (solved.chances > 0)).any(axis=0).sum())
            progress(len(h1))
    return DuelSolution(chances, x, y, float(gap), holds, near_optimal, underflowed)
