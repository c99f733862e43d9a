"""JSON, NumPy's .npy and DataFrames."""

import io
import json
import math
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from tokenize import TokenError
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.reading.formats import round_trip
from evenhand.reading.text.cells import exact_text
from evenhand.reading.text.grid import TextGrid, check_size, check_spread, grid_of, shorten
from evenhand.solvers.backends.quiet import ignoring_warnings

_MATRIX_KEYS = ("payoffs", "matrix", "data", "values", "chart")
_SHARED_KEYS = ("names", "strategies", "characters", "labels")
# The warnings about a .npy header that is old or damaged.
_ODD_HEADER = r"Reading `\.npy`|Data type alias|invalid (escape sequence|\w+ literal)"


def from_npy(content: bytes) -> Floats:
    stream, npy = io.BytesIO(content), np.lib.format
    try:
        with ignoring_warnings(_ODD_HEADER):
            is_first = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_first else npy.read_array_header_2_0
            shape, by_column, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError):
        raise InputError("Its .npy header is damaged. Save it again with numpy.save.") from None
    if dtype.kind not in "biuf" or len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"It holds {dtype} in the shape {shape}. Save a table of real numbers.")
    size = math.prod(shape)
    check_size(size)
    if len(content) - stream.tell() < size * dtype.itemsize:
        raise InputError("It is cut short. Save it again with numpy.save.")
    cells = np.frombuffer(content, dtype, size, stream.tell())
    return np.atleast_2d(cells.reshape(shape, order="F" if by_column else "C")).astype(float)


def from_array(cells: Floats) -> TextGrid:
    return _numbered(cells.tolist())


def from_frame(frame: Any) -> TextGrid | Floats:
    """A DataFrame as the file that it would be saved to, without default labels 0, 1, 2..."""
    check_size(frame.size)
    if frame.columns.nlevels > 1:
        raise InputError("Its columns have several levels. Keep one, with droplevel().")
    if frame.index.nlevels > 1:
        frame = frame.reset_index(allow_duplicates=True)
    header, index = list(frame.columns), list(frame.index)
    is_numeric = all(dtype.kind in "iuf" for dtype in frame.dtypes)
    has_header = header != list(range(len(header)))
    # Beside columns of text, an index of whole numbers is row numbers left over from a filter.
    has_index = frame.index.name is not None or frame.index.dtype.kind not in "iu"
    has_index |= is_numeric and index != list(range(len(index)))
    has_index |= has_header and set(index) == set(header)
    if is_numeric and frame.size and not has_header and not has_index:
        return np.array(frame.to_numpy(float, na_value=np.nan))
    names = None
    if has_index:
        names = "both" if has_header else "rows"
    elif has_header and not any(isinstance(name, str) for name in header):
        names = "columns"
    cells = frame.astype(object).where(frame.notna(), None)
    top = [frame.index.name] * has_index + header
    return _numbered(chain([top] * has_header, cells.itertuples(has_index, name=None)), names)


def from_json(text: str, notes: list[str]) -> TextGrid | Floats | Game:
    check_size(text.count(","))
    try:
        document = json.loads(text, object_pairs_hook=_unique, parse_int=float)
        return _document(document, notes)
    except json.JSONDecodeError as error:
        try:  # One object a line is a common way to keep a log.
            lines = filter(str.strip, text.split("\n"))
            return _list([json.loads(x, object_pairs_hook=_unique, parse_int=float) for x in lines])
        except (ValueError, RecursionError):
            raise InputError(f"Line {error.lineno} is not JSON: {error.msg}. Correct it.") from None
    except RecursionError:
        raise InputError("Its JSON is nested too deeply. Give a list of rows.") from None


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(pairs)) < len(pairs):
        key = Counter(key for key, _ in pairs).most_common(1)[0][0]
        raise InputError(f"The key {shorten(key)} occurs twice in one object. Rename one.")
    return found


def _document(document: Any, notes: list[str]) -> TextGrid | Floats | Game:
    if isinstance(document, list):
        return _list(document)
    keys = {key.strip().casefold(): value for key, value in document.items()}
    if game := round_trip.game_of_reading(keys):
        return game
    if marked := round_trip.lines_of_result(keys):
        return _numbered(marked, "both")
    matrix = next((keys[key] for key in _MATRIX_KEYS if _all_are(keys.get(key), list)), None)
    if matrix is not None:
        return _matrix(matrix, keys)
    values = list(document.values())
    nested = [value for value in values if isinstance(value, list | dict)]
    if not nested:
        return _numbered(document.items())
    if len(nested) == 1 and (len(values) > 1 or _all_are(nested[0], list | dict)):
        return _document(nested[0], notes)  # A wrapper, perhaps with a title.
    if _all_are(values, dict):
        notes.append("Took the outer keys as the rows; --transpose overrides that.")
        header = _keys(values)
        header = list(document) if set(header) == set(document) else header
        lines = ([name, *map(row.get, header)] for name, row in document.items())
        return _numbered(chain([["", *header]], lines), "both")
    if _all_are(values, list) and len(set(map(len, values))) == 1:
        if any(_all_are(column, str) for column in values):
            return _numbered([list(document), *zip(*values, strict=True)])
        notes.append("Took the keys as the rows; --transpose overrides that.")
        return _numbered([name, *row] for name, row in document.items())
    raise InputError('Its JSON holds no table. Give a list of rows, or "rows", "cols", "payoffs".')


def _list(items: list[Any]) -> TextGrid | Floats:
    if _all_are(items, dict):
        header = _keys(items)
        return _numbered(chain([header], (map(item.get, header) for item in items)))
    rows = items if _all_are(items, list) else [items]
    if len(set(map(len, rows))) == 1 and all(_all_are(row, float | None) for row in rows):
        return np.array(rows, float)
    return _numbered(rows)


def _matrix(matrix: list[list[Any]], keys: dict[str, Any]) -> TextGrid | Floats:
    rows = next((keys[key] for key in ("rows", "index", *_SHARED_KEYS) if key in keys), None)
    cols = next((keys[key] for key in ("cols", "columns") if key in keys), rows)
    for names, sizes, side in ((rows, [len(matrix)], "row"), (cols, map(len, matrix), "column")):
        if names is not None and (not isinstance(names, list) or set(sizes) != {len(names)}):
            raise InputError(f"The {side} names don't fit the cells. List one for each {side}.")
    if rows is None or ("index" in keys and rows == list(range(len(rows))) and rows != cols):
        return _list(matrix) if cols is None else _numbered([cols, *matrix])
    lines = ([name, *row] for name, row in zip(rows, matrix, strict=True))
    return _numbered(chain([["", *(cols or ())]], lines), "both")


def _keys(objects: list[dict[str, Any]]) -> list[str]:
    keys = list(dict.fromkeys(chain.from_iterable(objects)))
    check_spread(len(keys) * len(objects), sum(map(len, objects)))
    return keys


def _all_are(items: Any, kind: Any) -> bool:
    return isinstance(items, list) and bool(items) and all(isinstance(x, kind) for x in items)


def _numbered(lines: Iterable[Iterable[Any]], names: str | None = None) -> TextGrid:
    return grid_of(enumerate(([_text(item) for item in line] for line in lines), 1), names)


def _text(item: Any) -> str:
    if isinstance(item, float):
        return "" if math.isnan(item) else exact_text(repr(float(item)).removesuffix(".0"))
    return "" if item is None else str(item)
