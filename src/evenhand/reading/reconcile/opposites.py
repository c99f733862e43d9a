"""Opposite cells of one roster's chart: completing them, averaging them or refusing them."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted, partial_listing
from evenhand.problems.numeric import Floats, Mask, first_cell, strips
from evenhand.problems.options import option
from evenhand.problems.symmetry import Mirror
from evenhand.reading.layout.chart import Chart
from evenhand.reading.reconcile.scale import MirrorRule

_MOST_DISAGREEMENT = 0.2  # Averaging is advised up to this share of the scale.


def reconciled(chart: Chart, rule: MirrorRule, average: bool, notes: list[str]) -> Floats:
    """Complete and average the cells so that they follow the rule. A gap on both sides stays."""
    cells, known = chart.cells, chart.known
    is_exact = _is_exact(cells, rule)
    violated = np.zeros((1, 1), bool) if is_exact else rule.is_violated(cells, cells.T)
    if violated.any() and not average:
        raise _contradiction(chart, rule, violated)
    if rule.is_rates:  # Averaging could hide a cell that is off the scale.
        check_range(chart, rule.total)
    if rule.in_logs:
        _check_positive(chart)
    if not known.all():
        cells = _completed(chart, rule, notes)
    if is_exact:
        return cells
    # Averaging away a miss in the last digits would spoil rates near 0, so the solver gets it.
    whole = np.nan_to_num(cells, nan=rule.even)
    if Mirror(whole, "product" if rule.in_logs else "sum").holds and not violated.any():
        return cells
    misses = np.nan_to_num(rule.misses(cells, cells.T))
    off = misses > 1e-12 * rule.scale
    notes.append(
        f"Averaged {counted(int(np.triu(off).sum()), 'pair')} of opposite cells that did not "
        f"{_wording(rule)}, by up to {misses.max():.3g}; {option('symmetric', False)} "
        "overrides that."
    )
    mean = np.sqrt(cells / cells.T) if rule.in_logs else (cells - cells.T + rule.total) / 2
    return np.where(off, mean, cells)


def _is_exact(cells: Floats, rule: MirrorRule) -> bool:
    """Whether no pair misses by more than floating point does. It is quick on a large chart."""
    pairs = ((cells[x, x.start :], cells[x.start :, x].T) for x in strips(cells.shape))
    return not any((rule.misses(*pair) > 1e-13 * rule.scale).any() for pair in pairs)


def _completed(chart: Chart, rule: MirrorRule, notes: list[str]) -> Floats:
    cells = chart.cells.copy()
    rows, cols = np.divmod(np.flatnonzero(~chart.known), len(cells))
    cells[rows, cols] = np.where(rows == cols, rule.even, rule.opposite(cells[cols, rows]))
    if one_sided := np.count_nonzero(chart.known[cols, rows]):
        notes.append(
            f"Completed {counted(int(one_sided), 'cell')} from the opposite one, so that pairs "
            f"{_wording(rule)}; {option('out_of')}, {option('cells')} or "
            f"{option('symmetric', False)} overrides that."
        )
    return cells


def evened_rates(chart: Chart) -> Chart:
    """Average opposite counts that differ only because their win rates were rounded."""
    ours, theirs = chart.cells, chart.cells.swapaxes(0, 1)[..., [1, 0, 2]]
    games = ours.sum(axis=2, keepdims=True)
    are_same_games = np.abs(games - games.swapaxes(0, 1)) < 1e-6
    is_violated = MirrorRule(1, 1).is_violated(ours[..., :1] / games, theirs[..., 1:2] / games)
    agree = are_same_games & ~is_violated
    return replace(chart, cells=np.where(agree, (ours + theirs) / 2, ours))


def _wording(rule: MirrorRule) -> str:
    return "multiply to 1" if rule.in_logs else f"sum to {rule.total:g}"


def check_range(chart: Chart, top: float) -> None:
    if chart.span[0] >= 0 and chart.span[1] <= top:
        return
    if cell := first_cell((chart.cells < 0) | (chart.cells > top * (1 + 1e-9))):
        i, j = cell
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} is {chart.cells[i, j]:g}, but win rates out of "
            f"{top:g} lie between 0 and {top:g}. Correct it, or give another {option('out_of')}."
        )


def _check_positive(chart: Chart) -> None:
    if cell := first_cell(chart.cells <= 0):
        i, j = cell
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} is {chart.cells[i, j]:g}, but strength ratios are "
            f"above 0. Correct it, or give {option('symmetric', False)}."
        )


def _contradiction(chart: Chart, rule: MirrorRule, violated: Mask) -> InputError:
    shown = [
        f"{chart.cells[i, j]:.9g} against {chart.cells[j, i]:.9g}" for i, j in first_pairs(violated)
    ]
    scores = rule.scores(chart.cells)
    misses = rule.misses(chart.cells, chart.cells.T)
    # Two opinions of a matchup are near each other. A typo or another kind of table is not.
    is_near = misses[violated].max() <= _MOST_DISAGREEMENT * rule.scale
    is_near &= np.nansum(misses) < np.nansum(np.abs(scores - scores.T))
    is_usual = rule.is_rates or rule.total == 0
    or_average = f", or give {option('average', True)}" if is_near and is_usual else ""
    first = "" if chart.known.diagonal().all() else "fill in the diagonal and "
    apart = f"If the two sides really differ, {first}give {option('symmetric', False)}."
    advice = f"Correct them{or_average}. {apart}"
    return contradiction(chart.rows, violated, shown, f"opposite cells {_wording(rule)}", advice)


def first_pairs(violated: Mask) -> list[list[int]]:
    """As many of the pairs as a message lists."""
    pairs: list[list[int]] = np.argwhere(np.tril(violated))[:20].tolist()
    return pairs


def contradiction(
    names: list[str], violated: Mask, shown: list[str], rule: str, advice: str
) -> InputError:
    pairs = [
        f"{names[i]}–{names[j]} ({cells})"
        for (i, j), cells in zip(first_pairs(violated), shown, strict=True)
    ]
    count, worst = int(np.tril(violated).sum()), int(violated.sum(axis=1).argmax())

    hint = ""
    if violated[worst].sum() >= max(3, 0.75 * count):
        hint = f" Most involve {names[worst]}, whose row may be shifted."
    return InputError(
        f"In a symmetric chart {rule}, but these do not: {partial_listing(pairs, count)}.{hint} "
        f"{advice}"
    )
