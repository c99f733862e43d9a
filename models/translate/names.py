"""Names for a model's variables and constraints that every reader of LP, MPS and NL files takes.

A name is its component's, with what the entry is about in brackets: `edited(Fire,Water)`.
"""

import re
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from typing import Any, TypeAlias

# By a component's name, the words that describe each of its entries, such as a row and a column.
EntryNames: TypeAlias = Mapping[str, Sequence[tuple[str, ...]]]

_LONGEST_WORD, _LONGEST_NAME = 32, 90  # CBC takes up to 100 characters, with any number added.
# A reader of LP files could take these for a keyword or a number.
_RESERVED = re.compile(
    r"(\d|\.|inf|nan|e\d|(e|st|subject|such|to|that|free|end|bounds?|min|max|m(in|ax)im\w+"
    r"|gen(erals?)?|int(egers?)?|bin(ary|aries)?|semis?|sos[12]?)$)",
    re.IGNORECASE,
)


class Namer:
    """Gives each variable, constraint and objective of one Pyomo model a name of its own."""

    def __init__(self, entries: EntryNames) -> None:
        self._entries = entries
        self._taken: dict[str, int] = {}
        words = dict.fromkeys(word for some in entries.values() for one in some for word in one)
        # Words that need no change go first, so that they keep their spelling in a clash.
        ordered = sorted(words, key=lambda word: _safe(word) != word)
        self._words = dict(zip(ordered, _distinct(map(_safe, ordered), {}), strict=True))
        self._stems: dict[int, str] = {}

    def name(self, item: Any, suffix: str = "") -> str:
        """Return a new name for this entry of a Pyomo component."""
        component, index = item.parent_component(), item.index()
        if id(component) not in self._stems:
            # The translator calls a constraint without a label `constraint`, and ours have labels.
            stem = re.sub(r"^constraint(?=(_\d+)?$)", "added", component.name)
            self._stems[id(component)] = stem.replace(".", "_")
        stem = self._stems[id(component)]
        # The Nash LP has a first index for the game, and a file holds only one.
        place = index[-1] if isinstance(index, tuple) else index
        known = self._entries.get(stem, ())
        if item.is_variable_type() and len(known) != len(component):
            known = ()  # It is a user's own, and only shares a name with one of another model.
        if isinstance(place, int) and 0 <= place < len(known):
            words = [self._words[word] for word in known[place]]
        elif index is None or (index == 0 and len(component) == 1):
            words = []
        else:
            words = [_safe(str(part)) for part in (index if isinstance(index, tuple) else [index])]
        name = _safe(stem) + suffix
        if _RESERVED.match(name):
            name = f"_{name}"
        if words:
            name = f"{name}({','.join(words)})"
        return _distinct([name[:_LONGEST_NAME]], self._taken)[0]


def _safe(text: str) -> str:
    """Return the text in ASCII letters, digits, decimal points and _. 龍 becomes u9f8d."""
    text = re.sub(r"^-(?=[\d.])", "minus", unicodedata.normalize("NFKD", text))
    text = "".join(char for char in text if not unicodedata.combining(char))
    text = re.sub(r"[^\x00-\x7f\W]", lambda match: f"u{ord(match[0]):x}", text)
    return re.sub(r"(?:[^\w.]|\.(?!\d))+", "_", text, flags=re.ASCII)[:_LONGEST_WORD] or "_"


def _distinct(names: Iterable[str], taken: dict[str, int]) -> list[str]:
    """Return the names, with a number after each that is taken. `taken` counts their uses."""
    found = []
    for name in names:
        free = name
        while free in taken:
            taken[name] += 1
            free = f"{name}_{taken[name]}"
        taken[free] = 1
        found.append(free)
    return found
