"""What one chart says about its strategies and matchups, and intervals for changes in them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from scipy.special import betaincinv

from evenhand.problems.fitted import Fit, distances, normal_margin
from evenhand.problems.game import Game, extremes, fit_of
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.problems.symmetry import USUAL_SCALES, mirror_of


@dataclass(frozen=True, eq=False)
class Evidence:
    """Win rates run from 0 to 1. Other payoffs keep their units.

    Its strategies are the rows, and then the columns unless it is taken as `symmetric`. A `field`
    marks those of them that count as opponents.

    Attributes:
        cells: As the chart shows them.
        fit: The fit to its games, or None if the cells are taken as exact.
        row_places, col_places: The rows' and the columns' places in the game that was fitted.
    """

    rows: tuple[str, ...]
    cols: tuple[str, ...]
    cells: Floats
    fit: Fit | None
    row_places: Ints
    col_places: Ints
    symmetric: bool = False

    @classmethod
    def of(cls, game: Game, top: float | None) -> Self:
        rows, cols = np.arange(len(game.rows)), np.arange(len(game.cols))
        return cls(game.rows, game.cols, game.payoffs / (top or 1), fit_of(game), rows, cols)

    def among(self, rows: Sequence[str], cols: Sequence[str]) -> Self:
        """Keep only these strategies, in this order."""
        row_of, col_of = ({x: k for k, x in enumerate(names)} for names in (self.rows, self.cols))
        i, j = [row_of[name] for name in rows], [col_of[name] for name in cols]
        return replace(
            self,
            rows=tuple(rows),
            cols=tuple(cols),
            cells=self.cells[np.ix_(i, j)],
            row_places=self.row_places[i],
            col_places=self.col_places[j],
        )

    def as_one_roster(self) -> Self:
        return replace(self.among(self.rows, self.rows), symmetric=True)

    @property
    def everyone(self) -> Mask:
        return np.ones(len(self.rows) if self.symmetric else sum(self.cells.shape), bool)

    @property
    def matchups(self) -> tuple[Ints, ...]:
        """The cells to compare. In a symmetric chart each pair has one."""
        listed = np.ones(self.cells.shape, bool)
        return np.nonzero(np.triu(listed, 1) if self.symmetric else listed)

    @property
    def games(self) -> Floats:
        """The games behind each cell of a duel, which are infinite if it is exact."""
        if self.fit is None:
            return np.full(self.cells.shape, np.inf)
        return np.asarray(self.fit.counts[np.ix_(self.row_places, self.col_places)].sum(axis=2))

    def means(self, field: Mask) -> Floats:
        """Return each strategy's mean cell against the field."""
        rows, cols = self._sides(field)
        means = np.r_[self.cells[:, cols].mean(axis=1), self.cells[rows].mean(axis=0)]
        return np.asarray(means[: len(field)])

    def intervals(self, field: Mask, risk: float) -> Floats:
        """Return intervals for `means`, all of which hold but for this risk."""
        shown = self.means(field)
        if self.fit is None:
            return np.column_stack([shown, shown])
        sides = [self.fit.intervals(mix, risk)[places] for places, mix in self._mixes(field)]
        return _widened_to(np.r_[sides[0], 1 - sides[1][:, ::-1]][: len(field)], shown)

    def measured_means(self, risk: float) -> tuple[Floats, Floats, Floats, Floats]:
        """Return the means without shrinkage, and how far the truth may be under and over them.

        Those margins leave out the doubt about ratings, which comes last, as a signed error.
        """
        field = self.everyone
        if self.fit is None:
            none = np.zeros(len(field))
            return self.means(field), none, none, none
        plain, moved = self.fit.without_rating_doubt()
        rows, cols = (
            np.c_[plain.intervals(mix, risk), plain.win_rates(mix), moved.win_rates(mix)][places]
            for places, mix in self._mixes(field)
        )
        low, high, means, doubted = np.r_[rows, 1 - cols[:, [1, 0, 2, 3]]][: len(field)].T
        return means, means - low, high - means, doubted - means

    def measured_matchups(self, risk: float) -> tuple[Floats, Floats, Floats]:
        """Return each matchup's rate by its own games, with Clopper and Pearson's margins."""
        (i, j), fit = self.matchups, self.fit
        if fit is None:
            return self.cells[i, j], np.zeros(len(i)), np.zeros(len(i))
        rows, cols = self.row_places[i], self.col_places[j]
        won, lost, _ = fit.counts[rows, cols].T
        rates = np.divide(won, won + lost, out=self.cells[i, j], where=won + lost > 0)
        low = np.where(won > 0, betaincinv(won, lost + 1, risk / 2), 0)
        high = np.where(lost > 0, 1 - betaincinv(lost, won + 1, risk / 2), 1)
        errors = np.sqrt(distances(fit.plain.errors)[rows, fit.cols[cols]])
        of_skill = normal_margin(risk) * rates * (1 - rates) * errors
        return rates, np.hypot(rates - low, of_skill), np.hypot(high - rates, of_skill)

    def _sides(self, field: Mask) -> tuple[Mask, Mask]:
        return field[: len(self.rows)], field if self.symmetric else field[len(self.rows) :]

    def _mixes(self, field: Mask) -> Iterator[tuple[Ints, Floats]]:
        """Yield for the rows and then the columns their places in the fit, and their opponents."""
        assert self.fit is not None
        rows, cols = self.row_places, self.fit.cols[self.col_places]
        in_rows, in_cols = self._sides(field)
        for own, opponents in ((rows, cols[in_cols]), (cols, rows[in_rows])):
            mix = np.zeros(self.fit.plain.own.shape)
            mix[:, opponents] = 1 / len(opponents)
            yield own, mix


def change_intervals(before: Evidence, after: Evidence, risk: float) -> Floats:
    """Simultaneous intervals for the changes in win rate. The charts share their strategies."""
    field = before.everyone
    *old, old_doubt = before.measured_means(risk / len(field))
    rates, under, over, new_doubt = after.measured_means(risk / len(field))
    # Ratings that mislead alike before and after do no harm to a change.
    doubt = normal_margin(risk / len(field)) * (new_doubt - old_doubt)
    new = rates, np.hypot(under, doubt), np.hypot(over, doubt)
    return _differences(old, new, after.means(field) - before.means(field))


def matchup_intervals(before: Evidence, after: Evidence, risk: float) -> Floats:
    """The same for the changes in the matchups."""
    cells = before.matchups
    old, new = (chart.measured_matchups(risk / max(len(cells[0]), 1)) for chart in (before, after))
    return _differences(old, new, (after.cells - before.cells)[cells])


def _differences(before: Sequence[Floats], after: Sequence[Floats], shown: Floats) -> Floats:
    """Newcombe's interval for a difference, from each side's estimate and its two margins.

    The estimates are not shrunk, since that moves a small sample more and so mimics a change.
    """
    (old, under_old, over_old), (new, under_new, over_new) = before, after
    low, high = np.hypot(under_new, over_old), np.hypot(over_new, under_old)
    return _widened_to(np.c_[new - old - low, new - old + high], shown)


def _widened_to(intervals: Floats, shown: Floats) -> Floats:
    """Widen the intervals where needed, so that they contain the figures that the charts show."""
    return np.column_stack([np.minimum(intervals[:, 0], shown), np.maximum(intervals[:, 1], shown)])


def top_of_scale(game: Game) -> float | None:
    """The top of the scale if the cells are win rates."""
    if game.out_of or game.counts is not None:
        return game.out_of or 1.0
    mirror = mirror_of(game)
    if mirror is None or not mirror.holds or extremes(game)[0] < 0:
        return None
    return next((top for top in USUAL_SCALES if np.isclose(top, 2 * mirror.even)), None)
