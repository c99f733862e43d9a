"""Solve a round with situations, resources or healing, among whose states play may go round.

Newton's method solves every stage game at the current values, and then values those mixes. But
mixes that are optimal in each stage game may let the other side stall: the leader never throws, and
the other blocks for ever. So each exchange gets tiny odds of a *timeout*, which is a draw. That
makes the leader press on, if only by a move that it plays about as rarely. Such rare moves can
also do harm, so the mixes are certified without them, then with the leader's, and then with all.

Where a gap is left, the group is solved again with timeouts that fall from large to tiny.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from evenhand.problems.duel.fight import DRAW, WIN, Fight
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.duel.best_response import secured
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.cycles import SECURED, Cycles, Transitions, mean
from evenhand.solvers.duel.solution import Continuation, RoundSolution, table_from
from evenhand.solvers.duel.waves import waves
from evenhand.solvers.nash.batch import BatchSolver
from evenhand.solvers.nash.certificate import against_rows

_MOST_LINKS_AT_ONCE = 2**19
_MOST_CONSTRAINED_LINKS = 50_000_000
_FIRST_TIMEOUT = 1e-12
_FALLING_TIMEOUTS = 10.0 ** -np.r_[1:14:1, 15:22:2]
_CERTIFIED_BELOW = 1e-4
_GAP = 5e-11  # What one group may add to the gap of those that it leads to.
_STAGE_TOLERANCE = 1e-13
_MOST_STEPS = 40
_STALL_RATIO = 0.9  # Newton stalls if a step is more than this share of the last one.
_DAMPING_RECOVERY = 1.25
_LEAST_STEP, _LEAST_STALLED_STEP = 1e-14, 1e-12


def solve_round(
    fight: Fight,
    endings: Continuation,
    solver: BatchSolver,
    progress: Callable[[int], object],
    corners: Corners | None,
) -> RoundSolution:
    def value(chances: Floats) -> Floats:
        return np.asarray(chances[WIN] + fight.draw_value * chances[DRAW])

    transitions, games = Transitions(fight), CyclicGames(fight.draw_value, solver)
    payoffs = np.array([value(endings.chances), 1 - value(endings.chances)])
    known = table_from(fight, np.vstack([endings.chances, payoffs - endings.slack]))
    known = known.reshape(len(known), -1)
    x, y = (np.zeros((size, known.shape[1])) for size in transitions.shape)
    places = np.full(known.shape[1], -1)
    links = len(transitions) * (corners.most_pairs if corners else 1)  # For a pair of rungs.
    if corners:
        _check_links(links * max(int(np.bincount(wave.groups).max()) for wave in waves(fight)))
    for whole in waves(fight):
        for wave in whole.parts(_MOST_LINKS_AT_ONCE // links or 1):
            states = transitions.states(wave)
            places[states] = np.arange(len(states))
            cycles = transitions.cycles(wave, known, places)
            places[states] = -1
            # The guess is the mean value beyond the ways out of a state.
            leaves, beyond = cycles.leaves.sum(axis=(0, 1)), value(cycles.ends).sum(axis=(0, 1))
            guess = np.where(leaves > 0, beyond / leaves, fight.draw_value)
            if corners is None:
                x[:, states], y[:, states], known[:, states] = games.solve(cycles, guess)
            else:
                within = corners.stacked(states, transitions.shape)
                *mixes, known[:, states] = games.solve(cycles.within(*within), guess)
                x[:, states], y[:, states] = map(against_rows, within, mixes)
            progress(len(wave.i) * len(fight.modes))
    slack = known[SECURED:]
    slack[:] = np.maximum([value(known), 1 - value(known)] - slack, 0)
    slack.reshape(2, -1, len(fight.modes))[..., ~fight.playable] = 0
    return RoundSolution(known[:SECURED], (x, y), slack, float(slack.sum(axis=0).max()))


def _check_links(count: int) -> None:
    if count > _MOST_CONSTRAINED_LINKS:
        raise InputError(
            f"The outcomes of one cycle, times the pairs of corners that the constraints make, are "
            f"{count:,}, and the limit is {_MOST_CONSTRAINED_LINKS:,}. Constrain fewer moves."
        )


@dataclass(frozen=True, eq=False)
class CyclicGames:
    draw_value: float
    solver: BatchSolver

    def solve(self, cycles: Cycles, guess: Floats) -> tuple[Floats, Floats, Floats]:
        """Return both sides' mixes, and all that is then known of each state."""
        values, best = guess.copy(), _BestMixes(cycles, self.draw_value)
        for timeout in (_FIRST_TIMEOUT, *_FALLING_TIMEOUTS.tolist()):
            if not (unfinished := best.unfinished).any():
                break
            found, *mixes = self._newton(cycles.part(unfinished), values[unfinished], timeout)
            values[unfinished] = found
            if timeout < _CERTIFIED_BELOW:
                leads = found - self.draw_value
                rare, negligible = timeout**0.75, timeout * np.abs(leads) / 100
                where_ahead = [np.where(lead > _GAP, negligible, rare) for lead in (leads, -leads)]
                for floors in ((rare, rare), where_ahead, (negligible, negligible)):
                    still = best.unfinished[unfinished]
                    trimmed = [_above(*pair)[:, still] for pair in zip(mixes, floors, strict=True)]
                    best.offer(best.unfinished, trimmed, values)
        x, y = best.mixes
        return x, y, np.vstack([_chances(cycles, x, y), best.secured])

    def _newton(self, cycles: Cycles, guess: Floats, timeout: float) -> list[Floats]:
        """Return the values and both mixes, by Newton's method, damped where it stalls."""
        values, count = guess.copy(), len(cycles)
        x, y = (np.zeros((size, count)) for size in cycles.leaves.shape[:2])
        live, last, damping = np.arange(count), np.full(count, np.inf), np.ones(count)
        for _ in range(_MOST_STEPS):
            rewards = cycles.ends[WIN] + self.draw_value * cycles.ends[DRAW]
            games = cycles.leads(rewards, values[live])
            x[:, live], y[:, live] = mixes = self.solver.solve(games, _STAGE_TOLERANCE)
            earned = mean(rewards, *mixes) + timeout * self.draw_value
            step = cycles.chain(*mixes, timeout).values(earned, self.draw_value) - values[live]
            size = cycles.largest(np.abs(step))
            stalls = size > _STALL_RATIO * last
            damping = np.where(stalls, damping / 2, np.minimum(_DAMPING_RECOVERY * damping, 1))
            values[live] += damping * step
            goes_on = size > np.where(stalls, _LEAST_STALLED_STEP, max(timeout**2, _LEAST_STEP))
            if not goes_on.any():
                break
            cycles, live = cycles.part(goes_on), live[goes_on]
            last, damping = size[goes_on], damping[goes_on]
        return [values, x, y]


class _BestMixes:
    """Each state's best mixes so far. The better of two proofs, state by state, is a proof too."""

    def __init__(self, cycles: Cycles, draw_value: float) -> None:
        self._cycles, self._draw_value = cycles, draw_value
        self.mixes = [np.zeros((size, len(cycles))) for size in cycles.leaves.shape[:2]]
        self.secured = np.full((2, len(cycles)), -1.0)
        beyond = 1 - cycles.ends[SECURED:].sum(axis=0) / cycles.leaves
        gaps = np.where(cycles.leaves > 0, beyond, 0).max(axis=(0, 1))
        self._allowed = cycles.largest(gaps) + _GAP
        self.unfinished = np.ones(len(cycles), bool)  # By state, and alike within a group.

    def offer(self, states: Mask, mixes: list[Floats], values: Floats) -> None:
        if not states.any():
            return
        part = self._cycles.part(states)
        for side, mix in enumerate(mixes):
            payoffs = secured(part, side, mix, self._draw_value, values[states])
            better = payoffs > self.secured[side, states]
            places = np.flatnonzero(states)[better]
            self.mixes[side][:, places] = mix[:, better]
            self.secured[side, places] = payoffs[better]
        self.unfinished = self._cycles.largest(1 - self.secured.sum(axis=0)) > self._allowed


def _above(mix: Floats, floor: Floats | float) -> Floats:
    kept = np.where(mix > floor, mix, 0)
    return np.asarray(kept / kept.sum(axis=0))


def _chances(cycles: Cycles, x: Floats, y: Floats) -> Floats:
    chain = cycles.chain(x, y)
    ends = enumerate(mean(cycles.ends[:SECURED], x, y))
    chances = np.maximum([chain.values(end, ending == DRAW) for ending, end in ends], 0)
    total = chances.sum(axis=0)
    return np.where(total > 0, chances / total, np.eye(3)[:, [DRAW]])
