"""The limit that gives the handicaps to the elements of strategies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.numeric import to_positive


@dataclass(frozen=True)
class Elements(Limit):
    """Give the handicaps to the elements of which strategies are made, such as types or cards.

    The other limits then apply to the elements. A strategy that holds `n[e]` of each element `e`
    gets the handicap `h`::

        h − u = Σ n[e]·(h[e] − u)
        h / u = Π (h[e] / u)^n[e]    for ratios

    Args:
        table: For each strategy, a list of its elements or a dict of their counts. A strategy
            that is left out may be an element of that name.
        side: "row" or "col". The default is each side that the table covers.
        notes: How the table was read. Results repeat them.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> gear = eh.Elements({"A": ["sword", "shield"], "B": ["sword"], "C": ["shield"]})
        >>> result = eh.balance(game, limits=[gear])
        >>> {name: round(h) for name, h in result.elements.items()}
        {'sword': 5, 'shield': 4}
        >>> [round(h) for h in result.row_handicaps]  # They differ as 3, -1 and -2 do.
        [9, 5, 4]
    """

    table: Mapping[str, Iterable[str] | Mapping[str, float]]
    side: str | None = None
    notes: tuple[str, ...] = field(default=(), compare=False, repr=False)

    _flag = ("FILE", "What strategies are made of. Those get the handicaps.")

    def _constraints_on(self, knobs: Knobs) -> tuple[()]:
        if not knobs.are_elements:  # The problem did not make its knobs from this table.
            raise InputError("These variables are not made of elements. Leave the elements out.")
        return ()


def counts_of(elements: Elements) -> dict[str, dict[str, float]]:
    """For each strategy, how often it holds each element."""
    if not isinstance(elements.table, Mapping):
        raise InputError("Give Elements a dict by strategy. Open a file with read_elements().")
    table: dict[str, dict[str, float]] = {}
    for strategy, parts in elements.table.items():
        parts = [parts] if isinstance(parts, str) or not np.iterable(parts) else parts
        counts = table[str(strategy)] = {}
        for part, count in parts.items() if isinstance(parts, Mapping) else [(p, 1) for p in parts]:
            count = to_positive(count, f"The count of {part} in {strategy}")
            counts[str(part)] = counts.get(str(part), 0) + count
    return table
