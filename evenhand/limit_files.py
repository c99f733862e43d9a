"""Limits and tables of elements from files."""

import inspect
import os
import tomllib
from pathlib import Path
from typing import Any

from evenhand.problems import limits
from evenhand.problems.errors import InputError
from evenhand.problems.limits import Elements, Limit
from evenhand.problems.names import listing, position
from evenhand.problems.numeric import number_or_none, to_number
from evenhand.reading import read_lines, read_weights

FORMAT = 1

_KINDS: dict[str, Any] = {
    "bounds": limits.Bounds,
    "lock": limits.Lock,
    "tie": lambda names, side=None: limits.Tie(names, side=side),
    "order": lambda names, side=None: limits.Order(names, side=side),
    "difference": limits.Difference,
    "ratio": limits.Ratio,
    "buffs-only": limits.BuffsOnly,
    "nerfs-only": limits.NerfsOnly,
    "budget": limits.Budget,
    "matchup-range": limits.MatchupRange,
    "step": limits.Step,
    "whole-costs": limits.WholeCosts,
    "max-changes": limits.MaxChanges,
    "elements": limits.Elements,
}
_COUNT_COLUMNS = ("count", "counts", "copies", "quantity", "qty", "amount", "n")


def read_limits(path: str | os.PathLike[str]) -> list[Limit]:
    """Read a TOML file with one table for each limit, such as `[bounds]` or `[[lock]]`.

    A table's keys are the arguments of the limit's class.
    """
    tables = _tables(path)
    try:
        return [_limit(kind, table, Path(path).parent) for kind, table in tables]
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def files_named_in(path: str) -> list[Path]:
    tables = [table for _, table in _tables(path) if isinstance(table, dict)]
    names = [table.get(key) for table in tables for key in ("table", "base")]
    return [Path(path).parent / name for name in names if isinstance(name, str)]


def _tables(path: str | os.PathLike[str]) -> list[tuple[str, Any]]:
    try:
        document = tomllib.loads(Path(path).read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(f"{path} can't be read: {error.strerror}. Check the path.") from None
    except (ValueError, TypeError, RecursionError) as error:
        raise InputError(f"{path} is not TOML in UTF-8: {error}. Correct it.") from None
    if (version := document.pop("format", FORMAT)) != FORMAT:
        raise InputError(
            f"{path}: its format is {version!r}. Upgrade evenhand, which reads {FORMAT}."
        )
    return [
        (kind, table)
        for kind, tables in document.items()
        for table in (tables if isinstance(tables, list) else [tables])
    ]


def read_elements(source: Any, *, side: str | None = None, sheet: str | None = None) -> Elements:
    """Read which elements each strategy is made of. The first column names the strategies.

    The other columns name elements, and a strategy may have several lines, with an optional count
    column. Or the other columns are the elements, and hold their counts.
    """
    lines = read_lines(source, sheet=sheet)
    # A title has one cell, and stands above the header.
    rows = lines.rows[
        next((k for k, (_, cells) in enumerate(lines.rows) if sum(map(bool, cells)) > 1), 0) :
    ]
    if len(rows) < 2 or len(rows[0][1]) < 2:
        raise InputError(
            f"{lines.source} needs a header such as strategy,element and rows below it."
        )
    (_, header), *body = rows
    counted = next(
        (k for k, name in enumerate(header) if k and name.casefold() in _COUNT_COLUMNS), None
    )
    filled = [cell for _, cells in body for cell in cells[1:] if cell]
    is_matrix = counted is None and 2 * sum(number_or_none(c) is not None for c in filled) > len(
        filled
    )
    is_matrix &= not header[1].casefold().startswith(("element", "type", "card"))
    table: dict[str, dict[str, float]] = {}
    for line, cells in body:
        where = f"{lines.source}: line {line}"
        if not cells[0]:
            raise InputError(f"{where} names no strategy. Put one in its first cell.")
        if is_matrix:
            parts = [(name, cell or "0") for name, cell in zip(header[1:], cells[1:], strict=True)]
        else:
            count = "1" if counted is None else cells[counted]
            parts = [
                (cell, count) for k, cell in enumerate(cells) if k not in (0, counted) and cell
            ]
        counts = table.setdefault(cells[0], {})
        for name, text in parts:
            if amount := to_number(text, f"{where}: the count of {name}"):
                counts[name] = counts.get(name, 0) + amount
    return Elements(table, side)


def _limit(kind: str, table: Any, folder: Path) -> Limit:
    kind = kind.replace("_", "-")
    position(kind, list(_KINDS), "limit")
    parameters = inspect.signature(_KINDS[kind]).parameters
    if not isinstance(table, dict):
        raise InputError(
            f"{kind} is not a table. Write [{kind}], and below it {listing(parameters)}."
        )
    for key in table:
        position(key, list(parameters), f"key of [{kind}]")
    if missing := [
        name for name, one in parameters.items() if one.default is one.empty and name not in table
    ]:
        raise InputError(f"[{kind}] lacks {listing(missing)}. Add it.")
    if isinstance(table.get("table"), str):
        return read_elements(folder / table["table"], side=table.get("side"))
    if isinstance(table.get("base"), str):
        table = {"base": read_weights(folder / table["base"])}
    limit: Limit = _KINDS[kind](**table)
    return limit
