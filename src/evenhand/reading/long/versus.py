"""Cells that name both sides, such as "Ryu vs Ken", "A+B vs C+D" or [["A", "B"], ["C", "D"]]."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.sides import find_pairs
from evenhand.reading.long.table import CodedColumn, LongTable
from evenhand.reading.text.cells import is_value
from evenhand.reading.text.grid import TEXT, shorten
from evenhand.reading.text.vocabulary import MEMBER, STRATEGY, has_word, is_ban, words_of

HALVES = ["strategy 1", "strategy 2"]  # The headings of the two new columns.

_VERSUS = re.compile(r"(?i:[\s_]+(?:vs?\.?|versus)[\s_]+)|(?<=^[A-Z])v(?=[A-Z]$)")
_TWO_LISTS = re.compile(r"(?<=[\])])\s*,?\s*(?=[\[(].*[\])]\s*[\])]$)")
# These also occur within names, so only a heading shows that they part two.
_MARKS = [re.compile(mark) for mark in (r"\s+[-–—x/]\s+", r"\s*[-–—]\s*", r"\s*[/:|]\s*")]
_MOST_UNSPLIT = 0.1


def find(table: Headings) -> int | None:
    """Return the column that names both sides' strategies, unless two other columns do."""
    if any(x.holds_strategies for x in find_pairs(table.header)):
        return None
    has_sides = any(x.holds_players for x in find_pairs(table.header))
    found, nested = [], []
    for j, heading in enumerate(table.header):
        is_named = has_word(words_of(heading), f"match_?ups?|mu|pairing|(?:{STRATEGY})s?")
        is_named |= words_of(heading) == ["match", "up"]
        mark = _mark(table.body(j))
        if mark is _TWO_LISTS:
            nested.append(j)
        elif mark and heading and (is_named or (mark is _VERSUS and not has_sides)):
            is_strategy = has_word(words_of(heading), STRATEGY)  # One name may be Blue-Eyes.
            found += [j] if mark is _VERSUS or not is_strategy else []
    # Beside the teams' heroes, other nested lists may have their players, bans or scores.
    named = [j for j in nested if has_word(words_of(table.header[j]), MEMBER)]
    found = found or named or [j for j in nested if not is_ban(table.header[j])]
    return found[0] if len(found) == 1 else None


def with_halves(table: Headings, column: int) -> Headings:
    """Add the two halves of a column's cells as the last two columns."""
    grid = table.sample
    added = np.zeros((len(grid.lines), 2), TEXT)
    added[table.top :] = _halves(table.body(column), _mark(table.body(column)) or _VERSUS)
    if any(table.header):
        added[table.top - 1] = HALVES
    text = np.column_stack([grid.text, added])
    sample = replace(grid, text=text, columns=None, widths=None, meanings=None)
    header = [*table.header, *(HALVES if any(table.header) else ["", ""])]
    return replace(table, sample=sample, header=header, versus=column)


def split(table: LongTable, headings: Headings, notes: list[str]) -> LongTable:
    """Add those two columns to the whole table, if it has such cells."""
    if headings.versus is None:
        return table
    column, mark = table.columns[headings.versus], _mark(headings.body(headings.versus)) or _VERSUS
    halves = _halves(column.texts, mark)
    for text, (_, second) in zip(column.texts, halves, strict=True):
        if not second and mark.search(text.strip()):
            raise InputError(
                f"It is unclear where {shorten(text)} parts into two names. Write vs between them, "
                f"or give each a column and name those with {option('columns')}."
            )
    added = {}
    for j, texts in enumerate(zip(*halves, strict=True), len(headings.header) - 2):
        half = CodedColumn.of(texts)
        added[j] = CodedColumn(half.texts, half.codes[column.codes])
    halves_named = listing(map(headings.label, sorted(headings.sides)))
    notes.append(f"Split {headings.label(headings.versus)} into {halves_named}.")
    return replace(table, columns=table.columns | added)


def _mark(cells: Iterable[str]) -> re.Pattern[str] | None:
    texts = [cell for cell in cells if cell]
    if not texts or any(map(is_value, texts[:20])):
        return None
    for mark in (_VERSUS, _TWO_LISTS, *_MARKS):
        if sum(not mark.search(text) for text in texts) <= _MOST_UNSPLIT * len(texts):
            return mark
    return None


def _halves(cells: list[str], mark: re.Pattern[str]) -> list[tuple[str, str]]:
    """Split each cell. Ryu-Chun-Li splits where it leaves a name that another cell shows."""
    ways = [
        [(cell[: at.start()], cell[at.end() :]) for at in mark.finditer(cell)]
        for cell in map(str.strip, cells)
    ]
    if mark is _TWO_LISTS:
        ways = [[(first[1:], second[:-1]) for first, second in own] for own in ways]
    known: set[str] = set()
    for _ in range(2):  # The first pass learns Ryu, and the second Chun-Li.
        ways = [[way for way in own if known & set(way)] or own for own in ways]
        known |= {name for own in ways if len(own) == 1 for name in own[0]}
    ways = [[way for way in own if known >= set(way)] or own for own in ways]
    return [own[0] if len(own) == 1 else (cell, "") for cell, own in zip(cells, ways, strict=True)]
