"""Charts with a line for each row's strategy and a column for each opponent."""

import re
from collections import Counter
from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.game import default_names
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart, parse_cells, places
from evenhand.reading.layout.stat_sheets import refuse_stat_sheet
from evenhand.reading.layout.wide_headers import ChartArea, find_area
from evenhand.reading.layout.wide_margins import without_margins
from evenhand.reading.options import Options
from evenhand.reading.text.cells import Cells, Kind
from evenhand.reading.text.grid import TextGrid, check_header, shorten
from evenhand.reading.text.labels import spellings
from evenhand.reading.text.vocabulary import figure_role, has_draws_second, is_opponent_first

_FORMS = {
    (True, True): "",
    (True, False): "no header",
    (False, True): "no row names",
    (False, False): "no names",
}


def read(grid: TextGrid, cells: Cells, options: Options, notes: list[str]) -> Chart:
    area = find_area(grid, cells, options.names)
    if area.header is not None:
        check_header(grid, area.header)
    area = without_margins(area, grid, cells, options.totals, notes)
    rows, cols = _names(area, options, notes)
    same = places(cols, rows) == places(rows, rows)[:, None]

    def where(i: int, j: int) -> str:
        return f"The cell in row {rows[i]}, column {cols[j]} (line {grid.lines[area.rows[i]]})"

    part = cells.part(area.rows, area.cols)
    corner = ""
    if area.header is not None and area.row_names is not None:
        corner = " ".join(grid.line(area.header)[: area.cols[0]]).strip()
    if options.cells is None and options.out_of is None and not part.are(Kind.SCORE).any():
        # Before the cells are parsed, since a sheet's words and percentages would be refused there.
        refuse_stat_sheet(Chart(rows, cols, part.numbers), corner)
    if options.cells == "results" and part.are(Kind.SCORE).any():
        chart = parse_cells(part, same, where, replace(options, cells="counts"))
        chart = replace(chart, hint="results")
    else:
        chart = parse_cells(part, same, where, options)
    chart = _as_the_corner_says(chart, corner, options, notes)
    form = _FORMS[area.row_names is not None, area.col_names is not None]
    chart = replace(chart, rows=rows, cols=cols, form=", ".join(filter(None, [form, chart.form])))
    return _merged(_merged(chart, "row").transposed(), "column").transposed()


def _as_the_corner_says(chart: Chart, corner: str, options: Options, notes: list[str]) -> Chart:
    sides = re.split(r"[\\/]", corner)
    is_turned = len(sides) == 2 and is_opponent_first(*sides)
    if not options.transpose and (is_turned or figure_role(corner) in ("lost", "their_value")):
        notes.append(
            f"The corner says {shorten(corner)}, but a higher cell was taken to favour its row. "
            "If the chart is of one roster and it favours its column, give "
            f"{option('transpose', True)}."
        )
    if chart.is_counts and has_draws_second(corner):
        return replace(chart, cells=chart.cells[..., [0, 2, 1]])
    return chart


def _names(area: ChartArea, options: Options, notes: list[str]) -> tuple[list[str], list[str]]:
    sides = {"row": area.row_names or [], "column": area.col_names or []}
    for side, cells in sides.items():
        if repeated := [repr(cell.strip()) for cell, uses in Counter(cells).items() if uses > 1]:
            advice = "Rename one."
            if side == "row":
                advice += f" If each line is a matchup, give {option('columns')}."
            raise InputError(f"More than one {side} is called {listing(repeated)}. {advice}")
    name = spellings([*sides["row"], *sides["column"]], options.rename, notes)
    rows, cols = (tuple(name[cell] for cell in cells) for cells in sides.values())
    rows, cols = default_names(rows, cols, (len(area.rows), len(area.cols)))
    return list(rows), list(cols)


def _merged(chart: Chart, side: str) -> Chart:
    """Join rows that have come to share a name. Counts add up, and other cells must agree."""
    names = list(dict.fromkeys(chart.rows))
    if len(names) == len(chart.rows):
        return chart
    cells = np.full((len(names), *chart.cells.shape[1:]), np.nan)
    for i, line in zip(places(chart.rows, names), chart.cells, strict=True):
        both = ~np.isnan(cells[i]) & ~np.isnan(line)
        if chart.is_counts:
            line = np.where(both, line + cells[i], line)
        elif (line != cells[i])[both].any():
            raise InputError(
                f"More than one {side} is called {names[i]!r}, apart from case and spacing, and "
                "their cells differ. Rename or delete one."
            )
        cells[i] = np.where(np.isnan(line), cells[i], line)
    return replace(chart, rows=names, cells=cells)
