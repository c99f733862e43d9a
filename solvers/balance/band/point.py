"""Handicaps and a mix, with their certificate: balance, the constraints and the KKT conditions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from evenhand.problems.balance.band import Band, PatchSize
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.objectives import LeastSquaresObjective
from evenhand.solvers.limits.projection import (
    knob_directions,
    projected,
    slacks_at,
    with_budget_moves,
)

_ACTIVE = 1e-7  # A constraint with less slack is active.
_MOST_UNEXPLAINED = 1e-6  # The share of the gradient that the multipliers may leave.
_SINGULAR_FOR_STEPS, _SINGULAR = 1e-7, 1e-9  # Smaller singular values count as 0.
_DUST = 1e-11  # A lower play rate is rounding.


@dataclass(frozen=True, eq=False)
class Point:
    band: Band
    z: Floats
    mix: Floats

    @cached_property
    def limits(self) -> BalanceLimits:
        return self.band.at(self.mix)

    @cached_property
    def residuals(self) -> Floats:
        return LeastSquaresObjective(self.limits.knobs).residuals(self.z)

    @property
    def violation(self) -> float:
        """The most by which it violates a limit, or an added constraint on the mix."""
        of_rates = self.band.rate_limits.excess(self.mix)
        return float(of_rates.max(initial=self.limits.violation(self.z)))

    @property
    def miss(self) -> float:
        """The largest residual, over the payoff scale, or the violation if that is larger."""
        misses = [*np.abs(self.band.misses(self.residuals)), self.violation]
        return float(np.nan_to_num(misses, nan=np.inf).max())

    @property
    def patch_size(self) -> float:
        """The root mean square change of a handicap, or of its log if it is a ratio."""
        knobs = self.limits.knobs
        return float(np.sqrt(np.mean((self.z - knobs.origin) ** 2))) * knobs.units.unit

    def priced(self, share: float) -> PatchSize:
        """Return its size as the price of its band, which is this share of the user's."""
        low, high = float(self.band.low.min()), float(self.band.high.max())
        return PatchSize(share, low, high, self.patch_size)

    def without_dust(self) -> "Point":
        return replace(self, mix=np.where(self.mix < _DUST, self.band.low, self.mix))

    def meeting_added(self) -> "Point":
        """Return it with its mix projected onto the added constraints, if a user added any.

        A solver meets them only to its tolerance.
        """
        if not self.band.added:
            return self
        if (mix := projected(self.band.mixes, self.mix)) is None:
            raise SolverError("The added constraints leave next to no mix. Loosen the tightest.")
        return replace(self, mix=self.band.nearest(mix)).without_dust()

    def slopes(self) -> tuple[Floats, Floats]:
        """Return the residuals' Jacobians with respect to z and to the mix."""
        knobs, problem = self.limits.knobs, self.limits.knobs.problem
        leads = (problem.payoffs(knobs.slot_levels(self.z)) - problem.value) / problem.scale
        by_mix = np.zeros((problem.size, problem.size))
        by_mix[: len(leads), problem.col_slots] = leads
        if not problem.symmetric:
            by_mix[len(leads) :, : len(leads)] = -leads.T
        return LeastSquaresObjective(knobs).jacobian(self.z), by_mix

    def stepped_to_balance(self) -> "Point":
        """Take the shortest Newton step that keeps the active set, unless that misses by more."""
        turns, equations, active = self._linearized()
        matrix = np.vstack([equations, active])
        residuals = self.residuals[~self.band.is_unplayed]
        misses = np.pad(residuals, (0, len(matrix) - len(residuals)))
        step = np.linalg.lstsq(matrix, -misses, _SINGULAR_FOR_STEPS)[0]
        by_turns, by_mix = np.split(step, [turns.shape[1]])
        stepped = Point(self.band, self.z + turns @ by_turns, self.band.nearest(self.mix + by_mix))
        return min(self, stepped, key=lambda point: point.miss)

    def _linearized(self, slack: float = _ACTIVE) -> tuple[Floats, Floats, Floats]:
        """Return the moves of z, and the gradients of the equations and the active constraints.

        A gradient is with respect to those moves and then the mix.
        """
        band, limits, z, mix = self.band, self.limits, self.z, self.mix
        moves = with_budget_moves(limits, knob_directions(len(z)))
        by_z, by_mix = self.slopes()
        turns, rates = moves.shape[1], np.eye(len(mix))
        slopes = np.hstack([by_z @ moves[: len(z)], by_mix])
        sums = np.pad(band.sides, ((0, 0), (turns, 0)))
        on_knobs = limits.polytope.along(np.flatnonzero(slacks_at(limits, z) <= slack), moves)
        on_rates = [
            -rates[mix <= band.low + slack],
            rates[mix >= band.high - slack],
            band.rate_limits.polytope.matrix[slacks_at(band.rate_limits, mix) <= slack],
        ]
        active = [
            np.pad(on_knobs, ((0, 0), (0, len(mix)))),
            np.pad(np.vstack(on_rates), ((0, 0), (turns, 0))),
            slopes[band.is_unplayed & (self.residuals >= -slack)],
        ]
        return moves[: len(z)], np.vstack([slopes[~band.is_unplayed], sums]), np.vstack(active)

    def is_stationary(self, accuracy: float = 0) -> bool:
        """Return whether the least patch's KKT conditions hold, by nonnegative least squares."""
        from scipy.linalg import null_space
        from scipy.optimize import nnls

        turns, equations, active = self._linearized(max(accuracy, _ACTIVE))
        gradient = np.append((self.z - self.limits.knobs.origin) @ turns, 0 * self.mix)
        free = null_space(equations, _SINGULAR)
        reduced, normals = gradient @ free, (active @ free).T
        normals[:, np.abs(normals).max(axis=0, initial=0) < _SINGULAR] = 0
        if normals.size:
            unexplained = float(nnls(normals, -reduced, maxiter=50 * len(active))[1])
        else:
            unexplained = float(np.linalg.norm(reduced))
        allowed = max(accuracy, _MOST_UNEXPLAINED)
        return bool(unexplained <= allowed * max(1, float(np.linalg.norm(gradient))))
