"""Parquet files, read as the DataFrame that they were saved from."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Ints
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TEXT, TextGrid, Texts

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}


def read(content: bytes) -> TextGrid | Floats:
    import pyarrow as pa

    try:
        file = opened(pa.BufferReader(content))
        check_stored(file)
        return from_table(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"It is not a valid Parquet table of names and numbers ({type(error).__name__}). Save "
            "it again, or as CSV."
        ) from None


def opened(stream: Any) -> Any:
    """Open a file so that a text that it stores once is held once, however many cells have it."""
    import pyarrow.parquet as pq

    metadata = pq.read_metadata(stream)
    texts = [x.path for x in metadata.schema if x.physical_type == "BYTE_ARRAY"]
    # pyarrow can't read these encodings as a dictionary.
    deltas = {x.path_in_schema for x in _chunks(metadata) if _DELTAS.intersection(x.encodings)}
    return pq.ParquetFile(stream, metadata=metadata, read_dictionary=set(texts) - deltas)


def check_stored(file: Any, column: str | None = None) -> None:
    """Check the size of one column, or of all, by the file's metadata and before unpacking."""
    chunks = [x for x in _chunks(file.metadata) if column in (None, x.path_in_schema)]
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    check_size(sum(chunk.num_values for chunk in chunks), file.metadata.num_rows, size)


def _chunks(metadata: Any) -> Iterator[Any]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def _text_bytes(column: Any) -> int:
    """Count the bytes that a dictionary's texts take once each cell has a copy of its own."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = column.type
    if not pa.types.is_dictionary(kind) or pa.types.is_primitive(kind.value_type):
        return 0
    lengths = (pc.binary_length(x.dictionary).take(x.indices) for x in column.chunks)
    return sum(pc.sum(some, min_count=0).as_py() for some in lengths)


def from_table(table: Any) -> TextGrid | Floats:
    import pyarrow as pa

    def is_number(name: str) -> bool:
        kind = table[name].type
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))

    if not table.num_rows or len(set(table.column_names)) < table.num_columns:
        raise InputError("It is empty, or two columns share a name. Give a table with a header.")
    # pandas puts its index last. A default one is only described, and takes no column.
    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    index = [name for name in described if name in table.column_names]
    header = [name for name in table.column_names if name not in index]
    is_numeric = all(map(is_number, header))
    has_header = header != list(map(str, range(len(header))))
    if not is_numeric:  # Beside text, an index of numbers is left over from a filter.
        index = [name for name in index if not (_is_unnamed(name) and is_number(name))]
    if is_numeric and header and not has_header and not index:
        return np.column_stack([table[name].to_numpy() for name in header]).astype(float)
    check_size(bytes=sum(map(_text_bytes, table.columns)))
    top = np.array([["" if _is_unnamed(name) else name for name in (*index, *header)]], TEXT)
    text = np.column_stack([_texts(table[name]) for name in (*index, *header)])
    text = np.vstack([top, text]) if has_header else text
    names = ("both" if has_header else "rows") if len(index) == 1 and is_numeric else None
    return TextGrid(text, np.arange(1, len(text) + 1), names).trimmed()


def _is_unnamed(name: str) -> bool:
    return name.startswith("__index_level_")


def _texts(column: Any) -> Texts:
    texts, codes = coded(column)
    return np.array(texts, TEXT).take(codes)


def coded(column: Any) -> tuple[list[str], Ints]:
    """Return a column's distinct texts, and for each cell the index of its text."""
    import pyarrow as pa

    if pa.types.is_nested(column.type):
        return list(map(cell_text, column.to_pylist())), np.arange(len(column))
    if column.type == pa.float32():  # Widening it at once would make 0.6 into 0.60000002.
        column = column.cast(pa.string()).cast(pa.float64())
    found = column.combine_chunks().dictionary_encode()
    texts = [*map(cell_text, found.dictionary.to_pylist()), ""]
    return texts, np.asarray(found.indices.cast(pa.int32()).fill_null(len(texts) - 1))
