"""Limits from TOML files."""

import inspect
import os
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError, errors_about
from evenhand.problems.limits.base import Limit
from evenhand.problems.limits.catalog import BUILT_IN
from evenhand.problems.limits.discrete import WholeCosts
from evenhand.problems.messages import listing, position
from evenhand.problems.provenance import inputs_of, made_from
from evenhand.reading import read_weights
from evenhand.reading.elements import read_elements_option
from evenhand.reading.formats.toml import load_toml

FORMAT = 1


def read_limits(path: str | os.PathLike[str]) -> list[Limit]:
    r"""Read a TOML file with one table for each limit, such as `[bounds]` or `[[lock]]`.

    A table's keys are the arguments of the limit's class.

    Args:
        path: The file. Files that it names are looked for in its folder.

    Returns:
        The limits, for the `limits` of `balance`.

    Raises:
        InputError: The file is not TOML, or has an unknown limit or a wrong key.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("patch.toml").write_text(
        ...     "[bounds]\nlow = -0.5\nhigh = 0.5\n[[lock]]\nname = 'Ryu'"
        ... )
        >>> eh.read_limits("patch.toml") == [eh.Bounds(-0.5, 0.5), eh.Lock("Ryu")]
        True
    """
    tables = _tables(path)
    with errors_about(path):
        read = [_limit(kind, table, Path(path).parent) for kind, table in tables]
    return [made_from(limit, path, *inputs_of(limit)) for limit in read]


def files_named_in(path: str) -> list[Path]:
    tables = [table for _, table in _tables(path) if isinstance(table, dict)]
    names = [table.get(key) for table in tables for key in ("table", "base")]
    return [Path(path).parent / name for name in names if isinstance(name, str)]


def _tables(path: str | os.PathLike[str]) -> list[tuple[str, Any]]:
    with errors_about(path):
        document = load_toml(path, FORMAT)
    if not document:
        raise InputError(f"{path} states no limit. Add a table such as [bounds], or leave it out.")
    return [
        (kind, table)
        for kind, tables in document.items()
        for table in (tables if isinstance(tables, list) else [tables])
    ]


def _limit(kind: str, table: Any, folder: Path) -> Limit:
    kind = kind.replace("_", "-")
    position(kind, list(BUILT_IN), "limit")
    parameters = inspect.signature(BUILT_IN[kind]).parameters
    if not isinstance(table, dict):
        raise InputError(
            f"{kind} is not a table. Write [{kind}], and below it {listing(parameters)}."
        )
    for key in table:
        position(key, list(parameters), f"key of [{kind}]")
    required = [name for name, one in parameters.items() if one.default is one.empty]
    if missing := [name for name in required if name not in table]:
        raise InputError(f"[{kind}] lacks {listing(missing)}. Add it.")
    if isinstance(table.get("table"), str):
        return read_elements_option(folder / table["table"], table.get("side"))
    if isinstance(table.get("base"), str):
        costs: Any = read_weights(folder / table["base"])
        return made_from(WholeCosts(**table | {"base": costs}), folder / table["base"])
    # Tie and Order take their names by position.
    listed = [table.pop(one.name) for one in parameters.values() if one.kind is one.VAR_POSITIONAL]
    return BUILT_IN[kind](*listed, **table)
