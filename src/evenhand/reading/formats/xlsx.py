"""Sheets of xlsx workbooks. A formula counts as its saved value, and is never evaluated."""

import datetime
import io
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing
from evenhand.problems.options import as_typed, option
from evenhand.reading.formats import round_trip
from evenhand.reading.options import Options
from evenhand.reading.text.cells import exact_text
from evenhand.reading.text.grid import MAX_BYTES, TextGrid, check_size, grid_of
from evenhand.solvers.backends.quiet import ignoring_warnings

_LAST_ROW = 1_048_576
# Real sheets pack to a thirtieth of their size at best.
_MAX_RATIO, _SMALL = 100, 20_000_000


def read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    try:
        _check_unpacked_size(content)
        with ignoring_warnings(module=r"openpyxl\b"):  # About styles and extensions that it drops.
            return _read(content, options, notes)
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # A damaged archive fails in openpyxl in any number of ways.
        raise InputError(
            f"It is not a sound xlsx workbook ({type(error).__name__}). Save it again as .xlsx or "
            "CSV."
        ) from None


def _check_unpacked_size(content: bytes) -> None:
    # zipfile never yields more than an entry declares.
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        size = sum(entry.file_size for entry in archive.infolist())
    if size > min(MAX_BYTES, max(_SMALL, _MAX_RATIO * len(content))):
        raise InputError(
            f"The workbook unpacks to {size:,} bytes. The limit is {_MAX_RATIO} times its size, "
            f"and {MAX_BYTES:,} bytes. Save the chart alone, or as CSV."
        )


def _read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    sheets = _sheets(content, formulas=False)
    wanted = round_trip.marked_sheet(sheets, notes) if options.sheet is None else options.sheet
    title = _only_table(sheets, options, notes) if wanted is None else _find(list(sheets), wanted)
    valueless: set[tuple[int, int]] = set()
    lines = list(_lines(sheets[title], valueless))
    if valueless:
        _check_saved(_sheets(content, formulas=True)[title], valueless)
    return grid_of(lines)


def _sheets(content: bytes, formulas: bool) -> dict[str, Any]:
    import openpyxl

    book = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=not formulas, keep_links=False
    )
    sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # Some programs declare too few cells, and others far too many.
    return sheets


def _find(titles: list[str], wanted: str | int) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = {title.strip().casefold(): title for title in titles}
    known = by_number if isinstance(wanted, int) else by_number | by_name
    if (title := known.get(str(wanted).strip().casefold())) is None:
        choices = listing(map(repr, titles), last="or")
        raise InputError(
            f"It has no sheet {wanted!r}. Give {as_typed('sheet=', '--sheet ')}{choices}."
        )
    return title


def _only_table(sheets: dict[str, Any], options: Options, notes: list[str]) -> str:
    widths = {
        title: [sum(map(bool, cells)) for _, cells in islice(_lines(sheet, set()), 50)]
        for title, sheet in sheets.items()
        if sheet.sheet_state == "visible"
    }
    tables = [title for title, found in widths.items() if sum(width > 1 for width in found) > 1]
    tables = tables or [title for title, found in widths.items() if found] or list(sheets)[:1]
    if len(tables) > 1:
        advice = f"Choose one with {option('sheet')}."
        if not options.offers("sheet"):
            advice = "Save the right one as a file of its own."
        raise InputError(f"The sheets {listing(map(repr, tables))} each hold a table. {advice}")
    if len(sheets) > 1:
        notes.append(f"Took the sheet {tables[0]!r}; --sheet overrides that.")
    return tables[0]


def _lines(sheet: Any, valueless: set[tuple[int, int]]) -> Iterator[tuple[int, list[str]]]:
    seen = 0
    for number, row in enumerate(sheet.iter_rows(), 1):
        if number > _LAST_ROW:
            raise InputError("The sheet has more rows than xlsx allows. Save it again.")
        seen += len(row)
        check_size(seen)
        cells = [_text(cell) for cell in row]
        # A formula whose saved value is "" has a text type. One that has no value lacks it.
        valueless.update(
            (number, cell.column)
            for cell in row
            if cell.value is None and cell.data_type == "n" and hasattr(cell, "column")
        )
        if any(cells):
            yield number, cells


def _check_saved(sheet: Any, valueless: set[tuple[int, int]]) -> None:
    for row in sheet.iter_rows():
        for cell in row:
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise InputError(
                    f"Cell {cell.coordinate} is a formula with no saved value. Open the workbook "
                    "in a spreadsheet program, and save it."
                )


def _text(cell: Any) -> str:
    value = cell.value
    if value is None:
        return ""
    if isinstance(value, datetime.datetime):
        return value.date().isoformat()
    if type(value) not in (int, float):
        return round_trip.unescaped(str(value))
    if "%" in cell.number_format and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{exact_text(format(Decimal(repr(value)).scaleb(2), 'f'))}%"
    return exact_text(repr(value))
