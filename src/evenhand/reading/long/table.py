"""The columns that are read from a long table, held so that a rule runs once for each text.

A log of millions of games has few different cells, and often few different lines.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, compress
from typing import Self

import numpy as np

from evenhand.problems.messages import counted, inflected, partial_listing
from evenhand.problems.numeric import Ints, Mask
from evenhand.reading.text.cells import Cells, classify
from evenhand.reading.text.grid import TEXT, TextGrid

_LINES_NAMED = 5
_FIRST_ENTRIES = 1 << 14  # In most columns of a large log, these have all the texts.


@dataclass(frozen=True)
class CodedColumn:
    """The different texts of a column, and for each entry the place of its text among them."""

    texts: list[str]
    codes: Ints

    @classmethod
    def of(cls, cells: Iterable[str]) -> Self:
        places: dict[str, int] = {}
        codes = np.fromiter((places.setdefault(x, len(places)) for x in cells), np.intp)
        return cls(list(places), codes)

    def __getitem__(self, entry: int | np.integer) -> str:
        return self.texts[int(self.codes[entry])]

    def meets(self, test: Callable[[str], object]) -> Mask:
        is_met = np.fromiter(map(bool, map(test, self.texts)), bool, len(self.texts))
        if is_met.all() or not is_met.any():  # As it mostly is, which spares a pass over the lines.
            return np.full(len(self.codes), is_met.any())
        return is_met[self.codes]

    def present(self) -> list[str]:
        """The texts that some entry has, in the order of the entries."""
        return [self[entry] for entry in first_entries(self.codes, len(self.texts))]

    def compacted(self) -> "CodedColumn":
        """Drop the texts that no entry has."""
        is_used = are_used(self.codes, len(self.texts))
        if is_used.all():
            return self
        texts = list(compress(self.texts, is_used))
        if is_used[: len(texts)].all():
            return CodedColumn(texts, self.codes)
        return CodedColumn(texts, (np.cumsum(is_used) - 1)[self.codes])

    def meanings(self, decimal: str) -> Cells:
        """What each of `texts` says, as a block of one column."""
        text = np.array(self.texts, TEXT).reshape(-1, 1)
        return classify(TextGrid(text, np.arange(len(text))), decimal)


@dataclass(frozen=True)
class LongTable:
    """Columns by their place in the header. An entry stands for lines that are alike in them all.

    Attributes:
        lines: The number in the file of each entry's first line. They rise.
        repeats: How many lines each entry stands for.
        lines_like: From the numbers of some entries' first lines to those of all their lines.
    """

    columns: dict[int, CodedColumn]
    lines: Ints
    repeats: Ints
    lines_like: Callable[[Ints], Ints]

    @classmethod
    def of(cls, columns: dict[int, CodedColumn], lines: Ints) -> Self:
        """Make a table from columns with an entry a line, merging the lines that are alike."""
        size = math.prod(len(column.texts) for column in columns.values())
        if size > max(4 * len(lines), 1 << 16):  # Few lines may be alike, and sorting is slow.
            return cls.unmerged(columns, lines)
        keys = np.zeros(len(lines), np.intp)
        for column in columns.values():
            keys *= len(column.texts)
            keys += column.codes
        firsts = first_entries(keys, size)

        def lines_like(numbers: Ints) -> Ints:
            return lines[np.isin(keys, keys[np.searchsorted(lines, numbers)])]

        distinct = {j: CodedColumn(x.texts, x.codes[firsts]) for j, x in columns.items()}
        return cls(distinct, lines[firsts], np.bincount(keys)[keys[firsts]], lines_like)

    @classmethod
    def unmerged(cls, columns: dict[int, CodedColumn], lines: Ints) -> Self:
        return cls(columns, lines, np.broadcast_to(1, len(lines)), lambda numbers: numbers)

    @classmethod
    def of_grid(cls, grid: TextGrid, top: int, wanted: Sequence[int]) -> Self:
        columns = {j: CodedColumn.of(grid.text[top:, j].tolist()) for j in wanted}
        return cls.of(columns, grid.lines[top:])

    @cached_property
    def size(self) -> int:
        """The number of lines."""
        return int(self.repeats.sum())

    def only(self, kept: Mask) -> Self:
        if kept.all():
            return self
        return self.at(np.flatnonzero(kept))

    def at(self, entries: Ints) -> Self:
        columns = {j: CodedColumn(x.texts, x.codes[entries]) for j, x in self.columns.items()}
        lines, repeats = self.lines[entries], self.repeats[entries]
        return replace(self, columns=columns, lines=lines, repeats=repeats)

    def expanded(self) -> Self:
        """Return the table with an entry for every line."""
        if self.size == len(self.lines):
            return self
        entries = np.arange(len(self.lines)).repeat(self.repeats)
        return replace(self.at(entries), repeats=np.ones(len(entries), np.intp))

    def without(self, dropped: Mask, reason: str, notes: list[str]) -> Self:
        """Drop faulty entries, with a note that counts and names their lines."""
        if not dropped.any():
            return self
        count = counted(int(self.repeats[dropped].sum()), "line")
        notes.append(f"Skipped {count} {reason}: {self.name_lines(dropped)}.")
        return self.only(~dropped)

    def name_lines(self, entries: Mask) -> str:
        numbers = self.lines_like(self.lines[entries])
        shown = list(map(str, numbers[:_LINES_NAMED]))
        return f"{inflected(len(numbers), 'line')} {partial_listing(shown, len(numbers))}"


def first_entries(codes: Ints, size: int) -> Ints:
    """Where each code below `size` first occurs, in rising order."""
    firsts = np.full(size, len(codes))
    for some in (codes[:_FIRST_ENTRIES], codes):
        if (firsts == len(codes)).any():
            np.minimum.at(firsts, some, np.arange(len(some)))
    return np.sort(firsts[firsts < len(codes)])


def are_used(codes: Ints, size: int) -> Mask:
    """Whether each code below `size` occurs."""
    is_used = np.zeros(size, bool)
    for some in (codes[:_FIRST_ENTRIES], codes):
        if not is_used.all():
            is_used[some] = True
    return is_used


def shared_codes(columns: Sequence[CodedColumn], key: Callable[[str], str]) -> list[Ints]:
    """For each column, numbers from 0 that are equal across columns where the keys are."""
    places: dict[str, int] = {}
    texts = dict.fromkeys(chain.from_iterable(column.texts for column in columns))
    numbers = {text: places.setdefault(key(text), len(places)) for text in texts}
    return [np.array([numbers[text] for text in x.texts], np.int32)[x.codes] for x in columns]
