"""Games in Portable Game Notation, as a log with a column for each tag. Moves are not read."""

import re
from collections.abc import Iterator
from itertools import chain

from evenhand.problems.errors import InputError
from evenhand.reading.sizes import check_size, check_spread
from evenhand.reading.text.grid import TextGrid, grid_of

# A tag begins the file, after any comments and escaped lines.
_START = re.compile(r'(?:\s|[;%][^\r\n]*+|\{[^{}]*\})*+(?=\[\s*[A-Za-z]\w*\s*"[^\r\n]*"\s*\])')
_ESCAPED = re.compile(r'\\(["\\])')
_UNKNOWN = ("?", "*", "????.??.??")  # An unknown value, result and date.


def is_pgn(text: str) -> bool:
    return _START.match(text) is not None


def read(text: str) -> TextGrid:
    """Read the tags. Each game has the number of the line on which it starts."""
    check_size(text.count("["))
    games = list(_games(re.sub(r"\r\n?", "\n", text)))
    header = list(dict.fromkeys(chain.from_iterable(tags for _, tags in games)))
    check_spread(len(header) * len(games), sum(len(tags) for _, tags in games))
    lines = ((line, [_value(tags.get(name, "")) for name in header]) for line, tags in games)
    return grid_of(chain([(0, header)], lines))


def _games(text: str) -> Iterator[tuple[int, dict[str, str]]]:
    from pgn_read.core.tagpair_parser import PGNTagPair, TagPairGame

    text = f"\n{text}\n*"  # The library drops a last game that has no end mark.
    line = start = end = last = 0
    for game in PGNTagPair(TagPairGame).read_games(text):
        if game.pgn_tags:
            first_tag = text.find("[", end)
            line, start = line + text.count("\n", start, first_tag), first_tag
            last = max(line, last + 1)  # Games that share a line still need numbers of their own.
            yield last, game.pgn_tags
        end = game.game_offset
    if end < len(text):
        line = text.count("\n", 0, end) + 1
        raise InputError(f"A comment that opens on line {line} or later is never closed. Close it.")


def _value(stored: str) -> str:
    if stored in _UNKNOWN:
        return ""
    return _ESCAPED.sub(r"\1", stored) if "\\" in stored else stored
