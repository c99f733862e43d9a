"""Formatted xlsx workbooks, in which every name is text and every number keeps all its digits."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell
from openpyxl.formatting.rule import ColorScale, FormatObject, Rule
from openpyxl.styles import Alignment, Border, Color, Font, PatternFill, Side
from openpyxl.utils import get_column_letter
from openpyxl.workbook.defined_name import DefinedName
from openpyxl.writer.excel import ExcelWriter
from rich.cells import cell_len

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Mask
from evenhand.reading.formats import round_trip
from evenhand.reading.text.grid import shorten
from evenhand.reports.figures.scales import colour_range
from evenhand.reports.view import Charts
from evenhand.results.tables import Table, number_spec
from evenhand.writing.csv_ import corner_of
from evenhand.writing.files import check_names

_MOST_LETTERS, _MOST_COLUMNS, _MOST_LINES = 32_767, 16_384, 1_048_576
# The figures' hues, pale enough for black text.
_BLUE, _WHITE, _RED = "67A9CF", "FFFFFF", "EF8A62"
_HEADER = {"font": Font("Calibri", 11, bold=True), "fill": PatternFill("solid", fgColor="E8E8E8")}
_ABOVE_NUMBERS = {**_HEADER, "alignment": Alignment(horizontal="right")}
_EDGE = Side("medium")
_MARKED = {"font": _HEADER["font"], "border": Border(_EDGE, _EDGE, _EDGE, _EDGE)}
_PROSE = {"alignment": Alignment(wrap_text=True, vertical="top")}


def workbook(tables: Mapping[str, Table], charts: Charts, notes: Sequence[str]) -> bytes:
    """A sheet for each table and chart, and one of notes. `read_game` takes the last chart."""
    for game in charts.games.values():
        _check_fit(game)
        check_names(game, allows_nul=True)
    book, content = Workbook(write_only=True), io.BytesIO()
    try:
        _add_results(book, tables, charts)
        if notes:
            _add_notes(book.create_sheet("Notes"), notes)
        # `book.save` would leave its archive open after an error.
        with ZipFile(content, "w", ZIP_DEFLATED) as archive:
            ExcelWriter(book, archive).save()
    except OSError:
        _abandon(book)
        raise
    return content.getvalue()


def _abandon(book: Any) -> None:
    """Each sheet writes a temporary file. Left open on a full disk, it would print tracebacks."""
    for sheet in book.worksheets:
        for writer in filter(None, (sheet._rows, sheet._writer)):
            with suppress(Exception):
                writer.close()


def _add_results(book: Workbook, tables: Mapping[str, Table], charts: Charts) -> None:
    for title, table in tables.items():
        _add_table(book.create_sheet(title), table)
    low, high = colour_range(charts.value, [game.payoffs for game in charts.games.values()])
    stops = [FormatObject("num", val=stop) for stop in (low, charts.value, high)]
    scale = ColorScale(stops, [Color(colour) for colour in (_BLUE, _WHITE, _RED)])
    for title, game in charts.games.items():
        sheet = book.create_sheet(title)
        cells = _add_chart(sheet, game, charts.marked)
        sheet.conditional_formatting.add(cells, Rule("colorScale", colorScale=scale))
        mark = DefinedName(round_trip.CHART_NAME, attr_text=f"'{title}'!$A$1")
        book.defined_names[round_trip.CHART_NAME] = mark


def _check_fit(game: Game) -> None:
    if len(game.rows) >= _MOST_LINES or len(game.cols) >= _MOST_COLUMNS:
        raise InputError(
            f"A sheet holds {_MOST_LINES - 1:,} rows and {_MOST_COLUMNS - 1:,} columns of a chart, "
            "and this one has more. Write it as .csv."
        )
    for name in (*game.rows, *game.cols):
        if len(round_trip.escaped(name)) > _MOST_LETTERS:
            raise InputError(
                f"The name {shorten(name)} is longer than the {_MOST_LETTERS:,} letters that a "
                "cell holds. Shorten it, or write a .csv file."
            )


def _add_table(sheet: Any, table: Table) -> None:
    sheet.freeze_panes = "B2"
    _set_widths(sheet, ([column.heading, *column.texts()] for column in table.columns))
    styles = [(one.heading, _ABOVE_NUMBERS if one.spec else _HEADER) for one in table.columns]
    sheet.append([_cell(sheet, heading, **style) for heading, style in styles])
    formats = [_number_format(column.spec or "") for column in table.columns]
    for line in zip(*(column.cells for column in table.columns), strict=True):
        pairs = zip(line, formats, strict=True)
        sheet.append([_cell(sheet, one, number_format=shown) for one, shown in pairs])


def _add_chart(sheet: Any, game: Game, marked: Mask | None) -> str:
    """Write a chart to a sheet, and return the range of its numbers."""
    ends = [float(game.payoffs.min()), float(game.payoffs.max())]
    spec, corner = number_spec(ends), corner_of(game)
    widest = [format(end, spec) for end in ends]
    sheet.freeze_panes = "B2"
    _set_widths(sheet, [[corner, *game.rows], *([name, *widest] for name in game.cols)])
    header = [corner or None, *map(round_trip.with_apostrophe_kept, game.cols)]
    sheet.append([_cell(sheet, name, **_ABOVE_NUMBERS) for name in header])
    shown = _number_format(spec)
    marked = np.zeros(game.payoffs.shape, bool) if marked is None else marked
    for name, line, marks in zip(game.rows, game.payoffs.tolist(), marked, strict=True):
        numbers = (
            _cell(sheet, number, number_format=shown, **(_MARKED if is_marked else {}))
            for number, is_marked in zip(line, marks, strict=True)
        )
        sheet.append([_cell(sheet, round_trip.with_apostrophe_kept(name), **_HEADER), *numbers])
    return f"B2:{get_column_letter(len(game.cols) + 1)}{len(game.rows) + 1}"


def _add_notes(sheet: Any, notes: Sequence[str]) -> None:
    sheet.freeze_panes = "A2"
    sheet.column_dimensions["A"].width = 90
    sheet.append([_cell(sheet, "Notes", **_HEADER)])
    for note in notes:
        sheet.append([_cell(sheet, note, **_PROSE)])


def _set_widths(sheet: Any, columns: Iterable[Sequence[str]]) -> None:
    for number, texts in enumerate(columns, 1):
        width = min(max(map(cell_len, texts)) + 3, 50)
        sheet.column_dimensions[get_column_letter(number)].width = width


def _cell(sheet: Any, content: Any, **style: Any) -> Any:
    cell: Any = WriteOnlyCell(sheet)
    for name, setting in style.items():
        setattr(cell, name, setting)
    if isinstance(content, str):
        text = round_trip.escaped(content)
        cell.value = text if len(text) <= _MOST_LETTERS else f"{text[: _MOST_LETTERS - 1]}…"
        # Text stays text, even after someone edits the cell.
        cell.data_type, cell.number_format = "s", "@"
        cell.quotePrefix = content.startswith(("=", "+", "-", "@"))
    elif content is not None:
        cell.value = repr(float(content))  # openpyxl would keep only 16 of the 17 digits.
        cell.data_type = "n"
    return cell


def _number_format(spec: str) -> str:
    """A spreadsheet's number format for one of Python's."""
    if spec.endswith("d"):
        return "+0;-0;0" if spec.startswith("+") else "0"
    if not (found := re.search(r"\.(\d+)([fe%])$", spec)):
        return "General"
    return f"0.{'0' * int(found[1])}".rstrip(".") + {"f": "", "e": "E+00", "%": "%"}[found[2]]
