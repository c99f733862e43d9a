"""What a history says of each stat."""

import numpy as np

from evenhand.problems.fitted import normal_margin
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.stats import SHARED, as_written, without_dust
from evenhand.solvers.tune.history.forecast import RISK, Forecaster, Outlook
from evenhand.solvers.tune.terms import StatEffect, Worth

_TENTH = 0.1


def stat_effects(forecaster: Forecaster, outlook: Outlook) -> tuple[StatEffect, ...]:
    """Return the pooled effect of each stat that has changed, for a rise of about a tenth."""
    history, effects = forecaster.history, forecaster.effects
    per_strength = float(np.median(outlook.jacobian.diagonal()))
    found = []
    for k in np.flatnonzero(history.changes).tolist():
        amount = max(_round_below(_TENTH * history.sizes[k]), history.grains[k])
        per, rise = f"{amount:+g}", amount / history.sizes[k]
        if history.is_log[k]:
            per, rise = f"{_TENTH:+.0%}", np.log1p(_TENTH)
        points, low, high = _in_points(per_strength * rise * effects.pooled[k])
        changes, shown = int(history.changes[k]), bool(effects.is_shown[k])
        found.append(StatEffect(history.stats[k], changes, per, points, shown, low, high))
    return tuple(found)


def worth(forecaster: Forecaster, patch: Floats, outlook: Outlook) -> tuple[Worth, ...]:
    """Return what a small, round rise does at the patch, for each knob whose stat has changed."""
    problem, history = forecaster.problem, forecaster.history
    is_known = forecaster.is_held & problem.is_movable & (history.changes > 0)[forecaster.stats]
    tenths = np.array([_round_below(_TENTH * size) for size in problem.sizes])
    rises = np.where(problem.steps > 0, problem.steps, tenths)
    rises *= np.maximum(np.round(tenths / rises), 1)
    gains, found = forecaster.gains(patch, patch + rises, is_known), []
    for knob, draws in zip(np.flatnonzero(is_known).tolist(), gains, strict=True):
        one, holder = problem.knobs.stats[knob], forecaster.holders[knob]
        points, low, high = _in_points(outlook.jacobian[holder, holder] * draws)
        per, shown = as_written(without_dust(rises[knob])), bool(forecaster.is_shown[knob])
        found.append(Worth(one.name, one.stat, per, points, None, shown, low, high))
    return tuple(found)


def unknown_stats(forecaster: Forecaster) -> dict[str, str]:
    """Return the stats that the history can't speak for, each with the reason."""
    history, sheet = forecaster.history, forecaster.problem.sheet
    shared = {one.stat: "shared" for one in sheet.stats if one.name == SHARED and one.is_number}
    return shared | {
        history.stats[k]: "not shown" if history.changes[k] else "never changed"
        for k in np.flatnonzero(~forecaster.effects.is_shown).tolist()
    }


def _round_below(amount: float) -> float:
    return float(10.0 ** np.floor(np.log10(amount)))


def _in_points(draws: Floats) -> tuple[float, float, float]:
    """Return the mean of these changes in a win rate, and the ends of its interval."""
    mean, margin = 100 * float(draws.mean()), 100 * normal_margin(RISK) * float(draws.std())
    return mean, mean - margin, mean + margin
