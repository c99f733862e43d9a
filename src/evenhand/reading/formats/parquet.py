"""Parquet files, read as the DataFrame that they were saved from."""

import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Ints
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TEXT, TextGrid, Texts

_DELTAS = {"DELTA_BYTE_ARRAY", "DELTA_LENGTH_BYTE_ARRAY"}
_UNNAMED = "__index_level_"
_PER_SECOND = {"s": 1.0, "ms": 1e3, "us": 1e6, "ns": 1e9}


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
    prefix = "" if column is None else f"{column}."  # A list's items have paths below its own.
    chunks = [x for x in _chunks(file.metadata) if f"{x.path_in_schema}.".startswith(prefix)]
    size = sum(chunk.total_uncompressed_size for chunk in chunks)
    check_size(sum(chunk.num_values for chunk in chunks), file.metadata.num_rows, size)


def _chunks(metadata: Any) -> Iterator[Any]:
    for group in map(metadata.row_group, range(metadata.num_row_groups)):
        yield from map(group.column, range(group.num_columns))


def from_table(table: Any, size: int | None = None) -> TextGrid | Floats:
    """Convert a table, or the first lines of one that has `size` lines."""
    import pyarrow as pa

    def is_number(name: str) -> bool:
        kind = table[name].type
        return bool(pa.types.is_integer(kind) or pa.types.is_floating(kind))

    if not table.num_rows or len(set(table.column_names)) < table.num_columns:
        raise InputError("It is empty, or two columns share a name. Give a table with a header.")
    are_numbers = all(map(is_number, table.column_names))
    table, index = _with_range_index(table, size or table.num_rows, are_numbers)
    header = [name for name in table.column_names if name not in index]
    is_numeric = all(map(is_number, header))
    has_header = header != list(map(str, range(len(header))))
    if not is_numeric:  # Beside text, an index of numbers is left over from a filter.
        index = [name for name in index if not (_is_unnamed(name) and is_number(name))]
    if is_numeric and header and not has_header and not index:
        return np.column_stack([table[name].to_numpy() for name in header]).astype(float)
    top = np.array([["" if _is_unnamed(name) else name for name in (*index, *header)]], TEXT)
    text = _texts([table[name] for name in (*index, *header)])
    text = np.vstack([top, text]) if has_header else text
    names = ("both" if has_header else "rows") if len(index) == 1 and is_numeric else None
    return TextGrid(text, np.arange(1, len(text) + 1), names).trimmed()


def _is_unnamed(name: str) -> bool:
    return name.startswith(_UNNAMED)


def _with_range_index(table: Any, size: int, is_numeric: bool) -> tuple[Any, list[str]]:
    """Return the table and the columns of pandas' index, of which a range is only described."""
    import pyarrow as pa

    described = (table.schema.pandas_metadata or {}).get("index_columns", [])
    match described:
        case [{"start": int(start), "stop": int(stop), "step": int(step), "name": name}] if step:
            labels = range(start, stop, step)[: size + 1]
            is_roster = size == table.num_columns and {*map(str, labels)} == {*table.column_names}
            is_default = labels == range(size) and (not is_roster or _is_numbered(table))
            is_wanted = name is not None or (is_numeric and not is_default)
            name = f"{_UNNAMED}0__" if name is None else str(name)
            if is_wanted and len(labels) == size and name not in table.column_names:
                return table.append_column(name, pa.array(labels[: table.num_rows])), [name]
    return table, [name for name in described if name in table.column_names]


def _is_numbered(table: Any) -> bool:
    return bool(table.column_names == list(map(str, range(table.num_columns))))


def _texts(columns: list[Any]) -> Texts:
    found = list(map(coded, columns))
    check_size(bytes=sum(_letters(*one) for one in found))
    return np.column_stack([np.array(texts, TEXT).take(codes) for texts, codes in found])


def _letters(texts: list[str], codes: Ints) -> int:
    """Count the letters that texts take once each cell has a copy of its own."""
    return int(np.fromiter(map(len, texts), np.int64)[codes].sum())


def coded(column: Any) -> tuple[list[str], Ints]:
    """Return a column's distinct texts, and for each cell the index of its text.

    A column of any type has them, with or without pandas, so one that is not used can't fail.
    """
    values, codes = _distinct(column.combine_chunks())
    return list(map(cell_text, values)), codes


def _distinct(array: Any) -> tuple[list[object], Ints]:
    """Return an array's distinct values, with None last, and for each cell the index of its own."""
    import pyarrow as pa

    found = _plain(array).dictionary_encode()
    distinct = _plain(found.dictionary)
    values: list[object]
    if pa.types.is_primitive(distinct.type) or pa.types.is_null(distinct.type):
        values = distinct.to_pylist()
    else:  # Text may be stored as bytes, and bytes need not be text.
        stored = distinct.cast(pa.large_binary()).to_pylist()
        values = [x if x is None else x.decode(errors="replace") for x in stored]
    return [*values, None], np.asarray(found.indices.cast(pa.int32()).fill_null(len(values)))


def _plain(array: Any) -> Any:
    """Turn an array into numbers or text. Python's own types can't hold every time that it can."""
    import pyarrow as pa
    import pyarrow.compute as pc

    kind = array.type
    if isinstance(kind, pa.BaseExtensionType):
        return _plain(array.storage)
    if pa.types.is_nested(kind):
        return _json(array)
    if pa.types.is_duration(kind):
        counts = array.cast(pa.int64()).cast(pa.float64(), safe=False)
        return pc.divide(counts, _PER_SECOND[kind.unit])
    if pa.types.is_temporal(kind):
        return pc.replace_substring_regex(array.cast(pa.string()), r"\.0+([Z+-]|$)", r"\1")
    if pa.types.is_decimal(kind):
        return array.cast(pa.string())
    if kind in (pa.float16(), pa.float32()):  # Widening it at once would make 0.6 into 0.60000002.
        return array.cast(pa.float32()).cast(pa.string()).cast(pa.float64())
    return array


def _json(array: Any) -> Any:
    """Each cell's JSON, as `cell_text` writes it. Arrow joins it, since a log may have millions."""
    import pyarrow as pa
    import pyarrow.compute as pc

    def text(literal: str) -> Any:
        return pa.scalar(literal, pa.large_string())

    kind = array.type
    if not pa.types.is_nested(kind):
        values, codes = _distinct(array)
        texts = [cell_text([value])[1:-1] for value in values]
        check_size(bytes=_letters(texts, codes))
        return pa.array(texts, pa.large_string()).take(codes)
    if pa.types.is_struct(kind):
        parts: list[Any] = []
        for field, child in zip(kind, array.flatten(), strict=True):
            key = f"{', ' if parts else ''}{json.dumps(field.name, ensure_ascii=False)}: "
            parts += [text(key), _json(child).fill_null("null")]
        parts = [text("{"), *parts, text("}")]
    else:
        if pa.types.is_map(kind):
            array = array.cast(pa.list_(pa.struct([kind.key_field, kind.item_field])))
        offsets = np.r_[0, np.cumsum(pc.list_value_length(array).fill_null(0), dtype=np.int64)]
        lists = pa.LargeListArray.from_arrays(offsets, _json(array.flatten()).fill_null("null"))
        parts = [text("["), pc.binary_join(lists, text(", ")), text("]")]
    return pc.if_else(array.is_valid(), pc.binary_join_element_wise(*parts, text("")), None)
