"""Headings that come in pairs, one for each side, such as `deck1` and `deck2`."""

from dataclasses import dataclass

from evenhand.reading.long.vocabulary import (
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
ORDINALS = (("1", "2"), ("a", "b"), ("first", "second"), ("one", "two"), ("left", "right"))
FROM_ZERO = ("0", "1")
SEATS = (
    *ORDINALS,
    FROM_ZERO,
    ("home", "away"),
    ("white", "black"),
    ("blue", "red"),
    ("radiant", "dire"),
)
BY_RESULT = ("winner|winning|victor", "loser|losing|beaten|defeated")
BY_VIEW = (OURS, f"{THEIRS}|{VERSUS}")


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
    for marks in (BY_RESULT, *SEATS, BY_VIEW):
        sides: tuple[dict[tuple[str, ...], int], ...] = ({}, {})
        for j, heading in enumerate(words):
            side = _side(heading, marks)
            if side is None and marks == BY_VIEW and heading:
                side = 0  # "deck" beside "opponent deck".
            if side is not None:
                stem = (x for x in heading if not has_word([x], f"{marks[side]}|p|player|of"))
                sides[side].setdefault(tuple(stem), j)
        pairs += [Pair(j, sides[1][x], marks, x) for x, j in sides[0].items() if x in sides[1]]
    return pairs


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


def is_reversed(one: str, other: str) -> bool:
    found = marks_of(one, other)
    return found is not None and found[1]
