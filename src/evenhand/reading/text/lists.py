"""Cells that list a team's members, such as ["Ana", "Mei"] or Ana|Mei, or that mark one of them."""

import ast
import json
import re
from collections.abc import Callable
from contextlib import suppress
from functools import lru_cache

from evenhand.problems.numeric import number_or_none
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.vocabulary import MEMBER, has_word, words_of

Splitter = Callable[[str], list[str]]

FLAGS = {"1": True, "true": True, "0": False, "false": False, "": False}
NAME_BREAK = r"[\s_.:=-]+"  # What stands between a side and a strategy in a heading.

_BRACKETED = re.compile(r"[\[({].*[\])}]", re.DOTALL)
_SEPARATORS = "|;,+/& "
_CELLS_JUDGED = 1000
_MOST_STRAYS = 0.03
_QUOTED = re.compile(r"""'([^']*)'|"([^"]*)\"""")


def splitter(cells: list[str]) -> Splitter | None:
    """Return what splits a column's cells, or None if each is one name.

    Zoo/Burn may be one deck. Such cells are lists only if they are too varied to fill a chart, and
    are made of far fewer parts.
    """
    texts = list(filter(None, cells[:_CELLS_JUDGED]))
    distinct = set(texts)
    if set("".join(distinct)).isdisjoint(f"[({{{_SEPARATORS}"):
        return None
    # A header may come again, and a team of one may have no brackets.
    if 2 * sum(_BRACKETED.fullmatch(text) is not None for text in texts) > len(texts):
        has_several = any(len(_from_brackets(text)) > 1 for text in distinct)
        return _from_brackets if has_several else None
    for separator in _SEPARATORS:
        if 2 * sum(separator in text for text in texts) <= len(texts):
            continue
        members = [part for text in distinct for part in _parts(text, separator)]
        parts = set(members)
        if separator == " " and not all(map(str.isdigit, parts)):
            continue
        are_many, are_combined = len(distinct) ** 2 > 2 * len(texts), len(distinct) > len(parts)
        # In a short log no team recurs, but its members do.
        are_combined |= len(distinct) == len(texts) and 3 * len(members) > 4 * len(parts)
        if (are_many and are_combined) or (separator in "|;" and (are_many or are_combined)):
            return lambda cell: _parts(cell, separator)
    return None


@lru_cache(maxsize=1024)
def flag_key(cell: str) -> str:
    """Normalize a cell to look it up in `FLAGS`, or among other small whole numbers."""
    number = number_or_none(cell.strip())
    return cell.strip().casefold() if number is None else f"{number:g}"


def mostly_flags(cells: list[str]) -> bool:
    """Whether they are 0 or 1, but for a few such as a repeated header or a typo."""
    keys = list(map(flag_key, cells))
    return any(keys) and sum(key not in FLAGS for key in keys) <= _MOST_STRAYS * len(keys)


def _parts(cell: str, separator: str) -> list[str]:
    return list(filter(None, map(str.strip, cell.split(separator))))


def _from_brackets(cell: str) -> list[str]:
    """Split JSON, or a list as Python, NumPy or PostgreSQL prints it."""
    cell = cell.strip()
    if not _BRACKETED.fullmatch(cell):
        return [cell] if cell else []
    inside = cell[1:-1]
    with suppress(ValueError, RecursionError):
        return list(map(_name, json.loads(f"[{inside}]")))
    if "," not in _QUOTED.sub("", inside):
        plain = inside.split() if inside.replace(" ", "").isdecimal() else [inside]
        return ["".join(quoted) for quoted in _QUOTED.findall(inside)] or plain
    with suppress(ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return list(map(_name, ast.literal_eval(f"[{inside}]")))
    return [part.strip("'\"") for part in _parts(inside, ",")]


def _name(item: object) -> str:
    """Return a member's name. An object has it under a key such as "hero"."""
    if isinstance(item, dict):
        for pattern in (MEMBER, "name", "id"):
            if keys := [key for key in item if has_word(words_of(str(key)), pattern)]:
                return cell_text(item[keys[0]])
    return cell_text(item)
