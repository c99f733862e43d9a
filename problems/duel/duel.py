"""A hit-point duel: what can happen when two moves meet."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.duel.outcomes import Outcome, outcomes_of, resource_caps
from evenhand.problems.duel.situations import Situation, situations_of, with_probabilities
from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Ints, to_number, whole_number
from evenhand.problems.provenance import made_from

Row: TypeAlias = Sequence[Any] | Mapping[str, Any]


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Duel:
    """Two fighters who choose a move at the same moment, until one has no hit points left.

    Args:
        outcomes: Rows of `(move, opponent_move, probability, damage_taken, damage_dealt)`, or a
            dict from `(move, opponent_move)` to a list of the other three. Damage is seen from
            the row fighter. Every pair of moves needs outcomes whose probabilities sum to 1.
            A row may also be a dict by column, and then takes every column of a move table,
            such as `situation`, `next` and `heal`.
        resources: The cap of each resource that the rows change, such as `{"meter": 3}`.

    Attributes:
        row_moves, col_moves: The two fighters' moves, in the order of first mention.
        situations: Their names. A fight starts in the first. A table without any has "fight".
        resources: The caps, by name.
        damages: The pairs of damage taken and dealt in the first situation, less any healing.
        probabilities: The chance of each of `damages`, by that situation's row and column moves.
        notes: How the table was read.

    Raises:
        InputError: A row is malformed, a `next` is unknown, a pair of moves has no outcome, or its
            probabilities don't sum to 1.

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
    situations: tuple[str, ...]
    resources: dict[str, int]
    damages: Ints
    probabilities: Floats
    notes: tuple[str, ...]
    _outcomes: tuple[Outcome, ...]
    _situations: tuple[Situation, ...]

    def __init__(
        self,
        outcomes: Iterable[Row] | Mapping[tuple[str, str], Iterable[Sequence[Any]]],
        *,
        resources: Mapping[str, int] | None = None,
    ) -> None:
        rows = _rows_of(outcomes) if isinstance(outcomes, Mapping) else outcomes
        caps = resource_caps(resources)
        vars(self).update(vars(tabulated(outcomes_of(rows, False, caps), caps)))

    @staticmethod
    def from_log(exchanges: Iterable[Row], *, resources: Mapping[str, int] | None = None) -> "Duel":
        """Estimate the probabilities as the shares of observed exchanges.

        Args:
            exchanges: Rows of `(move, opponent_move, damage_taken, damage_dealt)`, each with an
                optional count at its end, or dicts by column. Every pair of moves must have been
                seen.
            resources: As for `Duel`.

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
        caps = resource_caps(resources)
        return tabulated(outcomes_of(exchanges, True, caps), caps, is_log=True)

    def __repr__(self) -> str:
        return f"<Duel: {listing(self.row_moves, 4)} against {listing(self.col_moves, 4)}>"


def tabulated(
    outcomes: Sequence[Outcome],
    resources: Mapping[str, int],
    notes: Iterable[str] = (),
    is_log: bool = False,
) -> Duel:
    """Build a duel from rows that have each been checked, and check them as a whole."""
    outcomes, more_notes = with_probabilities(outcomes, is_log)
    situations = situations_of(outcomes)
    duel = object.__new__(Duel)  # Duel() takes unchecked rows, and calls this function.
    vars(duel).update(
        row_moves=tuple(dict.fromkeys(row.move for row in outcomes)),
        col_moves=tuple(dict.fromkeys(row.opponent_move for row in outcomes)),
        situations=tuple(one.name for one in situations),
        resources=dict(resources),
        damages=situations[0].damages,
        probabilities=situations[0].probabilities,
        notes=(*notes, *more_notes),
        _outcomes=tuple(outcomes),
        _situations=situations,
    )
    return duel


def mirrored(duel: Duel) -> Duel:
    """The same duel, with the fighters' places changed."""
    return tabulated([row.mirrored() for row in duel._outcomes], duel.resources)


def with_caps(duel: Duel, caps: Mapping[str, int]) -> Duel:
    """The same duel, with other caps on some of its resources."""
    if unknown := [name for name in caps if name not in duel.resources]:
        raise InputError(f"This duel has no resource called {listing(map(repr, unknown))}.")
    if not caps:
        return duel
    return made_from(tabulated(duel._outcomes, {**duel.resources, **caps}, duel.notes), duel)


def moves_of(duel: Duel, side: int) -> tuple[str, ...]:
    return (duel.row_moves, duel.col_moves)[side]


def heals(duel: Duel, side: int) -> bool:
    return any(one.damages[:, side].min() < 0 for one in duel._situations)


def exchanges_seen(duel: Duel) -> int | None:
    """The size of the log behind its probabilities, or None if they were given."""
    return sum(row.times_seen or 0 for row in duel._outcomes) or None


def is_plain(duel: Duel) -> bool:
    """Whether hit points alone make the state, and never rise."""
    return len(duel.situations) == 1 and not (duel.resources or heals(duel, 0) or heals(duel, 1))


def has_only_damages(duel: Duel) -> bool:
    """Whether `damages` and `probabilities` describe it fully: it is plain, with no endings."""
    return is_plain(duel) and not duel._situations[0].next.any()


def rules_as_text(duel: Duel) -> str:
    """Write out all the rules that play depends on, for a digest."""
    return repr(([row.cells(duel.resources) for row in duel._outcomes], duel.resources))


def hit_points(hp: Any, what: str = "hp") -> tuple[int, int]:
    if isinstance(hp, str) or not np.iterable(hp) or len(hp := tuple(hp)) != 2:
        raise InputError(f"{what} is {hp!r}. Give both fighters' hit points, such as (6, 6).")
    return (
        whole_number(hp[0], f"The row fighter's {what}", least=1),
        whole_number(hp[1], f"The column fighter's {what}", least=1),
    )


def one_hit_duel(hit_chance: object) -> Duel:
    """The simple fight: in each exchange one fighter or the other loses one hit point."""
    p = probability(hit_chance, "The hit chance")
    return Duel([("attack", "attack", p, 0, 1), ("attack", "attack", 1 - p, 1, 0)])


def probability(item: object, what: str) -> float:
    number = to_number(item, what)
    if not 0 <= number <= 1:
        raise InputError(f"{what} is {number:g}. Give a number from 0 to 1.")
    return number


def _rows_of(outcomes: Mapping[Any, Any]) -> list[Sequence[Any]]:
    try:
        return [(*pair, *row) for pair, rows in outcomes.items() for row in rows]
    except TypeError:
        raise InputError(
            "Give a dict from (move, opponent_move) to a list of (probability, damage_taken, "
            "damage_dealt)."
        ) from None
