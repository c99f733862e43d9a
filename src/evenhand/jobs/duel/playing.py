"""Playing a solved duel as the row fighter, one exchange at a time."""

from dataclasses import dataclass, replace
from itertools import compress
from typing import NamedTuple

import numpy as np

from evenhand.jobs.duel.result import DuelResult
from evenhand.problems.duel.fight import DRAW, WIN, Fight, Score
from evenhand.problems.duel.modes import Menu
from evenhand.problems.numeric import Floats

VERDICTS = ("You win the {}.", "A draw.", "You lose the {}.")  # By the ending.


@dataclass(frozen=True)
class Position:
    """Where a fight stands. A state rounds the hit points to those that damages tell apart."""

    state: int
    hp: tuple[int, ...]
    score: Score


class Move(NamedTuple):
    place: int  # Among the situation's moves.
    name: str
    best_rate: float


class Sparring:
    """A fight against the column fighter's solved or fixed mixes."""

    def __init__(self, result: DuelResult) -> None:
        self.fight: Fight = result._solution.fight
        self._rounds = result._solution.rounds

    def start(self) -> Position:
        return self._new_round(self.fight.start_mode, (0, 0))

    def place(self, position: Position) -> str:
        """The situation and the resources in words, or nothing in a plain duel."""
        return self.fight.modes.in_words(self._mode(position.state))

    def moves(self, position: Position) -> list[Move]:
        """The player's legal moves."""
        menu = self._menu(position.state)
        rates = self._rates(position, 0).tolist()
        every = map(Move, range(len(rates)), menu.situation.row_moves, rates)
        return list(compress(every, menu.legal[0]))

    def chance_to_win(self, position: Position) -> float:
        return float(self._rounds[position.score].chances[WIN, position.state])

    def exchange(
        self, position: Position, move: int, rng: np.random.Generator
    ) -> tuple[Position, str]:
        """Draw the opponent's move and the outcome. Returns what follows, and it in words."""
        menu, reply = self._menu(position.state), self._rates(position, 1)
        table, after = menu.situation, self.fight.after(menu, np.array([position.state]))[:, 0]
        answer = rng.choice(len(reply), p=reply)
        effect = rng.choice(len(after), p=table.probabilities[move, answer])
        hp, damages = np.array(position.hp), table.damages[effect]
        left = np.clip(hp - damages, 0, self.fight.hp)
        events = _in_words(*np.where(left > 0, hp - left, damages).tolist())
        return (
            replace(position, state=int(after[effect]), hp=tuple(left.tolist())),
            f"{table.row_moves[move]} against {table.col_moves[answer]}: {events}.",
        )

    def is_over(self, position: Position) -> bool:
        return bool(self.fight.endings(np.array(position.state)) >= 0)

    def is_stuck(self, position: Position) -> bool:
        """Whether no play of the player's ends the round against this opponent."""
        modes = len(self.fight.modes)
        seen, waiting = {position.state}, [position.state]
        while waiting:
            here = replace(position, state=waiting.pop())
            menu = self._menu(here.state)
            chances = self._rates(here, 1) @ menu.situation.probabilities
            is_possible = chances[menu.legal[0]].any(axis=0)
            after = self.fight.after(menu, np.array([here.state]))[is_possible, 0]
            if (after // modes != position.state // modes).any():
                return False
            waiting += set(after.tolist()) - seen
            seen.update(waiting)
        return True

    def outcome(self, position: Position) -> tuple[int, Position | int]:
        """How a round that is over or stuck ended; and the next round, or how the fight ended."""
        if not self.is_over(position):
            return DRAW, DRAW
        ending = int(self.fight.endings(np.array(position.state)))
        following = self.fight.following(position.score, ending)
        if isinstance(following, int):
            return ending, following
        mode = int(self.fight.restarts[self._mode(position.state)])
        return ending, self._new_round(mode, following)

    def _new_round(self, mode: int, score: Score) -> Position:
        return Position(int(self.fight.at_full_hp(mode)), tuple(self.fight.hp), score)

    def _mode(self, state: int) -> int:
        return state % len(self.fight.modes)

    def _menu(self, state: int) -> Menu:
        return self.fight.menu(self._mode(state))

    def _rates(self, position: Position, side: int) -> Floats:
        menu, here = self._menu(position.state), np.array([position.state])
        return self._rounds[position.score].rates(menu, side, here)[:, 0]


def _in_words(taken: int, dealt: int) -> str:
    events = {
        f"you deal {dealt}": dealt > 0,
        f"you take {taken}": taken > 0,
        f"you regain {-taken}": taken < 0,
        f"your opponent regains {-dealt}": dealt < 0,
    }
    return " and ".join(compress(events, events.values())) or "nobody is hurt"
