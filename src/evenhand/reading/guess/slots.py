"""Which of a log's slots are the first team's, and which the second's."""

import re

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.reading.long.sides import BY_RESULT, BY_VIEW, SEATS
from evenhand.reading.text.vocabulary import has_word, words_of

Sides = tuple[tuple[int, ...], tuple[int, ...]]

WINNERS = f"{BY_RESULT[0]}|winners|win|won|w"
LOSERS = f"{BY_RESULT[1]}|losers|lose|loss|lost|l"
_ALLIES = f"{BY_VIEW[0]}|ally|allies|allied"
_ORDINAL = r"\d+|[a-z]|one|two|three|four|five|six"
_SLOT = (
    f"{_ORDINAL}|top|jungle|jungler|jng|jg|mid|middle|bot|bottom|adc|carry|support|sup|supp|utility"
    "|offlane|safelane|tank|healer|dps|point|anchor|killer"
)
# An ordinal after one of these numbers the side, the likeliest first. So does one that leads.
_SIDE_NOUNS = ("team", "t", "side", "", "player", "p")
_WORDED_MARKS = [
    (WINNERS, LOSERS),
    *(marks for marks in SEATS if not has_word(marks, _ORDINAL)),
    ("killer", "survivors?"),
]
SIDE_OR_SLOT = "|".join(
    [_SLOT, _ALLIES, BY_VIEW[1], *(mark for marks in _WORDED_MARKS for mark in marks)]
)


def has_slot(heading: str) -> bool:
    """Whether it heads one member of a team, as blue_1 does, and not the team, as team_1 does."""
    words = re.sub(rf"\b(?:team|side) (?:{_ORDINAL})\b", "", " ".join(words_of(heading)))
    return has_word(words.split(), _SLOT)


def by_headings(header: list[str], columns: tuple[int, ...]) -> list[Sides]:
    """Return the splits into two teams that the headings mark. Several leave a doubt."""
    words = {j: words_of(header[j]) for j in columns}

    def marked(mark: str) -> tuple[int, ...]:
        return tuple(j for j in columns if has_word(words[j], mark))

    for first, second in ([marked(mark) for mark in marks] for marks in _WORDED_MARKS):
        if first and second and sorted(first + second) == sorted(columns):
            return [(first, second)]
    if 0 < len(theirs := marked(BY_VIEW[1])) < len(columns):
        return [(tuple(j for j in columns if j not in theirs), theirs)]

    splits, by_noun = [], {}
    # In hero1_team2, each heading's first ordinal may tell the side, and so may its second.
    for place in zip(*map(_ordinals, words.values()), strict=False):
        nouns, ordinals = zip(*place, strict=True)
        if split := _in_two(columns, ordinals):
            splits.append(split)
            by_noun[nouns[0]] = split
    for noun in _SIDE_NOUNS:
        if noun in by_noun:
            return [by_noun[noun]]
    by_stem = _in_two(columns, tuple(_stem(header[j]) for j in columns))  # north_1, south_1
    if by_stem and len(by_stem[0]) == len(by_stem[1]):
        return list(dict.fromkeys([by_stem, *splits]))
    # In char1a, char1b, char2a, char2b, the first ordinal and the order agree.
    return splits[:1] if splits and max(splits[0][0]) < min(splits[0][1]) else splits


def _ordinals(words: list[str]) -> list[tuple[str, str]]:
    """Return a heading's numbers and letters, each after the word before it."""
    return [pair for pair in zip(["", *words], words, strict=False) if has_word(pair[1:], _ORDINAL)]


def _in_two(columns: tuple[int, ...], keys: tuple[object, ...]) -> Sides | None:
    """Part the columns by their keys, if those take just two values."""
    if len(set(keys)) != 2:
        return None
    first = tuple(j for j, key in zip(columns, keys, strict=True) if key == keys[0])
    return first, tuple(j for j in columns if j not in first)


def _stem(heading: str) -> tuple[str, ...]:
    """Return a heading's words but for its slot. The b of blue_b1 says what the slots hold."""
    words = words_of(heading)
    return tuple(
        word
        for word, after in zip(words, [*words[1:], ""], strict=False)
        if not has_word([word], _SLOT) or (len(word) == 1 and word.isalpha() and after.isdigit())
    )


def are_slots(header: list[str], columns: tuple[int, ...]) -> bool:
    """Whether the headings differ only in their slots, as those of one team do."""
    return len({_stem(header[j]) for j in columns}) == 1


def halves(columns: tuple[int, ...]) -> Sides:
    return columns[: len(columns) // 2], columns[len(columns) // 2 :]


def other_splits(columns: tuple[int, ...]) -> list[Sides]:
    """Return the other usual orders: in turns, as a 1-2-2 draft, or as halves with bans."""
    places, (first, second) = range(len(columns)), halves(columns)
    turns = tuple(k % 2 for k in places), tuple(k % 4 in (0, 3) for k in places)
    splits = list(filter(None, (_in_two(columns, order) for order in turns)))
    for bans in range(1, len(first) // 2 + 1):  # For each team, before or after the picks.
        splits += [halves(columns[2 * bans :]), halves(columns[: -2 * bans])]
        splits += [(first[bans:], second[bans:]), (first[:-bans], second[:-bans])]
    return splits


def evidence(picks: dict[int, list[str]], results: list[str], splits: list[Sides]) -> Floats:
    """Return how well each split explains the results, by a score test of the picks' strengths.

    The unit is the standard deviation of the difference between two splits that explain nothing.
    """
    is_usual = np.equal(results, max(sorted(set(results)), key=results.count))
    residuals = (is_usual - is_usual.mean()) / (is_usual.std() or 1)
    names, codes = np.unique(list(picks.values()), return_inverse=True)
    codes = codes.reshape(len(picks), -1)
    sums = np.array([np.bincount(own, residuals, len(names)) for own in codes])
    counts = np.array([np.bincount(own, minlength=len(names)) for own in codes])
    signs = np.array([[(j in first) - (j in second) for j in picks] for first, second in splits])
    chi_squares = ((signs @ sums) ** 2 / np.maximum(signs**2 @ counts, 1)).sum(axis=1)
    return np.asarray(chi_squares / np.sqrt(4 * len(names)))
