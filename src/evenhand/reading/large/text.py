"""Large CSV files, which are read as a stream so that only the columns in use take memory."""

import io
from collections.abc import Callable, Collection
from contextlib import suppress
from typing import BinaryIO, TextIO

from evenhand.problems.errors import InputError
from evenhand.reading.formats import delimited
from evenhand.reading.formats.load import decode, parsed
from evenhand.reading.guess.find import long_from_the_start
from evenhand.reading.guess.sample import SAMPLE_LINES
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.read import wanted_columns
from evenhand.reading.long.table import LongTable
from evenhand.reading.options import Options
from evenhand.reading.text.grid import TextGrid

_SAMPLE_LETTERS = 1_500_000


def read(
    opened: Callable[[], BinaryIO], whole: Callable[[], bytes], options: Options, notes: list[str]
) -> tuple[LongTable, Headings] | None:
    """Read a long table from CSV. Return None for any other file."""
    if options.encoding is None:
        with suppress(UnicodeError):  # Only the whole file tells which other encoding it has.
            return _read(lambda: io.TextIOWrapper(opened(), "utf-8-sig", newline=""), options)
    content = decode(whole(), options, notes).encode()
    with suppress(UnicodeError):
        return _read(lambda: io.TextIOWrapper(io.BytesIO(content), "utf-8", newline=""), options)
    return None


def _read(opened: Callable[[], TextIO], options: Options) -> tuple[LongTable, Headings] | None:
    with opened() as stream:
        lines = _first_lines(stream)
    sample = "".join(lines)
    if "\0" in sample or "\x1b" in sample:  # As in UTF-16 and ISO 2022.
        raise UnicodeError
    separator = delimited.separator_of(sample, options) if lines else " "
    if separator == " " or not separator.isascii() or "```" in sample:
        return None
    # A column that the first lines leave empty changes the layout if a later line fills it.
    filled: set[int] = set()
    while grid := _grid(sample + _line_that_fills(filled, separator), options):
        if not (headings := long_from_the_start(grid, options)):
            break
        from evenhand.reading.large.blocks import BlockReader  # It loads pyarrow.

        assert grid.columns is not None
        places, start = (grid.columns - 1).tolist(), int(grid.lines[headings.top])
        wanted = {j: places[j] for j in wanted_columns(headings, options)}
        with opened() as stream:
            for _ in range(start - 1):
                stream.readline()
            reader = BlockReader(stream, start, separator, places[headings.key_column], places)
            table = reader.table(wanted)
        if (filled := reader.filled) == set(places):
            return table, headings
    return None


def _first_lines(stream: TextIO) -> list[str]:
    """Enough whole records for a sample, or [] if they are too few or as long as a chart's."""
    lines, letters, given, quotes = [], 0, 0, 0
    while line := stream.readline(_SAMPLE_LETTERS - letters):
        lines.append(line)
        letters, quotes = letters + len(line), quotes + line.count('"')
        given += quotes % 2 == 0 and any(map(str.isalnum, line))
        if given > SAMPLE_LINES + 1 and line.endswith(("\n", "\r")):
            return lines
    return []


def _line_that_fills(columns: Collection[int], separator: str) -> str:
    return separator.join("?" if j in columns else "" for j in range(max(columns, default=-1) + 1))


def _grid(sample: str, options: Options) -> TextGrid | None:
    """Parse the sample if it is CSV. Any error is left to the reader of the whole file."""
    with suppress(InputError):
        found = parsed(sample, options, [])
        if isinstance(found, TextGrid) and found.widths is not None:
            return found
    return None
