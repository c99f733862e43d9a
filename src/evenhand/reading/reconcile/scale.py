"""The rule that a square chart's opposite cells are meant to follow, if there is one."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.problems.options import option
from evenhand.problems.symmetry import USUAL_SCALES
from evenhand.reading.layout.chart import Chart
from evenhand.reading.options import Options

# 1% of the scale, and enough more that 0.55 against 0.44 passes in floating point.
_MISS_PER_SCALE = 0.01 * (1 + 1e-9)
_MISS_PER_DIFFERENCE = 0.1
# A sample shows the rule of a large chart. All its pairs are then held to that rule.
_SAMPLE_CELLS, _ENOUGH_PAIRS = 250_000, 10_000


@dataclass(frozen=True)
class MirrorRule:
    """Opposite cells sum to `total`. For strength ratios, their logarithms do.

    Attributes:
        scale: A pair may miss the total by 1% of this.
        noise: The rounding error, set only if `scale` is the range of the cells. One large payoff
            widens that range, so a miss must then also be small beside the pair's own difference.
    """

    total: float
    scale: float
    is_rates: bool = False
    in_logs: bool = False
    noise: float | None = None

    @property
    def even(self) -> float:
        return 1.0 if self.in_logs else self.total / 2

    def scores(self, cells: Floats) -> Floats:
        return np.log(cells) if self.in_logs else cells

    def opposite(self, cells: Floats) -> Floats:
        return 1 / cells if self.in_logs else self.total - cells

    def misses(self, ones: Floats, others: Floats) -> Floats:
        return np.abs(self.scores(ones) + self.scores(others) - self.total)

    def is_violated(self, ones: Floats, others: Floats) -> Mask:
        misses = self.misses(ones, others)
        violated = misses > _MISS_PER_SCALE * self.scale
        if self.noise is not None:
            violated |= misses > _MISS_PER_DIFFERENCE * np.abs(ones - others) + self.noise
        return violated


# 0.33 against 3 misses by a little over 1% in logs.
_RATIOS = MirrorRule(0.0, 1.01, in_logs=True)


@dataclass(frozen=True)
class _Pairs:
    """The matchups that are given from both sides, and the mirror matches."""

    ones: Floats
    others: Floats
    diagonal: Floats

    def uneven(self, rule: MirrorRule) -> Mask:
        """The pairs that are not even. An even pair would fit many a rule."""
        return rule.is_violated(self.ones, self.ones) | rule.is_violated(self.others, self.others)

    def agreeing(self, rule: MirrorRule) -> Mask:
        return self.uneven(rule) & ~rule.is_violated(self.ones, self.others)

    def worst_miss(self, rule: MirrorRule) -> float:
        return float(rule.misses(self.ones, self.others).max())


def find_rule(chart: Chart, options: Options) -> MirrorRule | None:
    """The rule that a square chart is meant to follow, typos apart. None if it is not symmetric."""
    cells, known = chart.cells, chart.known
    if not known.any():
        return None
    ones, others = _opposite_cells(chart, 1 + cells.size // _SAMPLE_CELLS)
    if np.count_nonzero(ones != others) < _ENOUGH_PAIRS:
        ones, others = _opposite_cells(chart, 1)
    diagonal = cells.diagonal()[known.diagonal()]
    if not ones.size:
        return _rule_of_one_side(chart, diagonal, options)
    if 2 * diagonal.size < len(cells) and chart.hint != "multiples":
        diagonal = diagonal[:0]  # A stray number on a blank diagonal says nothing of the scale.
    pairs = _Pairs(ones, others, diagonal)
    rule = _sum_rule(chart, _likely_total(chart, ones + others, diagonal, options))
    if options.cells != "signed" and _are_ratios(chart, pairs, rule):
        return _RATIOS
    if options.symmetric:
        return replace(rule, noise=None)
    if _is_intended(rule, chart, pairs):
        return rule
    if not diagonal.size and chart.hint != "multiples":
        raise InputError(
            "The diagonal is blank, as in a symmetric chart, but opposite cells have no common "
            f"sum. If each cell is a number of games won, give {option('cells', 'wins')}. "
            f"Otherwise give {option('symmetric', True)} to see the pairs, or "
            f"{option('symmetric', False)} if the two sides differ."
        )
    return None


def _opposite_cells(chart: Chart, step: int) -> tuple[Floats, Floats]:
    """The matchups that both sides give, of every so many rows."""
    places, known = np.arange(len(chart.rows)), chart.known
    twice = (places[::step, None] < places) & known[::step] & known.T[::step]
    return chart.cells[::step][twice], chart.cells.T[::step][twice]


def _are_ratios(chart: Chart, pairs: _Pairs, sums: MirrorRule) -> bool:
    """Whether opposite cells are meant to multiply to 1, rather than to follow `sums`."""
    is_even = pairs.diagonal == 1
    if chart.span[0] < 0 or chart.out_of is not None or 2 * is_even.sum() < is_even.size:
        return False
    if is_even.all() and not _RATIOS.is_violated(pairs.ones, pairs.others).any():
        return not is_even.size or pairs.worst_miss(_RATIOS) < pairs.worst_miss(sums) / 2
    roughly = replace(_RATIOS, scale=5)  # People write 0.14 for 1/7.
    agreeing = pairs.agreeing(roughly)
    if agreeing.sum() < max(pairs.uneven(roughly).sum() / 2, 1 if is_even.all() else 3):
        return False
    # Near 1, cells that sum to 2 also multiply to about 1.
    misses = _RATIOS.misses(pairs.ones, pairs.others), sums.misses(pairs.ones, pairs.others)
    return bool(np.median(misses[0][agreeing]) < np.median(misses[1][agreeing]))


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
        if abs(typical - total) <= 0.05 * total and chart.span[0] >= 0:
            return total
    if diagonal.size:
        return doubled
    is_signed = chart.span[0] < 0 and abs(typical) <= 0.1 * chart.span[1]
    return 0.0 if is_signed else float(f"{typical:.12g}")


def _sum_rule(chart: Chart, total: float) -> MirrorRule:
    low, high = chart.span
    if total == chart.out_of or (total in USUAL_SCALES and low >= 0 and chart.hint != "multiples"):
        return MirrorRule(total, total, is_rates=True)
    # Payoffs near 1000 that differ by 5 are not equal to within 1%.
    return MirrorRule(total, high - low, noise=1e-12 * (high - low) + 8 * EPSILON * max(-low, high))


def _is_intended(rule: MirrorRule, chart: Chart, pairs: _Pairs) -> bool:
    uneven, agreeing = pairs.uneven(rule).sum(), pairs.agreeing(rule).sum()
    diagonal, spread = pairs.diagonal, chart.span[1] - chart.span[0]
    off_even = rule.misses(diagonal, diagonal)
    is_exact = off_even <= (rule.noise or 1e-9 * spread)
    # If all the payoffs lie near even, a diagonal that does so too says nothing.
    is_near = ~rule.is_violated(diagonal, diagonal) & (off_even <= _MISS_PER_DIFFERENCE * spread)
    if diagonal.size and (is_exact | is_near).mean() <= 0.5:
        return rule.is_rates and _has_filler_diagonal(rule, chart, pairs)
    if not uneven:
        return bool(is_exact.all())
    is_usual = rule.is_rates or rule.total in (0, *USUAL_SCALES)
    if diagonal.size and not is_usual and agreeing < 3:
        # A pair or two in a small game can come near an unusual total by chance.
        return bool(is_exact.all() and pairs.worst_miss(rule) <= (rule.noise or 0))
    if 2 * agreeing >= uneven:
        return True
    if chart.hint == "multiples" or not is_usual or rule.total == 0:
        return False
    if rule.is_rates and chart.span[1] <= rule.total:
        return True
    return bool(diagonal.size and is_exact.all()) and _has_off_scale_cells(rule, chart, pairs)


def _has_filler_diagonal(rule: MirrorRule, chart: Chart, pairs: _Pairs) -> bool:
    """Whether these are win rates with something like 0 or 100% for the mirror matches."""
    uneven, agreeing = pairs.uneven(rule).sum(), pairs.agreeing(rule)
    if uneven >= 3 and agreeing.sum() >= 0.75 * uneven:
        return True
    if not any((pairs.diagonal == filler).all() for filler in (0, rule.total)):
        return False
    # Any game of 0s and 1s has pairs that sum to 1, and two digits often sum to 10.
    shares = (agreeing & (pairs.ones > 0) & (pairs.others > 0)).sum()
    if chart.is_named and rule.total != 10:
        return bool(shares >= max(uneven / 3, 1))
    return bool(shares >= max(uneven / 2, 2))


def _has_off_scale_cells(rule: MirrorRule, chart: Chart, pairs: _Pairs) -> bool:
    """Whether these are win rates but for some cells off the scale, such as 55 for 0.55."""
    rates, (ones, others) = MirrorRule(rule.total, rule.total), (pairs.ones, pairs.others)
    cells = np.concatenate([ones, others])
    is_off_scale = (cells < 0) | (cells > rule.total)
    explained = pairs.agreeing(rates)
    for factor in (-1, 10, 100, 1000):
        fits = ~rates.is_violated(cells / factor, np.concatenate([others, ones]))
        explained |= (is_off_scale & fits).reshape(2, -1).any(axis=0)
    if 2 * explained.sum() >= pairs.uneven(rates).sum():
        return True
    # A chart of types may have 0.5 all down its diagonal.
    are_multipliers = np.isin(cells, (0, 0.25, 0.5, 1, 1.5, 2, 4)).all()
    most = 0.5 if chart.is_named else 0.25
    return bool(rule.is_rates and not are_multipliers and is_off_scale.mean() <= most)


def _rule_of_one_side(chart: Chart, diagonal: Floats, options: Options) -> MirrorRule | None:
    """The rule of half a chart, from the options, the diagonal or the range of the cells."""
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
    if even is None and chart.hint in (None, "percents"):
        top = next((top for top in USUAL_SCALES if values.max() <= top), None)
        if top is not None and (top == 1 or np.median(values) > top / 5):
            return _sum_rule(chart, top)
    if options.symmetric and even == 1 and values.min() > 0:
        return MirrorRule(0.0, 1.0, in_logs=True)
    raise InputError(
        f"No matchup is given from both sides, and the scale is unclear. Give {option('out_of')} "
        f"for win rates, {option('cells', 'signed')} for scores around 0, "
        f"{option('cells', 'multipliers')} if a blank means 1, or "
        f"{option('symmetric', True)} for strength ratios with 1 on the diagonal. Otherwise fill "
        "in the empty cells."
    )
