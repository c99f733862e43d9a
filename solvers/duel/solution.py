"""The solved states of one round."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from evenhand.problems.duel.fight import DRAW, LOSS, WIN, Fight
from evenhand.problems.duel.modes import Menu
from evenhand.problems.numeric import Floats, Ints


class Continuation(NamedTuple):
    """What follows the end of a round, by how it ended and in which mode."""

    chances: Floats  # [win, draw or loss of the fight, ending, mode]
    slack: Floats  # [below or above the value, ending, mode]


@dataclass(frozen=True, eq=False)
class RoundSolution:
    """Tables whose last axis is the state. The chances are those of the whole fight."""

    chances: Floats  # Of a win, a draw and a loss.
    mixes: tuple[Floats, Floats]  # Over each side's choices.
    slack: Floats  # How far below the value, and above it, a best response may take the payoff.
    gap: float
    holds: bool = True
    near_optimal_states: int = 0
    underflowed_states: int = 0

    def values(self, draw_value: float, states: Any = slice(None)) -> Floats:
        return np.asarray(self.chances[WIN, states] + draw_value * self.chances[DRAW, states])

    def interval(self, draw_value: float, state: int) -> tuple[float, float]:
        value, (below, above) = self.values(draw_value, state), self.slack[:, state]
        return max(float(value - below), 0.0), min(float(value + above), 1.0)

    def rates(self, menu: Menu, side: int, states: Ints) -> Floats:
        """Return the play rates, as `[move of the menu's situation, state]`."""
        mixes, choices = self.mixes[side], menu.choices.of(side)
        return np.asarray(choices[np.arange(len(mixes)) % len(choices)].T @ mixes[:, states])

    def effects(self, menu: Menu, states: Ints) -> Floats:
        """Return the chance of each effect in one exchange, as `[effect, state]`."""
        x, y = self.rates(menu, 0, states), self.rates(menu, 1, states)
        table = menu.situation.probabilities
        return table.reshape(-1, table.shape[2]).T @ (x[:, None] * y).reshape(-1, len(states))


def table_from(fight: Fight, ends: Floats) -> Floats:
    """Return a table `[k, *fight.shape]` that has `ends[k, ending, mode]` on rung 0."""
    table = np.zeros((len(ends), *fight.shape))
    table[:, 1:, 0], table[:, 0, 1:] = ends[:, None, WIN], ends[:, None, LOSS]
    table[:, 0, 0] = ends[:, DRAW]
    return table
