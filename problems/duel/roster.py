"""A roster: fighters with hit points, and a duel for each pair of them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations, product
from types import MappingProxyType
from typing import Any, NamedTuple

import numpy as np

from evenhand.problems.duel.duel import Duel, is_plain, mirrored
from evenhand.problems.errors import InputError, errors_about
from evenhand.problems.messages import listing, position
from evenhand.problems.numeric import whole_number

MOST_FIGHTERS = 1_000


class HitPoints(NamedTuple):
    """A fighter's hit points, as a named tuple in `Roster.fighters`.

    Attributes:
        hp: Today's hit points.
        min_hp, max_hp: The fewest and the most that balancing may choose.
    """

    hp: int
    min_hp: int
    max_hp: int


@dataclass(frozen=True, init=False, eq=False, repr=False)
class Roster:
    """Fighters whose hit points a designer may change.

    Args:
        fighters: For each name, `(hp, min_hp, max_hp)`.
        duels: For each `(fighter, opponent)`, a `Duel` or what `Duel` takes. Give each pair once,
            or both ways if the two agree. A mirror match is even, and needs none.
        notes: How the roster was read. Results repeat them.

    Raises:
        InputError: Hit points are outside their range, a pair has no duel, or its two duels
            disagree.

    Example:
        >>> import evenhand as eh
        >>> blows = [("hit", "hit", 0.5, 0, 2), ("hit", "hit", 0.5, 1, 0)]  # Ogre deals double.
        >>> roster = eh.Roster({"Ogre": (2, 1, 3), "Imp": (2, 2, 2)}, {("Ogre", "Imp"): blows})
        >>> roster.fighters["Ogre"]
        HitPoints(hp=2, min_hp=1, max_hp=3)
        >>> roster.duel("Imp", "Ogre").damages.tolist()  # Taken and dealt, by the imp.
        [[0, 1], [2, 0]]
    """

    notes: tuple[str, ...]
    _fighters: dict[str, HitPoints]
    _duels: Mapping[tuple[str, str], Duel]

    def __init__(
        self,
        fighters: Mapping[str, Sequence[int]],
        duels: Mapping[tuple[str, str], Any],
        *,
        notes: Iterable[str] = (),
    ) -> None:
        if not isinstance(fighters, Mapping) or len(fighters) < 2 or not isinstance(duels, Mapping):
            raise InputError("Give a dict of two or more fighters, and a dict of duels by pair.")
        check_fighters(len(fighters))
        checked = {str(name): _hit_points(name, points) for name, points in fighters.items()}
        given = dict(_named_duel(pair, duel, list(checked)) for pair, duel in duels.items())
        pairs = list(combinations(checked, 2))
        if missing := [f"{a} against {b}" for a, b in pairs if not {(a, b), (b, a)} & given.keys()]:
            raise InputError(f"There are no moves for {listing(missing, 20)}. Add each pair's.")
        for a, b in pairs:
            if (a, b) in given and (b, a) in given:
                _check_agreement(a, b, given[a, b], given[b, a])
        notes = [*notes, *(note for duel in given.values() for note in duel.notes)]
        if any(a == b for a, b in given):
            notes.append("A mirror match is even, so its moves were not used.")
        vars(self).update(_fighters=checked, notes=tuple(dict.fromkeys(notes)), _duels=given)

    @property
    def fighters(self) -> Mapping[str, HitPoints]:
        """Each fighter's `HitPoints` by name, read-only."""
        return MappingProxyType(self._fighters)  # Not stored, since it can't be pickled.

    @staticmethod
    def from_function(
        fighters: Mapping[str, Sequence[int]],
        moves: Sequence[str] | Mapping[str, Sequence[str]],
        outcomes: Callable[[str, str, str, str], Iterable[Sequence[Any]]],
    ) -> "Roster":
        """Build every pair's duel from one rule.

        Args:
            fighters: As for `Roster`.
            moves: One list for all fighters, or a dict of lists by name.
            outcomes: Takes `(fighter, opponent, move, opponent_move)`, and returns a list of
                `(probability, damage_taken, damage_dealt)`. It is asked once for each pair, in the
                order of `fighters`.

        Returns:
            A `Roster`.

        Raises:
            InputError: A fighter has no moves, or `Roster` refuses the hit points or the outcomes.

        Example:
            >>> import evenhand as eh
            >>> damage = {"Ogre": 2, "Imp": 1}
            >>> def outcomes(fighter, opponent, move, opponent_move):
            ...     return [(0.5, 0, damage[fighter]), (0.5, damage[opponent], 0)]
            >>> fighters = {"Ogre": (2, 1, 3), "Imp": (2, 1, 3)}
            >>> roster = eh.Roster.from_function(fighters, ["hit"], outcomes)
            >>> eh.roster_chart(roster).payoffs.round(3).tolist()
            [[0.5, 0.75], [0.25, 0.5]]
        """
        check_fighters(len(fighters))
        of = moves if isinstance(moves, Mapping) else dict.fromkeys(fighters, moves)
        if any(isinstance(some, str) for some in of.values()):
            raise InputError('Give the moves as a list, such as ["punch", "block"].')
        if missing := [name for name in fighters if name not in of]:
            raise InputError(f"There are no moves for {listing(missing)}. List each fighter's.")
        duels = {
            (a, b): {pair: outcomes(a, b, *pair) for pair in product(of[a], of[b])}
            for a, b in combinations(fighters, 2)
        }
        return Roster(fighters, duels)

    def duel(self, fighter: str, opponent: str) -> Duel:
        """Look up the duel of two fighters.

        Args:
            fighter, opponent: The names of the row fighter and the column fighter.

        Returns:
            A `Duel`, turned round if the roster holds it the other way.

        Raises:
            InputError: A name is unknown, or it is a mirror match for which no moves were given.
        """
        for name in (fighter, opponent):
            position(name, list(self.fighters), "fighter")
        if (fighter, opponent) in self._duels:
            return self._duels[fighter, opponent]
        if fighter == opponent:
            raise InputError(
                f"The roster has no moves for {fighter}'s mirror match, which is even."
            )
        return mirrored(self._duels[opponent, fighter])

    def __repr__(self) -> str:
        return f"<Roster: {listing(self.fighters)}>"


def check_fighters(count: int) -> None:
    """Refuse too many fighters, before their pairs are listed."""
    if count > MOST_FIGHTERS:
        raise InputError(
            f"The roster has {count:,} fighters, and the limit is {MOST_FIGHTERS:,}. Keep fewer."
        )


def _hit_points(name: str, given: Any) -> HitPoints:
    if isinstance(given, str) or not np.iterable(given) or len(given := tuple(given)) != 3:
        raise InputError(f"{name} has {given!r}. Give (hp, min_hp, max_hp).")
    fields = zip(HitPoints._fields, given, strict=True)
    points = HitPoints(*(whole_number(one, f"{name}'s {field}", least=1) for field, one in fields))
    if not points.min_hp <= points.hp <= points.max_hp:
        raise InputError(
            f"{name} has {points.hp} hp, outside the range from {points.min_hp} to "
            f"{points.max_hp}. Widen the range."
        )
    return points


def _named_duel(pair: Any, duel: Any, names: list[str]) -> tuple[tuple[str, str], Duel]:
    if np.shape(pair) != (2,):
        raise InputError(f"{pair!r} is not a pair. Give each duel under (fighter, opponent).")
    a, b = (names[position(str(name), names, "fighter")] for name in pair)
    with errors_about(f"{a} against {b}"):
        return (a, b), duel if isinstance(duel, Duel) else Duel(duel)


def _chances(duel: Duel, kinds: Mapping[str, int]) -> dict[str, dict[tuple[Any, ...], float]]:
    """By situation, each outcome's chance. A next situation counts only by its class in `kinds`."""
    chances: dict[str, dict[tuple[Any, ...], float]] = defaultdict(lambda: defaultdict(float))
    for row in duel._outcomes:
        if row.weight > 0:
            moves = row.move, row.opponent_move
            key = *moves, row.taken, row.dealt, row.heals, row.changes, row.drains
            chances[row.situation][*key, kinds.get(row.next, row.next)] += row.weight
    return chances


def _play_alike(one: Duel, other: Duel) -> bool:
    """Whether two duels are equal up to the names of their situations, by partition refinement."""
    kinds = [dict.fromkeys(duel.situations, 0) for duel in (one, other)]
    classes = 1
    while True:
        numbers: dict[frozenset[Any], int] = {}
        for duel, own in zip((one, other), kinds, strict=True):
            for name, chances in _chances(duel, own).items():
                rounded = frozenset((key, round(p, 5)) for key, p in chances.items())
                own[name] = numbers.setdefault(rounded, len(numbers))
        if len(numbers) <= classes:  # No class was split.
            break
        classes = len(numbers)
    return kinds[0][one.situations[0]] == kinds[1][other.situations[0]]


def _check_agreement(a: str, b: str, forward: Duel, backward: Duel) -> None:
    duels, disagree = (forward, mirrored(backward)), f"{a} against {b} and {b} against {a} disagree"
    if not all(map(is_plain, duels)):
        if forward.resources != backward.resources or not _play_alike(*duels):
            raise InputError(f"{disagree}. Correct one, or give only one.")
        return
    one, other = (_chances(duel, {duel.situations[0]: 0})[duel.situations[0]] for duel in duels)
    for key in [*one, *other]:
        if abs(one[key] - other[key]) > 1e-6:
            move, reply, taken, dealt, *_ = key
            raise InputError(
                f"{disagree}. When {move} meets {reply}, the chance that {a} takes {taken} and "
                f"deals {dealt} is {one[key]:g} in the first and {other[key]:g} in the second. "
                "Correct one, or give only one."
            )
