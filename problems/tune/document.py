"""The text of a JSON or YAML file of stats, and how new numbers go into it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal, NamedTuple, TypeAlias

import numpy as np

Language: TypeAlias = Literal["JSON", "YAML"]

LANGUAGES: dict[str, Language] = {
    ".json": "JSON",
    ".jsonc": "JSON",
    ".json5": "JSON",
    ".yaml": "YAML",
    ".yml": "YAML",
    ".asset": "YAML",  # Unity's.
}
# A number in quotes counts as one, as it does in a CSV file. 007 and a long id stay text.
QUOTED_NUMBER = r"-?(?:0|[1-9][0-9]{0,14})(?:\.[0-9]+)?"


@dataclass(frozen=True, eq=False)
class Number:
    """A number as it was typed, without any `quote` around it.

    One that a YAML alias repeats has the `source` that it repeats.
    """

    text: str
    source: "Number | None" = None
    quote: str = ""

    def is_affected(self, changes: Mapping["Number", float]) -> bool:
        number: Number | None = self
        while number and number not in changes:
            number = number.source
        return number is not None

    def spelled(self, value: float) -> str:
        """Write a value like this number: a float stays one, with at least as many decimals."""
        digits, _, exponent = self.text.lower().partition("e")
        if "." in digits or (exponent and "x" not in digits):
            places = max(len(digits.partition(".")[2]), 1)
            return np.format_float_positional(float(value), min_digits=places)
        return np.format_float_positional(float(value), trim="-")


class Passage(NamedTuple):
    """A span of the text, and the `parts` that replace it if any of their numbers is affected.

    Most are one number. An alias is replaced by its values, so that they can differ from the
    anchor's. A key that a merge supplies has an empty span, where it is added.
    """

    start: int
    end: int
    parts: tuple[str | Number, ...]


@dataclass(frozen=True)
class Document:
    """`numbers` has those that are stats, by their line and column in the sheet."""

    text: str
    language: Language
    encoding: str
    passages: tuple[Passage, ...]
    numbers: Mapping[tuple[int, int], Number]

    def with_cells(self, cells: Mapping[tuple[int, int], float]) -> bytes:
        """Return the file with these values. Every other value and character stays as it is."""
        changes = {self.numbers[cell]: value for cell, value in cells.items()}

        def written(part: str | Number) -> str:
            if isinstance(part, str):
                return part
            return part.spelled(changes[part]) if part in changes else part.text

        pieces, done = [], 0
        for start, end, parts in sorted(self.passages, key=lambda passage: passage[:2]):
            if any(isinstance(part, Number) and part.is_affected(changes) for part in parts):
                pieces += [self.text[done:start], *map(written, parts)]
                done = end
        return "".join([*pieces, self.text[done:]]).encode(self.encoding)
