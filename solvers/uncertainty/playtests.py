"""What more games of each matchup would tell about the handicaps, to first order."""

import numpy as np
from scipy.sparse import csc_array

from evenhand.problems.balance.problem import BalanceProblem
from evenhand.problems.fit.posterior import Posterior
from evenhand.problems.numeric import Floats, Ints

MORE_GAMES = 10
_CHUNK = 4096


def variance_removed(posterior: Posterior, problem: BalanceProblem, levels: Floats) -> Floats:
    """Return the share of the levels' variance that more games of each matchup would remove.

    `levels` balance `problem`, whose chart holds the posterior's rates. Games that measure a rate p
    with noise n remove Cov(level, p)² / (Var p + n) from the variance of a level.
    """
    response = -np.linalg.pinv(problem.jacobian(levels), rcond=1e-10)
    response = np.apply_along_axis(problem.centred, 0, response)
    effects = _effects(problem, levels, posterior.cells)
    if posterior.mirrors is not None:
        effects = effects - _effects(problem, levels, posterior.mirrors)
    rates = posterior.first_order()
    by_strength = response @ (effects @ rates.loadings).toarray() @ rates.root

    direct, squared, variances = np.zeros((3, len(rates.own)))
    for start in range(0, len(rates.own), _CHUNK):
        part = slice(start, start + _CHUNK)
        own, shared = rates.own[part], rates.loadings[part] @ rates.root
        alone = response @ effects[:, part]
        direct[part] = (alone**2).sum(axis=0) * own
        squared[part] = ((alone * own + by_strength @ shared.T) ** 2).sum(axis=0)
        variances[part] = own + (shared**2).sum(axis=1)
    total = direct.sum() + (by_strength**2).sum()
    return np.asarray(squared / (variances + rates.per_game / MORE_GAMES) / (total or 1), float)


def _effects(problem: BalanceProblem, levels: Floats, cells: tuple[Ints, ...]) -> csc_array:
    """Return the derivative of each residual by the win rate in each of these cells."""
    i, j = cells
    a, top = problem.game.payoffs[i, j], problem.game.out_of or 1.0
    r, c = levels[problem.row_slots[i]], levels[problem.col_slots[j]]
    step = 1e-4 * np.minimum(a, top - a)
    rise = problem.function.payoff(a + step, r, c) - problem.function.payoff(a - step, r, c)
    slopes = rise / (2 * step) * top / problem.scale
    each, shape = np.arange(len(i)), (problem.size, len(i))
    on_rows = csc_array((slopes * problem.col_weights[j], (i, each)), shape=shape)
    on_cols = csc_array(
        (slopes * problem.row_weights[i], (problem.col_slots[j], each)), shape=shape
    )
    return on_rows if problem.symmetric else on_rows - on_cols
