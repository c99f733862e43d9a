"""Sheets of xlsx workbooks. A formula counts as its saved value, and is never evaluated."""

import io
import re
import zipfile
from collections.abc import Iterator
from decimal import Decimal
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.reading.formats import round_trip
from evenhand.reading.formats.sheets import chosen_sheet, value_text
from evenhand.reading.formats.workbooks import calamine_
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import exact_text
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.ranges import bounds, cropped
from evenhand.solvers.backends.quiet import ignoring_warnings

_LAST_ROW = 1_048_576
# Real sheets pack to a thirtieth of their size at best.
_MAX_PACKING, _ALWAYS_ALLOWED_BYTES = 100, 20_000_000


def read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    try:
        if not _is_xlsx(content):
            return calamine_.read(content, options, notes)
        with ignoring_warnings(module=r"openpyxl\b"):  # About styles and extensions that it drops.
            return _read(content, options, notes)
    except (InputError, MemoryError, ImportError):
        raise
    except Exception as error:  # A damaged archive fails in openpyxl in any number of ways.
        raise InputError(
            f"It is not a valid xlsx workbook ({type(error).__name__}). Save it again as .xlsx or "
            "CSV."
        ) from None


def _is_xlsx(content: bytes) -> bool:
    """Whether the archive is xlsx, and not .ods or .xlsb. Raise if it unpacks to too much."""
    # zipfile never yields more than an entry declares.
    archive = zipfile.ZipFile(io.BytesIO(content))
    size = sum(entry.file_size for entry in archive.infolist())
    parts = set(archive.namelist())
    check_size(bytes=size)
    if size > max(_ALWAYS_ALLOWED_BYTES, _MAX_PACKING * len(content)):
        raise InputError(
            f"The workbook unpacks to {size:,} bytes. The limit is {_MAX_PACKING} times its size. "
            "Save the table alone, or as CSV."
        )
    if parts.isdisjoint({"[Content_Types].xml", "content.xml"}):
        raise InputError("It is a zip archive, but no workbook. Unpack it, and give the chart.")
    if "content.xml" in parts:
        calamine_.check_ods_size(archive.read("content.xml"))
    return parts.isdisjoint({"content.xml", "xl/workbook.bin"})


def _read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    sheets = _sheets(content, formulas=False)
    visible = {x: _lines(y, set()) for x, y in sheets.items() if y.sheet_state == "visible"}
    marked = round_trip.marked_sheet(sheets, options, notes) if options.sheet is None else None
    title = marked or chosen_sheet(list(sheets), visible, options, notes)
    valueless: set[tuple[int, int]] = set()
    lines = list(_lines(sheets[title], valueless))
    if valueless:
        _check_saved(_sheets(content, formulas=True)[title], valueless, options.range)
    return grid_of(cropped(lines, options.range), is_sheet=True)


def _sheets(content: bytes, formulas: bool) -> dict[str, Any]:
    import openpyxl

    book = openpyxl.load_workbook(
        io.BytesIO(content), read_only=True, data_only=not formulas, keep_links=False
    )
    sheets: dict[str, Any] = {sheet.title: sheet for sheet in book.worksheets}
    for sheet in sheets.values():
        sheet.reset_dimensions()  # Some programs declare too few cells, and others far too many.
    return sheets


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


def _check_saved(sheet: Any, valueless: set[tuple[int, int]], area: str | None) -> None:
    left, top, right, bottom = bounds(area) if area else (1, 1, None, None)
    for row in sheet.iter_rows(top, bottom, left, right):
        for cell in row:
            if cell.data_type == "f" and (cell.row, cell.column) in valueless:
                raise InputError(
                    f"Cell {cell.coordinate} is a formula with no saved value. Open the workbook "
                    "in a spreadsheet program, and save it."
                )


def _text(cell: Any) -> str:
    value = cell.value
    if type(value) not in (int, float):
        return round_trip.unescaped(value_text(value))
    if "%" in cell.number_format and "%" in re.sub(r'"[^"]*"|\\.', "", cell.number_format):
        return f"{exact_text(format(Decimal(repr(value)).scaleb(2), 'f'))}%"
    return exact_text(repr(value))
