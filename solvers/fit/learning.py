"""Learning the priors' spreads from the games, by empirical Bayes.

The spreads of the pairs and of the players' variables come first, under a wide prior of the
strengths. That fit is the plain estimate, from which the strengths' own prior is then learned, and
that of the usual skill of each strategy's players.
"""

from typing import NamedTuple

import numpy as np

from evenhand.problems.fit import priors
from evenhand.problems.fitted import WIDE_SPREAD, Estimate, distances
from evenhand.problems.numeric import Floats
from evenhand.solvers.fit.errors import Curvature
from evenhand.solvers.fit.newton import Newton

_MOST_ROUNDS = 10
_MOST_STEPS = 30
_SETTLED = 0.05  # A relative change in the spreads that is not worth another round.
_SPREAD_RANGES = {"skills": (0.25, 6.0), "knacks": (0.05, 1.5), "sets": (0.02, 3.0)}
_LEAST_FOLLOWING = (
    0.02  # The least spread, in log odds, of the usual skills of strategies' players.
)
_LOOSER, _LEAST_LOOSE = 1.5, 0.2
_ROUGH, _FINE = 0.1, 1e-3  # The squared decrement, for each variable, at which Newton stops.


class Learned(NamedTuple):
    plain: Estimate
    curvature: Curvature
    lasting_errors: Floats


def learn_priors(newton: Newton, matchup_spread: float | None = None) -> Learned:
    """Set the spreads of Newton's problem. A duel's `matchup_spread` may be given instead."""
    blocks = newton.problem.blocks
    pairs = slice(blocks.counters.start, None)
    for _ in range(_MOST_ROUNDS):
        _settle(newton, _ROUGH)
        curvature, last = Curvature(newton), newton.problem.spreads
        spreads = last.copy()
        spreads[blocks.of_players] = _of_players(newton, curvature)
        spreads[pairs] = matchup_spread or np.sqrt(_of_pairs(newton, curvature))
        newton.set_spreads(spreads)
        changes = [np.abs(np.log(spreads / last)[block]) for block in blocks]
        if all(change.mean() < _SETTLED for change in changes if change.size):
            break
    _settle(newton, _FINE)
    curvature = Curvature(newton)
    plain = curvature.estimate(newton.problem, newton.theta)
    lasting_errors = curvature.lasting_errors(newton.problem)
    spreads = newton.problem.spreads.copy()
    spreads[blocks.strengths] = np.sqrt(_of_strengths(newton, plain))
    if blocks.followings.stop > blocks.followings.start:
        spreads[blocks.followings] = _of_followings(newton, curvature, spreads)
    if newton.problem.kind == "duels" and matchup_spread is None:
        plain = _with_looser_matchups(newton, curvature)
    newton.set_spreads(spreads)
    return Learned(plain, curvature, lasting_errors)


def _with_looser_matchups(newton: Newton, curvature: Curvature) -> Estimate:
    """Return the plain estimate under a wider prior of the matchups, since theirs is uncertain too.

    That widens the intervals only of strategies that have few games against some opponents.
    """
    spreads, matchups = newton.problem.spreads.copy(), newton.problem.blocks.counters
    spreads[matchups] = np.hypot(_LOOSER * spreads[matchups], _LEAST_LOOSE)
    newton.set_spreads(spreads)
    _settle(newton, _FINE)
    return curvature.estimate(newton.problem, newton.theta)


def _settle(newton: Newton, decrement: float) -> None:
    for _ in range(_MOST_STEPS):
        if newton.step() <= decrement * len(newton.theta):
            return


def _of_players(newton: Newton, curvature: Curvature) -> Floats:
    """MacKay's update: a variance is the sum of squares over the effective number of variables."""
    problem, players = newton.problem, newton.problem.blocks.of_players
    spreads, determined = problem.spreads.copy(), np.zeros(len(problem.spreads))
    if players.stop > players.start:
        determined[players] = curvature.determined()
        squares = problem.deviations(newton.theta) ** 2
        for kind, limits in _SPREAD_RANGES.items():
            block = getattr(problem.blocks, kind)
            if (count := determined[block].sum()) > 1:
                spreads[block] = np.clip(np.sqrt(squares[block].sum() / count), *limits)
    return spreads[players]


def _of_pairs(newton: Newton, curvature: Curvature) -> Floats:
    """Return the prior variances of the counters, and then of the synergies."""
    problem, information = newton.problem, curvature.pair_information
    pairs = slice(problem.blocks.counters.start, None)
    variances = problem.spreads[pairs] ** 2
    if problem.kind == "teams":  # To one pair, the doubt about a match's other pairs is noise.
        doubts = information @ (variances / (1 + information * variances))
        information = information / (1 + doubts / len(problem.games))
    determined = information * variances / (1 + information * variances)
    if problem.kind == "duels":  # The strengths explain a part of each matchup.
        shared = curvature.of_matchups(problem, newton.theta, np.empty(0)).shared
        determined *= 1 - determined * distances(shared)[problem.pairs] / variances
    estimates, information = _without_prior(
        problem.deviations(newton.theta)[pairs], determined, variances
    )
    if problem.kind == "duels":
        return priors.MATCHUPS.variances(estimates, information)
    halves = zip(np.split(estimates, 2), np.split(information, 2), strict=True)
    return np.concatenate([priors.TEAM_PAIRS.variances(*half) for half in halves])


def _of_strengths(newton: Newton, plain: Estimate) -> Floats:
    """Return the strengths' prior variances. Each is measured from the mean of its side."""
    problem, size = newton.problem, len(plain.own)
    strengths = problem.deviations(newton.theta)[problem.blocks.strengths]
    root, found = np.c_[plain.shared, plain.errors[:, :size]], []
    for side in np.split(np.arange(size), [problem.height] if problem.height else []):
        # The mean leans on those that are well measured, so that a rare one does not blur the rest.
        weights = 1 / np.median(distances(root[side]), axis=1).clip(1e-12)
        weights /= weights.sum()
        room = 1 + weights @ weights - 2 * weights  # The prior variance that centring leaves.
        variances = ((root[side] - weights @ root[side]) ** 2).sum(axis=1)
        before = WIDE_SPREAD**2 * room.clip(1e-12)
        leads = strengths[side] - weights @ strengths[side]
        estimates, information = _without_prior(leads, 1 - variances / before, before)
        learned = priors.STRENGTHS.variances(estimates, information)
        found.append(learned * len(side) / max(len(side) - 1, 1))
    return np.concatenate(found)


def _of_followings(newton: Newton, curvature: Curvature, spreads: Floats) -> float:
    """Return the spread of the usual skill of each strategy's players, given the other spreads."""
    problem, block = newton.problem, newton.problem.blocks.followings
    covariance = curvature.covariance(problem.with_spreads(spreads))
    core = slice(len(covariance))
    added = spreads[core] ** -2 - problem.spreads[core] ** -2
    means = newton.theta[core] - covariance @ (added * newton.theta[core])
    # Along these axes, the errors are independent.
    variances, axes = np.linalg.eigh(covariance[block, block])
    before = spreads[block] ** 2
    estimates, information = _without_prior(means[block] @ axes, 1 - variances / before, before)
    return priors.common_spread(estimates, information, _LEAST_FOLLOWING, spreads[block.start])


def _without_prior(values: Floats, determined: Floats, variances: Floats) -> tuple[Floats, Floats]:
    """Undo a normal prior: return what the games alone say of each value, and their precision."""
    is_seen = determined > 1e-6
    determined = determined.clip(1e-6, 1 - 1e-15)
    return values / determined, is_seen * determined / (1 - determined) / variances
