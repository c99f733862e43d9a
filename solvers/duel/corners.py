"""Constraints at each state of a duel, as the corners of the mixes that they allow.

The allowed mixes are the mixes of those corners. So a stage game within constraints is a plain
stage game with the corners for moves, and keeps its precision, its stand-offs and its certificate.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress, product
from typing import TypeAlias

import numpy as np

from evenhand.problems.duel.fight import Fight
from evenhand.problems.duel.modes import Menu
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.play_constraints import (
    SIDE_WORDS,
    SIDES,
    AllowedMixes,
    Names,
    PlayConstraint,
    Side,
)
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.conflicts import check_some_mix

Stated: TypeAlias = tuple[PlayConstraint, ...]

MOST_CORNERS = 1_000
_ROUNDING = 1e-14


@dataclass(frozen=True, eq=False)
class StateConstraints:
    """The constraints of every state. States that have the same ones share an entry."""

    names: Names
    distinct: list[Stated]
    entries: Ints  # By state, in a fight that keeps every hit point.

    @classmethod
    def of(
        cls, names: Names, fight: Fight, stated_at: Callable[[int, int, int], Stated]
    ) -> "StateConstraints":
        """Collect `stated_at(hp, hp, mode)` for every mode in which both fighters have a move."""
        numbers: dict[Stated, int] = {}
        entries = np.zeros(fight.shape, np.intp)
        modes = [mode for mode in range(len(fight.modes)) if not fight.menu(mode).is_stuck]
        for place in product(range(1, fight.hp[0] + 1), range(1, fight.hp[1] + 1), modes):
            entries[place] = numbers.setdefault(stated_at(*place), len(numbers))
        return cls(names, list(numbers), entries.ravel())

    def at(self, state: int) -> Stated:
        return self.distinct[int(self.entries[state])]


@dataclass(frozen=True, eq=False)
class Corners:
    """Each state's corners, as mixes of the choices that its menu leaves."""

    constraints: StateConstraints
    fight: Fight
    settings: Settings
    _known: dict[tuple[Side, Stated, Menu], Floats] = field(default_factory=dict)

    @cached_property
    def most_pairs(self) -> int:
        """The cells of the largest stage game. This finds all corners, and so any conflict."""
        every = np.arange(len(self.constraints.entries)).reshape(self.fight.shape)
        states = self._distinct(every[1:, 1:, self.fight.playable].ravel())[0]
        return math.prod(max(len(self._of(side, state)) for state in states) for side in SIDES)

    def stacked(self, states: Ints, shape: Sequence[int]) -> tuple[Floats, Floats]:
        """Return each side's `[corner, choice, state]`, for stage games of this shape.

        A state that has fewer corners than others repeats some.
        """
        firsts, copies = self._distinct(states)

        def of_side(side: Side, choices: int) -> Floats:
            found = [self._of(side, state) for state in firsts]
            table = np.zeros((max(map(len, found)), choices, len(found)))
            for k, corners in enumerate(found):
                table[:, : corners.shape[1], k] = corners[np.arange(len(table)) % len(corners)]
            return table[..., copies]

        return of_side("row", shape[0]), of_side("col", shape[1])

    def _distinct(self, states: Ints) -> tuple[list[int], Ints]:
        """Return one state for each set of constraints and menu, and which each state is like."""
        menus = self.fight.menu_numbers[states % len(self.fight.modes)]
        kinds = self.constraints.entries[states] * len(self.fight.menus) + menus
        _, firsts, copies = np.unique(kinds, return_index=True, return_inverse=True)
        return states[firsts].tolist(), copies

    def _of(self, side: Side, state: int) -> Floats:
        stated = tuple(one for one in self.constraints.at(state) if one.side == side)
        h1, h2, mode = map(int, np.unravel_index(state, self.fight.shape))
        menu, names, k = self.fight.menu(mode), self.constraints.names, SIDES.index(side)
        if (side, stated, menu) in self._known:
            return self._known[side, stated, menu]
        allowed = AllowedMixes.of(side, names, stated)
        choices = menu.choices.of(k) @ np.equal.outer(menu.situation.moves(k), names[side])
        corners = _corners(allowed.matrix @ choices.T, allowed.sizes @ choices.T, side)
        if not len(corners):
            where = f" at {h1} against {h2} hit points{self.fight.modes.in_words(mode)}"
            if len(choices) < menu.legal[k].sum() or self.fight.styles[k].banned:
                where += ", given its fixed mix or banned moves"
            elif len(choices) < choices.shape[1]:
                legal = compress(menu.situation.moves(k), menu.legal[k])
                where += f", where it can play only {listing(legal, last='or')}"
            check_some_mix(side, allowed, self.settings, choices, where)
            raise SolverError(f"The constraints{where} hold only within rounding. Loosen them.")
        self._known[side, stated, menu] = corners
        return corners


def _corners(matrix: Floats, sizes: Floats, side: Side) -> Floats:
    """Return the corners of the mixes with matrix·x ≤ 0, by the double description method."""
    count = matrix.shape[1]
    corners, tight = np.eye(count), 1 - np.eye(count)  # Which faces each corner lies on.
    for constraint, size in zip(matrix, sizes, strict=True):
        excess = corners @ constraint
        excess[np.abs(excess) <= _ROUNDING * (corners @ size)] = 0
        kept, inside = excess <= 0, np.flatnonzero(excess < 0)
        new_corners, new_tight = [corners[kept]], [np.c_[tight[kept], excess[kept] == 0]]
        for out in np.flatnonzero(excess > 0):
            shared = tight[inside] * tight[out]
            near = shared.sum(axis=1) >= count - 2
            shared, ends = shared[near], inside[near]
            # Two corners span an edge if no third lies on all the faces that they share.
            is_edge = (shared @ (1 - tight).T == 0).sum(axis=1) == 2
            shared, ends = shared[is_edge], ends[is_edge]
            cuts = excess[out] * corners[ends] - excess[ends, None] * corners[out]
            new_corners.append(cuts / cuts.sum(axis=1, keepdims=True))
            new_tight.append(np.c_[shared, np.ones(len(ends))])
        corners, tight = np.vstack(new_corners), np.vstack(new_tight)
        if len(corners) > MOST_CORNERS:
            raise InputError(
                f"The constraints cut the {SIDE_WORDS[side]} fighter's mixes to a shape with over "
                f"{MOST_CORNERS:,} corners, which is too many for a duel. Constrain fewer moves."
            )
    return corners
