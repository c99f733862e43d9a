"""Some columns of CSV text, read block by block.

pyarrow is more lenient than `delimited`, so it gets only the lines that both read alike.
"""

import re
import statistics
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import Any, NamedTuple, TextIO, cast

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
_MOST_THREADS = 4  # More would wait for the text, which one thread decodes.
_LONGEST_LINE = 10_000_000
_CODED = pa.dictionary(pa.int32(), pa.string())
_PAIR_OPENING = re.compile(r"\([-+−\d./ ]+,")


class _Block(NamedTuple):
    content: bytes
    columns: dict[int, Any]
    misfits: list[int]  # The places of the lines that were left out for having another width.


class _Piece(NamedTuple):
    """A block's part of a column: its different texts, and each line's place among them."""

    texts: Any
    codes: Ints

    @classmethod
    def of(cls, texts: Any, coded: Any) -> "_Piece":
        """Keep the codes in the narrowest type. Fresh memory costs as much time as parsing."""
        return cls(texts, _codes(coded).astype(np.min_scalar_type(len(texts))))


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
        self._pieces: dict[int, list[_Piece]] = {}
        self._lines: list[Ints | range] = []
        self.filled = set(filled)

    def table(self, wanted: Mapping[int, int]) -> LongTable:
        """Read the table. `wanted` gives the file's column for each of the table's."""
        self._pieces = {j: [] for j in wanted.values()}
        threads = min(_MOST_THREADS, pa.cpu_count())
        waiting: deque[Future[_Block]] = deque()
        with ThreadPoolExecutor(threads) as pool:
            for text in self._texts():
                if width := self._regular_width(text):
                    needed = (set(range(width)) - self.filled).union(self._pieces)
                    block = text.encode(), self._separator, width, needed
                    waiting.append(pool.submit(_parsed, *block))
                while len(waiting) > (threads if width else 0):
                    self._add_block(waiting.popleft().result())
                if not width:
                    self._add_records(self._records(text))
                check_size(self._line * len(wanted), bytes=self._stream.buffer.tell())
            for future in waiting:
                self._add_block(future.result())
        check_size(self._line * len(wanted))
        lines, self._lines = _line_numbers(self._lines), []
        order = np.argsort(lines, kind="stable") if (lines[1:] < lines[:-1]).any() else slice(None)
        columns = {j: _column(self._pieces.pop(k), order) for j, k in wanted.items()}
        pa.default_memory_pool().release_unused()
        return LongTable.of(columns, lines[order])

    def _texts(self) -> Iterator[str]:
        while text := self._stream.read(BLOCK_LETTERS):
            text += self._rest_of_line()
            if "\0" in text:
                raise UnicodeError
            # DOS programs end a file with Ctrl-Z.
            yield text if text.endswith(("\n", "\r")) else text.rstrip("\x1a")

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
            coded = pa.array(texts, pa.string()).dictionary_encode()
            pieces.append(_Piece.of(coded.dictionary, coded))

    def _regular_width(self, text: str) -> int:
        """Return the usual number of cells on a line, or 0 if the text is not for pyarrow."""
        if not _is_regular(text, self._separator):
            return 0
        first_widths = (len(x) for _, x in islice(self._split(delimited.lines_of(text)), 20) if x)
        try:
            return max([1 + max(self._pieces), *statistics.multimode(first_widths)])
        except InputError:  # It is raised again once the number of its line is known.
            return 0

    def _add_block(self, block: _Block) -> None:
        content, columns, misfits = block
        unfilled = columns.keys() - self.filled
        self.filled |= {j for j in unfilled if not _are_blank(columns[j].dictionary).all()}
        named, first = columns[self._named], self._line
        self._line += len(named) + len(misfits)
        odd, are_blank = [first + k for k in misfits], _are_blank(named.dictionary)
        if not misfits and not are_blank.any():
            self._lines.append(range(first, self._line))
        else:
            numbers = np.delete(np.arange(first, self._line, dtype=np.int32), misfits)
            # Only its other cells can tell whether such a line is empty.
            is_odd = are_blank[_codes(named)]
            odd += numbers[is_odd].tolist()
            self._lines.append(numbers[~is_odd])
            if is_odd.any():
                columns = {j: x.filter(~is_odd) for j, x in columns.items()}
        for j, pieces in self._pieces.items():
            pieces.append(_Piece.of(pc.ascii_ltrim(columns[j].dictionary, " "), columns[j]))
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


def _parsed(content: bytes, separator: str, width: int, wanted: Collection[int]) -> _Block:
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
    chunked = {j: table[str(j)] for j in wanted}
    # combine_chunks() would copy a lone chunk.
    whole = {j: x.chunk(0) if x.num_chunks == 1 else x.combine_chunks() for j, x in chunked.items()}
    return _Block(content, whole, misfits)


def _are_blank(texts: Any) -> Mask:
    lengths = pc.binary_length(pc.utf8_trim_whitespace(texts))
    return np.asarray(np.from_dlpack(lengths) == 0)


def _line_numbers(blocks: list[Ints | range]) -> Ints:
    numbers, end = np.empty(sum(map(len, blocks)), np.int32), 0
    for block in blocks:
        own = np.arange(block.start, block.stop) if isinstance(block, range) else block
        numbers[end : end + len(own)] = own
        end += len(own)
    return numbers


def _column(pieces: list[_Piece], order: Ints | slice) -> CodedColumn:
    """Join the blocks' pieces of a column, each of which has its own list of texts."""
    texts = pa.concat_arrays([piece.texts for piece in pieces])
    # pyarrow's own pool is slow to grow a table of a million ids.
    texts = pc.dictionary_encode(texts, memory_pool=pa.system_memory_pool())
    places = _codes(texts).astype(np.int16 if len(texts.dictionary) < 2**15 else np.int32)
    codes, end = np.empty(sum(len(piece.codes) for piece in pieces), places.dtype), 0
    for piece in pieces:
        codes[end : end + len(piece.codes)] = places.take(piece.codes)
        places, end = places[len(piece.texts) :], end + len(piece.codes)
    return CodedColumn(texts.dictionary.to_pylist(), codes[order])


def _codes(coded: Any) -> Ints:
    return cast(Ints, np.from_dlpack(coded.indices))  # to_numpy() would import pandas.
