"""The matches of a log, with every member of both sides."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from evenhand.problems.numeric import Floats, Ints, Mask

NOBODY = -1  # An empty slot, or a player who is not known.
_ABSENT = -2
_BY_SLOT = ("members", "players", "ratings")


@dataclass(frozen=True, kw_only=True, eq=False)
class Matches:
    """The arrays have an entry for each match, or for several games between the same sides.

    A duel has one slot a side. In a record against the field, the second side is empty.

    Attributes:
        names: The strategies, in the order of the game's rows and then of any other columns.
        members: By entry, side and slot, the strategy's place in `names`, or `NOBODY`. A side may
            hold several copies of one.
        results: The games that the first side won, lost and drew, in three columns.
        players: Shaped like `members`: who played each slot, numbered from 0, or `NOBODY`. One who
            played a whole deck is in its first slot.
        ratings: Shaped like `members`, as the log has them. NaN is a missing one.
        is_ordered: Whether the order of the sides means anything. In a log of winners and losers
            it does not, and no edge of the first side can be learned.
        patches, patch_names: If the log has several patches, each entry's place among their names,
            which begin with the oldest.
        has_assumed_games: Whether the table had only win rates, so that `results` only stand for
            how finely those are written.
    """

    names: tuple[str, ...]
    members: Ints
    results: Floats
    players: Ints | None = None
    ratings: Floats | None = None
    is_ordered: bool = True
    patches: Ints | None = None
    patch_names: tuple[str, ...] = ()
    has_assumed_games: bool = False

    @property
    def team_size(self) -> int:
        """The most strategies on a side."""
        return int(self.members.shape[2])

    @cached_property
    def is_of_records(self) -> bool:
        return bool((self.members[:, 1] == NOBODY).all())

    @property
    def is_of_duels(self) -> bool:
        return self.team_size == 1 and not self.is_of_records

    @cached_property
    def latest(self) -> Self:
        """The matches of the last patch."""
        if self.patches is None:
            return self
        last = self.patches.max()
        return replace(self.only(self.patches == last), patch_names=self.patch_names[: last + 1])

    def only(self, kept: Mask) -> Self:
        if kept.all():
            return self
        arrays = {name: getattr(self, name) for name in ("results", "patches", *_BY_SLOT)}
        changes: dict[str, Any] = {x: one[kept] for x, one in arrays.items() if one is not None}
        return replace(self, **changes)

    def among(self, names: Sequence[str]) -> Self:
        """Number the strategies by these names, and drop the entries that have another."""
        return self if tuple(names) == self.names else self._numbered([names, names], 0, names)

    def between(self, rows: Sequence[str], cols: Sequence[str], names: Sequence[str]) -> Self:
        """As `among`, where the sides have rosters of their own. `names` are those of both."""
        return self._numbered([rows, cols], len(rows), names)

    def _numbered(self, sides: list[Sequence[str]], offset: int, names: Sequence[str]) -> Self:
        members = np.empty(self.members.shape, np.int32)
        for side, roster in enumerate(sides):
            places = {name: k + side * offset for k, name in enumerate(roster)}
            numbers = np.array([*(places.get(name, _ABSENT) for name in self.names), NOBODY])
            members[:, side] = numbers[self.members[:, side]]
        numbered = replace(self, names=tuple(names), members=members)
        return numbered.only((members != _ABSENT).all(axis=(1, 2)))

    def packed(self) -> Self:
        """Move each side's members to its first slots, and drop the slots that none needs."""
        is_empty = self.members == NOBODY
        if not is_empty.any() or self.team_size == 1:
            return self
        order = np.argsort(is_empty, axis=2, kind="stable")[:, :, : (~is_empty).sum(axis=2).max()]
        arrays = {name: one for name in _BY_SLOT if (one := getattr(self, name)) is not None}
        changes: dict[str, Any] = {
            x: np.take_along_axis(one, order, 2) for x, one in arrays.items()
        }
        return replace(self, **changes)

    @cached_property
    def records(self) -> Floats:
        """For each strategy, the games that its side won, lost and drew. Each copy counts."""
        size = len(self.names)
        records = np.zeros((size + 1, 3))  # The first row takes the empty slots.
        for side, results in enumerate((self.results, self.results[:, [1, 0, 2]])):
            outcomes = np.ascontiguousarray(results.T)
            for slot in self.members[:, side].T:
                places = slot.astype(np.intp) - NOBODY
                for outcome, games in enumerate(outcomes):
                    records[:, outcome] += np.bincount(places, games, size + 1)
        return records[1:]


def from_the_other_side(counts: Floats) -> Floats:
    """One roster's games won, lost and drawn, as each opponent would record them."""
    return counts.swapaxes(0, 1)[..., [1, 0, 2]]
