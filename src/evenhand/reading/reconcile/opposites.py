"""Opposite cells of one roster's chart: completing them, averaging them or refusing them."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import counted, listing
from evenhand.problems.numeric import Floats, Mask, strips
from evenhand.problems.options import option
from evenhand.problems.symmetry import Mirror
from evenhand.reading.layout.chart import Chart
from evenhand.reading.reconcile.scale import MirrorRule

_MOST_DISAGREEMENT = 0.2  # Of the scale.


def reconciled(chart: Chart, rule: MirrorRule, average: bool, notes: list[str]) -> Floats:
    """Cells that follow the rule. A matchup stays NaN if neither side gives it."""
    cells, known = chart.cells, chart.known
    is_exact = _is_exact(cells, rule)
    broken = np.zeros((1, 1), bool) if is_exact else rule.is_broken(cells, cells.T)
    if broken.any() and not average:
        raise _contradiction(chart, rule, broken)
    if rule.is_rates:  # Before averaging hides it.
        check_range(chart, rule.total)
    if rule.in_logs:
        _check_positive(chart)
    if not known.all():
        cells = _completed(chart, rule, notes)
    if is_exact:
        return cells
    # Averaging away a miss in the last digits would spoil rates near 0, so the solver gets it.
    whole = np.nan_to_num(cells, nan=rule.even)
    if Mirror(whole, "product" if rule.in_logs else "sum").holds and not broken.any():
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
    return not any(
        (
            rule.misses(cells[rows, rows.start :], cells[rows.start :, rows].T) > 1e-13 * rule.scale
        ).any()
        for rows in strips(cells.shape)
    )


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
    """Counts made from rounded win rates, with opposite cells agreeing if they nearly do."""
    ours, theirs = chart.cells, chart.cells.swapaxes(0, 1)[..., [1, 0, 2]]
    games = ours.sum(axis=2, keepdims=True)
    are_same_games = np.abs(games - games.swapaxes(0, 1)) < 1e-6
    agree = are_same_games & ~MirrorRule(1, 1).is_broken(
        ours[..., :1] / games, theirs[..., 1:2] / games
    )
    return replace(chart, cells=np.where(agree, (ours + theirs) / 2, ours))


def _wording(rule: MirrorRule) -> str:
    return "multiply to 1" if rule.in_logs else f"sum to {rule.total:g}"


def check_range(chart: Chart, top: float) -> None:
    if chart.span[0] >= 0 and chart.span[1] <= top:
        return
    for i, j in np.argwhere((chart.cells < 0) | (chart.cells > top * (1 + 1e-9)))[:1]:
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} is {chart.cells[i, j]:g}, but win rates out of "
            f"{top:g} lie between 0 and {top:g}. Correct it, or give another {option('out_of')}."
        )


def _check_positive(chart: Chart) -> None:
    for i, j in np.argwhere(chart.cells <= 0)[:1]:
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} is {chart.cells[i, j]:g}, but strength ratios are "
            f"above 0. Correct it, or give {option('symmetric', False)}."
        )


def _contradiction(chart: Chart, rule: MirrorRule, broken: Mask) -> InputError:
    shown = [
        f"{chart.cells[i, j]:.9g} against {chart.cells[j, i]:.9g}" for i, j in first_pairs(broken)
    ]
    scores = rule.scores(chart.cells)
    misses = rule.misses(chart.cells, chart.cells.T)
    # Two opinions of a matchup are near each other. A typo or another kind of table is not.
    is_near = misses[broken].max() <= _MOST_DISAGREEMENT * rule.scale
    is_near &= np.nansum(misses) < np.nansum(np.abs(scores - scores.T))
    is_usual = rule.is_rates or rule.total == 0
    mend = f", or give {option('average', True)}" if is_near and is_usual else ""
    first = "" if chart.known.diagonal().all() else "fill in the diagonal and "
    apart = f"If the two sides really differ, {first}give {option('symmetric', False)}."
    advice = f"Correct them{mend}. {apart}"
    return contradiction(chart.rows, broken, shown, f"opposite cells {_wording(rule)}", advice)


def first_pairs(broken: Mask) -> list[list[int]]:
    """As many of the pairs as a message lists."""
    pairs: list[list[int]] = np.argwhere(np.tril(broken))[:20].tolist()
    return pairs


def contradiction(
    names: list[str], broken: Mask, shown: list[str], rule: str, advice: str
) -> InputError:
    pairs = [
        f"{names[i]}–{names[j]} ({cells})"
        for (i, j), cells in zip(first_pairs(broken), shown, strict=True)
    ]
    count, worst = int(np.tril(broken).sum()), int(broken.sum(axis=1).argmax())
    pairs += [f"{count - len(pairs):,} more"] * (count > len(pairs))
    hint = ""
    if broken[worst].sum() >= max(3, 0.75 * count):
        hint = f" Most involve {names[worst]}, whose row may be shifted."
    return InputError(
        f"In a symmetric chart {rule}, but these do not: {listing(pairs, 21)}.{hint} {advice}"
    )
