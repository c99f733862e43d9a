"""Reasons why no edit can exist that need no solver, each with the strategies at fault."""

import numpy as np

from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import NoSolutionError
from evenhand.problems.game import cell_name
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.options import option


def check_possible(problem: EditProblem) -> None:
    """Raise a `NoSolutionError` if counting or the cells' ranges rule out every edit."""
    if problem.unique:
        _check_supports(problem)
    _check_reach(problem, *_reach(problem))


def limits_in_force(problem: EditProblem, has_added: bool = False) -> str:
    """List in words the limits that could stand in the way of an edit."""
    is_kept = problem.is_kept
    is_bounded = np.isfinite(problem.low) | np.isfinite(problem.high)
    mirror_matches = 0 if problem.opposite is None else len(problem.game.rows)
    limits = {
        "the levels": problem.levels is not None,
        "the kept cells": is_kept.sum() > mirror_matches,
        "the cells' bounds": (is_bounded & ~is_kept).any(),
        f"the margin of {problem.margin:g}": problem.is_margin_stated
        and not problem.is_played.all(),
        "the symmetry": problem.opposite is not None,
        "the added constraints": has_added,
    }
    return listing(name for name, holds in limits.items() if holds)


def allowed_levels(problem: EditProblem, levels: Floats) -> Mask:
    """Return which levels each cell may take, along a third axis. A kept cell takes none."""
    slack = 1e-9 * problem.unit
    allowed = (problem.low[..., None] - slack <= levels) & (
        levels <= problem.high[..., None] + slack
    )
    if problem.opposite is not None and problem.value is not None:
        allowed &= np.abs(levels + levels[:, None] - 2 * problem.value).min(axis=0) <= slack
    return np.asarray(allowed & ~problem.is_kept[..., None])


def _reach(problem: EditProblem) -> tuple[Floats, Floats]:
    """Return the lowest and the highest payoff that each cell can take."""
    if (levels := problem.levels) is None:
        return problem.low, problem.high
    game, allowed, is_kept = problem.game, allowed_levels(problem, levels), problem.is_kept
    if (has_no_level := ~allowed.any(axis=2) & ~is_kept).any():
        i, j = np.argwhere(has_no_level)[0]
        mirrored = "" if problem.opposite is None else ", and leaves a level for its opposite"
        raise NoSolutionError(
            f"{cell_name(game, i, j)} has no level that is within its bounds{mirrored}. Add a "
            "level, or keep the cell.",
            [game.rows[i]],
            [game.cols[j]],
        )
    low = np.where(allowed, levels, np.inf).min(axis=2)
    high = np.where(allowed, levels, -np.inf).max(axis=2)
    return np.where(is_kept, game.payoffs, low), np.where(is_kept, game.payoffs, high)


def _check_reach(problem: EditProblem, low: Floats, high: Floats) -> None:
    """Raise if no value fits: each strategy's range of payoffs bounds it on one side or both."""
    game, x, y = problem.game, problem.row_weights, problem.col_weights
    floors, ceilings = (
        np.concatenate([ends[:, y > 0] @ y[y > 0], x[x > 0] @ ends[x > 0]]) for ends in (low, high)
    )
    is_row, is_unplayed = np.arange(len(floors)) < len(x), ~problem.is_played
    floors[is_unplayed & ~is_row], ceilings[is_unplayed & is_row] = -np.inf, np.inf
    i, j = int(floors.argmax()), int(ceilings.argmin())
    floor, ceiling = (floors[i], ceilings[j]) if problem.value is None else (problem.value,) * 2
    slack = 1e-9 * problem.unit + 1e-14 * np.abs(game.payoffs).max()
    faults = []
    if floors[i] > ceiling + slack:
        faults.append((i, f"at least {floors[i]:g}"))
    if ceilings[j] < floor - slack:
        faults.append((j, f"at most {ceilings[j]:g}"))
    if faults:
        names = [*game.rows, *game.cols]
        facts = (
            f"the {'row' if is_row[k] else 'column'} {names[k]} has a payoff of {amount}"
            for k, amount in faults
        )
        goal = "one value for all" if problem.value is None else f"the value {problem.value:g}"
        raise NoSolutionError(
            f"No edit can reach {goal}. With {limits_in_force(problem)}, {listing(facts)} against "
            "the target. Loosen those limits, or change the target.",
            [names[k] for k, _ in faults if is_row[k]],
            [names[k] for k, _ in faults if not is_row[k]],
        )


def _check_supports(problem: EditProblem) -> None:
    """Raise if the target plays a number of strategies that no unique equilibrium can."""
    x, y = problem.row_weights, problem.col_weights
    rows, cols = np.count_nonzero(x), np.count_nonzero(y)
    apart = f"let the sides differ with {option('symmetric', False)}"
    if rows != cols:
        cause = f"it plays {rows} of the rows and {cols} of the columns, and a unique one plays "
        cause += "as many of each. Give some strategies of the larger side the weight 0"
    elif problem.opposite is None:
        return
    elif not np.allclose(x, y[problem.opposite[:, 0] % len(y)], rtol=1e-12, atol=0):
        cause = f"in a symmetric game the sides can swap their mixes. Give both one mix, or {apart}"
    elif rows % 2 == 0:
        cause = f"it plays {rows} strategies, and in a symmetric game a unique one plays an odd "
        cause += f"number. Give one the weight 0, or {apart}"
    else:
        return
    raise NoSolutionError(f"The target can't be the only equilibrium: {cause}.")
