"""Tables in Markdown, with any prose around them."""

import re
from collections.abc import Iterator

from evenhand.reading.formats.sheets import numbered_table
from evenhand.reading.options import Options
from evenhand.reading.sizes import check_size
from evenhand.reading.text.grid import TextGrid

_RULE = re.compile(r"(?<![^\r\n])(?=[^\r\n]*\|)(?=[^\r\n]*--|[ |]*:?-:? *\|)[-:| \t]++(?![^\r\n])")
_BORDER = re.compile(r"(?<!\\)\|")
_MARKUP = re.compile(r"(\*\*|__|\*|_|`)([^*_`]+)\1|!?\[([^][]*)\]\([^()]*\)")


def has_table(text: str) -> bool:
    return "|" in text and _RULE.search(text) is not None


def read(text: str, options: Options, notes: list[str]) -> TextGrid:
    check_size(text.count("|"), text.count("\n") or text.count("\r"))
    tables = [[(number, _cells(line)) for number, line in table] for table in _tables(text)]
    return numbered_table(tables, options, notes)


def _tables(text: str) -> Iterator[list[tuple[int, str]]]:
    """Each run of lines with `|` that includes a line such as `|---|`, without that line."""
    block: list[tuple[int, str]] = []
    ruled = False
    for number, line in enumerate([*re.split(r"\r\n?|\n", text), ""], 1):
        if "|" not in line:
            if ruled:
                yield block
            block, ruled = [], False
        elif _RULE.fullmatch(line):
            ruled = True
        else:
            block.append((number, line))


def _cells(line: str) -> list[str]:
    cells = []
    for cell in map(str.strip, _BORDER.split(line.strip().removeprefix("|"))):
        if marked := _MARKUP.fullmatch(cell):
            cell = marked[2] or marked[3]
        cells.append(re.sub(r"\\([|*_-])", r"\1", cell))
    return cells if cells[-1] else cells[:-1]
