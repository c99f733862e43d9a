"""Which lines of a long table are data. Every other line is named in a note."""

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.numeric import Mask, first_true
from evenhand.problems.options import option
from evenhand.reading.long.headings import Headings
from evenhand.reading.long.table import LongTable
from evenhand.reading.options import Options
from evenhand.reading.text.cells import is_value
from evenhand.reading.text.grid import check_overflow, shorten
from evenhand.reading.text.labels import is_total


def overflow_columns(headings: Headings) -> list[int]:
    """The column just right of the header, if a line reaches it."""
    header = headings.header
    end = max((j + 1 for j, heading in enumerate(header) if heading), default=len(header))
    return [end] if end < len(header) else []


def without_margins(table: LongTable, headings: Headings, notes: list[str]) -> LongTable:
    """Drop titles, remarks, a line of totals, and the headers of files that were joined."""
    table = without_repeated_headers(table, headings, notes)
    first, second = (table.columns[j].meets(str.strip) for j in headings.sides)
    if not (first & second).all():
        has_figures, has_total = np.zeros((2, len(first)), bool)
        for j in headings.roles.values():
            has_total |= table.columns[j].meets(is_total)
            has_figures |= table.columns[j].meets(is_value) & (j not in headings.sides)
        is_below = table.lines > table.lines_like(table.lines[first & second]).max(initial=0)
        is_footer = ~(first & second) & (has_total | (is_below & ~has_figures))
        is_margin = ~(first | second) | is_footer
        table = table.without(is_margin, "as not part of the table", notes)
    if not table.size:
        raise InputError("There is nothing under the header. Add a line for each matchup.")
    return table


def without_repeated_headers(table: LongTable, headings: Headings, notes: list[str]) -> LongTable:
    headings.sample.note_skipped(range(headings.top - int(any(headings.header))), notes)
    if any(headings.header):
        table = table.without(_are_headers(table, headings), "with the header again", notes)
        check_overflow(headings.header, lambda j: table.lines[table.columns[j].meets(is_value)])
    return table


def _are_headers(table: LongTable, headings: Headings) -> Mask:
    def key(cell: str) -> str:
        """Ignore case, except in single letters: the strategy A may be under the heading a."""
        cell = cell.strip().lstrip("\ufeff").strip('"')
        return name_key(cell) if len(cell) > 1 else cell

    keys = list(map(key, headings.header))
    is_header, is_same = np.ones((2, len(table.lines)), bool)
    columns = set(headings.roles.values())
    if headings.versus is not None:
        columns = columns - {*headings.sides} | {headings.versus}
    for j in sorted(columns, key=lambda j: len(table.columns[j].texts)):
        if not (is_header | is_same).any():  # Spares a column of many players.
            break
        cells = np.array(list(map(key, table.columns[j].texts)), object)
        words = [x for x in keys if x and (x == keys[j] or not is_value(x))]
        if not (np.isin(cells, words) | (cells == keys[j])).any():
            return np.zeros(len(table.lines), bool)
        is_header &= np.isin(cells, words)[table.columns[j].codes]
        is_same &= (cells == keys[j])[table.columns[j].codes]
    if (k := first_true(is_header & ~is_same)) is not None:
        raise InputError(
            f"Line {table.lines[k]} is the header again, with its columns in another order. Give "
            "all the lines one order."
        )
    return is_same


def is_unknown(cell: str, options: Options) -> bool:
    """Whether a cell stands for no strategy. One that the user renames is a strategy."""
    key = name_key(cell).strip("()[]<>*-")
    is_renamed = any(name_key(str(old)) == name_key(cell) for old in options.rename or ())
    return key in ("bye", "unknown", "?", "???") and not is_renamed


def unknown_reason() -> str:
    kept = option("rename", {"Unknown": "Unknown"})
    return f"with a bye or an unknown strategy ({kept} would keep one of that name)"


def without_byes(
    table: LongTable, headings: Headings, options: Options, notes: list[str]
) -> LongTable:
    first, second = (
        table.columns[j].meets(lambda x: is_unknown(x, options)) for j in headings.sides
    )
    return table.without(first | second, unknown_reason(), notes)


def with_both_names(
    table: LongTable, headings: Headings, is_log: bool, notes: list[str]
) -> LongTable:
    """Drop a log's games without an opponent, such as byes. Refuse such a matchup."""
    first, second = (table.columns[j].meets(str.strip) for j in headings.sides)
    if not is_log and (k := first_true(~(first & second))) is not None:
        raise InputError(f"Line {table.lines[k]} lacks a name. Give it both, or delete it.")
    return table.without(~(first & second), "with only one name", notes)


def without_totals(
    table: LongTable, headings: Headings, totals: bool | None, notes: list[str]
) -> LongTable:
    """Drop the sums that pivot tables and SQL's ROLLUP list under a name such as Total."""
    if totals is False:
        return table
    columns = [table.columns[j] for j in headings.sides]
    first, second = ({x.strip() for x in column.present() if is_total(x)} for column in columns)
    if totals:
        are_sums = columns[0].meets(is_total) | columns[1].meets(is_total)
        return table.without(are_sums, "of totals", notes)
    # "Average" may be a strategy, and is then on both sides.
    if doubtful := sorted((first ^ second) | {x for x in first if "total" in x.casefold()}):
        raise InputError(
            f"The lines of {listing(map(shorten, doubtful))} may be sums of the others. Give "
            f"{option('totals', True)} to leave them out, or {option('totals', False)} if they "
            "are a strategy's."
        )
    return table
