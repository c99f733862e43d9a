"""Parquet files and DataFrames of many lines, of which only the columns in use become text."""

from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.reading.formats import arrays, parquet
from evenhand.reading.guess.find import long_from_the_start
from evenhand.reading.guess.sample import SAMPLE_LINES
from evenhand.reading.long.headings import MOST_HEADED_COLUMNS, Headings
from evenhand.reading.long.read import wanted_columns
from evenhand.reading.long.table import CodedColumn, LongTable
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TextGrid


def read_parquet(stream: BinaryIO, options: Options) -> tuple[LongTable, Headings] | None:
    import pyarrow as pa

    def column(name: str) -> CodedColumn:
        parquet.check_stored(file, name)
        return CodedColumn(*parquet.coded(file.read([name], use_threads=False)[name]))

    try:
        file = parquet.opened(stream)
        metadata = file.metadata
        if metadata.num_rows <= SAMPLE_LINES or metadata.num_columns > MOST_HEADED_COLUMNS:
            return None
        batches = file.iter_batches(SAMPLE_LINES, use_threads=False)
        parts = [next(batches)]
        while sum(map(len, parts)) < SAMPLE_LINES:  # A batch may end with its row group.
            parts.append(next(batches))
        first = pa.Table.from_batches(parts)
        sample = parquet.from_table(first, metadata.num_rows)
        return _read(sample, first.column_names, file.metadata.num_rows, column, options)
    except (pa.ArrowException, OSError):  # The reader of the whole file names the fault.
        return None


def read_frame(frame: Any, options: Options) -> tuple[LongTable, Headings] | None:
    def column(name: str) -> CodedColumn:
        try:
            codes, values = frame[name].factorize()
        except (TypeError, NotImplementedError):  # Cells that are lists can't be hashed.
            cells = frame[name].astype(object)
            return CodedColumn.of(map(cell_text, cells.where(cells.notna(), None)))
        return CodedColumn([*map(cell_text, values.tolist()), ""], codes % (len(values) + 1))

    if len(frame) <= SAMPLE_LINES or frame.shape[1] > MOST_HEADED_COLUMNS:
        return None
    sample = arrays.from_frame(frame.head(SAMPLE_LINES))
    return _read(sample, list(frame.columns), len(frame), column, options)


def _read(
    sample: TextGrid | Floats,
    names: Sequence[object],
    size: int,
    column: Callable[[str], CodedColumn],
    options: Options,
) -> tuple[LongTable, Headings] | None:
    """Read a long table whose header is the columns' names. Return None for any other."""
    if not isinstance(sample, TextGrid) or not (headings := long_from_the_start(sample, options)):
        return None
    wanted = {j: str(sample.text[0, j]) for j in wanted_columns(headings, options)}
    if headings.top != 1 or any(names.count(name) != 1 for name in wanted.values()):
        return None
    check_size(size * len(wanted))
    columns = {j: column(name).compacted() for j, name in wanted.items()}
    lines = np.arange(2, size + 2)
    if not np.any(
        [
            columns[j].meets(str.strip)
            for j in {headings.key_column, *headings.sides} & columns.keys()
        ],
        axis=0,
    ).all():
        return None  # Only the other cells can tell an empty line from one that lacks both names.
    return LongTable.of(columns, lines), headings
