"""The first lines of a file as its cells stand, for showing how it is read."""

import gzip
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.reading.formats import load, parquet
from evenhand.reading.formats.arrays import from_array
from evenhand.reading.guess.sample import names_rows
from evenhand.reading.options import Options
from evenhand.reading.text.grid import TextGrid

FORMAT_OPTIONS = ("sheet", "range", "separator", "encoding")
_START_BYTES = 250_000
_MOST_WHOLE_CELLS = 3000
_LINES, _COLUMNS = 12, 300  # Of a table that has more cells than that.


@dataclass(frozen=True)
class Preview:
    """`numbers` are those of the lines in the file. `is_wide` if the headings recur as names."""

    lines: Sequence[list[str]] = ()
    numbers: Sequence[int] = ()
    is_whole: bool = False
    is_wide: bool = False
    has_semicolons: bool = False


def preview(path: Path, **options: Any) -> Preview:
    """Return all of a small table, and the top left of a large one. It takes `FORMAT_OPTIONS`."""
    start = _start(path)
    is_cut = len(start) == _START_BYTES and not start.startswith(load.SIGNATURES)
    if is_cut and load.is_parquet(start):
        found = _first_of_parquet(path)
    else:
        source = start[: start.rfind(b"\n")] if is_cut else path
        found = load.load(source, Options(**options), [])
    if isinstance(found, Game):
        return Preview()
    grid = found if isinstance(found, TextGrid) else from_array(found)
    height, width = grid.text.shape
    is_whole = not is_cut and height * width <= _MOST_WHOLE_CELLS
    lines = [grid.line(i) for i in range(height if is_whole else min(height, _LINES))]
    if not is_whole:
        lines = [line[:_COLUMNS] for line in lines]
    numbers = grid.lines[: len(lines)].tolist()
    return Preview(lines, numbers, is_whole, names_rows(grid, 0), grid.has_semicolons)


def _start(path: Path) -> bytes:
    with path.open("rb") as stream:
        if not stream.peek().startswith(load.GZIP):
            return stream.read(_START_BYTES)
        try:
            return gzip.GzipFile(fileobj=stream).read(_START_BYTES)
        except (OSError, EOFError, zlib.error):
            raise InputError("It is a gzip file that is damaged. Pack it again.") from None


def _first_of_parquet(path: Path) -> Any:
    import pyarrow as pa

    try:
        with path.open("rb") as stream:
            file = parquet.opened(stream)
            parquet.check_stored(file)
            return parquet.from_table(pa.Table.from_batches([next(file.iter_batches(_LINES))]))
    except (pa.ArrowException, OSError, StopIteration):
        raise InputError("It is not a valid Parquet table. Save it again.") from None
