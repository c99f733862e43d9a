"""Whether a source is a large long table, and which reader takes it."""

import gzip
import io
import os
import zlib
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, cast

from evenhand.reading.formats import load
from evenhand.reading.large import columnar, text
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.table import LongTable
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size

LARGE_BYTES = 250_000  # Less text than this is parsed in the time that importing pyarrow takes.


def large_table(
    source: "load.Source | bytes", options: Options, notes: list[str]
) -> tuple[LongTable, Headings] | None:
    """Read a large long table. Return None for any other or damaged source, which `load` takes."""
    if options.sheet is not None or options.range is not None:
        return None
    has_text_options = options.separator is not None or options.encoding is not None
    if not isinstance(source, str | os.PathLike | bytes):
        return None if has_text_options else columnar.read_frame(source, options)
    with suppress(OSError, EOFError, zlib.error):
        with _opened(source) as stream:
            start = stream.read(LARGE_BYTES)
            if load.is_parquet(start):
                return None if has_text_options else columnar.read_parquet(stream, options)
        own_notes: list[str] = []
        if len(start) == LARGE_BYTES and not start.startswith(load.SIGNATURES):
            found = text.read(lambda: _opened(source), lambda: _whole(source), options, own_notes)
            if found:
                notes += own_notes
            return found
    return None


def _whole(source: str | os.PathLike[str] | bytes) -> bytes:
    return source if isinstance(source, bytes) else load.unpacked(source)


def _opened(source: str | os.PathLike[str] | bytes) -> BinaryIO:
    if isinstance(source, bytes):  # `load.read_if_pipe` has unpacked it.
        return io.BytesIO(source)
    check_size(bytes=Path(source).stat().st_size)
    with Path(source).open("rb") as stream:
        is_packed = stream.read(len(load.GZIP)) == load.GZIP
    return cast(BinaryIO, gzip.open(source)) if is_packed else Path(source).open("rb")
