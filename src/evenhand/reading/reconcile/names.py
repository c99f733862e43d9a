"""Whether a chart's two sides are one roster, though their names don't quite match."""

from dataclasses import replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.messages import listing, name_key
from evenhand.problems.options import option
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options
from evenhand.reading.reconcile.diagonal import scale_with_edge, without_marker
from evenhand.reading.reconcile.scale import find_rule
from evenhand.reading.text.labels import abbreviates

# Abbreviations in another order are compared with every name, which takes quadratic time.
_MOST_SHUFFLED = 300


def with_matched_names(chart: Chart, is_wide: bool, options: Options, notes: list[str]) -> Chart:
    """The chart with the same names on both sides, unless they are different strategies."""
    rows, cols = set(chart.rows), set(chart.cols)
    if options.symmetric is False or rows == cols:
        return chart
    lone_rows = [name for name in chart.rows if name not in cols]
    lone_cols = [name for name in chart.cols if name not in rows]
    roster = [*chart.rows, *lone_cols]
    if is_wide and len(rows) == len(cols) and not _is_trimmed_triangle(chart):
        return _paired(chart, lone_rows, lone_cols, options, notes)
    if options.symmetric:
        return chart.arranged(roster, roster)
    shared = [name for name in chart.rows if name in cols]
    if not shared:
        return chart
    if not is_wide and (chart.is_counts or not chart.known.all()):
        if chart.is_counts:
            _note_aliases(chart, lone_rows, lone_cols, notes)
        return chart.arranged(roster, roster)
    if _is_trimmed_triangle(chart):
        if chart.cols[0] not in rows:
            roster = [*lone_cols, *chart.rows]
        return chart.arranged(roster, roster)
    if 2 * len(shared) > len(roster) and _is_mirrored(chart.arranged(shared, shared), options):
        lone = [f"{name!r} has no column" for name in lone_rows]
        lone += [f"{name!r} has no row" for name in lone_cols]
        raise InputError(
            f"The chart looks symmetric, but {listing(lone)}. Add what is missing, or delete what "
            f"is no strategy. {option('symmetric', True)} takes every name as a strategy, and "
            f"{option('symmetric', False)} says that the sides differ."
        )
    return chart


def _is_trimmed_triangle(chart: Chart) -> bool:
    """Whether it is a triangle without the row and the column that would be empty."""
    known = chart.known
    if len(chart.rows) != len(chart.cols) or len(chart.rows) < 2:
        return False
    is_upper = chart.rows[1:] == chart.cols[:-1] and not np.tril(known, -1).any()
    return is_upper or (chart.rows[:-1] == chart.cols[1:] and not np.triu(known, 1).any())


def _is_mirrored(square: Chart, options: Options) -> bool:
    """Whether the cells are those of one roster playing itself."""
    known = square.known
    if len(known) < 2:
        return False
    if not known.diagonal().any():
        return True
    if square.is_counts:
        won, lost = square.cells[..., 0], square.cells[..., 1]
        return bool((won == lost.T)[known & known.T].mean() > 0.5)
    if without_marker(square, []) is not square or (len(known) > 2 and scale_with_edge(square)):
        return True
    return (known & known.T).sum() > len(known) and find_rule(square, options) is not None


def _paired(
    chart: Chart, rows: list[str], cols: list[str], options: Options, notes: list[str]
) -> Chart:
    """Give each of `cols` the name of one of `rows`, if the cells are then symmetric."""
    in_order = dict(zip(cols, rows, strict=True))
    guesses = [in_order] if all(map(_is_short, cols, rows)) else []
    if by_abbreviation := _by_abbreviation(rows, cols):
        guesses.append(by_abbreviation)

    def fits(pairs: dict[str, str]) -> bool:
        return _is_mirrored(_renamed(chart, pairs).arranged(chart.rows, chart.rows), options)

    pairs = next(filter(fits, guesses), None)
    if pairs is None and options.symmetric:
        pairs = guesses[0] if guesses else in_order
    if pairs is not None:
        shown = listing((f"{col} as {row}" for col, row in pairs.items()), 4)
        notes.append(f"Took the columns {shown}; {option('symmetric', False)} overrides that.")
        return _renamed(chart, pairs)
    has_blank_diagonal = not chart.known.diagonal().any()
    if (has_blank_diagonal or 2 * len(cols) < len(chart.cols)) and fits(in_order):
        differing = listing(f"{row!r} against {col!r}" for col, row in in_order.items())
        raise InputError(
            "The cells are those of a symmetric chart, but the two sides' names differ: "
            f"{differing}. Spell them alike, or give {option('symmetric', True)} to pair them so. "
            f"If the sides really differ, give {option('symmetric', False)}."
        )
    return chart


def _renamed(chart: Chart, pairs: dict[str, str]) -> Chart:
    return replace(chart, cols=[pairs.get(col, col) for col in chart.cols])


def _is_short(one: str, other: str) -> bool:
    return abbreviates(one, other) or abbreviates(other, one)


def _by_abbreviation(rows: list[str], cols: list[str]) -> dict[str, str] | None:
    """Pair names off by elimination, preferring a name's beginning where that leaves a choice."""
    if len(cols) > _MOST_SHUFFLED:
        return None
    choices = {col: {row for row in rows if _is_short(col, row)} for col in cols}
    pairs = {}
    while choices:
        starts = (
            (col, {row for row in found if name_key(row).startswith(name_key(col))})
            for col, found in choices.items()
        )
        settled = (x for stage in (choices.items(), starts) for x in stage if len(x[1]) == 1)
        if (step := next(settled, None)) is None:
            return None
        col, (row,) = step
        pairs[col] = row
        choices = {other: found - {row} for other, found in choices.items() if other != col}
    return pairs


def _note_aliases(chart: Chart, rows: list[str], cols: list[str], notes: list[str]) -> None:
    """Point out a row and a column with different names but the same games."""
    if not rows or not cols or len(rows) * len(cols) > _MOST_SHUFFLED**2:
        return
    shared = sorted(set(chart.rows) & set(chart.cols))
    theirs = chart.arranged(shared, cols).cells.swapaxes(0, 1)[..., [1, 0, 2]]
    for name, ours in zip(rows, chart.arranged(rows, shared).cells, strict=True):
        both = (ours.sum(axis=1) > 0) & (theirs.sum(axis=2) > 0)
        same = (both & (ours == theirs).all(axis=2)).sum(axis=1)
        for j in np.flatnonzero((same >= 4) & (same == both.sum(axis=1))):
            notes.append(
                f"{name!r} and {cols[j]!r} have the same record against {same[j]} opponents. If "
                f"they are one strategy, give {option('rename', {name: cols[j]})}."
            )
