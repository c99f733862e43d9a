"""Parquet files, read as the DataFrame that they were saved from."""

from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Ints
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TEXT, TextGrid, Texts, check_size


def read(content: bytes) -> TextGrid | Floats:
    import pyarrow as pa
    import pyarrow.parquet as pq

    try:
        file = pq.ParquetFile(pa.BufferReader(content))
        check_size(file.metadata.num_rows * file.metadata.num_columns)
        return from_table(file.read(use_threads=False))
    except (pa.ArrowException, OSError) as error:
        raise InputError(
            f"It is not a sound Parquet table of names and numbers ({type(error).__name__}). Save "
            "it again, or as CSV."
        ) from None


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
    """A column's different texts, and for each cell the place of its own among them."""
    import pyarrow as pa

    if column.type == pa.float32():  # Widening it at once would make 0.6 into 0.60000002.
        column = column.cast(pa.string()).cast(pa.float64())
    found = column.combine_chunks().dictionary_encode()
    texts = [*map(cell_text, found.dictionary.to_pylist()), ""]
    return texts, np.asarray(found.indices.cast(pa.int32()).fill_null(len(texts) - 1))
