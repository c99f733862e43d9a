"""Charts of types, which list the multipliers that are not 1 and leave the others blank."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options

# Without a sign such as 2x, multipliers are told by being a few small numbers that recur.
_HIGHEST, _MOST_DISTINCT = 4, 6
_LEAST_BLANK_SHARE = 0.2  # Fewer blanks than this look like omissions.


def with_blanks_as_one(chart: Chart, options: Options, notes: list[str]) -> Chart:
    """Fill the blanks of a chart of multipliers. One roster's sides must be in one order."""
    if options.cells == "multipliers":
        options.refuse("The cells are multipliers", ["out_of"])
        if chart.span[0] < 0:
            raise InputError(
                f"A cell is {chart.span[0]:g}, and no multiplier is below 0. Correct it, or leave "
                f"out {option('cells', 'multipliers')}."
            )
    elif _is_left_open(options) and _leaves_out_ones(chart):
        blanks = counted(int((~chart.known).sum()), "blank")
        notes.append(
            f"Took the cells as multipliers, and {blanks} as 1; {option('cells', 'payoffs')} "
            "overrides that."
        )
    else:
        return chart
    return replace(chart, cells=np.where(chart.known, chart.cells, 1.0), hint="multiples")


def _is_left_open(options: Options) -> bool:
    return options.cells is None and not options.symmetric and options.gaps in (None, "even")


def _leaves_out_ones(chart: Chart) -> bool:
    """Whether the chart never writes 1, and has blanks that nothing else explains."""
    known = chart.known
    if known.all() or chart.has_unknowns or chart.out_of is not None or chart.hint == "signed":
        return False
    if chart.rows == chart.cols and not known.diagonal().any():
        met = known | known.T | np.eye(len(known), dtype=bool)
        if met.all() or not (known & known.T).any():  # The opposite cells explain the blanks.
            return False
    low, high = chart.span
    if low < 0 or (chart.cells == 1).any():
        return False
    if chart.hint == "multiples":
        return True
    if not low < 1 < high <= _HIGHEST or (~known).mean() < _LEAST_BLANK_SHARE:
        return False
    return len(np.unique(chart.cells[known])) <= min(_MOST_DISTINCT, int(known.sum()) // 2)
