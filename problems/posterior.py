"""What the true win rates may be, given the games that were played.

A matchup's chances of a win, a loss and a draw follow the Dirichlet distribution of its counts and
the prior, whose mean is the chart. A missing matchup has the prior alone, around the chart's cell,
and it also moves with the strengths of its two strategies. Otherwise a hundred guesses from one
game would pass for a hundred pieces of evidence.
"""

from functools import cached_property

import numpy as np
from scipy.sparse import csr_array
from scipy.special import expit, logit

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.problems.symmetry import mirror_of, rows_of_cols

# Jeffreys' prior. With less, a record of 1-0 would pass for a sure win.
LEAST_PRIOR = 1.0
_USUAL_PRIOR = 2.0
_SUREST = 1e-9


class Posterior:
    """A game's matchups as flat arrays. In a symmetric chart each pair is one matchup.

    Attributes:
        cells: Each matchup's row and column.
        mirrors: The same for the opposite cells of a symmetric chart, or None.
        games: The games behind each matchup's cell, which is 0 for a missing one.
        means, variances: Those of its win rate, while the strengths stay as they are.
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
        self.chart_prior = _prior_behind(counts, rates)
        self.prior = max(self.chart_prior, LEAST_PRIOR)
        # A cell that its games don't explain was filled in, for having too few of them.
        is_counted = np.abs(_rates(counts, self.chart_prior) - rates) <= 1e-6
        counts = counts * is_counted[:, None]
        self.games: Floats = counts.sum(axis=1)
        guess = np.where(self.games > 0, 0.5, rates.clip(_SUREST, 1 - _SUREST))
        self._alphas = counts + self.prior * np.c_[guess, 1 - guess, 0 * guess]
        self.means = _rates(self._alphas, 0)
        squares = self._alphas @ [1, 0, 0.25] / (self.games + self.prior)
        self.variances: Floats = (squares - self.means**2) / (self.games + self.prior + 1)

    def draw(self, rng: np.random.Generator) -> Game:
        """One chart that may be the true one."""
        rates, missing = _draw_rates(self._alphas, rng), self.games == 0
        if missing.any():
            surprises = self.pairs.T @ (self._evidence * (rates - self.means))
            strengths = self.strength_covariance @ (surprises + rng.normal(size=len(surprises)))
            guess = expit(logit(self.means) + self.pairs @ strengths)[missing]
            rates[missing] = _draw_rates(self.prior * np.c_[guess, 1 - guess, 0 * guess], rng)
        return self.chart(rates)

    def chart(self, rates: Floats) -> Game:
        game, rates = self.game, rates.clip(_SUREST, 1 - _SUREST)
        cells = np.full(game.payoffs.shape, 0.5)
        cells[self.cells] = rates
        if self.mirrors is not None:
            rates = 1 - (1 - rates)  # So that a pair sums to exactly 1.
            cells[self.cells], cells[self.mirrors] = rates, 1 - rates
        return Game(self._top * cells, game.rows, game.cols, out_of=self._top)

    @cached_property
    def pairs(self) -> csr_array:
        """For each matchup, +1 for its row's strength and −1 for its column's."""
        (i, j), (height, width) = self.cells, self.game.payoffs.shape
        j, size = (
            (height + j, height + width) if self.mirrors is None else (self.mirrors[0], height)
        )
        each = np.arange(len(i))
        signs = np.repeat([1.0, -1.0], len(i))
        return csr_array((signs, (np.r_[each, each], np.r_[i, j])), shape=(len(i), size))

    @cached_property
    def strength_covariance(self) -> Floats:
        """That of Bradley-Terry strengths in log odds, under a standard normal prior."""
        information = self._evidence * self.means * (1 - self.means)
        laplacian = (self.pairs.T @ (self.pairs * information[:, None])).toarray()
        return np.asarray(np.linalg.inv(laplacian + np.eye(len(laplacian))), float)

    @property
    def _evidence(self) -> Floats:
        return np.where(self.games > 0, self.games + self.prior, 0.0)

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
                "sides, or say that the sides differ with --no-symmetric (symmetric=False)."
            )


def _rates(counts: Floats, prior: float) -> Floats:
    return np.asarray((counts @ [1, 0, 0.5] + prior / 2) / (counts.sum(axis=1) + prior), float)


def _draw_rates(alphas: Floats, rng: np.random.Generator) -> Floats:
    return _rates(rng.standard_gamma(alphas), 0)


def _prior_behind(counts: Floats, rates: Floats) -> float:
    """The even games that turned these counts into these rates."""
    games, leads = counts.sum(axis=1), (counts[:, 0] - counts[:, 1]) / 2
    most = games == games.max()  # Those with fewer games may have been set aside.
    telling = np.where(leads != 0, games, 0).argmax()
    prior = _USUAL_PRIOR
    if leads[telling] and rates[telling] != 0.5:
        total = float(leads[telling] / (rates[telling] - 0.5))
        prior = max(round(total - float(games[telling]), 6), 0.0)
    if not (np.abs(_rates(counts[most], prior) - rates[most]) <= 1e-6).all():
        raise InputError(
            "The chart's cells are not the win rates of its counts. Let read_game() work them "
            "out, or give (won + drawn/2) / games, times out_of."
        )
    return prior
