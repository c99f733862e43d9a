"""A duel with its terms: the hit points, the start, the rounds, and how each side may play.

Tables of states have the shape `(row's rungs, column's rungs, modes)`, and a state is an index into
such a table once it is flattened. The states on rung 0 are the ends of a round.
"""

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from itertools import product
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.duel.choices import Style
from evenhand.problems.duel.duel import Duel, hit_points, is_plain, probability
from evenhand.problems.duel.ladder import Ladder
from evenhand.problems.duel.modes import FATAL, Menu, Modes, damages_in, menus_of, reached
from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key, position
from evenhand.problems.numeric import Ints, Mask, first_true, whole_number
from evenhand.problems.options import option

WIN, DRAW, LOSS = range(3)
Score: TypeAlias = tuple[int, int]
Have: TypeAlias = Mapping[str, tuple[int, int]]

MOST_NUMBERS = 500_000_000  # 4 GB, which is 50 million states with three moves a side.
MOST_CYCLIC_STATES = 10_000_000
MOST_ROUNDS = 20


@dataclass(frozen=True, eq=False)
class Fight:
    duel: Duel
    hp: tuple[int, int]
    draw_value: float
    situation: int  # The start of the first round.
    have: Ints  # [resource, side]
    rounds: int  # The wins that decide the fight.
    carried: Mask  # The resources that last from round to round.
    styles: tuple[Style, Style] = field(default_factory=lambda: (Style(), Style()))
    keeps_every_point: bool = False  # Constraints may depend on the exact hit points.

    @classmethod
    def of(
        cls,
        duel: Duel,
        hp: Any,
        draw_value: Any = 0.5,
        situation: str | None = None,
        have: Have | None = None,
        rounds: Any = 1,
        carry: Iterable[str] = (),
    ) -> "Fight":
        if not isinstance(duel, Duel):
            raise InputError(f"{duel!r} is not a duel. Make one with Duel() or read_duel().")
        rounds = whole_number(rounds, "The number of rounds to win", least=1)
        if rounds > MOST_ROUNDS:
            raise InputError(f"The fight is to {rounds} wins, and the limit is {MOST_ROUNDS}.")
        carried = np.isin(range(len(duel.resources)), [_resource(one, duel) for one in carry])
        if carried.any() and rounds == 1:
            raise InputError(f"One round carries nothing over. Give {option('rounds')} too.")
        hp, draw_value = hit_points(hp), probability(draw_value, "The draw value")
        start = 0 if situation is None else _index_of(situation, duel.situations, "situation")
        held = _held(have, duel, np.zeros((len(duel.resources), 2), np.int64))
        return cls(duel, hp, draw_value, start, held, rounds, carried)

    @cached_property
    def ladders(self) -> tuple[Ladder, Ladder]:
        damages = np.concatenate([damages_in(one, self.duel) for one in self.duel._situations])
        row, col = (
            Ladder.even(hp) if self.keeps_every_point else Ladder.of(hp, own[own < FATAL].tolist())
            for hp, own in zip(self.hp, damages.T, strict=True)
        )
        return row, col

    @cached_property
    def modes(self) -> Modes:
        return Modes.of(self.duel, self.have)

    @cached_property
    def size(self) -> tuple[int, int]:
        return self.ladders[0].top, self.ladders[1].top

    @cached_property
    def shape(self) -> tuple[int, int, int]:
        return self.size[0] + 1, self.size[1] + 1, len(self.modes)

    @property
    def states(self) -> int:
        return math.prod(self.size) * len(self.modes) * self.rounds**2

    def check_size(self, solved_before: int = 0) -> None:
        moves = sum(max(len(one.moves(side)) for one in self.duel._situations) for side in (0, 1))
        most = math.inf if is_plain(self.duel) else MOST_CYCLIC_STATES
        check_states(solved_before + self.states, moves, most)

    @property
    def start_mode(self) -> int:
        return int(self.modes.number(self.situation, self.have))

    def at_full_hp(self, modes: Any) -> Any:
        return np.ravel_multi_index((*self.size, modes), self.shape)

    @cached_property
    def restarts(self) -> Ints:
        """For each mode in which a round ends, that in which the next one starts."""
        return np.asarray(self.modes.number(0, self.modes.held * self.carried[:, None]))

    @property
    def scores(self) -> list[Score]:
        """The scores at which a round is played, in an order in which play only moves forward."""
        return list(product(range(self.rounds), range(self.rounds)))

    def following(self, score: Score, ending: int) -> Score | int:
        """The next score, or how the whole fight ends. A drawn round counts for both."""
        row, col = score[0] + (ending != LOSS), score[1] + (ending != WIN)
        if max(row, col) < self.rounds:
            return row, col
        return DRAW if row == col else WIN if row > col else LOSS

    @cached_property
    def menus(self) -> tuple[Menu, ...]:
        return tuple(menus_of(self.modes, self.styles))

    @cached_property
    def menu_numbers(self) -> Ints:
        numbers = np.zeros(len(self.modes), np.int64)
        for number, menu in enumerate(self.menus):
            numbers[menu.modes] = number
        return numbers

    def menu(self, mode: int) -> Menu:
        return self.menus[int(self.menu_numbers[mode])]

    @cached_property
    def playable(self) -> Mask:
        """The modes from which no play leaves a fighter without a move. The start must be one."""
        stuck = np.array([menu.is_stuck for menu in self.menus])[self.menu_numbers]
        if not stuck.any():
            return ~stuck
        if (mode := first_true(stuck & self.reachable)) is not None:
            raise InputError(self.menu(mode).why_stuck(self.modes, mode))
        return ~reached(self._steps()[::-1], stuck)

    @cached_property
    def reachable(self) -> Mask:
        """The modes to which some play leads from the start, given enough hit points."""
        return reached(self._steps(), np.arange(len(self.modes)) == self.start_mode)

    def _steps(self) -> Ints:
        """`[from or to, step]`: the modes that an exchange, or the end of a round, can join."""
        steps = [menu.steps() for menu in self.menus]
        if self.rounds > 1:
            for menu in self.menus:
                ends = self.restarts[menu.leads_to[menu.probabilities.any(axis=(0, 1))]]
                steps.append(np.array(np.broadcast_arrays(menu.modes, ends)).reshape(2, -1))
        return np.hstack(steps)

    def needs_lp(self) -> bool:
        return any(menu.choices.needs_lp for menu in self.menus if self.playable[menu.modes].any())

    def state(self, h1: int, h2: int, situation: str | None, have: Have | None) -> int:
        """The index of a state. A situation or a resource that is None is as at the start."""
        h1, h2 = hit_points((h1, h2))
        if h1 > self.hp[0] or h2 > self.hp[1]:
            raise InputError(
                f"({h1}, {h2}) is beyond the hit points {self.hp} for which the duel was solved. "
                "Solve it with more."
            )
        names, held = self.duel.situations, _held(have, self.duel, self.have)
        place = self.situation if situation is None else _index_of(situation, names, "situation")
        mode = int(self.modes.number(place, held))
        if (self.modes.held[mode] != held).any() or not self.playable[mode]:
            raise InputError(
                "The fight never comes to that state, so it was not solved. Solve the duel with "
                "that situation and those resources as its start."
            )
        rungs = self.ladders[0].rung(h1), self.ladders[1].rung(h2)
        return int(np.ravel_multi_index((*rungs, mode), self.shape))

    def by_menu(self, states: Ints) -> Iterator[tuple[Menu, Ints]]:
        """Group states by menu. Yield each menu, and the positions of its states in `states`."""
        numbers = self.menu_numbers[states % len(self.modes)]
        order = np.argsort(numbers, kind="stable")
        for places in np.split(order, np.flatnonzero(np.diff(numbers[order])) + 1):
            if len(places):
                yield self.menus[int(numbers[places[0]])], places

    def after(self, menu: Menu, states: Ints) -> Ints:
        """`[effect, state]`: where each effect leads from these states, which share a menu."""
        i, j, modes = np.unravel_index(states, self.shape)
        following = menu.leads_to[:, np.searchsorted(menu.modes, modes)]
        return self.hurt(i, j, menu.damages) + following

    def hurt(self, i: Ints, j: Ints, damages: Ints) -> Ints:
        """`[damage, pair of rungs]`: the state of mode 0 that is left after each damage."""
        i, j = self.ladders[0].after(i, damages[:, :1]), self.ladders[1].after(j, damages[:, 1:])
        return (i * self.shape[1] + j) * self.shape[2]

    def endings(self, states: Ints) -> Ints:
        """`WIN`, `DRAW` or `LOSS`, or −1 where the round goes on."""
        i, j, _ = np.unravel_index(states, self.shape)
        return np.select([(i > 0) & (j > 0), i > 0, j > 0], [-1, WIN, LOSS], DRAW)


def check_states(states: int, moves: int, most: float = math.inf) -> None:
    most = min(most, MOST_NUMBERS // (moves + 4))
    if states > most:
        raise InputError(
            f"This duel has {states:,} states, and the limit with {moves} moves in all is "
            f"{most:,}. Lower the hit points, or round the damages: only hit points that sums of "
            "damages tell apart are states."
        )


def _index_of(name: str, known: Iterable[str], what: str) -> int:
    known = list(known)
    spelling = {name_key(one): one for one in known}
    return position(name if name in known else spelling.get(name_key(str(name)), name), known, what)


def _resource(name: str, duel: Duel) -> int:
    if not duel.resources:
        raise InputError(f"The duel has no resources, and so no {name}. Give its cap first.")
    return _index_of(name, duel.resources, "resource")


def _held(have: Have | None, duel: Duel, default: Ints) -> Ints:
    if have is not None and not isinstance(have, Mapping):
        raise InputError(
            f"Give amounts by name, such as {option('have', {'meter': (3, 0)})}, and not {have!r}."
        )
    held, caps = default.copy(), list(duel.resources.values())
    for name, amounts in (have or {}).items():
        resource = _resource(name, duel)
        if np.shape(amounts) != (2,):
            raise InputError(f"{name} is {amounts!r}. Give both fighters' amounts, such as (1, 0).")
        held[resource] = [whole_number(one, f"An amount of {name}") for one in amounts]
        if held[resource].max() > caps[resource]:
            raise InputError(
                f"A fighter has {held[resource].max()} of {name}, whose cap is {caps[resource]}. "
                "Give less, or raise the cap."
            )
    return held
