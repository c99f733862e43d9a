"""An objective taken in order of weight, so that it covers every strategy.

A strategy of weight 0 has no part in a weighted objective, and one of a tiny weight is lost in its
rounding. So after the objective itself comes a *tier* for the strategies that are far lighter than
the heaviest, then one for those far lighter again, and last one for those of weight 0. A tier may
make only the moves that leave the heavier strategies' matchups as they are, such as an offset.
"""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from evenhand.problems.balance.knobs import BalanceKnobs
from evenhand.problems.numeric import Floats, Mask
from evenhand.solvers.balance.core.objectives import LeastSquaresObjective, SmoothObjective
from evenhand.solvers.limits.projection import knob_directions

_FAR_LIGHTER = 1e-3
_NO_GRADIENT = 1e-13
_RANK_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Tier:
    """One tier's objective, and its directions. `idle` marks those with next to no curvature."""

    objective: SmoothObjective
    moves: Floats
    idle: Mask


def tiers(objective: SmoothObjective, z: Floats, free: Mask | None = None) -> list[Tier]:
    """Return the objective's tiers, heaviest first. Only the free knobs move."""
    knobs, weights, turns = objective.knobs, objective.weights, knob_directions(len(z), free)
    heaviest = (weights[:, None] * (knobs.matrix != 0)).max(axis=0)
    if knobs.are_elements:  # One that all strategies hold alike has no curvature but rounding.
        heaviest[np.isclose((knobs.free_moves**2).sum(axis=1), 1, 0, _RANK_TOLERANCE)] = 0
    found = [Tier(objective, turns, heaviest @ turns < _FAR_LIGHTER * weights.max())]
    for light in _ever_lighter(weights):
        problem, top = knobs.problem, weights[light].max()
        cells = light[problem.row_slots, None] | light[problem.col_slots]
        moves = _null_space(turns, _held_combinations(knobs, light, ~cells))
        # Fixed cells can leave the heavier strategies a gradient that no move of theirs ever ends.
        gradient = type(objective)(knobs, weights, ~cells).gradient(z)
        if np.abs(gradient @ moves).max(initial=0) > _NO_GRADIENT:
            moves = _null_space(moves, gradient[None] / np.abs(gradient @ moves).max())
        part = (
            type(objective)(knobs, weights / top / light.sum(), cells)
            if top
            else LeastSquaresObjective(knobs, light / light.sum())
        )
        found.append(Tier(part, moves, np.ones(moves.shape[1], bool)))
    return [tier for tier in found if tier.moves.size]


def has_light(weights: Floats) -> bool:
    """Return whether there is more than one tier."""
    return any(light.any() for light in _ever_lighter(weights))


def has_one_optimum_for_unplayed(knobs: BalanceKnobs) -> bool:
    """Return whether a local optimum of the tier of weight 0 is a global one.

    That is so if each one's payoff is monotone in one level: its own, less that of its opponents.
    """
    problem = knobs.problem
    if problem.weights.all() or problem.function.is_linear:
        return True
    return len(np.unique(problem.blocks[problem.weights > 0])) == len(problem.played.heaviest)


def _ever_lighter(weights: Floats) -> Iterator[Mask]:
    light = np.ones(len(weights), bool)
    while (light := weights < _FAR_LIGHTER * weights[light].max()).any():
        yield light


def _held_combinations(knobs: BalanceKnobs, light: Mask, heavy_cells: Mask) -> Floats:
    """Return the combinations of knobs that must stay, for the heavier payoffs to stay."""
    problem, heavy = knobs.problem, np.flatnonzero(~light)
    if problem.function.one_parameter:
        groups = problem.joined_by(problem.movable & heavy_cells)
        firsts = np.unique(groups, return_index=True)[1]
        return knobs.matrix[heavy] - knobs.matrix[firsts[groups[heavy]]]
    if problem.function.is_linear:
        return problem.jacobian(problem.unchanged, heavy_cells)[heavy] @ knobs.matrix
    return knobs.matrix[heavy]


def _null_space(moves: Floats, held: Floats) -> Floats:
    """Return an orthonormal basis of those moves that change none of the held combinations."""
    if not moves.size:
        return moves
    _, sizes, directions = np.linalg.svd(held @ moves)
    return np.asarray(moves @ directions[np.count_nonzero(sizes > _RANK_TOLERANCE) :].T)
