"""Solve a round with situations, resources or healing, one wave of hit points at a time."""

from collections.abc import Callable

import numpy as np

from evenhand.problems.duel.fight import DRAW, WIN, Fight
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.solvers.duel.corners import Corners
from evenhand.solvers.duel.cycles import SECURED, Transitions
from evenhand.solvers.duel.cyclic_games import CyclicGames
from evenhand.solvers.duel.solution import Continuation, RoundSolution, table_from
from evenhand.solvers.duel.waves import waves
from evenhand.solvers.nash.batch import BatchSolver
from evenhand.solvers.nash.certificate import against_rows

_MOST_LINKS_AT_ONCE = 2**19
_MOST_CONSTRAINED_LINKS = 50_000_000


def solve_round(
    fight: Fight,
    endings: Continuation,
    solver: BatchSolver,
    progress: Callable[[int], object],
    corners: Corners | None = None,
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
