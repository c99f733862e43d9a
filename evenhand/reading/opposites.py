"""Opposite cells of one roster's chart: the rule they follow, and what to do where they don't."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.names import listing
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.symmetry import USUAL_SCALES, Mirror
from evenhand.reading.chart import Chart
from evenhand.reading.options import Options
from evenhand.reading.table import counted

# 1% of the scale, and enough more that 0.55 against 0.44 passes in floating point.
_TOLERANCE = 0.01 * (1 + 1e-9)


@dataclass(frozen=True)
class Rule:
    """Opposite cells sum to `total`. For strength ratios, their logarithms do."""

    total: float
    scale: float
    is_rates: bool = False
    in_logs: bool = False

    @property
    def even(self) -> float:
        return 1.0 if self.in_logs else self.total / 2

    def scores(self, cells: Floats) -> Floats:
        return np.log(cells) if self.in_logs else cells

    def opposite(self, cells: Floats) -> Floats:
        return 1 / cells if self.in_logs else self.total - cells

    def misses(self, ones: Floats, others: Floats) -> Floats:
        return np.abs(self.scores(ones) + self.scores(others) - self.total)

    def is_broken(self, ones: Floats, others: Floats) -> Mask:
        return self.misses(ones, others) > _TOLERANCE * self.scale


def find_rule(chart: Chart, options: Options) -> Rule | None:
    """The rule that a square chart is meant to follow, typos apart. None if it is not symmetric."""
    cells, known = chart.cells, chart.known
    if not known.any():
        return None
    twice = np.triu(known & known.T, 1)
    ones, others, diagonal = cells[twice], cells.T[twice], cells.diagonal()[known.diagonal()]
    if not ones.size:
        return _rule_of_one_side(chart, diagonal, options)
    if 2 * diagonal.size < len(cells) and chart.hint != "multiples":
        diagonal = diagonal[:0]  # A stray number on a blank diagonal says nothing of the scale.
    rule = _sum_rule(chart, _likely_total(chart, ones + others, diagonal, options))
    if np.nanmin(cells) > 0 and chart.out_of is None and (diagonal == 1).all():
        # 0.33 against 3 misses by a little over 1% in logs.
        ratios = Rule(0.0, 1.01, in_logs=True)
        is_closer = ratios.misses(ones, others).max() < rule.misses(ones, others).max() / 2
        if not ratios.is_broken(ones, others).any() and (is_closer or not diagonal.size):
            return ratios
    if options.symmetric or _is_meant(rule, cells, ones, others, diagonal):
        return rule
    if not diagonal.size and chart.hint != "multiples":
        raise InputError(
            "The diagonal is blank, as in a symmetric chart, but opposite cells have no common "
            "sum. If each cell is a number of games won, give --cells wins. Otherwise give "
            "--symmetric to see the pairs, or --no-symmetric if the two sides differ."
        )
    return None


def _likely_total(chart: Chart, sums: Floats, diagonal: Floats, options: Options) -> float:
    if options.cells == "signed":
        return 0.0
    if chart.out_of is not None:
        return chart.out_of
    typical = float(np.median(sums))
    doubled = 2 * float(np.median(diagonal)) if diagonal.size else np.nan
    if doubled in USUAL_SCALES or np.mean(np.abs(sums - doubled) <= 1e-6 * abs(doubled)) > 0.5:
        return doubled
    for total in USUAL_SCALES:
        if abs(typical - total) <= 0.05 * total and np.nanmin(chart.cells) >= 0:
            return total
    if diagonal.size:
        return doubled
    is_signed = np.nanmin(chart.cells) < 0 and abs(typical) <= 0.1 * np.nanmax(chart.cells)
    return 0.0 if is_signed else float(f"{typical:.12g}")


def _sum_rule(chart: Chart, total: float) -> Rule:
    low, high = float(np.nanmin(chart.cells)), float(np.nanmax(chart.cells))
    if total in (*USUAL_SCALES, chart.out_of) and (low >= 0 or total == chart.out_of):
        return Rule(total, total, is_rates=True)
    # Payoffs near 1000 that differ by 5 are not equal to within 1%.
    return Rule(total, high - low)


def _is_meant(rule: Rule, cells: Floats, ones: Floats, others: Floats, diagonal: Floats) -> bool:
    broken = rule.is_broken(ones, others)
    is_even = ~rule.is_broken(diagonal, diagonal)
    telling = rule.is_broken(ones, ones) | rule.is_broken(others, others)
    agreeing = 1 - broken[telling].mean() if telling.any() else float(is_even.all())
    if diagonal.size and is_even.mean() <= 0.5:
        # Some people put 0 or 100% on the diagonal of a chart of win rates.
        return bool(rule.is_rates and telling.sum() >= 3 and agreeing >= 0.75)
    is_usual = rule.is_rates or rule.total in (0, *USUAL_SCALES)
    if diagonal.size and not is_usual and (telling & ~broken).sum() < 3:
        # A pair or two in a small game can share an unusual total by chance.
        return bool(is_even.all() and not broken.any())
    return bool(agreeing >= 0.5 or (rule.is_rates and np.nanmax(cells) <= rule.total))


def _rule_of_one_side(chart: Chart, diagonal: Floats, options: Options) -> Rule | None:
    """With no pair to compare, the scale must come from the user, the diagonal or the range."""
    values = chart.cells[chart.known]
    if values.size == diagonal.size:
        return None
    even = float(np.median(diagonal)) if diagonal.size else None
    if options.cells == "signed":
        return _sum_rule(chart, 0.0)
    if chart.out_of is not None:
        return _sum_rule(chart, chart.out_of)
    if even is not None and 2 * even in USUAL_SCALES:
        return _sum_rule(chart, 2 * even)
    if not even and (values.min() < 0 or chart.hint == "signed"):
        return _sum_rule(chart, 0.0)
    if even is None and chart.hint is None:
        top = next((top for top in USUAL_SCALES if values.max() <= top), None)
        if top is not None and (top == 1 or np.median(values) > top / 5):
            return _sum_rule(chart, top)
    if options.symmetric and even == 1 and values.min() > 0:
        return Rule(0.0, 1.0, in_logs=True)
    raise InputError(
        "No matchup is given from both sides, and the scale is unclear. Give --out-of for win "
        "rates, --cells signed for scores around 0, or --symmetric for strength ratios with 1 on "
        "the diagonal. Otherwise fill in the empty cells."
    )


def reconciled(chart: Chart, rule: Rule, average: bool, notes: list[str]) -> Floats:
    """Cells that follow the rule. A matchup stays NaN if neither side gives it."""
    cells, known = chart.cells, chart.known
    broken = rule.is_broken(cells, cells.T)
    if broken.any() and not average:
        raise _contradiction(chart, rule, broken)
    if rule.is_rates:
        _check_range(chart, rule.total)
    if one_sided := np.count_nonzero(known.T & ~known):
        notes.append(
            f"Completed {counted(int(one_sided), 'cell')} from the opposite one, so that pairs "
            f"{_wording(rule)}; --out-of, --cells or --no-symmetric overrides that."
        )
    cells = np.where(known, cells, rule.opposite(cells.T))
    np.fill_diagonal(cells, np.where(known.diagonal(), cells.diagonal(), rule.even))
    # Misses in the last digits are left to the solver's own care for long shots.
    whole = np.nan_to_num(cells, nan=rule.even)
    if Mirror(whole, "product" if rule.in_logs else "sum").holds and not broken.any():
        return cells
    misses = np.nan_to_num(rule.misses(cells, cells.T))
    off = misses > 1e-12 * rule.scale
    notes.append(
        f"Averaged {counted(int(np.triu(off).sum()), 'pair')} of opposite cells that did not "
        f"{_wording(rule)}, by up to {misses.max():.3g}; --no-symmetric overrides that."
    )
    mean = np.sqrt(cells / cells.T) if rule.in_logs else (cells - cells.T + rule.total) / 2
    return np.where(off, mean, cells)


def _wording(rule: Rule) -> str:
    return "multiply to 1" if rule.in_logs else f"sum to {rule.total:g}"


def _check_range(chart: Chart, top: float) -> None:
    for i, j in np.argwhere((chart.cells < 0) | (chart.cells > top * (1 + 1e-9)))[:1]:
        raise InputError(
            f"{chart.rows[i]}–{chart.cols[j]} is {chart.cells[i, j]:g}, but win rates out of "
            f"{top:g} lie between 0 and {top:g}. Correct it, or give another --out-of."
        )


def _contradiction(chart: Chart, rule: Rule, broken: Mask) -> InputError:
    shown = [
        f"{chart.cells[i, j]:.9g} against {chart.cells[j, i]:.9g}" for i, j in first_pairs(broken)
    ]
    return contradiction(chart.rows, broken, shown, f"opposite cells {_wording(rule)}")


def first_pairs(broken: Mask) -> list[list[int]]:
    """As many of the pairs as a message lists."""
    pairs: list[list[int]] = np.argwhere(np.tril(broken))[:20].tolist()
    return pairs


def contradiction(names: list[str], broken: Mask, shown: list[str], rule: str) -> InputError:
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
        f"In a symmetric chart {rule}, but these do not: {listing(pairs, 21)}.{hint} Correct "
        "them, or give --average. If the two sides really differ, give --no-symmetric."
    )
