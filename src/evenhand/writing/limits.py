"""Limits as a TOML file, which `read_limits` opens."""

from collections.abc import Iterable
from dataclasses import fields
from typing import Any

import tomlkit

from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.catalog import BUILT_IN
from evenhand.problems.numeric import number_or_none
from evenhand.reading.limits import FORMAT

_NAMES = {"name", "names", "first", "second", "side", "table"}  # Text, even if it is "7".


def limits_toml(limits: Iterable[Limit]) -> str:
    tables: dict[str, list[dict[str, Any]]] = {}
    kinds = {kind: name for name, kind in BUILT_IN.items()}
    for limit in limits:
        tables.setdefault(kinds[type(limit)], []).append(arguments_of(limit))
    return tomlkit.dumps({"format": FORMAT, **tables})


def arguments_of(limit: Any) -> dict[str, Any]:
    """A built-in limit's arguments by keyword, with numbers for those that were typed as text."""
    given = {one.name: getattr(limit, one.name) for one in fields(limit) if one.compare}
    return {
        key: value if key in _NAMES else as_numbers(value)
        for key, value in given.items()
        if value is not None
    }


def as_numbers(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return type(value)(map(as_numbers, value))
    if not isinstance(value, str) or (number := number_or_none(value)) is None:
        return value
    return int(number) if number.is_integer() else number
