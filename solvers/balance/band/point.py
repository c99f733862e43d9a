"""Handicaps and a mix, and what NumPy alone can tell of them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from evenhand.problems.balance.band import Band
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.numeric import Floats
from evenhand.solvers.balance.core.objectives import LeastSquaresObjective
from evenhand.solvers.limits.projection import room_left, turning, with_sizes

_ACTIVE = 1e-7
_MOST_UNEXPLAINED = 1e-6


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
    def miss(self) -> float:
        """By how much it breaks balance or a limit, in levels or in the payoff scale."""
        misses = [*np.abs(self.band.misses(self.residuals)), self.limits.violation(self.z)]
        return float(np.nan_to_num(misses, nan=np.inf).max())

    @property
    def patch_size(self) -> float:
        """The root mean square change of a handicap, or of its log if it is a ratio."""
        knobs = self.limits.knobs
        return float(np.sqrt(np.mean((self.z - knobs.origin) ** 2))) * knobs.units.unit

    def slopes(self) -> tuple[Floats, Floats]:
        """Of the residuals, by z and by the mix."""
        knobs, problem = self.limits.knobs, self.limits.knobs.problem
        leads = (problem.payoffs(knobs.slot_levels(self.z)) - problem.value) / problem.scale
        by_mix = np.zeros((problem.size, problem.size))
        by_mix[: len(leads), problem.col_slots] = leads
        if not problem.symmetric:
            by_mix[len(leads) :, : len(leads)] = -leads.T
        return LeastSquaresObjective(knobs).jacobian(self.z), by_mix

    def stepped_to_balance(self) -> "Point":
        """After the shortest Newton step that keeps the binding limits, if that misses less."""
        turns, equal, binding = self._linearized()
        lines = np.vstack([equal, binding])
        residuals = self.residuals[~self.band.is_unplayed]
        misses = np.pad(residuals, (0, len(lines) - len(residuals)))
        by_turns, by_mix = np.split(np.linalg.lstsq(lines, -misses, 1e-7)[0], [turns.shape[1]])
        stepped = Point(self.band, self.z + turns @ by_turns, self.band.nearest(self.mix + by_mix))
        return min(self, stepped, key=lambda point: point.miss)

    def _linearized(self, active: float = _ACTIVE) -> tuple[Floats, Floats, Floats]:
        """How turns move z, and by the turns and the mix: the equations, and what binds."""
        band, limits, z = self.band, self.limits, self.z
        moves = with_sizes(limits, turning(len(z)))
        by_z, by_mix = self.slopes()
        turns, rates = moves.shape[1], np.eye(len(self.mix))
        slopes = np.hstack([by_z @ moves[: len(z)], by_mix])
        equal = np.vstack([slopes[~band.is_unplayed], np.pad(band.sides, ((0, 0), (turns, 0)))])
        at_the_value = slopes[band.is_unplayed & (self.residuals >= -active)]
        tight = limits.polytope.along(np.flatnonzero(room_left(limits, z) <= active), moves)
        held = np.vstack(
            [-rates[self.mix <= band.low + active], rates[self.mix >= band.high - active]]
        )
        binding = np.vstack(
            [
                np.pad(tight, ((0, 0), (0, len(rates)))),
                np.pad(held, ((0, 0), (turns, 0))),
                at_the_value,
            ]
        )
        return moves[: len(z)], equal, binding

    def is_stationary(self, accuracy: float = 0) -> bool:
        """Whether the equations, and the limits that bind, account for the patch's gradient."""
        from scipy.linalg import null_space
        from scipy.optimize import nnls

        turns, equal, binding = self._linearized(max(accuracy, _ACTIVE))
        gradient = np.append((self.z - self.limits.knobs.origin) @ turns, 0 * self.mix)
        free = null_space(equal, 1e-9)
        pull, lines = gradient @ free, (binding @ free).T
        lines[:, np.abs(lines).max(axis=0, initial=0) < 1e-9] = 0
        left = (
            nnls(lines, -pull, maxiter=50 * len(binding))[1] if lines.size else np.linalg.norm(pull)
        )
        allowed = max(accuracy, _MOST_UNEXPLAINED)
        return bool(left <= allowed * max(1, float(np.linalg.norm(gradient))))
