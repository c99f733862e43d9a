"""A hit-point duel: what can happen when two moves meet."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeVar

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import (
    LARGEST_WHOLE,
    Floats,
    Ints,
    read_only,
    to_number,
    whole_number,
)

_SUM_TOLERANCE = 1e-6
_Points = TypeVar("_Points", int, Ints)


class Outcome(NamedTuple):
    move: str
    opponent_move: str
    weight: float  # A probability, or in a log a count.
    taken: int
    dealt: int


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Duel:
    """Two fighters who choose a move at the same moment, until one has no hit points left.

    Args:
        outcomes: Rows of `(move, opponent_move, probability, damage_taken, damage_dealt)`, or a
            dict from `(move, opponent_move)` to a list of the other three. Damage is seen from
            the row fighter. Every pair of moves needs outcomes whose probabilities sum to 1.

    Attributes:
        row_moves, col_moves: The two fighters' moves, in the order of first mention.
        damages: The distinct pairs of damage taken and dealt.
        probabilities: The chance of each of `damages`, by row move and column move.
        notes: How the table was read.

    Raises:
        InputError: A row is malformed, a pair of moves has no outcome, or its probabilities don't
            sum to 1.

    Example:
        >>> import evenhand as eh
        >>> duel = eh.Duel([("swing", "swing", 0.6, 0, 1), ("swing", "swing", 0.4, 1, 0)])
        >>> duel.damages.tolist(), duel.probabilities.round(3).tolist()
        ([[0, 1], [1, 0]], [[[0.6, 0.4]]])
        >>> round(eh.solve_duel(duel, hp=(1, 2)).win, 3)  # Two hits in a row.
        0.36
    """

    row_moves: tuple[str, ...]
    col_moves: tuple[str, ...]
    damages: Ints
    probabilities: Floats
    notes: tuple[str, ...]

    def __init__(
        self, outcomes: Iterable[Sequence[Any]] | Mapping[tuple[str, str], Iterable[Sequence[Any]]]
    ) -> None:
        if isinstance(outcomes, Mapping):
            outcomes = _rows_of(outcomes)
        fields = "move, opponent_move, probability, damage_taken, damage_dealt"
        checked = [outcome(where, *row) for where, row in _numbered(outcomes, (5,), f"({fields})")]
        vars(self).update(vars(tabulated(checked, is_log=False)))

    @staticmethod
    def from_log(exchanges: Iterable[Sequence[Any]]) -> "Duel":
        """Estimate the probabilities as the shares of observed exchanges.

        Args:
            exchanges: Rows of `(move, opponent_move, damage_taken, damage_dealt)`, each with an
                optional count at its end. Every pair of moves must have been seen.

        Returns:
            A `Duel`, whose notes name the pair that was seen least.

        Raises:
            InputError: A row is malformed, or a pair of moves was never seen.

        Example:
            >>> import evenhand as eh
            >>> duel = eh.Duel.from_log([("jab", "jab", 0, 1, 3), ("jab", "jab", 1, 0)])
            >>> duel.probabilities.round(3).tolist()
            [[[0.75, 0.25]]]
        """
        form = "(move, opponent_move, damage_taken, damage_dealt), with an optional count"
        checked = [
            outcome(where, row[0], row[1], row[4] if len(row) == 5 else 1, row[2], row[3], "count")
            for where, row in _numbered(exchanges, (4, 5), form)
        ]
        return tabulated(checked, is_log=True)

    def __repr__(self) -> str:
        return f"<Duel: {listing(self.row_moves, 4)} against {listing(self.col_moves, 4)}>"


@dataclass(frozen=True, eq=False)
class Choices:
    """What each side may choose from at a state. A choice is a mix of moves, one a line."""

    rows: Floats
    cols: Floats

    @property
    def needs_lp(self) -> bool:
        return len(self.rows) > 1 and len(self.cols) > 1

    def probabilities(self, duel: Duel) -> Floats:
        """The duel's table, with these choices in the place of its moves."""
        return self.cols @ np.tensordot(self.rows, duel.probabilities, axes=1)


def outcome(
    where: str,
    move: object,
    opponent_move: object,
    weight: object,
    taken: object,
    dealt: object,
    weight_name: str = "probability",
) -> Outcome:
    """Check one row of a table. `where` is what messages call it."""
    move, opponent_move = str(move).strip(), str(opponent_move).strip()
    if not move or not opponent_move:
        raise InputError(f"{where} leaves a move blank. Name both moves on every row.")
    where = f"{where} ({move} against {opponent_move})"
    if weight_name == "count":
        weight = float(whole_number(weight, f"{where}: count"))
    elif not 0 <= (weight := to_number(weight, f"{where}: probability")) <= 1:
        raise InputError(f"{where}: probability is {weight:g}. Give a number from 0 to 1.")
    return Outcome(
        move,
        opponent_move,
        weight,
        whole_number(taken, f"{where}: damage_taken"),
        whole_number(dealt, f"{where}: damage_dealt"),
    )


def hit_points(hp: Any, what: str = "hp") -> tuple[int, int]:
    if isinstance(hp, str) or not np.iterable(hp) or len(hp := tuple(hp)) != 2:
        raise InputError(f"{what} is {hp!r}. Give both fighters' hit points, such as (6, 6).")
    return (
        whole_number(hp[0], f"The row fighter's {what}", least=1),
        whole_number(hp[1], f"The column fighter's {what}", least=1),
    )


def tabulated(outcomes: Sequence[Outcome], is_log: bool, notes: Iterable[str] = ()) -> Duel:
    if not outcomes:
        raise InputError("The table has no outcomes. Give at least one row.")
    rows = {move: i for i, move in enumerate(dict.fromkeys(row.move for row in outcomes))}
    cols = {move: j for j, move in enumerate(dict.fromkeys(row.opponent_move for row in outcomes))}
    totals: dict[tuple[str, str], float] = defaultdict(float)
    for row in outcomes:
        totals[row.move, row.opponent_move] += row.weight
    notes = [*notes, *(_check_log if is_log else _check_table)(rows, cols, totals)]

    possible = [row for row in outcomes if row.weight > 0]
    damages = sorted({(row.taken, row.dealt) for row in possible})
    index = {damage: k for k, damage in enumerate(damages)}
    weights = np.zeros((len(rows), len(cols), len(damages)))
    for row in possible:
        weights[rows[row.move], cols[row.opponent_move], index[row.taken, row.dealt]] += row.weight
    duel = object.__new__(Duel)  # Duel() calls this function, so it can't be used here.
    vars(duel).update(
        row_moves=tuple(rows),
        col_moves=tuple(cols),
        damages=np.array(damages, np.int64),
        probabilities=read_only(weights / weights.sum(axis=2, keepdims=True)),
        notes=tuple(notes),
    )
    duel.damages.flags.writeable = False
    return duel


def one_hit_duel(hit_chance: object) -> Duel:
    """The simple fight: in each exchange one fighter or the other loses one hit point."""
    p = probability(hit_chance, "The hit chance")
    return Duel([("attack", "attack", p, 0, 1), ("attack", "attack", 1 - p, 1, 0)])


def probability(item: object, what: str) -> float:
    number = to_number(item, what)
    if not 0 <= number <= 1:
        raise InputError(f"{what} is {number:g}. Give a number from 0 to 1.")
    return number


def common_factors(duel: Duel) -> tuple[int, int]:
    """The unit in which each fighter's damage comes. One who is never hurt needs just one state."""
    taken, dealt = (math.gcd(*side.tolist()) or LARGEST_WHOLE for side in duel.damages.T)
    return taken, dealt


def in_units(hp: _Points, unit: int) -> _Points:
    """Hit points in units of damage. What is left over still takes a whole hit."""
    return -(-hp // unit)


def duel_size(duel: Duel, hp: tuple[int, int]) -> tuple[int, int]:
    """Each fighter's number of states, once the common factors are divided out."""
    units = common_factors(duel)
    return in_units(hp[0], units[0]), in_units(hp[1], units[1])


def _rows_of(outcomes: Mapping[Any, Any]) -> list[Sequence[Any]]:
    try:
        return [(*pair, *row) for pair, rows in outcomes.items() for row in rows]
    except TypeError:
        raise InputError(
            "Give a dict from (move, opponent_move) to a list of (probability, damage_taken, "
            "damage_dealt)."
        ) from None


def _numbered(rows: Any, lengths: tuple[int, ...], form: str) -> list[tuple[str, Sequence[Any]]]:
    if isinstance(rows, str) or hasattr(rows, "columns") or not np.iterable(rows):
        raise InputError(f"Give rows of {form}. Open a file or a DataFrame with read_duel().")
    numbered = [(f"Row {number}", row) for number, row in enumerate(rows, 1)]
    for where, row in numbered:
        if isinstance(row, str | Mapping) or not hasattr(row, "__len__") or len(row) not in lengths:
            raise InputError(f"{where} is {row!r}. Give {form}.")
    return numbered


def _missing(rows: Iterable[str], cols: Iterable[str], seen: Iterable[tuple[str, str]]) -> str:
    present = set(seen)
    pairs = (f"{row} against {col}" for row in rows for col in cols if (row, col) not in present)
    return listing(pairs, most=50)


def _check_table(
    rows: Iterable[str], cols: Iterable[str], totals: Mapping[tuple[str, str], float]
) -> list[str]:
    if missing := _missing(rows, cols, totals):
        raise InputError(
            f"The table has no outcome for {missing}. Add a row for each, or check the spelling "
            "of the moves."
        )
    misses = {pair: abs(total - 1) for pair, total in totals.items()}
    if wrong := [pair for pair, miss in misses.items() if miss > _SUM_TOLERANCE * 1.001]:
        sums = (f"{row} against {col} sum to {totals[row, col]:.9g}" for row, col in wrong)
        raise InputError(
            f"The probabilities of {listing(sums)}. Make each pair's sum to 1; fractions such as "
            "1/3 are allowed."
        )
    rounded = max(misses.values()) > 1e-12
    return ["Probabilities that missed a sum of 1 by rounding were scaled to it."] * rounded


def _check_log(
    rows: Iterable[str], cols: Iterable[str], totals: Mapping[tuple[str, str], float]
) -> list[str]:
    if missing := _missing(rows, cols, (pair for pair, total in totals.items() if total)):
        raise InputError(
            f"The log never shows {missing}. Record those exchanges, or add a row with your own "
            "estimate for each."
        )
    row, col = min(totals, key=totals.__getitem__)
    return [
        f"Estimated the probabilities from a log of {sum(totals.values()):,.0f} exchanges. The "
        f"least seen pair is {row} against {col}, with {totals[row, col]:,.0f}."
    ]
