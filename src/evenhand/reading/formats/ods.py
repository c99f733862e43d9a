"""Counting the cells of an .ods workbook, in which one line of XML can stand for a million."""

import re

from evenhand.reading.sizes import check_size

_ROW = re.compile(rb"<table:table-row\b")
_MORE_ROWS = re.compile(rb'[^>]*rows-repeated="(\d{1,18})"')
_MORE_CELLS = re.compile(rb'columns-repeated="(\d{1,18})"[^<>]*>((?:[^<]|</?text:)*+)')


def check_repeats(content: bytes) -> None:
    """Count the sheets in `content.xml` as calamine holds them: all at once, as full rectangles."""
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
