"""Win rates whose mirror matches are not even: a marker stands there, or going first helps."""

import math
from dataclasses import replace

import numpy as np

from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.symmetry import USUAL_SCALES
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options

# The first player's edge, as a share of the scale. Less is rounding, and more is another scale.
_LEAST_EDGE, _MOST_EDGE = 0.005, 0.15
_MOST_SCATTER = 0.04  # The edge's standard deviation over the matchups.
_MOST_SCATTER_OF_TWO = 0.01  # Two strategies have only three cells, which may agree by chance.
_SAMPLE = 300  # Strategies that are enough to judge a large chart by.


def without_marker(chart: Chart, notes: list[str]) -> Chart:
    """Blank a diagonal that has one number which no even match has, such as -1, 0 or 100%."""
    marks = np.unique(chart.cells.diagonal()[chart.known.diagonal()])
    if len(marks) != 1:
        return chart
    marker, sample = float(marks[0]), _sample(chart)
    blank = _blanked(sample, marker)
    top = _top_of_scale(blank, chart.out_of)
    if top is None or 0 < marker < top or not _are_win_rates(blank, top, marker, chart):
        return chart
    notes.append(
        f"Took {marker:g} as a marker, and not a payoff; "
        f"{option('symmetric', False)} overrides that."
    )
    return replace(chart, cells=_blanked(chart.cells, marker), out_of=top)


def _blanked(cells: Floats, marker: float) -> Floats:
    # A marker that is no win rate on any scale also stands for matchups without data.
    cells = np.where((cells == marker) & (marker < 0), np.nan, cells)
    np.fill_diagonal(cells, np.nan)
    return cells


def _are_win_rates(cells: Floats, top: float, marker: float, chart: Chart) -> bool:
    twice = np.triu(~np.isnan(cells + cells.T))
    if not twice.any():
        return chart.out_of is not None
    ones, others = cells[twice], cells.T[twice]
    # A number off the scale is a surer sign, and then the pairs need only be near.
    is_off_scale = chart.is_named and not 0 <= marker <= top
    agreeing = np.abs(ones + others - top) <= top * (_MOST_EDGE if is_off_scale else 0.0101)
    # Any game of 0s and 1s has pairs that sum to 1, and two digits often sum to 10.
    shares = (agreeing & (ones > 0) & (others > 0)).sum()
    is_telling = chart.out_of is not None or (chart.is_named and (top != 10 or marker < 0))
    return bool(agreeing.mean() >= 0.5 and shares >= (1 if is_telling else 2))


def with_edge(chart: Chart, options: Options, notes: list[str]) -> tuple[Chart, bool | None]:
    """Note any edge of one side. Return the chart with its scale, and the new `symmetric`."""
    if (top := scale_with_edge(chart)) is None:
        return chart, options.symmetric
    edge = float(np.nanmean(chart.cells + chart.cells.T)) / (2 * top) - 0.5
    side, player = ("rows", "first") if edge > 0 else ("columns", "second")
    note = (
        f"The {side} win {0.5 + abs(edge):.1%} on average, an edge of {100 * abs(edge):.1f} points "
        f"for the {player} player."
    )
    symmetric = options.symmetric
    if symmetric is None and options.average:
        symmetric = True
    elif symmetric is None and np.mean(edge * (chart.cells.diagonal() - top / 2) > 0) > 0.5:
        symmetric = False
        draws = "the rest are draws, or " if edge < 0 else ""
        note += (
            f" Kept the sides apart; if {draws}players take turns, {option('average', True)} "
            "evens them out."
        )
    notes.append(note)
    return replace(chart, out_of=top), symmetric


def scale_with_edge(chart: Chart) -> float | None:
    """The top of the scale, if these are win rates in which one side has an edge."""
    sample = _sample(chart)
    top = _top_of_scale(sample, chart.out_of)
    is_too_small = len(sample) < 3 and not chart.is_named  # Many a textbook game would pass.
    if top is None or is_too_small or not _has_edge(sample / top, top, chart.out_of is not None):
        return None
    return top if chart.span[0] >= 0 and chart.span[1] <= top else None


def _has_edge(rates: Floats, top: float, is_stated: bool) -> bool:
    """Whether one lead shifts all the win rates."""
    twice = np.triu(~np.isnan(rates + rates.T))
    leads, spread = (rates + rates.T)[twice] / 2 - 0.5, np.abs(rates - rates.T)[twice] / 2
    if len(leads) < 3 or not _LEAST_EDGE < abs(edge := leads.mean()) <= _MOST_EDGE:
        return False
    if not is_stated and top > 1:
        # Wins out of 9 or 80 have a scale of their own, and a few digits come near 10 by chance.
        is_scale = np.ptp(leads) < 1e-9 and round(20 * edge, 6) % 1 == 0
        if is_scale or (top == 10 and (np.round(10 * rates[twice], 6) % 1 == 0).all()):
            return False
    most_scatter = _MOST_SCATTER if len(rates) > 2 or is_stated else _MOST_SCATTER_OF_TWO
    is_steady = leads.std() <= min(abs(edge), spread.max() / 2, most_scatter)
    return bool(is_steady and np.mean(leads * edge > 0) >= 0.8)


def _sample(chart: Chart) -> Floats:
    step = math.ceil(len(chart.cells) / _SAMPLE)
    return chart.cells[::step, ::step]


def _top_of_scale(cells: Floats, out_of: float | None) -> float | None:
    known = cells[~np.isnan(cells)]
    if not known.size or known.min() < 0:
        return None
    return next((top for top in ([out_of] if out_of else USUAL_SCALES) if known.max() <= top), None)
