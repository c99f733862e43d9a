"""Tables that say which elements each strategy is made of."""

import re
from collections.abc import Iterator
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.limits.elements import Elements
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import number_or_none, to_number
from evenhand.problems.provenance import remembers_inputs
from evenhand.reading import Lines, read_lines
from evenhand.reading.formats.load import errors_naming
from evenhand.reading.text.labels import first_spellings

_Rows = list[tuple[int, list[str]]]

_HEADINGS = {
    "strategy": re.compile(r"strategy|name|deck|army|build|team"),
    "element": re.compile(r"(element|type|card|part|item)s?_?\d*"),
    "count": re.compile(r"counts?|copies|quantity|qty|amount|n"),
}


@remembers_inputs
def read_elements(source: Any, *, side: str | None = None, sheet: str | None = None) -> Elements:
    r"""Read which elements each strategy is made of.

    The table has one of two layouts:

    - A `strategy` column, one or more columns such as `element` or `type2`, and an optional
      `count`. A strategy may have several lines.
    - The strategies in the first column, and a column of counts for each element.

    Args:
        source: A file in any format of tables that `read_game` takes, "-" for standard input, or
            a DataFrame.
        side: "row" or "col", if the table describes only that side's strategies.
        sheet: The sheet of a workbook.

    Returns:
        The `Elements` limit, for the `limits` of `balance`.

    Raises:
        InputError: The file is unreadable, or its columns are unclear.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("decks.csv").write_text(
        ...     "deck,card,count\nRush,Imp,3\nRush,Ogre,1\nWall,Ogre,4"
        ... )
        >>> elements = eh.read_elements("decks.csv")
        >>> elements == eh.Elements({"Rush": {"Imp": 3, "Ogre": 1}, "Wall": {"Ogre": 4}})
        True
    """
    return _elements_in(read_lines(source, sheet=sheet, offers_sheet=True), side)


@remembers_inputs
def read_elements_option(source: Any, side: str | None = None) -> Elements:
    """Read the elements that another call's option names. That call can't choose their sheet."""
    return _elements_in(read_lines(source), side)


def _elements_in(lines: Lines, side: str | None) -> Elements:
    table: dict[str, dict[str, float]] = {}
    with errors_naming(lines.source, lines.notes):
        entries = list(_entries(lines.rows))
        first = first_spellings(name for entry in entries for name in entry[1:3])
        for line, *names, text in entries:
            if not all(names):
                raise InputError(f"Line {line} lacks a strategy or an element. Fill it in.")
            strategy, element = (first[name] for name in names)
            counts = table.setdefault(strategy, {})
            if amount := to_number(text, f"Line {line}: the count of {element}"):
                counts[element] = counts.get(element, 0) + amount

    return Elements(table, side, lines.notes)


def _entries(lines: _Rows) -> Iterator[tuple[int, str, str, str]]:
    """The line, the strategy, the element and the count of each entry."""
    headed = [k for k, (_, cells) in enumerate(lines[:10]) if _columns(cells, "element")]
    wide = [k for k, (_, cells) in enumerate(lines) if sum(map(bool, cells)) > 1]  # Not titles.
    top = next((k for k in headed if k in wide), wide[0] if wide else len(lines))
    if top + 1 >= len(lines):
        raise InputError("It needs a header such as strategy,element and rows below it.")
    header, body = lines[top][1], lines[top + 1 :]
    if not (elements := _columns(header, "element")):
        yield from _matrix_entries(header, body)
        return
    counts = _columns(header, "count")
    others = [k for k in range(len(header)) if k not in elements + counts]
    named = _columns(header, "strategy") or [k for k in others if body[0][1][k]]
    if len(named) != 1:
        raise InputError("It is not clear which column names the strategies. Call it strategy.")
    for line, cells in body:
        for element in [cells[k] for k in elements if cells[k]] or [""]:
            yield line, cells[named[0]], element, cells[counts[0]] if counts else "1"


def _matrix_entries(header: list[str], body: _Rows) -> Iterator[tuple[int, str, str, str]]:
    filled = [cell for _, cells in body for cell in cells[1:] if cell]
    are_mostly_words = 2 * sum(number_or_none(cell) is None for cell in filled) > len(filled)
    if _columns(header, "count") or are_mostly_words:
        raise InputError(
            f"It is not clear which of {listing(filter(None, header))} name elements. Call those "
            "columns element, or element1, element2 and so on."
        )
    for line, cells in body:
        for element, cell in zip(header[1:], cells[1:], strict=True):
            if element or cell:
                yield line, cells[0], element, cell or "0"


def _columns(header: list[str], role: str) -> list[int]:
    return [k for k, heading in enumerate(header) if _HEADINGS[role].fullmatch(name_key(heading))]
