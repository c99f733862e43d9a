"""A game's stats, and the table that they came in."""

from collections import UserString
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.numeric import LARGEST_WHOLE, number_or_none
from evenhand.problems.tune.document import Document, Language

SHARED = "*"  # The name of the stats that belong to the whole game.
_MOST_DIGITS = 15  # That a spreadsheet keeps.

Stats: TypeAlias = dict[str, dict[str, Any]]  # By name, and then by stat.


@dataclass(frozen=True)
class Range:
    """The values that a stat may take. Its steps count from today's value."""

    low: float
    high: float
    step: float | None = None


@dataclass(frozen=True)
class Stat:
    name: str
    stat: str
    value: float | bool | str
    cell: tuple[int, int]  # Its line and column in `StatSheet.lines`.
    range: Range | None = None

    def __post_init__(self) -> None:
        if self.range is None:
            return
        low, high, step = self.range.low, self.range.high, self.range.step
        if isinstance(self.value, str):
            raise InputError(f"{self.label} is {self.value!r}, and has a range. Give a number.")
        if low > high:
            raise InputError(
                f"{self.label} runs from {low:g} down to {high:g}. Give the low end first."
            )
        if not low <= self.value <= high:
            raise InputError(
                f"{self.label} is {self.value:g}, outside its range from {low:g} to {high:g}. "
                "Widen the range."
            )
        if step is not None and step <= 0:
            raise InputError(f"{self.label} has a step of {step:g}. Give one above 0, or none.")

    @property
    def is_number(self) -> bool:
        return not isinstance(self.value, str | bool)

    @property
    def label(self) -> str:
        return f"{self.name}:{self.stat}"

    def answers_to(self, name: object) -> bool:
        spellings = (self.name, self.stat, self.label, f"{self.name}.{self.stat}")
        return name_key(str(name)) in map(name_key, spellings)


class Verbatim(UserString):
    """A cell that is written as it was typed, such as -5%. Writers would escape a `str`."""


@dataclass(frozen=True)
class SheetSpelling:
    """How a table was typed."""

    lines: tuple[tuple[Verbatim | str, ...], ...]
    decimal: str
    separator: str

    def like(self, old: Verbatim | str, number: float) -> Verbatim:
        is_percent = old.strip().endswith("%")
        text = f"{100 * number:.13g}%" if is_percent else str(number)
        return Verbatim(text.replace(".", self.decimal))


@dataclass(frozen=True)
class StatSheet:
    stats: tuple[Stat, ...]
    lines: tuple[tuple[float | str, ...], ...]  # The header, and the lines under it.
    spelling: SheetSpelling  # Of the same cells.
    notes: tuple[str, ...] = ()
    document: Document | None = None

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(one.name for one in self.stats if one.name != SHARED))

    @property
    def todays(self) -> Stats:
        stats: Stats = {}
        for one in self.stats:
            stats.setdefault(one.name, {})[one.stat] = one.value
        return stats

    def lines_with(self, stats: Stats) -> list[list[Any]]:
        """The table as it came, with these values in it."""
        lines = [list(line) for line in self.lines]
        for (line, column), value in self._changed_cells(stats).items():
            lines[line][column] = value
        return lines

    def typed_with(self, stats: Stats) -> list[list[Verbatim | str]]:
        """The same as it was typed, so that only the changed cells differ."""
        lines = [list(line) for line in self.spelling.lines]
        for (line, column), value in self._changed_cells(stats).items():
            lines[line][column] = self.spelling.like(lines[line][column], value)
        return lines

    def document_with(self, stats: Stats, language: Language) -> bytes | None:
        """The file that it came in, if that is in this language, with these values in it."""
        if not self.document or self.document.language != language:
            return None
        return self.document.with_cells(self._changed_cells(stats))

    def _changed_cells(self, stats: Stats) -> dict[tuple[int, int], float]:
        values = ((one, stats[one.name][one.stat]) for one in self.stats)
        return {one.cell: value for one, value in values if value != one.value}


def patched(stats: Mapping[str, Any], changes: Iterable[tuple[str, str, float]]) -> Stats:
    """Apply the changes to a copy of the stats, which a simulator is free to modify."""
    copy = {name: dict(own) for name, own in stats.items()}
    for name, stat, value in changes:
        copy[name][stat] = value
    return copy


def as_written(number: float) -> float:
    """An `int` if it is whole, so that a simulator can count with it."""
    return int(number) if number % 1 == 0 and abs(number) <= LARGEST_WHOLE else float(number)


def number_or_text(text: str) -> float | str:
    """Return a cell's number, or its text if it has none or is too long an id for a float."""
    number = number_or_none(text)
    if number is None or (text.isdecimal() and len(text) > _MOST_DIGITS):
        return text
    return as_written(number)


def without_dust(number: float) -> float:
    """Round off floating-point error, so that 0.1 + 0.2 is 0.3."""
    return float(f"{number:.13g}")
