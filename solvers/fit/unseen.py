"""How well the fit predicts games that it did not see."""

from dataclasses import replace

import numpy as np

from evenhand.problems.fit.matches import Sample
from evenhand.problems.fit.regression import regression
from evenhand.problems.fitted import Prediction
from evenhand.problems.matches import Matches
from evenhand.problems.numeric import Floats
from evenhand.solvers.fit.learning import learn_priors
from evenhand.solvers.fit.newton import Newton

_HELD_BACK = 0.2
_FEWEST_GAMES = 30  # Fewer held back would tell nothing.
_MOST_SLOTS = 500_000  # A larger log is thinned to this, so that the check costs little.
_TOLERANCE = 0.01


def prediction(sample: Sample) -> Prediction | None:
    """Hold back a random fifth of the games, and score a fit to the rest. None if they are few."""
    matches, rng = sample.matches, np.random.default_rng(0)
    matches = matches.only(rng.random(len(matches.members)) < _MOST_SLOTS / matches.members.size)
    if not matches.is_ordered and sample.height is None:
        matches = _each_game_once(matches)
    whole = np.floor(matches.results.clip(None, 1e15)).astype(np.int64)
    unseen = rng.binomial(whole, _HELD_BACK).astype(float)
    if unseen[:, :2].sum() < _FEWEST_GAMES:
        return None
    return scored(matches, unseen, sample.height)


def scored(matches: Matches, unseen: Floats, height: int | None = None) -> Prediction:
    """Fit the matches without the results `unseen`, and score the fit on those."""
    seen = matches.results - unseen
    problem = regression(replace(matches, results=seen), height)
    newton = Newton(problem)
    learn_priors(newton)
    newton.converge(_TOLERANCE)
    won, lost = (unseen @ [[1, 0], [0, 1], [0.5, 0.5]]).T

    def log_loss(chances: Floats) -> float:
        chances = chances.clip(1e-9, 1 - 1e-9)
        return float(-(won * np.log(chances) + lost * np.log1p(-chances)).sum() / unseen.sum())

    has_edge = problem.blocks.edge.stop > problem.blocks.edge.start
    usual = problem.wins.sum() / problem.games.sum() if has_edge else 0.5
    picks = (1 + np.sign(newton.chances - 0.5)) / 2
    right = picks @ unseen[:, 0] + (1 - picks) @ unseen[:, 1]
    return Prediction(
        fitted_games=round(seen.sum()),
        games=round(unseen.sum()),
        log_loss=log_loss(newton.chances),
        baseline_log_loss=log_loss(np.array(usual)),
        accuracy=float(right / unseen[:, :2].sum()),
    )


def _each_game_once(matches: Matches) -> Matches:
    """Join a duel's entries from both sides, or a game could be both seen and held back."""
    if matches.team_size > 1 or matches.players is not None or matches.ratings is not None:
        return matches
    sides, size = matches.members[:, :, 0].astype(np.int64), len(matches.names)
    results = np.where(sides[:, :1] > sides[:, 1:], matches.results[:, [1, 0, 2]], matches.results)
    cells, groups = np.unique(np.sort(sides) @ [size, 1], return_inverse=True)
    return replace(
        matches,
        patches=None,
        members=np.column_stack(np.divmod(cells, size))[:, :, None],
        results=np.stack([np.bincount(groups, games) for games in results.T], 1).astype(float),
    )
