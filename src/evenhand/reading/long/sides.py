"""Headings that come in pairs, one for each side, such as `deck1` and `deck2`."""

from collections.abc import Iterable
from dataclasses import dataclass

from evenhand.problems.errors import InputError
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.lists import flag_key
from evenhand.reading.text.vocabulary import (
    OURS,
    PERSON,
    RATING,
    STRATEGY,
    THEIRS,
    VERSUS,
    figure_role,
    has_word,
    words_of,
)

# Any of these may stand for another: the winner `left` is the side headed `p1`.
ORDINALS = (
    ("1", "2"),
    ("a", "b"),
    ("first", "second"),
    ("one", "two"),
    ("left", "right"),
    ("alpha", "bravo"),
)
FROM_ZERO = ("0", "1")
_NUMBERED = (*ORDINALS, FROM_ZERO, ("home", "away"))
SEATS = (*_NUMBERED, ("white", "black"), ("blue", "red"), ("radiant", "dire"), ("r", "b"))
BY_RESULT = ("winner|winning|victor", "loser|losing|beaten|defeated")
BY_VIEW = (OURS, f"{THEIRS}|{VERSUS}")
_FILLERS = "p|player|entrant|of"
_DOTA_SLOTS = {str(k): "radiant" for k in range(5)} | {str(128 + k): "dire" for k in range(5)}

# By column, the words of its heading that do not mark its side.
_Stems = dict[int, tuple[str, ...]]


@dataclass(frozen=True)
class Pair:
    """Two columns, patterns for the words that tell them apart, and the words that they share."""

    first: int
    second: int
    marks: tuple[str, str]
    stem: tuple[str, ...]

    @property
    def columns(self) -> tuple[int, int]:
        return self.first, self.second

    @property
    def holds_strategies(self) -> bool:
        return self._is_about(STRATEGY)

    @property
    def holds_players(self) -> bool:
        return self._is_about(PERSON) or set(self.stem) <= {"name", "id"}

    @property
    def holds_ratings(self) -> bool:
        return has_word(self.stem, RATING) and not has_word(self.stem, "diff|change|delta|rd")

    @property
    def holds_figures(self) -> bool:
        return self.holds_ratings or figure_role(" ".join(self.stem)) is not None

    def _is_about(self, pattern: str) -> bool:
        words = [word for word in self.stem if word not in ("name", "id")]
        return bool(words) and all(has_word([word], pattern) for word in words)


def find_pairs(header: list[str]) -> list[Pair]:
    pairs = []
    words = list(map(words_of, header))
    every_word = set().union(*words)
    for marks in (BY_RESULT, *SEATS, BY_VIEW):
        if not has_word(every_word, marks[1]):
            continue
        sides: tuple[_Stems, _Stems] = ({}, {})
        for j, heading in enumerate(words):
            side = _side(heading, marks)
            if side is None and marks == BY_VIEW and heading:
                side = 0  # "deck" beside "opponent deck".
            if side is not None:
                sides[side][j] = _without(heading, marks[side])
        pairs += _matched(*sides, marks)
    return pairs


def _matched(firsts: _Stems, seconds: _Stems, marks: tuple[str, str]) -> list[Pair]:
    """Pair the headings. `player1` goes with `player2` if there is one, and otherwise with `p2`."""
    partners: dict[int, int] = {}
    for filler in ("", _FILLERS):
        free = {_without(x, filler): k for k, x in reversed(seconds.items())}
        for j, stem in firsts.items():
            if j not in partners and (k := free.pop(_without(stem, filler), None)) is not None:
                partners[j] = k
                del seconds[k]
    return [Pair(j, k, marks, _without(firsts[j], _FILLERS)) for j, k in sorted(partners.items())]


def _without(words: Iterable[str], pattern: str) -> tuple[str, ...]:
    return tuple(word for word in words if not has_word([word], pattern))


def _side(words: list[str], marks: tuple[str, str]) -> int | None:
    first, second = (has_word(words, mark) for mark in marks)
    return None if first == second else int(second)


def marks_of(one: str, other: str) -> tuple[tuple[str, str], bool] | None:
    """What tells two headings apart, and whether the second side's comes first."""
    for marks in (BY_RESULT, *SEATS, BY_VIEW):
        sides = _side(words_of(one), marks), _side(words_of(other), marks)
        if set(sides) == {0, 1} or (marks == BY_VIEW and set(sides) == {None, 1}):
            return marks, sides[0] == 1
    return None


def are_seats(one: str, other: str) -> bool:
    """Whether the headings name a game's two seats, and not one side and its opponent."""
    found = marks_of(one, other)
    return found is not None and found[0] in SEATS


def is_reversed(header: list[str], sides: tuple[int, int]) -> bool:
    """Whether the opponent is side 1: as the headings number them, or else as the file lists them.

    Red, black or the opponent may each come first, so such words number nothing.
    """
    marks, is_second = marks_of(*(header[j] for j in sides)) or (None, False)
    return is_second if marks in _NUMBERED else sides[0] > sides[1]


def seats_by_initial(one: str, other: str) -> list[tuple[str, str]]:
    """What the letters of such headings as `R_fighter` and `B_fighter` may stand for."""
    ours, theirs = set(words_of(one)), set(words_of(other))
    pairs = (*SEATS, *(pair[::-1] for pair in SEATS))
    return [(a, b) for a, b in pairs if ours - theirs == {a[0]} and theirs - ours == {b[0]}]


def dota_sides(cells: list[str]) -> list[str] | None:
    """Return the side for each of Dota's player slots, or None if the cells are something else.

    The Radiant have the slots 0 to 4, and the Dire 128 to 132.
    """
    sides = [_DOTA_SLOTS.get(flag_key(cell), "") for cell in cells]
    numbers = [side for side, cell in zip(sides, cells, strict=True) if cell[:1].isdigit()]
    return sides if all(numbers) and "dire" in numbers else None


def beside(header: list[str], sides: tuple[int, int], pair: tuple[int, int]) -> tuple[int, int]:
    """A pair of columns in the order of `sides`, where the headings show which goes with which."""
    ours, theirs = (marks_of(header[j], header[k]) for j, k in (sides, pair))
    if ours is None or theirs is None:
        return pair
    if (ours[0] == BY_RESULT) != (theirs[0] == BY_RESULT):
        one, other, first, second = (shorten(header[j]) for j in (*pair, *sides))
        raise InputError(
            f"Nothing says which of {one} and {other} goes with {first}, and which with {second}. "
            "Use columns that are all by seat, or all by winner and loser."
        )
    return pair if ours[1] == theirs[1] else (pair[1], pair[0])
