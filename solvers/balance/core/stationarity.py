"""The certificate of an optimum within linear limits: the KKT conditions."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective
from evenhand.solvers.balance.core.tiers import has_light, tiers
from evenhand.solvers.limits.active_set import STILL
from evenhand.solvers.limits.projection import room_left, turning, with_sizes

_TOLERANCE = 1e-7  # How near a limit is to bind, and how much of the gradient may stay unexplained.


def stationarity_for(accuracy: float) -> float:
    """The usual tolerance, unless the accuracy is looser than it, or over 100 times as tight."""
    return min(max(_TOLERANCE, accuracy), 100 * accuracy)


def is_stationary(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float = _TOLERANCE
) -> bool:
    """For the objective itself, whatever becomes of the strategies that it barely weighs."""
    return line_multipliers(objective, feasible, z, tolerance) is not None


def is_stationary_for_light(objective: Objective, feasible: BalanceLimits, z: Floats) -> bool:
    """For each further tier. The worst case has none, since it weighs all strategies alike."""
    if not isinstance(objective, SmoothObjective) or not has_light(objective.weights):
        return True
    return all(
        _of_smooth(tier.objective.gradient(z), feasible, z, tier.moves, _TOLERANCE)[1]
        <= _TOLERANCE * _least_steepness(tier.objective, z)
        for tier in tiers(objective, z)[1:]
    )


def _least_steepness(objective: SmoothObjective, z: Floats) -> float:
    """Where payoffs saturate, a gradient is small although the strategy could still do better."""
    is_off = (objective.weights > 0) & (np.abs(objective.residuals(z)) > _TOLERANCE)
    return float(np.abs(objective.jacobian(z)[is_off]).sum(axis=1).min(initial=1))


def line_multipliers(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float = _TOLERANCE
) -> Floats | None:
    """For each line of the polytope, its share in holding z against the objective's gradient.

    None if the lines that bind can't account for that gradient, so that z is no optimum.
    """
    if not isinstance(objective, SmoothObjective):
        multipliers, unexplained = _of_worst_case(objective, feasible, z, tolerance)
    elif feasible.is_box:
        multipliers, unexplained = _of_bounds(objective.gradient(z), feasible, z, tolerance)
    else:
        gradient = objective.gradient(z)
        multipliers, unexplained = _of_smooth(gradient, feasible, z, turning(len(z)), tolerance)
    return multipliers if unexplained <= tolerance else None


def epigraph(slopes: Floats) -> Floats:
    """The lines on (step, t) for residuals + slopes·step ≤ t, and then for ≥ −t."""
    return np.column_stack([np.vstack([slopes, -slopes]), -np.ones(2 * len(slopes))])


def _of_bounds(
    gradient: Floats, feasible: BalanceLimits, z: Floats, near: float
) -> tuple[Floats, float]:
    """Without a matrix. Where two bounds hold one knob, the first takes it all."""
    lines, knobs, signs = feasible.polytope.entries
    presses = (-feasible.excess(z)[lines] <= near) & (signs * gradient[knobs] < 0)
    held, first = np.unique(knobs[presses], return_index=True)
    multipliers = np.zeros(len(feasible.polytope.bound))
    multipliers[lines[presses][first]] = np.abs(gradient[held])
    return multipliers, float(np.abs(np.delete(gradient, held)).sum())


def _of_smooth(
    gradient: Floats, feasible: BalanceLimits, z: Floats, turns: Floats, near: float
) -> tuple[Floats, float]:
    moves = with_sizes(feasible, turns)
    no_more = np.empty((0, moves.shape[1]))
    return _balanced(gradient @ moves[: len(z)], feasible, z, moves, no_more, near)


def _of_worst_case(
    objective: Objective, feasible: BalanceLimits, z: Floats, near: float
) -> tuple[Floats, float]:
    moves, residuals = with_sizes(feasible, turning(len(z))), objective.residuals(z)
    is_worst = np.append(residuals, -residuals) >= np.abs(residuals).max() - near
    worst = epigraph(objective.jacobian(z) @ moves[: len(z)])[is_worst]
    gradient = np.append(np.zeros(moves.shape[1]), 1)
    return _balanced(gradient, feasible, z, np.pad(moves, ((0, 0), (0, 1))), worst, near)


def _balanced(
    gradient: Floats, feasible: BalanceLimits, z: Floats, moves: Floats, more: Floats, near: float
) -> tuple[Floats, float]:
    """The multipliers of the lines that bind, with `more` beside them, and what is left over."""
    from scipy.optimize import nnls

    room = room_left(feasible, z)
    multipliers, tight = np.zeros(len(room)), np.flatnonzero(room <= near)
    stated = feasible.polytope.along(tight, moves)
    stated[np.abs(stated) < STILL] = 0
    binding = np.vstack([stated, more]).T
    if not np.isfinite(gradient).all() or not np.isfinite(binding).all():
        return multipliers, np.inf
    if binding.size:
        shares = nnls(binding, -gradient, maxiter=50 * binding.shape[1])[0]
        multipliers[tight], gradient = shares[: len(tight)], gradient + binding @ shares
    return multipliers, float(np.abs(gradient).sum())
