"""Constraints at each state of a duel, as the corners of the mixes that they allow.

The allowed mixes are the mixes of those corners. So a stage game within constraints is a plain
stage game with the corners for moves, and keeps its precision, its stand-offs and its certificate.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from evenhand.problems.duel.choices import Choices
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.play_constraints import (
    SIDE_WORDS,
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
    entries: Ints  # Indexed by the hit points, from 0.

    @classmethod
    def of(
        cls, names: Names, hp: tuple[int, int], stated_at: Callable[[int, int], Stated]
    ) -> "StateConstraints":
        numbers: dict[Stated, int] = {}
        entries = np.zeros((hp[0] + 1, hp[1] + 1), np.intp)
        for h1 in range(1, hp[0] + 1):
            for h2 in range(1, hp[1] + 1):
                entries[h1, h2] = numbers.setdefault(stated_at(h1, h2), len(numbers))
        return cls(names, list(numbers), entries)

    def at(self, h1: int, h2: int) -> Stated:
        return self.distinct[int(self.entries[h1, h2])]


@dataclass(frozen=True, eq=False)
class Corners:
    """Each state's corners, as mixes of the `choices` that bans and fixed mixes leave."""

    constraints: StateConstraints
    choices: Choices
    settings: Settings
    _known: dict[tuple[Side, Stated], Floats] = field(default_factory=dict)

    def most_pairs(self) -> int:
        """The cells of the largest stage game. This finds all corners, and so any conflict."""
        entries = self.constraints.entries[1:, 1:]
        firsts = np.unravel_index(np.unique(entries, return_index=True)[1], entries.shape)
        states = [(int(h1) + 1, int(h2) + 1) for h1, h2 in zip(*firsts, strict=True)]
        height = max(len(self._of("row", *state)) for state in states)
        return height * max(len(self._of("col", *state)) for state in states)

    def stacked(self, side: Side, h1: Ints, h2: Ints) -> Floats:
        """`[corner, choice, state]`. A state that has fewer corners than others repeats some."""
        _, firsts, copies = np.unique(
            self.constraints.entries[h1, h2], return_index=True, return_inverse=True
        )
        found = [self._of(side, int(h1[k]), int(h2[k])) for k in firsts]
        each = np.arange(max(map(len, found)))
        return np.stack([corners[each % len(corners)] for corners in found], axis=-1)[..., copies]

    def _of(self, side: Side, h1: int, h2: int) -> Floats:
        stated = tuple(one for one in self.constraints.at(h1, h2) if one.side == side)
        if (side, stated) in self._known:
            return self._known[side, stated]
        allowed = AllowedMixes.of(side, self.constraints.names, stated)
        choices = self.choices.rows if side == "row" else self.choices.cols
        corners = _corners(allowed.lines @ choices.T, allowed.sizes @ choices.T, side)
        if not len(corners):
            where = f" at {h1} against {h2} hit points"
            if len(choices) < choices.shape[1]:
                where += ", given its fixed mix or banned moves"
            check_some_mix(side, allowed, self.settings, choices, where)
            raise SolverError(f"The constraints{where} hold only within rounding. Loosen them.")
        self._known[side, stated] = corners
        return corners


def _corners(lines: Floats, sizes: Floats, side: Side) -> Floats:
    """Cut the pure strategies' simplex by each line in turn (the double description method)."""
    count = lines.shape[1]
    corners, tight = np.eye(count), 1 - np.eye(count)  # Which faces each corner lies on.
    for line, size in zip(lines, sizes, strict=True):
        excess = corners @ line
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
