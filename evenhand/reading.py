"""Games and weights from CSV files."""

import csv
import io
import os
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.names import listing
from evenhand.problems.numeric import number_or_none

# A spreadsheet runs a cell that begins with one of these, so written names get an apostrophe.
FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r", "'")

_SUMMARIES = {"total", "totals", "sum", "average", "avg", "mean", "overall"}
_LAYOUT = "Name the columns on the first line, after a corner cell, and each row in its first cell."


def read_game(path: str | os.PathLike[str], *, out_of: float | None = None) -> Game:
    """Read a chart from a CSV file, or from standard input if `path` is "-".

    The first line names the columns, after one corner cell, and each other line begins with its
    row's name. Cells are numbers such as 0.5 or 1/3. A file of nothing but numbers has no names.

    Args:
        path: A UTF-8 file with commas between its cells.
        out_of: The top of the scale if the cells are win rates.
    """
    source, lines = _lines(path)
    try:
        return _game(lines, out_of)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None


def read_weights(path: str | os.PathLike[str]) -> list[str] | dict[str, str]:
    """Read `name,weight` lines with or without a header, or bare numbers in one line or column."""
    source, numbered = _lines(path)
    lines = list(numbered.values())
    if len(lines) > 1 and not any(map(_is_number, lines[0])):
        lines = lines[1:]
    if all(len(line) == 1 for line in lines) or (len(lines) == 1 and _is_number(lines[0][0])):
        return [cell for line in lines for cell in line]
    if any(len(line) != 2 for line in lines):
        raise InputError(f"{source}: give each strategy one line, of the form name,weight.")
    names = [_name(name) for name, _ in lines]
    if repeated := sorted({name for name in names if names.count(name) > 1}):
        raise InputError(f"{source}: {listing(repeated)} is listed twice. Keep one line.")
    return {name: weight for name, (_, weight) in zip(names, lines, strict=True)}


def _game(lines: dict[int, list[str]], out_of: float | None) -> Game:
    first, *rest = lines.values()
    for number, line in lines.items():
        if len(line) != len(first):
            raise InputError(
                f"Line {number} has {len(line)} cells, but the first has {len(first)}. Give every "
                "line the same cells, with commas between them and a full stop in decimals."
            )
    if all(_is_number(cell) for cell in [*first, *(line[0] for line in rest)]):
        return Game([first, *rest], out_of=out_of)
    if len(first) == 1 or not rest:
        raise InputError(f"This is not a chart with commas between its cells. {_LAYOUT}")
    rows, cols = [_name(line[0]) for line in rest], [_name(cell) for cell in first[1:]]
    # Under a corner with text, numbers on one side only may be cells that have lost their names.
    if first[0] and all(map(_is_number, rows)) != all(map(_is_number, cols)):
        side = "column" if all(map(_is_number, rows)) else "line"
        raise InputError(
            f"The first {side} holds numbers, which may be payoffs or names. {_LAYOUT} If they "
            "are names, leave the corner cell empty."
        )
    for name in (rows[-1], cols[-1]):
        if name.casefold() in _SUMMARIES and not (name in rows and name in cols):
            raise InputError(f"{name!r} looks like a summary, not a strategy. Delete or rename it.")
    return Game([line[1:] for line in rest], rows, cols, out_of=out_of)


def _lines(path: str | os.PathLike[str]) -> tuple[str, dict[int, list[str]]]:
    """What to call the file, and its lines that are not empty, by line number."""
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"{path!r} is not a path. Give the name of a CSV file.")
    source = "standard input" if path == "-" else str(path)
    try:
        content = sys.stdin.buffer.read() if path == "-" else Path(path).read_bytes()
        reader = csv.reader(io.StringIO(content.decode("utf-8-sig"), newline=""), strict=True)
        numbered = [(reader.line_num, [cell.strip() for cell in line]) for line in reader]
    except OSError as error:
        raise InputError(f"{source} can't be read: {error.strerror}. Check the path.") from None
    except (ValueError, csv.Error) as error:
        cause = "UTF-8 text" if isinstance(error, UnicodeError) else f"CSV ({error})"
        raise InputError(f"{source} is not {cause}. Save it as CSV UTF-8.") from None
    lines = {number: line for number, line in numbered if any(line)}
    if not lines:
        raise InputError(f"{source} is empty. Give a CSV file with a table in it.")
    return source, lines


def _is_number(cell: str) -> bool:
    return number_or_none(cell) is not None


def _name(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and cell[1:].startswith(FORMULA_STARTS) else cell


@dataclass(frozen=True)
class Records:
    source: str
    columns: tuple[str, ...]
    rows: list[tuple[int, dict[str, str]]]
    notes: tuple[str, ...] = ()


def read_records(
    path: str, required: Sequence[str], optional: Sequence[str] = (), *, sheet: str | None = None
) -> Records:
    """Read a CSV file whose first line names its columns."""
    if sheet is not None:
        raise InputError(f"{path} is read as CSV, which has no sheets. Leave the sheet out.")
    source, lines = _lines(path)
    (_, header), *rest = lines.items()
    header = [name.casefold().replace(" ", "_") for name in header]
    if missing := [name for name in required if name not in header]:
        raise InputError(f"{source} has no column {listing(missing)}. Name it on the first line.")
    for number, line in rest:
        if len(line) != len(header):
            raise InputError(f"{source}: line {number} has {len(line)} cells, not {len(header)}.")
    rows = [(number, dict(zip(header, line, strict=True))) for number, line in rest]
    return Records(source, tuple(name for name in (*required, *optional) if name in header), rows)
