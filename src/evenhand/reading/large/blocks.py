"""Some columns of CSV text, read block by block.

pyarrow is more lenient than `delimited`, so it gets only the lines that both read alike.
"""

import re
import statistics
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import chain, islice
from typing import Any, TextIO, cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Ints, Mask
from evenhand.reading.formats import delimited
from evenhand.reading.long.table import CodedColumn, LongTable
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size

BLOCK_LETTERS = 1 << 21
_LONGEST_LINE = 10_000_000
_CODED = pa.dictionary(pa.int32(), pa.string())
_PAIR_OPENING = re.compile(r"\([-+−\d./ ]+,")


class BlockReader:
    """Reads the rest of a stream, whose next line has the number `line`. Columns count from 0.

    Args:
        named: A column that is seldom blank, since lines where it is are read slowly.

    Attributes:
        filled: The columns that are known to hold something. Reading adds to them.
    """

    def __init__(
        self, stream: TextIO, line: int, separator: str, named: int, filled: Collection[int]
    ) -> None:
        self._stream, self._line, self._separator, self._named = stream, line, separator, named
        self._pieces: dict[int, list[Any]] = {}
        self._lines: list[Ints] = []
        self.filled = set(filled)

    def table(self, wanted: Mapping[int, int]) -> LongTable:
        """Read the table. `wanted` gives the file's column for each of the table's."""
        self._pieces = {j: [] for j in wanted.values()}
        while text := self._stream.read(BLOCK_LETTERS):
            text += self._rest_of_line()
            if "\0" in text:
                raise UnicodeError
            if not text.endswith(("\n", "\r")):  # DOS programs end a file with Ctrl-Z.
                text = text.rstrip("\x1a")
            if _is_regular(text, self._separator):
                self._add_regular(text)
            else:
                self._add_records(self._records(text))
            check_size(self._line * len(wanted), bytes=self._stream.buffer.tell())
        lines, self._lines = np.concatenate(self._lines), []
        order = np.argsort(lines, kind="stable") if (lines[1:] < lines[:-1]).any() else slice(None)
        columns = {j: _column(self._pieces.pop(k), order) for j, k in wanted.items()}
        pa.default_memory_pool().release_unused()
        return LongTable.of(columns, lines[order])

    def _rest_of_line(self) -> str:
        line = self._stream.readline(_LONGEST_LINE)
        if len(line) == _LONGEST_LINE:
            raise InputError(
                f"A line is beyond the limit of {_LONGEST_LINE:,} characters. Give each game a "
                "line of its own."
            )
        return line

    def _split(self, lines: Iterable[str]) -> Iterator[tuple[int, list[str]]]:
        return delimited.split(lines, self._separator, Options(), self._line)

    def _records(self, text: str) -> Iterator[tuple[int, list[str]]]:
        """Yield the text's records. A quoted cell that runs beyond the text is read to its end."""
        lines = list(delimited.lines_of(text))
        end = self._line + len(lines)

        def counting_lines() -> Iterator[str]:
            for line in chain(lines, iter(self._rest_of_line, "")):
                self._line += 1
                yield line

        records = self._split(counting_lines())
        while self._line < end:
            yield next(records)

    def _add_records(self, records: Iterable[tuple[int, list[str]]]) -> None:
        numbers, lines = [], []
        for number, cells in records:
            if filled := [j for j, cell in enumerate(cells) if cell.strip()]:
                self.filled.update(filled)
                numbers.append(number)
                lines.append(cells)
        self._lines.append(np.array(numbers, np.int32))
        for j, pieces in self._pieces.items():
            texts = [cells[j] if j < len(cells) else "" for cells in lines]
            pieces.append(pa.array(texts, pa.string()).dictionary_encode())

    def _add_regular(self, text: str) -> None:
        first_widths = (len(x) for _, x in islice(self._split(delimited.lines_of(text)), 20) if x)
        usual = max(statistics.multimode(first_widths), default=0)
        width, content = max(usual, 1 + max(self._pieces)), text.encode()
        unfilled = set(range(width)) - self.filled
        columns, misfits = _parsed(content, self._separator, width, {*self._pieces, *unfilled})
        self.filled |= {j for j in unfilled if not _are_blank(columns[j].dictionary).all()}
        named, first = columns[self._named], self._line
        self._line += len(named) + len(misfits)
        numbers = np.delete(np.arange(first, self._line, dtype=np.int32), misfits)
        odd = [first + k for k in misfits]
        if (are_blank := _are_blank(named.dictionary)).any():
            # Only its other cells can tell whether such a line is empty.
            is_odd = are_blank[_codes(named)]
            odd, numbers = odd + numbers[is_odd].tolist(), numbers[~is_odd]
            columns = {j: x.filter(~is_odd) for j, x in columns.items()}
        self._lines.append(numbers)
        for j, pieces in self._pieces.items():
            texts = pc.ascii_ltrim(columns[j].dictionary, " ")
            pieces.append(pa.DictionaryArray.from_arrays(columns[j].indices, texts, safe=False))
        if odd:
            lines = content.splitlines()
            odd = [number for number in odd if lines[number - first]]
            records = self._split(lines[number - first].decode() for number in odd)
            self._add_records(zip(odd, (cells for _, cells in records), strict=True))


def _is_regular(text: str, separator: str) -> bool:
    """Whether each line is a record, and quotation marks only enclose whole cells."""
    if text[:1] in ("", "\ufeff") or ("(" in text and _PAIR_OPENING.search(text)):
        return False
    if '"' not in text:
        return True
    end = rf"\x{ord(separator):02x}\r\n"
    # `delimited` keeps a space after an opening quotation mark, and may drop one after any other.
    inside = r'(?:[^" \r\n] *|"")*'
    cell = rf'(?:"{inside}"|[^"{end}]*)'
    # This is many times as fast as Python's `re`. pa.array() would import pandas.
    content = pa.py_buffer(text.encode())
    offsets = pa.py_buffer(np.array([0, content.size], np.int32))
    whole = pa.Array.from_buffers(pa.string(), 1, [None, offsets, content])
    return bool(pc.match_substring_regex(whole, rf"^(?:{cell}[{end}])*{cell}$")[0].as_py())


def _parsed(
    content: bytes, separator: str, width: int, wanted: Collection[int]
) -> tuple[dict[int, Any], list[int]]:
    """The columns, and the places of the lines that were left out for having another width."""
    misfits: list[int] = []

    def skip(row: Any) -> str:
        misfits.append(row.number - 1)
        return "skip"

    names = list(map(str, wanted))
    header, types = list(map(str, range(width))), dict.fromkeys(names, _CODED)
    table = csv.read_csv(
        pa.BufferReader(content),
        csv.ReadOptions(use_threads=False, block_size=len(content) + 1, column_names=header),
        csv.ParseOptions(delimiter=separator, ignore_empty_lines=False, invalid_row_handler=skip),
        csv.ConvertOptions(check_utf8=False, include_columns=names, column_types=types),
    )
    return {j: table[str(j)].combine_chunks() for j in wanted}, misfits


def _are_blank(texts: Any) -> Mask:
    lengths = pc.binary_length(pc.utf8_trim_whitespace(texts))
    return np.asarray(np.from_dlpack(lengths) == 0)


def _column(pieces: list[Any], order: Ints | slice) -> CodedColumn:
    """Join the blocks' pieces of a column, each of which has its own list of texts."""
    texts = pa.concat_arrays([piece.dictionary for piece in pieces]).dictionary_encode()
    places = _codes(texts).astype(np.int16 if len(texts.dictionary) < 2**15 else np.int32)
    by_piece = np.split(places, np.cumsum([len(piece.dictionary) for piece in pieces]))
    codes = [own.take(_codes(piece)) for own, piece in zip(by_piece, pieces, strict=False)]
    return CodedColumn(texts.dictionary.to_pylist(), np.concatenate(codes)[order])


def _codes(coded: Any) -> Ints:
    return cast(Ints, np.from_dlpack(coded.indices))  # to_numpy() would import pandas.
