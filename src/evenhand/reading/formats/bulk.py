"""Large, wide text files, whose lines of numbers or percentages pyarrow parses many at a time.

The first lines and all unusual ones are read as in any file. The layout is then found by the same
rules, so a file gives the same chart and the same errors either way.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, TypeAlias, cast

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import Floats, Mask
from evenhand.reading.long.headings import MOST_HEADED_COLUMNS
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import Kind, classify, has_comma_numbers
from evenhand.reading.text.grid import TEXT, TextGrid, Texts
from evenhand.reading.text.unsplit import PlainLine, UnsplitTexts

LEAST_CHARACTERS = 1_000_000  # Fewer are parsed in the time that importing pyarrow takes.
_FIRST_LINES = 12
_BATCH_CELLS = 50_000

_ToGrid: TypeAlias = Callable[[Iterable[str]], TextGrid]


def suits(text: str, separator: str, options: Options) -> bool:
    """Whether a file may be parsed in bulk.

    One with semicolons may not, since any of its cells may settle the decimal mark.
    """
    is_plain = separator in ",\t| " and options.decimal != "," and options.range is None
    is_wide = options.is_for_a_chart and options.layout != "long" and options.columns is None
    return len(text) >= LEAST_CHARACTERS and is_plain and is_wide


def read(text: str, separator: str, to_grid: _ToGrid) -> TextGrid | None:
    """A grid with `meanings`, or None to leave the file, with any fault in it, to `to_grid`."""
    start = re.match(rf"(?:\s*+[^\r\n]*+){{{_FIRST_LINES - 1}}}\s*+([^\r\n]*)", text)
    if not start or start[1].count(separator) < MOST_HEADED_COLUMNS:
        return None
    lines = list(_lines(text))
    if any(line.find("\r", 0, -2) >= 0 for line in lines):  # A lone CR ends a line too.
        return None
    with suppress(InputError):
        return _grid(lines, 1 + start[0].count("\n"), separator, to_grid)
    return None


def _lines(text: str) -> Iterator[str]:
    """Split at newlines. This is several times as fast as splitlines()."""
    start = 0
    while start < len(text):
        end = text.find("\n", start) + 1 or len(text)
        yield text[start:end]
        start = end


def _grid(lines: list[str], first: int, separator: str, to_grid: _ToGrid) -> TextGrid | None:
    markers = _markers(to_grid(lines[first - 3 : first]))
    plain = _plain_lines(lines, first, separator)
    width = 2 + next(iter(plain.values()), PlainLine("", "")).tail.count(separator)
    check_size(len(lines) * width)
    kinds, numbers = np.zeros((len(lines), width), np.int8), np.empty((len(lines), width))
    parsed: dict[int, PlainLine] = {}
    places, step = list(plain), 1 + _BATCH_CELLS // width
    for batch in (places[k : k + step] for k in range(0, len(places), step)):
        if found := _parse([plain[i].tail for i in batch], width - 1, separator, markers):
            kinds[batch, 1:], numbers[batch, 1:] = found
            parsed |= {i: plain[i] for i in batch}
    if not parsed:
        return None
    others = to_grid("\n" if i in parsed else line for i, line in enumerate(lines))
    heads = np.array([[line.head] for line in parsed.values()], TEXT)
    used = others.text.shape[1]
    if not _is_independent(others, heads) or used > width or kinds[:, used:].any():
        return None
    for rows, text in ((others.lines - 1, others.text), (list(parsed), heads)):
        cells = classify(replace(others, text=text), ".")
        kinds[rows, : text.shape[1]], numbers[rows, : text.shape[1]] = cells.kinds, cells.numbers
    return _joined(others, parsed, separator, kinds[:, :used], numbers[:, :used])


def _joined(
    others: TextGrid, parsed: dict[int, PlainLine], separator: str, kinds: Any, numbers: Floats
) -> TextGrid:
    """One grid of all the lines. `kinds` and `numbers` have a row for the empty ones too."""
    content = parsed | dict(zip((others.lines - 1).tolist(), others.text.tolist(), strict=True))
    kept, (height, width) = sorted(content), kinds.shape
    rows, cols = np.arange(len(kept)), np.arange(width)
    text = cast(Texts, UnsplitTexts([content[i] for i in kept], separator, rows, cols))
    widths = np.full(height, width)
    widths[others.lines - 1] = others.widths
    meanings = (kinds, numbers) if len(kept) == height else (kinds[kept], numbers[kept])
    lines = np.array(kept) + 1
    return replace(others, text=text, lines=lines, widths=widths[kept], meanings=meanings)


def _markers(sample: TextGrid) -> dict[str, int]:
    """Map a blank, and the sample's marks for mirror matches and gaps, to their kinds."""
    kinds = classify(sample, ".").kinds[:, 1:]
    is_marker = kinds <= Kind.MIRROR
    texts = np.strings.strip(sample.text[:, 1:][is_marker], " ").tolist()
    return {"": Kind.EMPTY.value} | dict(zip(texts, kinds[is_marker].tolist(), strict=True))


def _plain_lines(lines: list[str], first: int, separator: str) -> dict[int, PlainLine]:
    """The lines from `first` on that begin with a name or a number, by index."""
    mark = re.escape(separator)
    head = re.compile(rf' *(?:"([^"\s][^"]{{0,999}})"|([^"\s{mark}][^"{mark}]{{0,999}})){mark}')
    plain = {}
    for i in range(first, len(lines)):
        line = " ".join(lines[i].split()) if separator == " " else lines[i]
        if found := head.match(line):
            end = len(line) - line.endswith(("\r", "\n")) - line.endswith("\r\n")
            plain[i] = PlainLine(found[1] or found[2], line[found.end() : end])
    return plain


def _parse(
    tails: list[str], width: int, separator: str, markers: dict[str, int]
) -> tuple[Any, Floats] | None:
    """The cells' kinds and numbers. None unless each line has `width` numbers and markers."""
    import pyarrow as pa

    if (cells := _cells(tails, width, separator)) is None:
        return None
    # Arrow's buffers are used as they are, since its conversions would import pandas.
    _, offsets, letters = cells.buffers()
    kinds = _kinds(np.frombuffer(offsets, np.int32, len(cells) + 1), letters, markers)
    is_number = kinds == Kind.NUMBER.value
    if any("%" in tail for tail in tails):
        if (percentages := _as_exponents(cells)) is None:
            return None
        offsets, letters, is_percent = percentages
        kinds[is_percent] = Kind.PERCENT
    validity = pa.py_buffer(np.packbits(is_number, bitorder="little"))  # The cast skips nulls.
    try:
        found = pa.StringArray.from_buffers(len(cells), offsets, letters, validity).cast("float64")
    except pa.ArrowInvalid:
        return None
    numbers = np.frombuffer(found.buffers()[1], float, len(cells))
    numbers = numbers if is_number.all() else np.where(is_number, numbers, np.nan)
    if (np.isfinite(numbers) != is_number).any():
        return None
    return kinds.reshape(-1, width), numbers.reshape(-1, width)


def _as_exponents(cells: Any) -> tuple[Any, Any, Mask] | None:
    """Write 55.1% as 55.1e-2, which parses to exactly 0.551. None if a % does not end its cell.

    Return the new offsets and letters, and which cells are percentages.
    """
    import pyarrow as pa

    offsets = np.frombuffer(cells.buffers()[1], np.int32, len(cells) + 1)
    content = cells.buffers()[2].to_pybytes()[: offsets[-1]]
    letters = np.frombuffer(content, np.uint8)
    is_percent = (letters.take(offsets[1:] - 1) == ord("%")) & (offsets[1:] > offsets[:-1])
    if np.count_nonzero(is_percent) != np.count_nonzero(letters == ord("%")):
        return None
    longer = offsets.copy()
    longer[1:] += 2 * np.cumsum(is_percent, dtype=np.int32)
    return pa.py_buffer(longer), pa.py_buffer(content.replace(b"%", b"e-2")), is_percent


def _kinds(offsets: Any, letters: Any, markers: dict[str, int]) -> Any:
    """For each cell, the kind of its marker, or else that of a number."""
    lengths, content = np.diff(offsets), np.frombuffer(letters, np.uint8)
    kinds = np.full(len(lengths), Kind.NUMBER, np.int8)
    for marker, kind in markers.items():
        alike = np.flatnonzero(lengths == len(marker.encode()))
        for place, letter in enumerate(marker.encode()):
            alike = alike[content[offsets[alike] + place] == letter]
        kinds[alike] = kind
    return kinds


def _cells(tails: list[str], width: int, separator: str) -> Any:
    """The cells as one Arrow array, or None. This is twice as fast as pyarrow's own splitting."""
    import pyarrow as pa
    import pyarrow.compute as pc

    lines = [f"{tail}{separator}".encode() for tail in tails]
    if separator != " " and " " in tails[0]:
        lines = [line.replace(b" %", b"%") for line in lines]
    content = b"".join(lines)
    ends = np.flatnonzero(np.frombuffer(content, np.uint8) == ord(separator))
    if not np.array_equal(ends[width - 1 :: width] + 1, np.cumsum(list(map(len, lines)))):
        return None
    offsets = np.zeros(len(ends) + 1, np.int32)
    offsets[1:] = ends - np.arange(len(ends))
    content = content.translate(None, separator.encode())
    cells = pa.StringArray.from_buffers(len(ends), pa.py_buffer(offsets), pa.py_buffer(content))
    return pc.ascii_trim(cells, " ") if b" " in content else cells


def _is_independent(others: TextGrid, heads: Texts) -> bool:
    """Whether the other lines fill every column, and change nothing in the parsed ones."""
    width = others.text.shape[1]
    if others.columns is None or others.columns[-1] != width or width <= MOST_HEADED_COLUMNS:
        return False
    # A parsed line may have been inside a quoted cell.
    has_breaks = (np.strings.find(others.text, "\n") >= 0).any()
    return not (has_breaks or has_comma_numbers(others.text) or has_comma_numbers(heads))
