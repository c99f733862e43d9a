"""Lists and objects, in JSON or as Python prints them, in the shapes that people give a chart."""

import json
import re
from collections import Counter
from functools import lru_cache
from itertools import chain
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.reading.formats import printed, round_trip
from evenhand.reading.formats.arrays import numbered
from evenhand.reading.sizes import check_size, check_spread
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TextGrid, shorten
from evenhand.reading.text.vocabulary import figure_role, is_rate

_Found: TypeAlias = TextGrid | Floats | Game

_JSON = re.compile(r'\s*(?:\{\s*["}]|\[\s*(?:[\[{\]"]|[-\d][\d.eE+-]*\s*,))')
_COMMENT = re.compile(r"\A\s*(?:[\[{]\s*)?(?://|/\*)")
_MATRIX_KEYS = ("payoffs", "matrix", "data", "values", "chart")
_SHARED_KEYS = ("names", "strategies", "characters", "labels")


def read(text: str, notes: list[str]) -> _Found | None:
    """Read JSON or what Python printed. Return None if the text is neither."""
    document = fault = None
    try:
        if _JSON.match(text) or (_COMMENT.match(text) and text.rstrip().endswith(("]", "}"))):
            try:
                document = from_json(text)
            except json.JSONDecodeError as error:
                fault = f"Line {error.lineno} is not JSON: {error.msg}. Correct it."
                if text.startswith(("//", "/*"), error.pos):
                    fault = f"Line {error.lineno} has a comment, and JSON allows none. Delete it."
        if document is None and printed.is_printed(text):
            document = printed.parsed(text, fault)
        if document is None and fault:
            raise InputError(fault)
        return None if document is None else _document(document, notes)
    except RecursionError:
        raise InputError("Its JSON is nested too deeply. Give a list of rows.") from None


def from_json(text: str) -> Any:
    check_size(text.count(","), max(text.count("{"), text.count("[")))
    decoder = json.JSONDecoder(object_pairs_hook=dict_without_repeats, parse_int=float)
    try:
        return decoder.decode(text)
    except json.JSONDecodeError as error:
        try:  # One object a line is a common way to keep a log.
            return list(map(decoder.decode, filter(str.strip, text.split("\n"))))
        except json.JSONDecodeError:
            raise error from None


def dict_without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {shorten(key)} occurs twice in one object. Rename one.")
    return found


def _document(document: Any, notes: list[str]) -> _Found:
    if isinstance(document, list):
        return _list(document)
    keys = {key.strip().casefold(): value for key, value in document.items()}
    if game := round_trip.game_of_reading(keys):
        return game
    if marked := round_trip.lines_of_result(keys):
        return numbered(marked, "both")
    if {"format", "solver", "stages"} <= keys.keys():
        raise InputError(
            "It is a result of evenhand that holds no chart. Give a chart, or the result of "
            "`evenhand balance`."
        )
    matrix = next((keys[key] for key in _MATRIX_KEYS if _all_are(keys.get(key), list)), None)
    if matrix is not None:
        return _matrix(_with_plain_cells(matrix), keys)
    values = list(document.values())
    if not any(isinstance(value, list | dict) for value in values):
        return numbered(document.items())
    if (inner := _inner_table(values)) is not None:
        return _document(inner, notes)
    return _by_keys(document, notes)


def _by_keys(document: dict[str, Any], notes: list[str]) -> TextGrid | Floats:
    """An object with an entry for each row, or for each column of a long table."""
    values = list(document.values())
    if _all_are(values, dict):
        notes.append(
            f"Took the outer keys as the rows; {option('transpose', True)} overrides that."
        )
        header = _keys(values)
        header = list(document) if set(header) == set(document) else header
        cells = _with_plain_cells([list(map(row.get, header)) for row in values])
        lines = ([name, *row] for name, row in zip(document, cells, strict=True))
        return numbered(chain([["", *header]], lines), "both")
    if _all_are(values, list) and _all_are(list(chain(*values)), dict):
        return _list([{"row": name, "matchups": rows} for name, rows in document.items()])
    if _all_are(values, list) and len(set(map(len, values))) == 1:
        if any(_all_are(column, str) for column in values):
            return numbered([list(document), *zip(*values, strict=True)])
        notes.append(f"Took the keys as the rows; {option('transpose', True)} overrides that.")
        return numbered([name, *row] for name, row in document.items())
    raise InputError('Its JSON holds no table. Give a list of rows, or "rows", "cols", "payoffs".')


def _inner_table(values: list[Any]) -> Any:
    """The one table among an object's values, beside such things as a title, or else None."""
    nested = [value for value in values if isinstance(value, list | dict)]
    if len(nested) == 1 < len(values):
        return nested[0]
    tables = [value for value in nested if _all_are(_items(value), list | dict)]
    if len(tables) != 1:
        return None
    # A chart's only row that has cells is no table of its own.
    is_row = isinstance(tables[0], dict) and any(map(_figures, _items(tables[0])))
    return None if is_row else tables[0]


def _items(container: list[Any] | dict[str, Any]) -> list[Any]:
    return list(container.values()) if isinstance(container, dict) else container


def _list(items: list[Any]) -> TextGrid | Floats:
    if _all_are(items, dict):
        records = [line for k, item in enumerate(items, 1) for line in _flattened(item, k)]
        header = _keys(records)
        cells = _with_plain_cells([list(map(record.get, header)) for record in records])
        return numbered([header, *cells])
    rows = items if _all_are(items, list) else [items]
    if len(set(map(len, rows))) == 1 and all(_all_are(row, float | None) for row in rows):
        return np.array(rows, float)
    return numbered(_with_plain_cells(rows))


def _flattened(record: dict[str, Any], number: int) -> list[dict[str, Any]]:
    """Flatten a record to a table's lines: one for each record in a list that it holds."""
    if players := _players(record):
        return [{"match": number} | _scalars(record) | _scalars(player) for player in players]
    nested = [key for key, x in record.items() if isinstance(x, dict) or _all_are(x, dict)]
    plain = {key: value for key, value in record.items() if key not in nested and value != []}
    if len(nested) == 1 and isinstance(inner := record[nested[0]], list):
        if all(plain.keys().isdisjoint(line) for line in inner):
            is_match = re.fullmatch("players|participants|teams|sides", nested[0].casefold())
            return [({"match": number} if is_match else {}) | plain | line for line in inner]
    elif len(nested) == len(plain) == 1 and not _figures(inner):  # A name, and its matchups.
        return [{"": next(iter(plain.values()))} | inner]
    for key in nested:
        plain |= _by_path(key, record[key])
    return [plain] if nested or [] not in record.values() or len(plain) > 1 else []


def _players(record: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the players of a match between teams, at any depth, as an API lists them."""
    for key, value in record.items():
        if (
            key.casefold() in ("players", "participants")
            and _all_are(value, dict)
            and len(value) > 2
        ):
            return list(value)
        if isinstance(value, dict) and (inner := _players(value)):
            return inner
    return []


def _scalars(record: dict[str, Any], path: str = "") -> dict[str, Any]:
    """Return a cell for each value in an object, but for its lists of objects."""
    cells: dict[str, Any] = {}
    for key, value in record.items():
        if isinstance(value, dict):
            cells |= _scalars(value, f"{path}{key} ")
        elif not _all_are(value, dict):
            cells[path + key] = value
    return cells


def _by_path(key: str, value: Any) -> dict[str, Any]:
    """A column for each plain value in an object, headed by the keys that lead to it."""
    if _all_are(value, dict):  # A team, with an object for each slot.
        value = dict(enumerate(value, 1))
    elif not isinstance(value, dict) or _figures(value):
        return {key: value}
    paths = (_by_path(f"{key} {name}", inner) for name, inner in value.items())
    return {path: cell for found in paths for path, cell in found.items()}


def _matrix(matrix: list[list[Any]], keys: dict[str, Any]) -> TextGrid | Floats:
    rows = next((keys[key] for key in ("rows", "index", *_SHARED_KEYS) if key in keys), None)
    cols = next((keys[key] for key in ("cols", "columns") if key in keys), rows)
    if rows is None and cols is None:  # Under any other key, such as "decks".
        lists = [x for x in keys.values() if _all_are(x, str) and len(x) == len(matrix)]
        if len(lists) == 1 and set(map(len, matrix)) == {len(matrix)}:
            rows = cols = lists[0]
    for names, sizes, side in ((rows, [len(matrix)], "row"), (cols, map(len, matrix), "column")):
        if names is not None and (not isinstance(names, list) or set(sizes) != {len(names)}):
            raise InputError(f"The {side} names don't fit the cells. List one for each {side}.")
    if rows is None or ("index" in keys and rows == list(range(len(rows))) and rows != cols):
        return _list(matrix) if cols is None else numbered([cols, *matrix])
    lines = ([name, *row] for name, row in zip(rows, matrix, strict=True))
    return numbered(chain([["", *(cols or ())]], lines), "both")


def _with_plain_cells(rows: list[list[Any]]) -> list[list[Any]]:
    """Cells that are objects, as they would be typed: 7-3-0, or 60% (50)."""
    objects = [cell for row in rows for cell in row if isinstance(cell, dict)]
    if not objects:
        return rows
    rates = (_figures(cell).get("rate") for cell in objects)
    top = 100 if any(isinstance(rate, float) and rate > 1 for rate in rates) else 1
    return [[_as_cell(x, top) if isinstance(x, dict) else x for x in row] for row in rows]


def _figures(cell: Any) -> dict[str, Any]:
    """An object's figures by their roles. Empty unless they give one matchup's result."""
    if not isinstance(cell, dict) or any(isinstance(x, dict) for x in cell.values()):
        return {}
    roles = [_role(key) for key in cell]
    pairs = zip(roles, cell.values(), strict=True)
    figures = {role: _number(value) for role, value in pairs if roles.count(role) == 1}
    has_counts = "won" in figures and figures.keys() & {"lost", "games"}
    return figures if has_counts or figures.keys() & {"rate", "value"} else {}


def _number(figure: Any) -> Any:
    """A number, if it is one that was stored as text."""
    is_plain = isinstance(figure, str) and re.fullmatch(r"\d+(?:\.\d+)?", figure)
    return float(figure) if is_plain else figure


@lru_cache(maxsize=256)
def _role(key: str) -> str:
    role = figure_role(key) or ""
    return "rate" if role == "value" and is_rate(key) else role


def _as_cell(cell: dict[str, Any], top: int) -> Any:
    figures = _figures(cell)
    match {"drawn": 0.0} | figures:
        case {"won": float(won), "lost": float(lost), "drawn": float(drawn)}:
            return "-".join(map(cell_text, (won, lost, drawn)))
        case {"won": float(won), "games": float(games), "drawn": float(drawn)}:
            return "-".join(map(cell_text, (won, games - won - drawn, drawn)))
        case {"games": 0}:  # No games is a gap, whatever its rate says.
            return None
        case {"rate": float(rate), "games": float(games)}:
            return f"{rate * 100 / top:.13f}% ({cell_text(games)})"
        case {"rate": str(rate), "games": float(games)}:
            return f"{rate} ({cell_text(games)})"
    return figures.get("rate", figures.get("value", cell or None))


def _keys(objects: list[dict[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    check_spread(len(keys) * len(objects), sum(map(len, objects)))
    return keys


def _all_are(items: Any, kind: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(x, kind) for x in items)
