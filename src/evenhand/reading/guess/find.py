"""Whether a table is a long one, and which column holds what.

That is settled on the first lines, so that a large file need not be parsed to know what to parse.
"""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.options import option
from evenhand.reading.guess import doubts, duels, parts, stated, teams
from evenhand.reading.guess.players import with_skill_columns
from evenhand.reading.guess.roles import with_players, without_false_count
from evenhand.reading.guess.sample import (
    MOST_COLUMNS,
    SAMPLE_LINES,
    below,
    without_roles,
)
from evenhand.reading.long import versus
from evenhand.reading.long.headings import MOST_HEADED_COLUMNS, Headings
from evenhand.reading.options import Options
from evenhand.reading.tables import only_table
from evenhand.reading.text.cells import Cells, classify, decimal_mark
from evenhand.reading.text.grid import TextGrid
from evenhand.reading.text.labels import is_total

_LEAST_LINES_PER_COLUMN = 3  # A table with many columns is a log only if it is this much taller.


def find_headings(grid: TextGrid, options: Options) -> Headings | None:
    """Find a long table's header and the roles of its columns. Return None for a wide chart."""
    is_long = options.layout == "long" or bool(options.columns or options.roles)
    height, width = grid.text.shape
    if options.layout == "wide":
        reason = f"{option('layout', 'wide')} reads a column for each opponent"
        options.refuse(reason, ["columns", "roles"])
        return None
    if options.names in ("rows", "both") and is_long:
        options.refuse("A long table has a header or none, and no names for its lines", ["names"])
    if options.names not in (None, "columns") and not is_long:
        return None
    if width > MOST_HEADED_COLUMNS and height < _LEAST_LINES_PER_COLUMN * width and not is_long:
        return None
    first = grid.head(SAMPLE_LINES)
    found = _find(replace(first, text=np.asarray(first.text)), options)
    # In a table that is sorted by its rows, the first lines may all have the same one.
    if found is None and height > SAMPLE_LINES and width <= MOST_COLUMNS:
        found = _find(grid, options)
    return found


def long_from_the_start(grid: TextGrid, options: Options) -> Headings | None:
    """The headings of a large grid, if its first lines hold one long table and nothing else."""
    if len(grid.lines) <= SAMPLE_LINES or grid.text.shape[1] > MOST_HEADED_COLUMNS:
        return None
    first = grid.head(SAMPLE_LINES)
    is_alone = options.range is not None or only_table(first, []) is first
    return find_headings(first, options) if is_alone else None


def _find(grid: TextGrid, options: Options) -> Headings | None:
    mark = "."
    with suppress(InputError):  # It matters only if it is unclear in the columns that are read.
        mark = options.decimal or decimal_mark(grid, "")
    cells = classify(grid, mark)
    found: Headings | None
    if options.roles:
        found = stated.by_roles_option(grid, cells, options)
    elif options.columns is not None:
        columns = list(map(str, options.columns))
        found = teams.with_lists(stated.by_columns_option(grid, cells, columns, options.names))
    elif not (found := _guess(grid, cells, mark, options)):
        return None
    if options.names and any(found.header) != (options.names == "columns"):
        state = "has a header" if any(found.header) else "has no header"
        raise InputError(
            f"The table seems to be a long one that {state}. Leave out {option('names')}, or "
            f"give {option('columns')} the numbers of its columns, from 1."
        )
    if found.lines != "match":
        return found
    cells = cells if found.versus is None else classify(found.sample, mark)
    body = below(cells, found.top, len(found.sample.lines))
    is_stated = bool(options.columns or options.roles)
    roles = found.roles if is_stated else without_false_count(found.roles, body)
    members = {j for role in ("row", "col") for j in found.columns(role)}
    found = replace(found, roles=with_players(roles, found.by_sides().header, body, members))
    if not options.roles:
        found = with_skill_columns(found)
    if not is_stated and "signs" not in roles:
        doubts.check_settled(found)
    return found


def _guess(grid: TextGrid, cells: Cells, mark: str, options: Options) -> Headings | None:
    height, width = grid.text.shape
    is_like_a_chart = height < 2 * width and cells.values.sum() > cells.words.sum()
    if height < 2 or (width > MOST_COLUMNS and is_like_a_chart):
        return duels.by_header(grid, cells, options) or duels.by_content(grid, cells, options)
    table = without_roles(grid, cells, options.names)
    # A last line of totals would spoil every column of ids and of results.
    if len(grid.lines) > table.top + 1 and any(map(is_total, grid.line(height - 1))):
        table = replace(table, sample=grid.head(height - 1))
    body = below(cells, table.top, len(table.sample.lines))
    if not len(body.text):
        return duels.by_content(grid, cells, options)
    found = teams.by_members(table, body, options) or parts.by_parts(table, body, options)
    if found := found or teams.by_halves(table, body, options):
        return found
    column = versus.find(table)
    if column is not None and (found := teams.by_versus(table, column, mark, options)):
        return found
    whole = grid if column is None else versus.with_halves(table, column).sample
    unclaimed = _without(whole, table, column, options)
    cells = cells if unclaimed is grid else classify(unclaimed, mark)
    found = duels.by_header(unclaimed, cells, options)
    if found is None and (found := parts.by_records(table, body)):
        return found
    if found is None and not (options.names and options.layout is None):
        found = duels.by_content(unclaimed, cells, options)
    if found is None:
        if options.names is None and options.cells is None:
            doubts.check_no_log(table, body)
        return None
    header = whole.line(found.top - 1) if any(found.header) else found.header
    found = replace(found, sample=whole, header=header, versus=column)
    is_log = column is None and found.roles.keys().isdisjoint(("value", "won"))
    return teams.with_lists(found) if is_log else found


def _without(grid: TextGrid, table: Headings, column: int | None, options: Options) -> TextGrid:
    """Blank the columns that have a role already, so that no guess gives them another."""
    claimed = [] if column is None else [column]
    for name in (*(options.ratings or ()), *(options.players or ())):
        with suppress(InputError):  # `long.skill` reports that.
            claimed.append(table.place(name, "ratings"))
    if not claimed:
        return grid
    text = np.array(grid.text)
    text[:, claimed] = ""
    return replace(grid, text=text, meanings=None)
