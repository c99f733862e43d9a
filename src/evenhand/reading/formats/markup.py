"""Tables in a web page or in Markdown, with any prose around them. Nothing is run or fetched."""

import re
from collections.abc import Iterator
from typing import Any

from evenhand.reading.formats.hidden import remove_hidden
from evenhand.reading.formats.sheets import numbered_table
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size, check_spread
from evenhand.reading.text.grid import TextGrid

_PAGE = re.compile(r"\s*<(?:!doctype html|html)\b", re.IGNORECASE)
_TABLE = re.compile(r"<table\b[^<>]*>\s*<(?:t[rdh]|tbody|thead|caption|col|!--)", re.IGNORECASE)
_WIDEST_SPAN = 1000  # The limit that browsers apply.

_RULER = re.compile(r"(?<![^\r\n])(?=[^\r\n]*\|)(?=[^\r\n]*--|[ |]*:?-:? *\|)[-:| \t]++(?![^\r\n])")
_BORDER = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"(\*\*|__|\*|_|`)([^*_`]+)\1|!?\[([^][]*)\]\([^()]*\)")


def is_html(text: str) -> bool:
    return "<" in text and bool(_PAGE.match(text) or _TABLE.search(text))


def read_html(text: str, options: Options, notes: list[str]) -> TextGrid:
    from selectolax.lexbor import LexborHTMLParser

    check_size(text.count("<") // 2, text.count("<tr"))
    page = LexborHTMLParser(text)
    remove_hidden(page, notes)
    for node in page.css("table :is(br, div, p, small)"):
        node.insert_before(" ")
    # A table with others in it only lays the page out.
    tables = [list(_html_lines(table)) for table in page.css("table:not(:has(table))")]
    return numbered_table(tables, options, notes)


def _html_lines(table: Any) -> Iterator[tuple[int, list[str]]]:
    """Yield a table's lines. A merged cell's text is in its first column, on each of its lines."""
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
    """A cell's text, or its picture's caption, since charts often name strategies by pictures."""
    text = cell.text().strip()
    if not text and (named := cell.css_first('[alt]:not([alt=""]), [title]')):
        text = named.attributes.get("alt") or named.attributes.get("title") or ""
    return " ".join(text.split())


def has_markdown_table(text: str) -> bool:
    return "|" in text and _RULER.search(text) is not None


def read_markdown(text: str, options: Options, notes: list[str]) -> TextGrid:
    check_size(text.count("|"), text.count("\n") or text.count("\r"))
    return numbered_table(list(_markdown_tables(text)), options, notes)


def _markdown_tables(text: str) -> Iterator[list[tuple[int, list[str]]]]:
    """Each run of lines with `|` that includes a line such as `|---|`, without that line."""
    block: list[tuple[int, str]] = []
    ruled = False
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        if "|" not in line:
            if ruled:
                yield [(number, _markdown_cells(line)) for number, line in block]
            block, ruled = [], False
        elif _RULER.fullmatch(line):
            ruled = True
        else:
            block.append((number, line))


def _markdown_cells(line: str) -> list[str]:
    cells = []
    for cell in map(str.strip, _BORDER.split(line.strip().removeprefix("|"))):
        if marked := _MARKUP.fullmatch(cell):
            cell = marked[2] or marked[3]
        cells.append(re.sub(r"\\([|*_-])", r"\1", cell))
    return cells if cells[-1] else cells[:-1]
