"""From a game with its matches or counts to the fitted chart."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from evenhand.models.base import languages
from evenhand.problems.fit.matches import Sample
from evenhand.problems.fit.regression import regression
from evenhand.problems.fitted import Estimate, Fit, TeamPair, chance, normal_margin
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.fit.solve import FitSolution, solve_fit

_LEAST_PRIOR = 0.01  # Games. With none, a record of 1-0 would have no finite log odds.
_RISK = 0.05
_MOST_PAIRS = 20
_LEAST_EFFECT = 0.02  # In log odds, which is half a point of win rate.


def fit_chart(
    raw: Game,
    sample: Sample,
    settings: Settings,
    modeler: str | None = None,
    prior: float | None = None,
) -> Fit:
    """Fit the matches behind the observed chart `raw`.

    `prior` is how many games the strengths' prediction of a matchup is worth. None learns that.
    """
    matches = sample.matches
    spread = None if prior is None else 2 / np.sqrt(max(prior, _LEAST_PRIOR))
    found = solve_fit(regression(matches, sample.height), settings, languages(modeler), spread)
    problem, (plain, curvature, lasting_errors) = found.problem, found.learned
    counters = problem.spreads[problem.blocks.counters]
    return Fit(
        by=tuple(kind for kind in ("ratings", "players") if getattr(matches, kind) is not None),
        kind=problem.kind,
        cols=sample.cols,
        shrunk=curvature.estimate(problem, found.theta),
        plain=plain,
        lasting_errors=lasting_errors,
        raw_payoffs=raw.payoffs,
        counts=_counts_between_equals(found, plain)[: len(raw.rows), sample.cols],
        games=matches.records.sum(axis=1),
        prior=float(4 / np.median(counters) ** 2) if counters.size else 0.0,
        first_player=_first_player(found),
        pairs=tuple(_significant_pairs(found, matches.names))[:_MOST_PAIRS],
        solver=found.solver,
        stages=tuple(replace(stage, seconds=None) for stage in settings.log.stages),
    )


def _counts_between_equals(found: FitSolution, plain: Estimate) -> Floats:
    """Return the wins, losses and draws between equals that would tell as much of each matchup.

    Their win rate is the fitted one before the prior shrinks it.
    """
    problem, counts = found.problem, np.zeros((*plain.own.shape, 3))
    if problem.kind != "duels":
        return counts
    (a, b), theta = problem.pairs, found.theta
    at_weights = chance(plain.log_odds[a, b]).clip(1e-9, 1 - 1e-9)
    games = found.learned.curvature.pair_information / (at_weights * (1 - at_weights))
    residuals = problem.by_variable(problem.wins - problem.games * problem.chances(theta))
    expected = games * chance(problem.log_odds(theta)[a, b])
    won = np.clip(expected + residuals[problem.blocks.counters], 0, games)
    counts[a, b, 0] = counts[b, a, 1] = won
    counts[a, b, 1] = counts[b, a, 0] = games - won
    return counts


def _first_player(found: FitSolution) -> tuple[float, float, float] | None:
    """Return the first side's win rate and its 95% interval, if the log tells who was first."""
    problem, curvature, edge = found.problem, found.learned.curvature, found.problem.blocks.edge
    if edge.start == edge.stop or problem.height or problem.kind == "records":
        return None
    variance = curvature.covariance(problem)[edge.start, edge.start]
    if problem.kind == "duels":  # A matchup that is played in one order only tells little of it.
        weights, counters = curvature.effective_weights, problem.blocks.counters
        balances = problem.by_variable(weights)[counters]
        totals = curvature.pair_information + problem.spreads[counters] ** -2
        variance = max(variance, 1 / (weights.sum() - (balances**2 / totals).sum() + 1))
    margin = normal_margin(_RISK) * np.sqrt(variance)
    rate, low, high = chance(found.theta[edge] + np.array([0, -margin, margin])).tolist()
    return rate, low, high


def _significant_pairs(found: FitSolution, names: tuple[str, ...]) -> Iterator[TeamPair]:
    """Yield the pairs of a team game that pass Bonferroni's test, the largest effect first."""
    problem, information = found.problem, found.learned.curvature.pair_information
    if problem.kind != "teams" or not information.any():
        return
    pairs = slice(problem.blocks.counters.start, None)
    effects, variances = found.theta[pairs], problem.spreads[pairs] ** 2
    # An effect's standard error if it is truly 0.
    errors = np.sqrt(information) / (information + 1 / variances)
    is_sure = np.abs(effects) > normal_margin(_RISK / np.count_nonzero(information)) * errors
    sure = np.flatnonzero(is_sure & (np.abs(effects) > _LEAST_EFFECT))
    for k in sure[np.argsort(-np.abs(effects[sure]), kind="stable")]:
        is_synergy, place = divmod(k, len(problem.pairs[0]))
        first, second = (names[side[place]] for side in problem.pairs)
        effect = float(chance(effects[k])) - 0.5
        if is_synergy:
            yield TeamPair("synergy", first, second, effect)
        else:
            yield TeamPair(
                "counter", *((first, second) if effect > 0 else (second, first)), abs(effect)
            )
