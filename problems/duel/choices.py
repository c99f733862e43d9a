"""What bans and fixed mixes leave a fighter to choose from."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.duel.duel import Duel, moves_of
from evenhand.problems.duel.situations import Situation, in_situation
from evenhand.problems.errors import InputError, errors_about
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.weights import Weights, target_mix

FixedMix: TypeAlias = Weights | Mapping[str, Weights]
SIDE_NAMES = ("row", "column")


@dataclass(frozen=True, eq=False)
class StateChoices:
    """What each side may choose from at a state. Each row of a matrix is one mix of moves."""

    rows: Floats
    cols: Floats

    def of(self, side: int) -> Floats:
        return (self.rows, self.cols)[side]

    @property
    def needs_lp(self) -> bool:
        return len(self.rows) > 1 and len(self.cols) > 1


@dataclass(frozen=True, eq=False)
class Style:
    """How one fighter is restricted. The default is not at all."""

    banned: frozenset[tuple[str, str]] = frozenset()  # Situations and moves.
    mixes: Mapping[str, Floats] = field(default_factory=dict)  # By situation, over its moves.

    @classmethod
    def of(cls, duel: Duel, side: int, mix: FixedMix | None, ban: Iterable[str] = ()) -> "Style":
        banned = frozenset(pair for name in ban for pair in _moves_called(name, duel, side))
        if banned and mix is not None:
            raise InputError("A fixed row mix leaves nothing to ban. Give the move 0 in the mix.")
        return cls(banned, {} if mix is None else _mixes(mix, duel, side))

    def allows(self, situation: Situation, side: int) -> Mask:
        return np.array([(situation.name, one) not in self.banned for one in situation.moves(side)])

    def choices(self, situation: Situation, legal: Mask) -> Floats:
        """The mixes to choose from: each legal move, or the fixed mix over the legal moves."""
        if situation.name not in self.mixes or legal.sum() == 1:
            return np.asarray(np.eye(len(legal))[legal])
        weights = self.mixes[situation.name] * legal
        return weights[None] / weights.sum() if weights.any() else np.zeros((0, len(legal)))


def _moves_called(name: str, duel: Duel, side: int) -> list[tuple[str, str]]:
    """The (situation, move) pairs that a name means. `situation:move` means only one."""
    pairs = [(one.name, move) for one in duel._situations for move in one.moves(side)]
    if found := [pair for pair in pairs if name in (pair[1], ":".join(pair))]:
        return found
    known = list(map(":".join, pairs)) if ":" in str(name) else moves_of(duel, side)
    return [pairs[position(name, known, f"{SIDE_NAMES[side]} move")]]


def _mixes(mix: Any, duel: Duel, side: int) -> dict[str, Floats]:
    what = f"{SIDE_NAMES[side]} move"
    given = dict(mix) if isinstance(mix, Mapping) else {}
    if given and all(np.iterable(one) and not isinstance(one, str) for one in given.values()):
        named = [duel._situations[position(name, duel.situations, "situation")] for name in given]
        return {one.name: _mix_in(one, given[one.name], side, what) for one in named}
    moves = moves_of(duel, side)
    weights = dict(zip(moves, target_mix(mix, moves, what), strict=True))
    return {one.name: np.array([weights[x] for x in one.moves(side)]) for one in duel._situations}


def _mix_in(situation: Situation, weights: Weights, side: int, what: str) -> Floats:
    with errors_about(f"The mix{in_situation(situation.name)}"):
        return target_mix(weights, situation.moves(side), what)
