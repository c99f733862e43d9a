"""Stats in nested JSON, each named by its path, such as baseStats.hp."""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from evenhand.problems.errors import InputError
from evenhand.problems.messages import name_key
from evenhand.problems.tune.stats import (
    Document,
    SheetSpelling,
    Stat,
    StatSheet,
    Verbatim,
    number_or_text,
)
from evenhand.reading.formats.documents import from_json

_TOKEN = re.compile(r'"(?:[^"\\]++|\\.)*+"|(-?\d[\d.eE+-]*)')  # A string, or a number.
_NAME_KEYS = ("name", "unit", "fighter", "character", "hero", "card", "strategy", "id")


class _Number(NamedTuple):
    text: str
    span: tuple[int, int]


def nested_sheet(text: str) -> StatSheet | None:
    """Return the stats of JSON whose records hold objects, or None for any other text."""
    try:
        from_json(text)  # It refuses repeated keys, and too large a file.
        spans = (match.span() for match in _TOKEN.finditer(text) if match[1])

        def number(token: str) -> _Number:
            return _Number(token, next(spans))

        records = _records(json.loads(text, parse_int=number, parse_float=number))
        if not any(isinstance(x, dict | list) for _, own in records for x in own.values()):
            return None
        leaves = [(name, dict(_leaves(own, ""))) for name, own in records]
    except (json.JSONDecodeError, RecursionError):
        return None
    if len({name_key(name) for name, _ in leaves}) < len(leaves):
        raise InputError("Two of its records have the same name. Rename one.")
    paths = list(dict.fromkeys(path for _, own in leaves for path in own))
    columns = {path: column for column, path in enumerate(paths, 1)}
    header = ("key" if "name" in columns else "name", *paths)
    stats: list[Stat] = []
    places: dict[tuple[int, int], tuple[int, int]] = {}
    lines: list[tuple[Any, ...]] = [header]
    typed: list[tuple[Verbatim | str, ...]] = [header]
    for line, (name, own) in enumerate(leaves, 1):
        values = {path: _value(leaf) for path, leaf in own.items()}
        stats += [Stat(name, path, x, (line, columns[path])) for path, x in values.items()]
        numbers = {path: leaf for path, leaf in own.items() if isinstance(leaf, _Number)}
        places |= {(line, columns[path]): leaf.span for path, leaf in numbers.items()}
        cells = {path: str(x).lower() if isinstance(x, bool) else x for path, x in values.items()}
        lines.append((name, *(cells.get(path, "") for path in paths)))
        cells |= {path: Verbatim(leaf.text) for path, leaf in numbers.items()}
        typed.append((name, *(cells.get(path, "") for path in paths)))
    spelling = SheetSpelling(tuple(typed), ".", ",")
    return StatSheet(tuple(stats), tuple(lines), spelling, document=Document(text, places))


def _records(document: Any) -> list[tuple[str, dict[str, Any]]]:
    """Return the named records: an object's entries, a list's items, or those of a wrapper."""
    if isinstance(document, dict):
        inner = [value for value in document.values() if isinstance(value, dict | list)]
        if len(inner) == 1:
            return _records(inner[0])
        if all(isinstance(value, dict) for value in inner):
            return [(key, value) for key, value in document.items() if isinstance(value, dict)]
    elif isinstance(document, list) and all(isinstance(item, dict) for item in document):
        for wanted in _NAME_KEYS:
            found = [{key.casefold(): key for key in item}.get(wanted) for item in document]
            if all(found):
                return [
                    (str(_value(item[key])), {k: x for k, x in item.items() if k != key})
                    for key, item in zip(found, document, strict=True)
                ]
    return []


def _leaves(value: Any, path: str) -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, f"{path}.{key}" if path else str(key))
    elif value is not None:
        yield path, value


def _value(leaf: Any) -> Any:
    return number_or_text(leaf.text) if isinstance(leaf, _Number) else leaf
