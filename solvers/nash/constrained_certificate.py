"""How far two mixes are from an equilibrium, when replies too must meet the constraints."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.models.nash.base import PrimalDual
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.problems.play_constraints import AllowedMixes
from evenhand.solvers.nash.certificate import GAP_TOLERANCE, Equilibrium, as_mix, certify

_ROUNDING = 16 * EPSILON


@dataclass(frozen=True, eq=False)
class ConstrainedEquilibrium(Equilibrium):
    p: Floats  # The multipliers of the rows' constraints.
    q: Floats
    rows: AllowedMixes
    cols: AllowedMixes

    @property
    def primal_dual(self) -> PrimalDual:
        return PrimalDual(self.x, self.y, self.p, self.q)

    def times(self, size: float) -> Self:
        return replace(super().times(size), p=self.p * size, q=self.q * size)


def certify_within(
    a: Floats, rows: AllowedMixes, cols: AllowedMixes, answer: PrimalDual
) -> ConstrainedEquilibrium:
    """Check that both mixes are allowed, and that the gap is tiny beside the stakes in play."""
    x, y = as_mix(answer.x), as_mix(answer.y)
    p, q = (np.where(np.isfinite(z) & (z > 0), z, 0.0) for z in (answer.p, answer.q))
    leads = a - a[x.argmax(), y.argmax()]
    earned, saved = leads @ y, -(x @ leads)
    stakes = float(x @ np.abs(leads - x @ earned) @ y)
    row_noise, col_noise = _ROUNDING * (np.abs(leads) @ y), _ROUNDING * (x @ np.abs(leads))
    row_best, col_best = (
        best_reply(earned - row_noise, rows, p),
        best_reply(saved - col_noise, cols, q),
    )
    # A mix just outside its constraints may earn more than the best reply. That offsets nothing.
    proven_gap = max(row_best - x @ earned, 0) + max(col_best - y @ saved, 0)
    holds = rows.admits(x) and cols.admits(y) and proven_gap <= GAP_TOLERANCE * stakes
    gap = max(best_reply(earned, rows, p) + best_reply(saved, cols, q), 0.0)
    return ConstrainedEquilibrium(x, y, certify(a, x, y).value, gap, bool(holds), p, q, rows, cols)


def best_reply(payoffs: Floats, allowed: AllowedMixes, multipliers: Floats) -> float:
    """Bound what any allowed mix earns, by weak duality. Any multipliers ≥ 0 will do."""
    charges = multipliers @ np.abs(allowed.matrix)
    # Multipliers far above the payoffs must not prove a bound by their rounding.
    rounding = _ROUNDING * np.maximum(charges - 16 * np.abs(payoffs).max(), 0)
    by_duality = float((payoffs - multipliers @ allowed.matrix + rounding).max())
    return min(by_duality, _best_in_box(payoffs, allowed.low, allowed.high))


def _best_in_box(payoffs: Floats, low: Floats, high: Floats) -> float:
    """Return the most that a mix within bounds earns, by filling the best strategies first."""
    order = np.argsort(-payoffs)
    is_full = low.sum() + np.cumsum((high - low)[order]) >= 1 - _ROUNDING
    last = payoffs[order[is_full.argmax()]]
    return float(last + np.where(payoffs > last, high, low) @ (payoffs - last))
