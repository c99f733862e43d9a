"""Sheets of .ods, .xls and .xlsb workbooks, which give their values but no number formats."""

import io
import re
from collections.abc import Iterator
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.reading.formats.sheets import chosen_sheet, value_text
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.ranges import cropped

_ROW = re.compile(rb"<table:table-row\b")
_MORE_ROWS = re.compile(rb'[^>]*rows-repeated="(\d{1,18})"')
_MORE_CELLS = re.compile(rb'columns-repeated="(\d{1,18})"[^<>]*>((?:[^<]|</?text:)*+)')


def read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(content))
        shown = calamine.SheetVisibleEnum.Visible
        visible = {x.name: _lines(book, x.name) for x in book.sheets_metadata if x.visible == shown}
        title = chosen_sheet(book.sheet_names, visible, options, notes)

        return grid_of(cropped(_lines(book, title), options.range), is_sheet=True)
    except calamine.CalamineError:
        raise InputError(
            "It is a damaged or password-protected workbook, or none at all. Save it again as "
            "plain .xlsx or CSV."
        ) from None


def _lines(book: Any, title: str) -> Iterator[tuple[int, list[str]]]:
    sheet = book.get_sheet_by_name(title, load_merged_cells=False)
    check_size(sheet.height * sheet.width)
    top, left = sheet.start or (0, 0)
    for number, row in enumerate(sheet.to_python(), top + 1):
        if any(cells := list(map(value_text, row))):
            yield number, [""] * left + cells


def check_ods_size(content: bytes) -> None:
    """Refuse a huge .ods workbook, in which one line of XML can stand for a million cells.

    The sheets in `content.xml` count as calamine holds them: all at once, as full rectangles.
    """
    cells = lines = letters = 0
    for sheet in content.split(b"</table:table>"):
        line = height = width = 0
        for row in _ROW.split(sheet)[1:]:
            repeats = int(found[1]) if (found := _MORE_ROWS.match(row)) else 1
            line += repeats
            if (last := max(row.rfind(b"office:value-type"), row.rfind(b"table:formula"))) < 0:
                continue
            end = row.find(b"<table:table-cell", last)
            filled = row if end < 0 else row[:end]
            copies = [(int(times) - 1, len(text)) for times, text in _MORE_CELLS.findall(filled)]
            written = filled.count(b"<table:table-cell") + filled.count(b"<table:covered")
            height, width = line, max(width, written + sum(times for times, _ in copies))
            lines += repeats
            letters += repeats * (len(filled) + sum(times * size for times, size in copies))
        cells += height * width
    check_size(cells, lines, letters)
