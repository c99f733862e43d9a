"""Tables in a web page. Nothing in it is run or fetched."""

import re
from collections.abc import Iterator
from typing import Any

from evenhand.reading.formats.sheets import numbered_table
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size, check_spread
from evenhand.reading.text.grid import TextGrid

_PAGE = re.compile(r"\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_TABLE = re.compile(r"<table\b[^<>]*>\s*<(?:t[rdh]|tbody|thead|caption|col|!--)", re.IGNORECASE)
_UNSEEN = "script, style, template, sup, [hidden]"
_WIDEST_SPAN = 1000  # As browsers have it.


def is_html(text: str) -> bool:
    return "<" in text and bool(_PAGE.match(text) or _TABLE.search(text))


def read(text: str, options: Options, notes: list[str]) -> TextGrid:
    from selectolax.lexbor import LexborHTMLParser

    check_size(text.count("<") // 2, text.count("<tr"))
    page = LexborHTMLParser(text)
    for node in reversed(page.css(_UNSEEN)):  # A raised footnote's mark would become a digit.
        node.decompose()
    for node in page.css("table :is(br, div, p, small)"):
        node.insert_before(" ")
    # A table with others in it only lays the page out.
    tables = [list(_lines(table)) for table in page.css("table:not(:has(table))")]
    return numbered_table(tables, options, notes)


def _lines(table: Any) -> Iterator[tuple[int, list[str]]]:
    """A merged cell stands in its first column, on each of its lines."""
    hanging: dict[int, tuple[int, str]] = {}  # By column, a cell's last line and its text.
    cells = given = 0
    for number, row in enumerate(table.css("tr"), 1):
        line = {j: text for j, (last, text) in hanging.items() if last >= number}
        j = 0
        for cell in (node for node in row.iter() if node.tag in ("td", "th")):
            while j in line:
                j += 1
            spread = dict.fromkeys(range(j, j + _span(cell, "colspan")), "") | {j: _text(cell)}
            last = number + _span(cell, "rowspan") - 1
            hanging |= {k: (last, text) for k, text in spread.items()}
            line |= spread
            cells, given = cells + len(spread) * (last - number + 1), given + 1
            check_spread(cells, given)
        yield number, [line.get(j, "") for j in range(max(line, default=-1) + 1)]


def _span(cell: Any, name: str) -> int:
    given = re.match(r"\s*0*([1-9]\d{0,5})", cell.attributes.get(name) or "")
    return min(int(given[1]), _WIDEST_SPAN) if given else 1


def _text(cell: Any) -> str:
    """Charts often name their strategies by pictures."""
    text = cell.text().strip()
    if not text and (named := cell.css_first('[alt]:not([alt=""]), [title]')):
        text = named.attributes.get("alt") or named.attributes.get("title") or ""
    return " ".join(text.split())
