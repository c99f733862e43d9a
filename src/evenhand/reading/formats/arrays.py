"""NumPy's .npy files, and DataFrames."""

import io
import math
from collections.abc import Iterable
from itertools import chain
from tokenize import TokenError
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.solvers.backends.quiet import ignoring_warnings

# The warnings about a .npy header that is old or damaged.
_ODD_HEADER = r"Reading `\.npy`|Data type alias|invalid (escape sequence|\w+ literal)"


def from_npy(content: bytes) -> Floats:
    stream, npy = io.BytesIO(content), np.lib.format
    try:
        with ignoring_warnings(_ODD_HEADER):
            is_version_1 = npy.read_magic(stream) == (1, 0)
            read_header = npy.read_array_header_1_0 if is_version_1 else npy.read_array_header_2_0
            shape, by_column, dtype = read_header(stream)
    except (ValueError, TypeError, SyntaxError, TokenError, RecursionError):
        raise InputError("Its .npy header is damaged. Save it again with numpy.save.") from None
    if dtype.kind not in "biuf" or len(shape) not in (1, 2) or min(shape) < 1:
        raise InputError(f"It holds {dtype} in the shape {shape}. Save a table of real numbers.")
    size = math.prod(shape)
    check_size(size, math.prod(shape[:-1]))
    if len(content) - stream.tell() < size * dtype.itemsize:
        raise InputError("It is cut short. Save it again with numpy.save.")
    cells = np.frombuffer(content, dtype, size, stream.tell())
    return np.atleast_2d(cells.reshape(shape, order="F" if by_column else "C")).astype(float)


def from_array(cells: Floats) -> TextGrid:
    return numbered(cells.tolist())


def from_frame(frame: Any) -> TextGrid | Floats:
    """A DataFrame as the file that it would be saved to, without default labels 0, 1, 2..."""
    check_size(frame.size, len(frame))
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
    lines = cells.itertuples(has_index, name=None)
    if has_header:
        lines = chain([[frame.index.name, *header] if has_index else header], lines)
    return numbered(lines, names)


def numbered(lines: Iterable[Iterable[Any]], names: str | None = None) -> TextGrid:
    """Make a grid of stored values, with its lines numbered from 1."""
    return grid_of(enumerate((list(map(cell_text, line)) for line in lines), 1), names)
