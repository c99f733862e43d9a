"""The option `where`: which lines of a long table to keep."""

import operator
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted, listing, name_key
from evenhand.problems.numeric import Mask, first_true, number_or_none
from evenhand.problems.options import option
from evenhand.reading.long.table import CodedColumn, LongTable
from evenhand.reading.options import Where
from evenhand.reading.text.cells import Kind, plain_number
from evenhand.reading.text.grid import shorten
from evenhand.reading.text.vocabulary import has_word, words_of

_CONDITION = re.compile(r"(.+?)(!=|>=|<=|=|<|>)(.*)", re.DOTALL)
_COMPARISONS = {">=": operator.ge, "<=": operator.le, ">": operator.gt, "<": operator.lt}
_DATE = re.compile(
    r"((?:19|20)\d\d)(?:-(\d\d?)|[-/.](\d\d?)[-/.](\d\d?))"
    r"(?:[ T](\d\d?):(\d\d)(?::(\d\d))?[\d.]* ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)?)?"
)
_YEAR_LAST = re.compile(r"(\d\d?)([-/.])(\d\d?)\2(\d{4})(.*)")
_VERSION = re.compile(r"[^\W\d]* ?(\d+(?:\.\d+)*)([a-z]?)", re.IGNORECASE)

# A text's place in an order, coarse to fine, or None if it has none.
Position = Callable[[str], tuple[Any, ...] | None]


@dataclass(frozen=True)
class Condition:
    """A column's heading, a sign such as = or >=, and values of which any may match."""

    heading: str
    sign: str
    values: tuple[str, ...]

    def __str__(self) -> str:
        return f"{self.heading}{self.sign}{','.join(self.values)}"


def conditions(where: Where | None) -> list[Condition]:
    """Parse `where`. A line must meet every condition, but only one equality on each column."""
    if isinstance(where, Mapping):
        given = [Condition(str(x), "=", _texts(values)) for x, values in where.items()]
    else:
        given = list(map(_parsed, _texts(where) if where is not None else ()))
    joined: dict[object, Condition] = {}
    for k, one in enumerate(given):
        key = name_key(one.heading) if one.sign == "=" else k
        earlier = joined[key].values if key in joined else ()
        joined[key] = Condition(one.heading, one.sign, earlier + one.values)
    return list(joined.values())


def _texts(values: object) -> tuple[str, ...]:
    if isinstance(values, Iterable) and not isinstance(values, str):
        return tuple(sorted(map(str, values)) if isinstance(values, set) else map(str, values))
    return (str(values),)


def _parsed(text: str) -> Condition:
    if not (match := _CONDITION.fullmatch(text.replace("==", "=", 1))):
        example = option("where", {"patch": "1.2"})
        raise InputError(f"The condition {shorten(text)} is not COLUMN=VALUE. Write {example}.")
    return Condition(match[1].strip(), match[2], (match[3].strip(),))


def filtered(
    table: LongTable, wanted: Mapping[int, list[Condition]], decimal: str, notes: list[str]
) -> LongTable:
    """The lines that meet the conditions, which are listed by their column."""
    for j, condition in ((j, one) for j, listed in wanted.items() for one in listed):
        column = _by_day(table.columns[j]) if _is_about_days(condition) else table.columns[j]
        kept = _Filter(table, column, condition.heading, decimal).meeting(condition)
        if not kept.any():
            found = listing(map(shorten, column.present()))
            raise InputError(
                f"No line is left with {condition}. Before that condition, the column has {found}."
            )
        blank = int(table.repeats[~kept & column.meets(lambda x: not x.strip())].sum())
        size, table = table.size, table.only(kept)
        note = f"Kept {counted(table.size, 'line')} with {condition}, and left out "
        note += f"{size - table.size:,}"
        notes.append(f"{note}, of which {blank:,} have that cell blank." if blank else f"{note}.")

    return table


def _is_about_days(condition: Condition) -> bool:
    ends = [x.strip() for value in condition.values for x in re.split(r",|\.\.", value) if x]
    return bool(ends) and all(_date(end) and ":" not in end for end in ends)


def _by_day(column: CodedColumn) -> CodedColumn:
    """Drop the times of day, which would give each line of a large log a text of its own."""
    texts = (x[:10] if x[10:11] in " T" and x[13:14] == ":" else x for x in column.texts)
    days = CodedColumn.of(texts)
    return CodedColumn(days.texts, days.codes[column.codes])


@dataclass(frozen=True)
class _Filter:
    table: LongTable
    column: CodedColumn
    heading: str
    decimal: str

    def meeting(self, condition: Condition) -> Mask:
        if condition.sign in _COMPARISONS:
            return self._within({condition.sign: condition.values[0]})
        keys = list(map(name_key, self.column.texts))
        met = np.zeros(len(self.table.lines), bool)
        for listed in condition.values:
            # A value that some cell has is itself, even with a comma or two full stops in it.
            for value in [listed] if name_key(listed) in keys else listed.split(","):
                met |= self._matching(value.strip(), keys)
        return ~met if condition.sign == "!=" else met

    def _matching(self, value: str, keys: list[str]) -> Mask:
        if ".." in value and name_key(value) not in keys:
            low, high = map(str.strip, value.split("..", 1))
            return self._within({sign: x for sign, x in ((">=", low), ("<=", high)) if x})
        if _date(value) and name_key(value) not in keys:
            return self._within({">=": value, "<=": value})
        # A spreadsheet saves 2.0 as 2. But 1.10 is not 1.1, since both may be patches.
        spellings = {name_key(value)}
        if spellings.isdisjoint(keys):
            spellings = {name_key(value).removesuffix(".0"), f"{name_key(value)}.0"}
        if spellings.isdisjoint(keys):
            found = listing(map(shorten, self.column.present()))
            raise InputError(
                f"No line has {shorten(value)} under {shorten(self.heading)}, which has {found}. "
                f"Correct {option('where')}."
            )
        return np.array([key in spellings for key in keys])[self.column.codes]

    def _within(self, ends: dict[str, str]) -> Mask:
        """Which entries are in a range. An end covers all that it begins: 1.2 covers 1.2.5."""
        position, kind = self._order(list(ends.values()))
        texts = [text.strip() for text in self.column.texts]
        places = list(map(position, _with_year_first(texts) if position is _date else texts))
        is_unplaced = np.array([place is None for place in places])
        if is_unplaced.any():
            is_unplaced &= self.column.meanings(self.decimal).kinds[:, 0] > Kind.GAP
        if (k := first_true(is_unplaced[self.column.codes])) is not None:
            raise InputError(
                f"Line {self.table.lines[k]} has {shorten(self.column[k])} under "
                f"{shorten(self.heading)}, and the range needs {kind}. Rewrite the column, or "
                "list the values to keep, with commas between them."
            )
        met = np.ones(len(places), bool)
        for sign, end in ends.items():
            limit, holds = position(end) or (), _COMPARISONS[sign]
            met &= [x is not None and holds(_cut(x, len(limit)), limit) for x in places]
        return met[self.column.codes]

    def _order(self, ends: list[str]) -> tuple[Position, str]:
        def number(text: str) -> tuple[float] | None:
            found = number_or_none(plain_number(text, self.decimal) or "")
            return None if found is None else (found,)

        orders: list[tuple[Position, str]] = [(number, "a number"), (version, "a version")]
        if has_word(words_of(self.heading), "patch|version|ver|build|release"):
            orders.reverse()
        for position, kind in [(_date, "a date such as 2026-03-31"), *orders]:
            if ends and all(map(position, ends)):
                return position, kind
        raise InputError(
            f"The range for {shorten(self.heading)} needs ends that are numbers, versions or "
            "dates such as 2026-03-31. To keep other values, list them with commas between them."
        )


def _cut(place: tuple[Any, ...], length: int) -> tuple[Any, ...]:
    return (*place, *[0] * length)[:length]


def _with_year_first(texts: list[str]) -> list[str]:
    """Rewrite such dates as 15/03/2026, if they show whether the day or the month is first."""
    found = {text: match for text in texts if (match := _YEAR_LAST.fullmatch(text))}
    is_day_first = any(int(x[1]) > 12 or x[2] == "." for x in found.values())
    if is_day_first == any(int(x[3]) > 12 for x in found.values()):
        return texts
    form = r"\4-\3-\1\5" if is_day_first else r"\4-\1-\3\5"
    return [found[text].expand(form) if text in found else text for text in texts]


def _date(text: str) -> tuple[int, ...] | None:
    match = _DATE.fullmatch(text)
    return tuple(int(part) for part in match.groups() if part) if match else None


def version(text: str) -> tuple[int, ...] | None:
    """Parse a version, so that 1.10 sorts after 1.9, and 7.33b after 7.33."""
    if not (match := _VERSION.fullmatch(text)):
        return None
    return (*map(int, match[1].split(".")), *map(ord, match[2].lower()))
