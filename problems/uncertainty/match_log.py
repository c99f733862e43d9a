"""A log of games, with what it says about who played them."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from evenhand.problems.numeric import Floats, Ints, Mask


@dataclass(frozen=True, kw_only=True, eq=False)
class MatchLog:
    """The arrays have one entry for each line of the log. Mirror matches are lines too.

    Attributes:
        names: The characters of both sides, as the chart names them after any renaming.
        first, second: Each side's character, as its place in `names`.
        wins: The games that the first side won. A draw is half a win.
        games: All the games of the line, which is usually 1.
        ratings: The first and the second side's rating, in two columns. NaN is a missing one.
        players: The first and the second side's player, in two columns. They are numbered from 0,
            and −1 is a missing one.
        is_ordered: Whether the order of the sides means anything. In a log of winners and losers
            it does not, and no edge of the first player can be learned.
    """

    names: tuple[str, ...]
    first: Ints
    second: Ints
    wins: Floats
    games: Floats
    ratings: Floats | None = None
    players: Ints | None = None
    is_ordered: bool = True

    def lines(self, kept: Mask) -> Self:
        """Keep only these lines."""
        if kept.all():
            return self
        arrays = {name: one for name, one in vars(self).items() if isinstance(one, np.ndarray)}
        changes: dict[str, Any] = {name: array[kept] for name, array in arrays.items()}
        return replace(self, **changes)
