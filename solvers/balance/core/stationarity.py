"""The certificate of an optimum within linear limits: the KKT conditions."""

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.objectives import Objective, SmoothObjective, WorstCaseObjective
from evenhand.solvers.balance.core.tiers import has_light, tiers
from evenhand.solvers.limits.active_set import NO_SLOPE
from evenhand.solvers.limits.projection import knob_directions, slacks_at, with_budget_moves

_TOLERANCE = 1e-7  # On the slack of an active constraint, and on the unexplained gradient.


def stationarity_for(accuracy: float) -> float:
    """Return the KKT tolerance: the usual one, clipped to between 1 and 100 times the accuracy."""
    return min(max(_TOLERANCE, accuracy), 100 * accuracy)


def is_stationary(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float = _TOLERANCE
) -> bool:
    """Return whether z meets the KKT conditions of the objective, as it weighs the strategies."""
    return kkt_multipliers(objective, feasible, z, tolerance) is not None


def is_stationary_for_light(objective: Objective, feasible: BalanceLimits, z: Floats) -> bool:
    """Return whether z meets them for each lighter tier. The worst case has no tiers."""
    if not isinstance(objective, SmoothObjective) or not has_light(objective.weights):
        return True
    return all(
        _of_smooth(tier.objective.gradient(z), feasible, z, tier.moves, _TOLERANCE)[1]
        <= _TOLERANCE * _least_steepness(tier.objective, z)
        for tier in tiers(objective, z)[1:]
    )


def _least_steepness(objective: SmoothObjective, z: Floats) -> float:
    """Return the least slope of an unbalanced strategy. Saturated payoffs have small gradients."""
    is_off = (objective.weights > 0) & (np.abs(objective.residuals(z)) > _TOLERANCE)
    return float(np.abs(objective.jacobian(z)[is_off]).sum(axis=1).min(initial=1))


def kkt_multipliers(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float = _TOLERANCE
) -> Floats | None:
    """Return a multiplier for each inequality of the polytope, or None if z is not stationary.

    It is stationary if nonnegative multipliers of the active ones cancel the gradient.
    """
    multipliers, unexplained = kkt_fit(objective, feasible, z, tolerance)
    return multipliers if unexplained <= tolerance else None


def kkt_fit(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float
) -> tuple[Floats, float]:
    """Return the best such multipliers, and how much of the gradient they leave unexplained."""
    if not isinstance(objective, SmoothObjective):
        return _of_worst_case(objective, feasible, z, tolerance)
    if feasible.is_box:
        return _of_bounds(objective.gradient(z), feasible, z, tolerance)
    return _of_smooth(objective.gradient(z), feasible, z, knob_directions(len(z)), tolerance)


def is_least_total_change(feasible: BalanceLimits, z: Floats, tolerance: float) -> bool:
    """Return whether z meets the KKT conditions of models/balance/total_change.py."""
    knobs, edges = feasible.knobs, WorstCaseObjective(feasible.knobs)
    moves, residuals = with_budget_moves(feasible, knob_directions(len(z))), edges.residuals(z)
    is_tight = np.abs(residuals) >= knobs.problem.scaled_within - tolerance
    tight = (np.sign(residuals)[:, None] * edges.jacobian(z))[is_tight] @ moves[: len(z)]
    # The size of a change of 0 has any slope from −1 to 1, so it gets a variable that bounds it.
    is_kept = np.abs(z - knobs.origin) <= tolerance
    kept, sizes = moves[: len(z)][is_kept], np.eye(is_kept.sum())
    gradient = (np.sign(z - knobs.origin) * ~is_kept) @ moves[: len(z)]
    padding = (0, 0), (0, len(sizes))
    active = np.vstack([np.pad(tight, padding), np.block([[kept, -sizes], [-kept, -sizes]])])
    gradient = np.append(gradient, np.ones(len(sizes)))
    fit = _fit_multipliers(gradient, feasible, z, np.pad(moves, padding), active, tolerance)
    return fit[1] <= 10 * tolerance * len(z)


def epigraph(slopes: Floats) -> Floats:
    """Return the matrix on (step, t) of residuals + slopes·step ≤ t, and then of ≥ −t."""
    return np.column_stack([np.vstack([slopes, -slopes]), -np.ones(2 * len(slopes))])


def _of_bounds(
    gradient: Floats, feasible: BalanceLimits, z: Floats, tolerance: float
) -> tuple[Floats, float]:
    """Return the multipliers of bounds alone, and the gradient that they leave unexplained.

    Where two bounds hold one knob, the first gets the whole multiplier.
    """
    rows, knobs, signs = feasible.polytope.entries
    is_active = (-feasible.excess(z)[rows] <= tolerance) & (signs * gradient[knobs] < 0)
    held, first = np.unique(knobs[is_active], return_index=True)
    multipliers = np.zeros(len(feasible.polytope.bound))
    multipliers[rows[is_active][first]] = np.abs(gradient[held])
    return multipliers, float(np.abs(np.delete(gradient, held)).sum())


def _of_smooth(
    gradient: Floats, feasible: BalanceLimits, z: Floats, turns: Floats, tolerance: float
) -> tuple[Floats, float]:
    moves = with_budget_moves(feasible, turns)
    no_extra = np.empty((0, moves.shape[1]))
    return _fit_multipliers(gradient @ moves[: len(z)], feasible, z, moves, no_extra, tolerance)


def _of_worst_case(
    objective: Objective, feasible: BalanceLimits, z: Floats, tolerance: float
) -> tuple[Floats, float]:
    moves, residuals = with_budget_moves(feasible, knob_directions(len(z))), objective.residuals(z)
    is_worst = np.append(residuals, -residuals) >= np.abs(residuals).max() - tolerance
    worst = epigraph(objective.jacobian(z) @ moves[: len(z)])[is_worst]
    gradient = np.append(np.zeros(moves.shape[1]), 1)
    with_t = np.pad(moves, ((0, 0), (0, 1)))
    return _fit_multipliers(gradient, feasible, z, with_t, worst, tolerance)


def _fit_multipliers(
    gradient: Floats,
    feasible: BalanceLimits,
    z: Floats,
    moves: Floats,
    extra: Floats,
    tolerance: float,
) -> tuple[Floats, float]:
    """Fit multipliers to the active constraints and `extra` by nonnegative least squares.

    Return those of the polytope, and the size of the gradient that stays unexplained.
    """
    from scipy.optimize import nnls

    slacks = slacks_at(feasible, z)
    multipliers, tight = np.zeros(len(slacks)), np.flatnonzero(slacks <= tolerance)
    stated = feasible.polytope.along(tight, moves)
    stated[np.abs(stated) < NO_SLOPE] = 0
    binding = np.vstack([stated, extra]).T
    if not np.isfinite(gradient).all() or not np.isfinite(binding).all():
        return multipliers, np.inf
    if binding.size:
        shares = nnls(binding, -gradient, maxiter=50 * binding.shape[1])[0]
        multipliers[tight], gradient = shares[: len(tight)], gradient + binding @ shares
    return multipliers, float(np.abs(gradient).sum())
