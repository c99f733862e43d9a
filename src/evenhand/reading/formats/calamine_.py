"""Sheets of .ods, .xls and .xlsb workbooks, which give their values but no number formats."""

import io
from collections.abc import Iterator
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.reading.formats.sheets import named_sheet, only_sheet
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.cells import cell_text
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.ranges import cropped


def read(content: bytes, options: Options, notes: list[str]) -> TextGrid:
    import python_calamine as calamine

    try:
        book = calamine.load_workbook(io.BytesIO(content))
        if options.sheet is None:
            visible = {
                sheet.name: _lines(book, sheet.name)
                for sheet in book.sheets_metadata
                if sheet.visible == calamine.SheetVisibleEnum.Visible
            }
            title = only_sheet(book.sheet_names, visible, options, notes)
        else:
            title = named_sheet(book.sheet_names, options.sheet)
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
        if any(cells := list(map(cell_text, row))):
            yield number, [""] * left + cells
