"""What the true win rates may be, given the games that were played.

The matchups are drawn together, through the strengths of `bradley_terry`. If each were drawn by
itself, chance results would look like real cycles, and the drawn charts would be both noisier and
more even than the true one.

A chart at equal skill is drawn from its equivalent counts between equal players, and the errors of
the fitted strengths are then added.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, skill_of
from evenhand.problems.numeric import Floats
from evenhand.problems.options import option
from evenhand.problems.symmetry import mirror_of, rows_of_cols
from evenhand.problems.uncertainty.bradley_terry import BradleyTerry

# Jeffreys' prior. With less, a record of 1-0 would count as a sure win.
LEAST_PRIOR = 1.0
_USUAL_PRIOR = 2.0
_LEAST_RATE = 1e-9


@dataclass(frozen=True, eq=False)
class FirstOrder:
    """The win rates as a constant + loadings·strengths + each one's own noise.

    Attributes:
        loadings: How each win rate moves with each strength.
        root: The strengths' covariance is root·rootᵀ.
        own: The variance of each win rate while the strengths stay as they are.
        per_game: The variance of the score in one game of each matchup.
    """

    loadings: csr_array
    root: Floats
    own: Floats
    per_game: Floats


class Posterior:
    """A game's matchups as flat arrays. In a symmetric chart each pair is one matchup.

    Attributes:
        cells: Each matchup's row and column.
        mirrors: The same for the opposite cells of a symmetric chart, or None.
        games: The games behind each matchup's cell, which is 0 for a missing one.
        played: The same as the log has them. At equal skill, `games` are those between equals
            that are as informative.
        rates: Its win rate by those games and the prior alone, or the cell that was filled in.
    """

    def __init__(self, game: Game, symmetric: bool | None) -> None:
        if game.counts is None:
            raise InputError(
                "Uncertainty needs the numbers of games behind the chart, and this one has none. "
                "Give games won and lost, such as 12-8, or a log of games."
            )
        self.game, self._top = game, game.out_of or 1.0
        self._pair_up(game.counts, symmetric)
        counts, rates = game.counts[self.cells], game.payoffs[self.cells] / self._top
        if not counts.any():
            raise InputError("No matchup has any games, so nothing is known. Check the counts.")
        self._skill = skill_of(game)
        if self._skill is None:
            counts, self.chart_prior = counts_behind(counts, rates)
        else:
            counts, self.chart_prior = self._skill.counts[self.cells], _USUAL_PRIOR
        self.prior = max(self.chart_prior, LEAST_PRIOR)
        self.games: Floats = counts.sum(axis=1)
        self.played = np.where(self.games > 0, game.counts[self.cells].sum(axis=1), 0)
        is_counted = (self.games > 0) & (self._skill is None)
        self.rates = np.where(is_counted, _rates(counts, self.prior), rates)
        won, lost, drawn = counts.T
        # Strengths explain who wins a decided game. The prior's games are drawn as often as any.
        usual = drawn.sum() / (counts.sum() + self.prior)
        self._drawn = drawn + self.prior * usual
        self._decided = won + lost + self.prior * (1 - usual)
        (i, j), (height, width) = self.cells, game.payoffs.shape
        size = height + width if self.mirrors is None else height
        j = height + j if self.mirrors is None else self.mirrors[0]
        self._model = BradleyTerry(i, j, won, lost, self.prior, size)
        self._fits, self._chances = self._model.fits()

    def draw(self, rng: np.random.Generator) -> Game:
        """Draw one chart from the posterior."""
        model, fit = self._model, self._fits[rng.choice(len(self._fits), p=self._chances)]
        predicted = model.predicted(fit.strengths + fit.root @ rng.normal(size=model.size))
        is_usual = rng.random(len(predicted)) < model.likelihood(fit.trust, predicted)[1]
        a, b = model.shapes(np.where(is_usual, fit.trust, 0.0), predicted)
        decided, drawn = rng.standard_gamma([self._decided, self._drawn])
        leads = rng.beta(a + model.won, b + model.lost) - 0.5
        rates = 0.5 + leads * np.where(drawn > 0, decided / (decided + drawn), 1)
        if skill := self._skill:
            (i, j), z = self.cells, rng.normal(size=skill.row_errors.shape[1])
            rates = expit(logit(rates) + (skill.row_errors @ z)[i] - (skill.col_errors @ z)[j])
        return self.chart(rates)

    def chart(self, rates: Floats) -> Game:
        game, rates = self.game, rates.clip(_LEAST_RATE, 1 - _LEAST_RATE)
        cells = np.full(game.payoffs.shape, 0.5)
        cells[self.cells] = rates
        if self.mirrors is not None:
            rates = 1 - (1 - rates)  # So that a pair sums to exactly 1.
            cells[self.cells], cells[self.mirrors] = rates, 1 - rates
        return Game(self._top * cells, game.rows, game.cols, out_of=self._top)

    def first_order(self) -> FirstOrder:
        """Linearize the posterior, at the median level of trust."""
        model, fit = self._model, self._fits[np.searchsorted(self._chances.cumsum(), 0.5)]
        predicted = model.predicted(fit.strengths)
        trust = np.where(model.likelihood(fit.trust, predicted)[1] > 0.5, fit.trust, 0.0)
        a, b = model.shapes(trust, predicted)
        a, b, decided = a + model.won, b + model.lost, self._decided / (self.games + self.prior)
        lead = a / (a + b) - 0.5
        per_decided, of_draws = 0.25 - lead**2, lead**2 * decided * (1 - decided)
        slopes = decided * trust / (a + b) * predicted * (1 - predicted)
        each = np.arange(len(slopes))
        spots = np.r_[each, each], np.r_[model.first, model.second]
        return FirstOrder(
            loadings=csr_array((np.r_[slopes, -slopes], spots), shape=(len(each), model.size)),
            root=fit.root,
            own=decided**2 * per_decided / (a + b + 1) + of_draws / (self.games + self.prior + 1),
            per_game=decided * per_decided + of_draws,
        )

    def _pair_up(self, counts: Floats, symmetric: bool | None) -> None:
        mirror, row_of_col = mirror_of(self.game), rows_of_cols(self.game)
        listed = np.ones(self.game.payoffs.shape, bool)
        self.cells, self.mirrors = np.nonzero(listed), None
        if symmetric is False or mirror is None or row_of_col is None or not mirror.holds:
            return
        i, j = self.cells = np.nonzero(np.arange(len(listed))[:, None] < row_of_col)
        self.mirrors = row_of_col[j], np.argsort(row_of_col)[i]
        if not np.allclose(counts[self.cells], counts[self.mirrors][:, [1, 0, 2]]):
            raise InputError(
                "The chart is symmetric, but its counts are not. Record each game from both "
                f"sides, or say that the sides differ with {option('symmetric', False)}."
            )


def counts_behind(counts: Floats, rates: Floats) -> tuple[Floats, float]:
    """The counts that gave these matchups their rates, and the prior that was added to them.

    A cell that its games don't explain was filled in, for having too few of them.
    """
    prior = _prior_behind(counts, rates)
    is_counted = np.abs(_rates(counts, prior) - rates) <= 1e-6
    return counts * is_counted[:, None], prior


def _rates(counts: Floats, prior: float) -> Floats:
    return np.asarray((counts @ [1, 0, 0.5] + prior / 2) / (counts.sum(axis=1) + prior), float)


def _prior_behind(counts: Floats, rates: Floats) -> float:
    """The even games that turned these counts into these rates."""
    games, leads = counts.sum(axis=1), (counts[:, 0] - counts[:, 1]) / 2
    most = games == games.max()  # Those with fewer games may have been set aside.
    clearest = np.where(np.abs(leads) > 1e-6, games, 0).argmax()
    prior = _USUAL_PRIOR
    if abs(leads[clearest]) > 1e-6 and rates[clearest] != 0.5:
        total = float(leads[clearest] / (rates[clearest] - 0.5))
        prior = max(round(total - float(games[clearest]), 6), 0.0)
    if not (np.abs(_rates(counts[most], prior) - rates[most]) <= 1e-6).all():
        raise InputError(
            "The chart's cells are not the win rates of its counts. Let read_game() work them "
            "out, or give (won + drawn/2) / games, times out_of."
        )
    return prior
