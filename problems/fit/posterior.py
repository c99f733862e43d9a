"""What the true win rates may be, given the games that were played."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.sparse import csr_array

from evenhand.problems.fitted import Fit
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Ints


@dataclass(frozen=True, eq=False)
class FirstOrder:
    """The win rates as a constant + loadings·strengths + each one's own noise.

    Attributes:
        loadings: How each win rate moves with each strength, and then with each error from skill.
        root: The covariance of those is root·rootᵀ.
        own: The variance of each win rate while the strengths stay as they are.
        per_game: The variance of the score in one game of each matchup.
    """

    loadings: csr_array
    root: Floats
    own: Floats
    per_game: Floats


class Posterior:
    """A fitted game's matchups as flat arrays. In a symmetric chart each pair is one matchup.

    Attributes:
        cells: Each matchup's row and column.
        mirrors: The same for the opposite cells of a symmetric chart, or None.
        played: The games of each matchup, as the log has them, if the fit used them.
        rates: Its fitted win rate.
    """

    def __init__(self, game: Game, fit: Fit) -> None:
        self.game, self.fit = game, fit
        # The shrunk errors of the strengths take their learned prior as known, and hold too seldom.
        self._estimate = replace(fit.shrunk, shared=fit.plain.shared, errors=fit.plain.errors)
        i, j = self.cells = np.nonzero(np.arange(fit.height)[:, None] < fit.cols)
        self.mirrors: tuple[Ints, Ints] | None = None
        if fit.is_one_roster:
            self.mirrors = fit.cols[j], np.argsort(fit.cols)[i]
        logged = (fit.counts.round() if game.counts is None else game.counts)[i, j].sum(axis=1)
        self.played: Floats = np.where(fit.counts[i, j].any(axis=1), logged, 0)
        self.rates: Floats = fit.chart(fit.shrunk.log_odds)[i, j]

    def draw(self, rng: np.random.Generator) -> Game:
        """Draw one chart from the posterior."""
        game, top = self.game, self.game.out_of or 1.0
        return Game(self.fit.chart(self._estimate.draw(rng), top), game.rows, game.cols, out_of=top)

    def first_order(self) -> FirstOrder:
        """Linearize the posterior."""
        estimate, a, b = self._estimate, self.cells[0], self.fit.cols[self.cells[1]]
        size, slopes = len(estimate.own), self.rates * (1 - self.rates)
        leaning = slopes * estimate.leaning[a, b]
        spots = np.tile(np.arange(len(a)), 4), np.r_[a, b, size + a, size + b]
        root = np.zeros((2 * size, size + estimate.errors.shape[1]))
        root[:size, :size], root[size:, size:] = estimate.shared, estimate.errors
        return FirstOrder(
            loadings=csr_array(
                (np.r_[leaning, -leaning, slopes, -slopes], spots), (len(a), 2 * size)
            ),
            root=root,
            own=slopes**2 * estimate.own[a, b],
            per_game=slopes,
        )
