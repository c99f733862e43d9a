"""Choosing among a workbook's sheets or a page's tables, and the text of a sheet's values."""

from collections.abc import Mapping, Sequence
from datetime import datetime, time, timedelta
from itertools import islice

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted, listing
from evenhand.problems.options import option
from evenhand.reading.options import Options
from evenhand.reading.text.cells import cell_text, is_value
from evenhand.reading.text.grid import TextGrid, grid_of
from evenhand.reading.text.ranges import NumberedLines

_HALF_SECOND = timedelta(milliseconds=500)


def value_text(value: object) -> str:
    """A workbook's value as text. A date keeps its time of day, unless that is midnight."""
    if not isinstance(value, datetime):
        return cell_text(value)
    # Times are stored as fractions of a day, so noon may come back as 11:59:59.995.
    moment = (min(value, datetime.max - _HALF_SECOND) + _HALF_SECOND).replace(microsecond=0)
    return str(moment.date() if moment.time() == time.min else moment)


def _named_sheet(titles: list[str], wanted: str | int) -> str:
    by_number = {str(number): title for number, title in enumerate(titles, 1)}
    by_name = {title.strip().casefold(): title for title in titles}
    known = by_number if isinstance(wanted, int) else by_number | by_name
    if (title := known.get(str(wanted).strip().casefold())) is None:
        choices = listing(map(repr, titles), last="or")
        raise InputError(f"It has no sheet {wanted!r}. Choose {choices} with {option('sheet')}.")
    return title


def chosen_sheet(
    titles: list[str], visible: Mapping[str, NumberedLines], options: Options, notes: list[str]
) -> str:
    """The sheet that `sheet` names, or else the one visible sheet that holds a table."""
    if options.sheet is not None:
        return _named_sheet(titles, options.sheet)
    widths = {
        title: [sum(map(bool, cells)) for _, cells in islice(lines, 50)]
        for title, lines in visible.items()
    }
    tables = [title for title, found in widths.items() if sum(width > 1 for width in found) > 1]
    tables = tables or [title for title, found in widths.items() if found] or titles[:1]
    if len(tables) > 1:
        uses = [option("sheet", title) for title in tables]
        advice = f"Choose one with {listing(uses, last='or')}."
        if not options.offers("sheet"):
            advice = "Save the right one as a file of its own."
        raise InputError(f"The sheets {listing(map(repr, tables))} each hold a table. {advice}")
    if len(titles) > 1:
        notes.append(options.guess_note(f"Took the sheet {tables[0]!r}", "sheet"))
    return tables[0]


def numbered_table(
    tables: Sequence[list[tuple[int, list[str]]]], options: Options, notes: list[str]
) -> TextGrid:
    """The table that `sheet` numbers, or else the only one with more than a few numbers."""
    numbered = {str(number): table for number, table in enumerate(tables, 1)}
    sheet = "1" if options.sheet is None and len(tables) == 1 else str(options.sheet)
    likely = [number for number, table in numbered.items() if _has_numbers(table)]
    if options.sheet is None and len(tables) > 1 and len(likely) == 1:
        sheet = likely[0]
        notes.append(options.guess_note(f"Took table {sheet} of {len(tables)}", "sheet"))
    if sheet not in numbered:
        advice = f"Choose by number, such as {option('sheet', int(likely[0]) if likely else 1)}."
        if not options.offers("sheet") or not tables:
            advice = "Give a file with only one."
        raise InputError(f"It holds {counted(len(tables), 'table')}. {advice}")
    return grid_of(numbered[sheet], is_typed=True)


def _has_numbers(table: NumberedLines) -> bool:
    return sum(is_value(cell) for _, cells in islice(table, 50) for cell in cells[:50]) > 3
