"""Helpers for messages: lists and plurals in prose, and the name that a user meant."""

import difflib
import math
import re
import unicodedata
from collections.abc import Iterable, Sequence

from evenhand.problems.errors import InputError

# Control characters, line breaks, overrides of the writing direction, and what is no character.
_UNPRINTABLE = re.compile(
    r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def listing(items: Iterable[str], most: int = 8, last: str = "and") -> str:
    """Join names as prose: "A, B and C", or "A, B and 7 more"."""
    shown = list(items)
    if len(shown) > most:
        shown[most - 1 :] = [f"{len(shown) - most + 1} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def partial_listing(shown: Sequence[str], total: int) -> str:
    """Join the first few of `total` items as prose, and count the others."""
    if total > len(shown):
        shown = [*shown, f"{total - len(shown):,} more"]
    return listing(shown, len(shown))


def counted(number: int, noun: str, plural: str = "") -> str:
    """Write a number with its noun: "1 game", "2,000 games", or "3 strategies" given the plural."""
    return f"{number:,} {inflected(number, noun, plural)}"


def inflected(number: int, singular: str, plural: str = "") -> str:
    """Return the form of a word that agrees with `number`. The default plural adds an s."""
    return singular if number == 1 else plural or f"{singular}s"


def names_of(given: Iterable[str] | str | None) -> tuple[str, ...]:
    """The distinct names in an argument that takes one, several or none."""
    return tuple(dict.fromkeys([given] if isinstance(given, str) else given or ()))


def name_key(name: str) -> str:
    """Return a key that ignores a name's case, spacing and kind of apostrophe."""
    folded = unicodedata.normalize("NFKC", name).casefold()
    return "".join(folded.replace("\u2019", "'").replace("\u200b", "").split())


def suggestion(name: object, known: Iterable[str]) -> str:
    """Return " Did you mean X?" if a known name is close to `name`, and otherwise ""."""
    by_folded = {item.casefold(): item for item in known}
    close = difflib.get_close_matches(str(name).casefold(), by_folded, n=1)
    return f" Did you mean {by_folded[close[0]]!r}?" if close else ""


def position(name: object, known: Sequence[str], what: str) -> int:
    """Return the index of `name` in `known`, or raise an error that calls it an unknown `what`."""
    if name not in known:
        hint = suggestion(name, known) or f" Choose from {listing(known, last='or')}."
        raise InputError(f"There is no {what} called {name!r}.{hint}")
    return known.index(name)


def span(low: float, high: float) -> str:
    """Say "from 2 to 8", or "at most 8" if one end is open."""
    if low == -math.inf:
        return f"at most {high:g}"
    return f"at least {low:g}" if high == math.inf else f"from {low:g} to {high:g}"


def printable(text: str, keep: str = "") -> str:
    """Escape control characters, so that a name can't send commands to the terminal."""
    return _UNPRINTABLE.sub(lambda x: x[0] if x[0] in keep else ascii(x[0])[1:-1], text)


def with_sides(rows: Sequence[str], cols: Sequence[str]) -> list[str]:
    """The rows and then the columns, each marked with its side if the sides share any name."""
    if set(rows).isdisjoint(cols):
        return [*rows, *cols]
    return [*(f"row {name}" for name in rows), *(f"column {name}" for name in cols)]


class Stated(str):
    """A constraint in words that knows the limit behind it, so that a page can point at that."""

    limit: object

    def __new__(cls, text: str, limit: object) -> "Stated":
        words = super().__new__(cls, text)
        words.limit = limit
        return words

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)  # A copy is plain text, since a user's limit may hold anything.


class Detail(str):
    """A note on how an answer was computed. It is in the JSON, and printed only on request."""

    __slots__ = ()


class Finding(str):
    """A note on what a fit found. A result that says it in its own words leaves it unprinted."""

    __slots__ = ()


class AboutLastPatch(str):
    """A note that only the last patch of a log counts. A job that uses them all drops it."""

    __slots__ = ()


class AboutObserved(str):
    """A note that holds for the observed chart only, and is dropped once that has been fitted."""

    __slots__ = ()


def without_details(notes: Iterable[str]) -> list[str]:
    return [note for note in notes if not isinstance(note, Detail)]
