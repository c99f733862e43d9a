"""Intervals for strategies' win rates against an even field, and for changes in them.

An even field weighs a matchup of 3 games like one of 3,000. So each matchup is modelled as

    measured_ij = δ_i − δ_j + own_ij + noise_ij,    own_ij ~ Normal(0, spread)

and one with few games, or none, is shrunk towards δ_i − δ_j. If all have the same noise, this gives
the plain mean and its usual variance. The estimate is linear in the measurements, and so is
unbiased if nothing has changed.
"""

from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.special import betaincinv, ndtri

from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.review.evidence import Evidence

# The spreads of own_ij, as win rates: in a chart, and in what a patch does to a chart.
_SPREAD_IN_CHART, _SPREAD_IN_CHANGE = 0.1, 0.05
# Added to the games behind a variance, so that a lucky streak does not give a variance of 0.
_EVEN_GAMES = 8


class ComparedMatchups:
    """The cells to compare. The strategies are the rows, and then the columns if they differ.

    A symmetric chart must list its columns in the order of its rows.
    """

    def __init__(self, shape: tuple[int, ...], symmetric: bool) -> None:
        self.height, self.symmetric = shape[0], symmetric
        listed = np.ones(shape, bool)
        self.cells: tuple[Ints, ...] = np.nonzero(np.triu(listed, 1) if symmetric else listed)
        self.size = shape[0] if symmetric else sum(shape)

    def by_strategy(self, of_rows: Floats, of_cols: Floats) -> csr_array:
        """A matrix with a row for each matchup, and these entries at its two strategies."""
        (i, j), each = self.cells, np.arange(len(of_rows))
        spots = np.r_[each, each], np.r_[i, j if self.symmetric else self.height + j]
        return csr_array((np.r_[of_rows, of_cols], spots), shape=(len(each), self.size))

    def means(self, cells: Floats, field: Mask) -> Floats:
        """Each strategy's mean cell against the opponents that are in the `field`."""
        rows, cols = self._sides(field)
        of_rows = cells[:, cols].mean(axis=1)
        return np.asarray(of_rows if self.symmetric else np.r_[of_rows, cells[rows].mean(axis=0)])

    def averaging(self, field: Mask) -> csr_array:
        """The matrix that does what `means` does, to the matchups' leads over an even one."""
        (i, j), (rows, cols) = self.cells, self._sides(field)
        sign = -1 if self.symmetric else 1
        return self.by_strategy(cols[j] / cols.sum(), sign * rows[i] / rows.sum()).T.tocsr()

    def errors(self, chart: Evidence) -> Floats:
        return chart.row_errors if self.symmetric else np.r_[chart.row_errors, chart.col_errors]

    def _sides(self, field: Mask) -> tuple[Mask, Mask]:
        return field[: self.height], field if self.symmetric else field[self.height :]


def win_rate_intervals(chart: Evidence, symmetric: bool, field: Mask, risk: float) -> Floats:
    """Intervals for the strategies' win rates, all of which hold with probability 1 − `risk`."""
    matchups = ComparedMatchups(chart.cells.shape, symmetric)
    shown = matchups.means(chart.cells, field)
    if chart.counts is None:
        return np.column_stack([shown, shown])
    ends = _intervals(matchups, chart.rates - 0.5, [chart], field, _SPREAD_IN_CHART, risk)
    return _widened_to(0.5 + ends, shown).clip(0, 1)


def change_intervals(before: Evidence, after: Evidence, symmetric: bool, risk: float) -> Floats:
    """Simultaneous intervals for the changes in win rate. The charts share their strategies."""
    matchups = ComparedMatchups(before.cells.shape, symmetric)
    field = np.ones(matchups.size, bool)
    shown = matchups.means(after.cells - before.cells, field)
    if before.counts is None and after.counts is None:
        return np.column_stack([shown, shown])
    changes = after.rates - before.rates
    ends = _intervals(matchups, changes, [before, after], field, _SPREAD_IN_CHANGE, risk)
    return _widened_to(ends, shown).clip(-1, 1)


def matchup_intervals(
    before: Evidence, after: Evidence, matchups: ComparedMatchups, risk: float
) -> Floats:
    """Intervals for the matchups' changes, by Newcombe's sum of two exact binomial intervals."""
    tail = risk / 2 / max(len(matchups.cells[0]), 1)
    (under_before, over_before), (under_after, over_after) = (
        _margins(chart, matchups.cells, tail) for chart in (before, after)
    )
    change = (after.rates - before.rates)[matchups.cells]
    low, high = np.hypot(under_after, over_before), np.hypot(over_after, under_before)
    shown = (after.cells - before.cells)[matchups.cells]
    return _widened_to(np.c_[change - low, change + high], shown)


def _intervals(
    matchups: ComparedMatchups,
    measured: Floats,
    charts: Sequence[Evidence],
    field: Mask,
    spread: float,
    risk: float,
) -> Floats:
    """Bonferroni intervals for the strategies' means of `measured`, by the module's model."""
    cells, ones = matchups.cells, np.ones(len(matchups.cells[0]))
    with np.errstate(divide="ignore"):
        noise = _variance_per_game(charts)[cells] * sum(1 / one.games[cells] for one in charts)
    weights, leads = 1 / (noise + spread**2), measured[cells]
    own_shares = spread**2 * weights
    X, averaging = matchups.by_strategy(ones, -ones), matchups.averaging(field)
    # The identity is a wide prior on δ, for a strategy that has no games.
    covariance = np.linalg.inv((X.T @ diags_array(weights) @ X).toarray() + np.eye(matchups.size))
    leaning = (averaging @ diags_array(1 - own_shares) @ X).toarray()
    centres = averaging @ (own_shares * leads) + leaning @ covariance @ (X.T @ (weights * leads))
    variances = (leaning @ covariance * leaning).sum(axis=1)
    variances += averaging.power(2) @ (spread**2 * (1 - own_shares))
    for chart in charts:
        slopes = diags_array((chart.cells * (1 - chart.cells))[cells])
        variances += (((averaging @ slopes @ X) @ matchups.errors(chart)) ** 2).sum(axis=1)
    margins = -ndtri(risk / 2 / matchups.size) * np.sqrt(variances)
    return np.column_stack([centres - margins, centres + margins])


def _variance_per_game(charts: Sequence[Evidence]) -> Floats:
    """The variance of one game's score, pooled over these charts."""
    counts = np.sum([chart.counts for chart in charts if chart.counts is not None], axis=0)
    games = counts.sum(axis=2) + _EVEN_GAMES
    mean = (counts @ [1, 0, 0.5] + _EVEN_GAMES / 2) / games
    return np.asarray(mean * (1 - mean) - counts[..., 2] / games / 4, float)


def _margins(chart: Evidence, cells: tuple[Ints, ...], tail: float) -> tuple[Floats, Floats]:
    """How far the true rates may be under and over those of the games, by Clopper and Pearson."""
    rates = chart.rates[cells]
    if chart.counts is None:
        return np.zeros(len(rates)), np.zeros(len(rates))
    won, lost = (chart.counts[cells] @ [[1, 0], [0, 1], [0.5, 0.5]]).T
    low = np.where(won > 0, betaincinv(won, lost + 1, tail), 0)
    high = np.where(lost > 0, 1 - betaincinv(lost, won + 1, tail), 1)
    ours, theirs = chart.row_errors, chart.col_errors
    squares = (ours**2).sum(axis=1)[:, None] + (theirs**2).sum(axis=1) - 2 * ours @ theirs.T
    of_skill = -ndtri(tail) * rates * (1 - rates) * np.sqrt(squares[cells].clip(0))
    return np.hypot(rates - low, of_skill), np.hypot(high - rates, of_skill)


def _widened_to(intervals: Floats, shown: Floats) -> Floats:
    """Widen the intervals where needed, so that they contain the figures that the charts show."""
    return np.column_stack([np.minimum(intervals[:, 0], shown), np.maximum(intervals[:, 1], shown)])
