"""CSV, TSV and other text with a separator between its cells."""

import csv
import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from evenhand.problems.errors import InputError
from evenhand.problems.options import option
from evenhand.reading.formats import bulk
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size, size_limit
from evenhand.reading.text.cells import is_value
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.ranges import cropped

# On a tie the comma loses, since it also occurs inside numbers.
_SEPARATORS = "\t;|,"
_PIECE = 1 << 20
_EMPTY_LINE_ALLOWANCE = 2  # With its empty lines, a file may have this many times the limit.
_LINE = re.compile(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+")
_DECLARED = re.compile(r'"?sep=([^"\r\n])"?(?=[\r\n])', re.IGNORECASE)
# People type (2,-2) without the quotation marks that its comma needs.
_BARE_PAIR = re.compile(r"((?:^|,) *)(\([-+−\d./ ]+,[-+−\d./ ]+\)) *(?=,|[\r\n]*$)")


def read(text: str, options: Options) -> TextGrid:
    lines = text.count("\n") or text.count("\r")
    check_size(lines=lines // _EMPTY_LINE_ALLOWANCE)
    separator = separator_of(text, options)
    if declared := _DECLARED.match(text):
        text = text[declared.end() :]
    to_grid = partial(_grid, separator=separator, options=options)
    if bulk.suits(text, separator, options) and (grid := bulk.read(text, separator, to_grid)):
        return grid
    check_size(_least_cells(text, separator))
    return to_grid(lines_of(text))


def _least_cells(text: str, separator: str) -> int:
    """Count the cells without building them. A run of spaces counts as one separator."""
    count = text.count(separator)
    if separator != " " or count <= size_limit().cells:
        return count
    starts = range(0, len(text), _PIECE)
    return sum(len(text[start : start + _PIECE].split()) - 1 for start in starts)


def _grid(lines: Iterable[str], separator: str, options: Options) -> TextGrid:
    records = cropped(split(lines, separator, options), options.range)
    grid = grid_of(records, is_typed=options.range is None, is_sheet=True)
    return replace(grid, has_semicolons=separator == ";")


def separator_of(text: str, options: Options) -> str:
    declared = _DECLARED.match(text)
    return options.separator or (declared[1] if declared else _guess_separator(text))


def lines_of(text: str) -> Iterator[str]:
    return (match[0] for match in _LINE.finditer(text))


def split(
    lines: Iterable[str], separator: str, options: Options, first: int = 1
) -> Iterator[tuple[int, list[str]]]:
    """Each record's cells, with the number of the line on which it starts."""
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    # Strict parsing catches a quote that is never closed, but also a space after a closing one.
    padding = re.compile(rf'" +(?={re.escape(separator)}|[\r\n]*$)')
    lines = (padding.sub('"', line) if '" ' in line else line for line in lines)
    if separator == ",":
        lines = (_BARE_PAIR.sub(r'\1"\2"', x) if "(" in x and '"' not in x else x for x in lines)
    reader = csv.reader(lines, delimiter=separator, skipinitialspace=True, strict=True)
    start = first
    try:
        for cells in reader:
            yield start, cells
            start = reader.line_num + first
    except csv.Error as error:
        otherwise = f", or give {option('separator')}" if options.offers("separator") else ""
        raise InputError(
            f"Line {start} is not CSV ({error}). Check its quotation marks{otherwise}."
        ) from None


def _guess_separator(text: str) -> str:
    """The separator that leaves the most text in numeric cells, or else splits the most lines."""
    sample = [line[:2000].strip("\r\n") for line in islice(filter(str.strip, lines_of(text)), 60)]

    def merit(separator: str) -> tuple[int, int]:
        # Line by line and leniently, since the sample may cut a quoted cell short.
        lines = (csv.reader([line], delimiter=separator, skipinitialspace=True) for line in sample)
        split = [cells for cells in map(next, lines) if len(cells) > 1]
        # Count letters, not cells: a comma would make two numbers out of 0,5.
        return sum(len(x.strip()) for cells in split for x in cells if is_value(x)), len(split)

    best = max(_SEPARATORS, key=merit)
    numbers, lines = merit(best)
    spaced_numbers, spaced_lines = merit(" ")
    return " " if not numbers and spaced_numbers and spaced_lines > 2 * lines else best
