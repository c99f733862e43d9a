"""The matches of a log, with every member of both sides."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.numeric import Floats, Ints

NOBODY = -1  # An empty slot, or a player who is not known.


@dataclass(frozen=True, kw_only=True, eq=False)
class Matches:
    """The arrays have an entry for each match, or for several games between the same sides.

    A duel has one slot a side. In a record against the field, the second side is empty.

    Attributes:
        names: The strategies, in the order of the game's rows and then of any other columns.
        members: By entry, side and slot, the strategy's place in `names`, or `NOBODY`. A side may
            hold several copies of one.
        results: The games that the first side won, lost and drew, in three columns.
        players: Shaped like `members`: who played each slot, numbered from 0, or `NOBODY`.
        ratings: Shaped like `members`, as the log has them. NaN is a missing one.
        is_ordered: Whether the order of the sides means anything. In a log of winners and losers
            it does not, and no edge of the first side can be learned.
    """

    names: tuple[str, ...]
    members: Ints
    results: Floats
    players: Ints | None = None
    ratings: Floats | None = None
    is_ordered: bool = True

    @property
    def team_size(self) -> int:
        """The most strategies on a side."""
        return int(self.members.shape[2])

    @cached_property
    def records(self) -> Floats:
        """For each strategy, the games that its side won, lost and drew. Each copy counts."""
        size = len(self.names)
        records = np.zeros((size + 1, 3))  # The first row takes the empty slots.
        for side, results in enumerate((self.results, self.results[:, [1, 0, 2]])):
            for slot in self.members[:, side].T:
                for outcome, games in enumerate(results.T):
                    records[:, outcome] += np.bincount(slot - NOBODY, games, size + 1)
        return records[1:]
