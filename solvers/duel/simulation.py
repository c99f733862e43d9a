"""Play a duel out at random, from the strategies and the rules but none of the solved values."""

from statistics import NormalDist

import numpy as np

from evenhand.problems.duel.fight import DRAW, Fight, Score
from evenhand.problems.duel.modes import reached
from evenhand.problems.numeric import Ints, Mask
from evenhand.solvers.duel.rounds import FightSolution
from evenhand.solvers.duel.solution import RoundSolution

CONFIDENCE = 0.95
_FIGHTS_AT_ONCE = 20_000
# These count the steps since the hit points were at a new low.
_STEPS_BEFORE_STALL_CHECK, _MOST_IDLE_STEPS = 100, 10_000


def play_out(solution: FightSolution, fights: int, rng: np.random.Generator) -> tuple[Ints, int]:
    """Count wins, draws and losses. Also count those of the draws that were only called off."""
    fight, counts, called_off = solution.fight, np.zeros(3, np.int64), 0
    for first in range(0, fights, _FIGHTS_AT_ONCE):
        starts: dict[Score, list[Ints]] = {score: [np.zeros(0, np.int64)] for score in fight.scores}
        starts[0, 0].append(np.full(min(_FIGHTS_AT_ONCE, fights - first), fight.start_mode))
        for score in fight.scores:
            states = fight.at_full_hp(np.concatenate(starts[score]))
            ends, unfinished = _play_round(fight, solution.rounds[score], states, rng)
            counts[DRAW] += len(states) - len(ends)
            called_off += unfinished
            for ending in range(3):
                modes = ends[fight.endings(ends) == ending] % len(fight.modes)
                if isinstance(following := fight.following(score, ending), int):
                    counts[following] += len(modes)
                else:
                    starts[following].append(fight.restarts[modes])
    return counts, called_off


def _play_round(
    fight: Fight, solved: RoundSolution, states: Ints, rng: np.random.Generator
) -> tuple[Ints, int]:
    """Return the last states of the rounds that end, and how many might still have ended."""
    ends, unfinished = [states[:0]], 0
    lowest, idle = np.full(len(states), sum(fight.size)), np.zeros(len(states), np.int64)
    while len(states):
        states = _step(fight, solved, states, rng)
        if (suspects := (idle == _STEPS_BEFORE_STALL_CHECK) & (states >= 0)).any():
            can_end = _can_end(fight, solved, states[suspects])
            states[suspects] = np.where(can_end, states[suspects], -1)
        states, lowest, idle = (one[states >= 0] for one in (states, lowest, idle))
        i, j, _ = np.unravel_index(states, fight.shape)
        idle, lowest = np.where(i + j < lowest, 0, idle + 1), np.minimum(lowest, i + j)
        has_ended, is_idle = (i == 0) | (j == 0), idle > _MOST_IDLE_STEPS + len(fight.modes)
        ends.append(states[has_ended])
        unfinished += int((is_idle & ~has_ended).sum())
        states, lowest, idle = (one[~has_ended & ~is_idle] for one in (states, lowest, idle))
    return np.concatenate(ends), unfinished


def _can_end(fight: Fight, solved: RoundSolution, states: Ints) -> Mask:
    """Whether the strategies leave any way from each of these states to the end of the round."""
    seen = fresh = np.unique(states)
    steps = []
    while len(fresh := fresh[fight.endings(fresh) < 0]):
        found = []
        for menu, places in fight.by_menu(fresh):
            own = fresh[places]
            pairs = np.array(np.broadcast_arrays(fight.after(menu, own), own))
            found.append(pairs[:, solved.effects(menu, own) > 0])
        steps += found
        fresh = np.setdiff1d(np.hstack(found)[0], seen)
        seen = np.union1d(seen, fresh)
    backwards = np.searchsorted(seen, np.hstack([np.zeros((2, 0), np.int64), *steps]))
    return reached(backwards, fight.endings(seen) >= 0)[np.searchsorted(seen, states)]


def _step(fight: Fight, solved: RoundSolution, states: Ints, rng: np.random.Generator) -> Ints:
    """Draw the next state that differs, or −1 where none ever will."""
    following = np.full(len(states), -1)
    for menu, places in fight.by_menu(states):
        distinct, copies = np.unique(states[places], return_inverse=True)
        after = fight.after(menu, distinct)
        running = (solved.effects(menu, distinct) * (after != distinct)).cumsum(axis=0)
        goes_on = running[-1, copies] > 0
        places, copies = places[goes_on], copies[goes_on]
        picks = (running[:, copies] <= rng.random(len(copies)) * running[-1, copies]).sum(axis=0)
        following[places] = after[picks, copies]
    return following


def wilson_interval(mean: float, count: int) -> tuple[float, float]:
    """Return Wilson's score interval. Draws lower the variance, and so make it cautious."""
    spread = NormalDist().inv_cdf((1 + CONFIDENCE) / 2) ** 2 / count
    middle, reach = mean + spread / 2, (spread * mean * (1 - mean) + spread**2 / 4) ** 0.5
    return max((middle - reach) / (1 + spread), 0.0), min((middle + reach) / (1 + spread), 1.0)
