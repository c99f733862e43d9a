"""From a log and its raw chart to the chart at equal skill."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.special import expit, ndtri

from evenhand.models.base import languages
from evenhand.problems.equal_skill import EqualSkill
from evenhand.problems.game import Game
from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.problems.uncertainty.skill_problem import skill_problem
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.skill.errors import strength_errors
from evenhand.solvers.skill.solve import SkillSolution, solve_skill

_LEAST_PRIOR = 0.01  # Games. With none, a record of 1-0 would have no finite log odds.


@dataclass(frozen=True, eq=False)
class SkillChart:
    """Win rates from 0 to 1, and the log odds that one point of rating is worth."""

    rates: Floats
    skill: EqualSkill
    slope: float


def chart_at_equal_skill(
    raw: Game,
    log: MatchLog,
    rows: Ints,
    cols: Ints,
    prior: float | None,
    settings: Settings,
    modeler: str | None,
) -> SkillChart:
    """Fit the log, and return the win rates that equally skilled players would have.

    `rows` and `cols` are the places of the chart's strategies among the log's names.
    `prior` is how many games the strengths' prediction is worth. None learns that from the log.
    """
    problem, learned = skill_problem(log), ["skills", "matchups"]
    if prior is not None:
        spreads, learned = problem.spreads.copy(), ["skills"]
        spreads[problem.blocks.matchups] = 2 / np.sqrt(max(prior, _LEAST_PRIOR))
        problem = problem.with_spreads(spreads)
    fit = solve_skill(problem, learned, settings, languages(modeler))
    problem, theta, cells = fit.problem, fit.theta, np.ix_(rows, cols)
    weights = problem.weights(problem.chances(theta))
    rates, errors = expit(problem.log_odds(theta)), strength_errors(problem, weights)
    picks = np.bincount(np.r_[log.first, log.second], np.tile(log.games, 2), len(log.names))
    skill = EqualSkill(
        by=tuple(kind for kind in ("ratings", "players") if getattr(log, kind) is not None),
        raw_payoffs=raw.payoffs,
        counts=_counts_between_equals(fit, rates, weights)[cells],
        row_errors=errors[rows],
        col_errors=errors[cols],
        row_picks=picks[rows] / picks[rows].sum(),
        col_picks=picks[cols] / picks[cols].sum(),
        first_player=_first_player(fit, weights),
        solver=fit.solver,
        stages=tuple(replace(stage, seconds=None) for stage in settings.log.stages),
    )
    return SkillChart(rates[cells], skill, theta[problem.blocks.slope].sum() / problem.rating_unit)


def _counts_between_equals(fit: SkillSolution, rates: Floats, weights: Floats) -> Floats:
    """Return the wins, losses and draws between equals that would tell as much of each matchup.

    Their win rate is the fitted one before the prior shrinks it.
    """
    problem, blocks, (a, b) = fit.problem, fit.problem.blocks, fit.problem.pairs
    # A game carries less information on its matchup if its players' skills are uncertain.
    variances, information = np.zeros(len(fit.theta)), problem.squared_design.T @ weights
    variances[blocks.skills] = 1 / (information + problem.spreads**-2)[blocks.skills]
    effective = weights / (1 + weights * (problem.squared_design @ variances))
    fitted = rates[a, b].clip(1e-9, 1 - 1e-9)
    games = (problem.squared_design.T @ effective)[blocks.matchups] / (fitted * (1 - fitted))
    residuals = problem.design.T @ (problem.wins - problem.games * problem.chances(fit.theta))
    won = np.clip(games * fitted + residuals[blocks.matchups], 0, games)
    counts = np.zeros((*rates.shape, 3))
    counts[a, b, 0] = counts[b, a, 1] = won
    counts[a, b, 1] = counts[b, a, 0] = games - won
    return counts


def _first_player(fit: SkillSolution, weights: Floats) -> tuple[float, float, float] | None:
    """Return the first player's win rate and its 95% interval, if the log tells who was first."""
    problem = fit.problem
    if not (edge := fit.theta[problem.blocks.edge]).size:
        return None
    # Only a matchup that is played in both orders separates the edge from the matchup.
    balances = (problem.design.T @ weights)[problem.blocks.matchups]
    totals = (problem.squared_design.T @ weights)[problem.blocks.matchups]
    information = weights.sum() - (balances**2 / totals).sum() + 1
    margin = ndtri(0.975) / np.sqrt(information)
    rate, low, high = expit(edge + np.array([0, -margin, margin])).tolist()
    return rate, low, high
