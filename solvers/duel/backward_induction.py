"""Solve a round of a plain duel, whose state is its hit points, one wave of them at a time.

The states of a wave depend on earlier waves alone, so their stage games go to the solver together.

A stage game is given by `ends[outcome, i, j, state]`: the chance that moves i and j leave the state
and that the fight then ends in a win, a draw or a loss. With the chance `1 − leaves[i, j]` nobody
is hurt and the state repeats; to repeat for ever is a draw. Under constraints the moves differ from
state to state, and `leaves` too has an axis for the state.

Near a sure win, 1 − 1e-20 can't be told from 1. So payoffs are measured from an *origin*, the
payoff of the state's likeliest outcome. They are then made of the small chances alone, and each
game is solved to its own relative precision.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.duel.fight import DRAW, Fight
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import EPSILON, Floats, Ints, Mask
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.solution import Continuation, RoundSolution, table_from
from evenhand.solvers.duel.waves import waves
from evenhand.solvers.nash.batch import BatchSolver
from evenhand.solvers.nash.certificate import BATCH_GAP_TOLERANCE, against_cols, against_rows

SMALLEST_CHANCE = 1e-300
_MOST_CELLS_AT_ONCE = 2**20
_NEWTON_ITERATIONS = 6
_MOST_ITERATIONS = 400
_RARE = 1e-6  # A play rate that is all but 0.
_MOST_LOST_PRECISION = 100  # An origin may make the payoffs this many times as large as the best.


def solve_round(
    fight: Fight,
    endings: Continuation,
    solver: BatchSolver,
    progress: Callable[[int], object],
    corners: Corners | None,
) -> RoundSolution:
    (menu,), (rows, cols) = fight.menus, fight.ladders
    height, width, _ = menu.probabilities.shape
    hurts = menu.damages.any(axis=1) & menu.probabilities.any(axis=(0, 1))
    leaving, damages = menu.probabilities[..., hurts], menu.damages[hurts]
    repeats = bool(menu.probabilities[..., ~hurts].any())
    stages = _StageGames(leaving.sum(axis=2), fight.draw_value, solver, repeats)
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


@dataclass(frozen=True, eq=False)
class _StageSolutions:
    """One column a state."""

    x: Floats
    y: Floats
    chances: Floats  # Of a win, a draw and a loss.
    gap: Floats
    holds: Mask
    only_near_optimal: Mask


@dataclass(frozen=True, eq=False)
class _StageGames:
    leaves: Floats
    draw_value: float
    solver: BatchSolver
    repeats: bool  # Whether any outcome hurts nobody.

    def solve(self, ends: Floats, likeliest: Ints) -> _StageSolutions:
        """Solve each state from the origin `likeliest`, and again if that guess costs digits."""
        worth = np.array([1, self.draw_value, 0])
        solved = self._solve_from(ends, worth[:, None] - worth[likeliest])
        sizes = np.abs(worth[:, None] - worth) @ solved.chances
        again = np.flatnonzero(
            sizes[likeliest, np.arange(len(likeliest))] > _MOST_LOST_PRECISION * sizes.min(axis=0)
        )
        if again.size:
            origins = worth[sizes[:, again].argmin(axis=0)]
            part = replace(self, leaves=_of_states(self.leaves, again))
            better = part._solve_from(ends[..., again], worth[:, None] - origins)
            for name, array in vars(solved).items():
                array[..., again] = getattr(better, name)
        return solved

    def solve_within(
        self, ends: Floats, likeliest: Ints, rows: Floats, cols: Floats
    ) -> _StageSolutions:
        """Solve the games in which each side must mix its corners, `[corner, move, state]`."""
        leaves = np.einsum("ais,ij,bjs->abs", rows, self.leaves, cols, optimize=True)
        ends = np.einsum("oajs,bjs->oabs", np.einsum("ais,oijs->oajs", rows, ends), cols)
        solved = replace(self, leaves=leaves).solve(ends, likeliest)
        return replace(solved, x=against_rows(rows, solved.x), y=against_rows(cols, solved.y))

    def _solve_from(self, ends: Floats, worth: Floats) -> _StageSolutions:
        """Solve and certify, with `worth[outcome, state]` measured from each state's origin."""
        game = _Repeating(np.einsum("oijs,os->ijs", ends, worth), self.leaves, worth[DRAW])
        if self.repeats:
            x, y, slack = game.solve(self.solver)
        else:
            x, y = self.solver.solve(game.leads)
            slack = np.zeros(x.shape[1])
        chances = np.einsum("oijs,ijs->os", ends, x[:, None] * y)
        total = chances.sum(axis=0)
        chances = np.where(total > 0, chances / total, np.eye(3)[:, [DRAW]])
        gap = np.maximum(game.conceded(y) - game.secured(x), 0)
        size = (np.abs(worth) * chances).sum(axis=0)
        holds = game.proven_gap(x, y) <= np.maximum(2 * BATCH_GAP_TOLERANCE * size, slack)
        rare = game.rests_on_rare_moves(x, y) if self.repeats else np.zeros_like(holds)
        return _StageSolutions(x, y, chances, gap, holds, rare)


@dataclass(frozen=True, eq=False)
class _Repeating:
    """Games in which mixes x and y earn x·leads·y / x·leaves·y, or `endless` if that is 0/0."""

    leads: Floats
    leaves: Floats
    endless: Floats

    def _ratio(self, leads: Floats, leaves: Floats) -> Floats:
        return np.where(leaves > 0, leads / leaves, self.endless)

    def _leaves_by_col(self, x: Floats) -> Floats:
        return self.leaves.T @ x if self.leaves.ndim == 2 else against_rows(self.leaves, x)

    def _leaves_by_row(self, y: Floats) -> Floats:
        return self.leaves @ y if self.leaves.ndim == 2 else against_cols(self.leaves, y)

    def secured(self, x: Floats, rounding: float = 0.0) -> Floats:
        """Return the least that x earns against any play. The worst repeats a single move."""
        leads = self.leads + rounding * np.abs(self.leads) if rounding else self.leads
        return np.asarray(self._ratio(against_rows(leads, x), self._leaves_by_col(x)).min(axis=0))

    def conceded(self, y: Floats, rounding: float = 0.0) -> Floats:
        leads = self.leads - rounding * np.abs(self.leads) if rounding else self.leads
        return np.asarray(self._ratio(against_cols(leads, y), self._leaves_by_row(y)).max(axis=0))

    def proven_gap(self, x: Floats, y: Floats) -> Floats:
        """Return the duality gap, less what rounding could account for."""
        return self.conceded(y, 16 * EPSILON) - self.secured(x, 16 * EPSILON)

    def rests_on_rare_moves(self, x: Floats, y: Floats) -> Mask:
        """Whether a mix ends a stand-off only through a move that it all but never plays."""
        leaves = np.concatenate([self._leaves_by_col(x), self._leaves_by_row(y)])
        least = self.leaves[self.leaves > 0].min(initial=1)
        return np.asarray(((leaves > 0) & (leaves < _RARE * least)).any(axis=0))

    def solve(self, solver: BatchSolver) -> tuple[Floats, Floats, Floats]:
        """Close in on each value from both sides. Returns the mixes, and the gap to accept.

        An equilibrium of `leads − v·leaves` either secures v or concedes no more than v, so every
        trial v narrows the bracket. Newton's method proposes the first trials. Where no optimal mix
        exists it crawls, so later trials also try the ends of the bracket, and its middle.
        """
        height, width, count = self.leads.shape
        cells = self._ratio(self.leads, np.atleast_3d(self.leaves))
        x = np.eye(height)[:, cells.min(axis=1).argmax(axis=0)]
        y = np.eye(width)[:, cells.max(axis=0).argmin(axis=0)]
        low, high = self.secured(x), self.conceded(y)
        newton, slack = np.clip(0, low, high), np.zeros(count)
        live = np.arange(count)  # Even a saddle point goes to the solver once.
        for iteration in range(_MOST_ITERATIONS):
            part = _Repeating(
                self.leads[..., live], _of_states(self.leaves, live), self.endless[live]
            )
            trial = _trial(iteration, newton[live], low[live], high[live], slack[live])
            new_x, new_y = solver.solve(part.leads - np.atleast_3d(part.leaves) * trial)
            secured, conceded = part.secured(new_x), part.conceded(new_y)
            rises, falls = secured > low[live], conceded < high[live]
            x[:, live[rises]], low[live[rises]] = new_x[:, rises], secured[rises]
            y[:, live[falls]], high[live[falls]] = new_y[:, falls], conceded[falls]

            played = new_x[:, None] * new_y
            leaves = np.einsum("ij...,ij...->...", part.leaves, played)
            newton[live] = part._ratio((part.leads * played).sum(axis=(0, 1)), leaves)
            size = np.where(leaves > 0, (np.abs(part.leads) * played).sum(axis=(0, 1)) / leaves, 0)
            if iteration >= _NEWTON_ITERATIONS:
                # From here on, a gap that is small beside any played cell will do.
                ending = (played > 0) & (np.atleast_3d(part.leaves) > 0)
                size = np.where(ending, np.abs(cells[..., live]), 0).max(axis=(0, 1))
                slack[live] = np.maximum(slack[live], BATCH_GAP_TOLERANCE * size)
            allowed = np.maximum(BATCH_GAP_TOLERANCE * size / 100, slack[live])
            live = live[part.proven_gap(x[:, live], y[:, live]) > allowed]
            if not live.size:
                break
        return x, y, slack


def _of_states(leaves: Floats, states: Ints) -> Floats:
    return leaves if leaves.ndim == 2 else leaves[..., states]


def _trial(iteration: int, newton: Floats, low: Floats, high: Floats, slack: Floats) -> Floats:
    """Return the next trial values: Newton's, then in turn the bracket's ends and its middle."""
    middle = (low + high) / 2
    turn = (iteration - _NEWTON_ITERATIONS) % 4
    if iteration <= _NEWTON_ITERATIONS or turn == 0:
        return np.where((low <= newton) & (newton <= high), newton, middle)
    return (high - slack / 4, low + slack / 4, middle)[turn - 1]
