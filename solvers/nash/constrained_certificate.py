"""How far two mixes are from an equilibrium, when replies too must meet the constraints."""

from dataclasses import dataclass

import numpy as np

from evenhand.models.nash.base import PricedMixes
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.problems.play_constraints import AllowedMixes
from evenhand.solvers.nash.certificate import GAP_TOLERANCE, Equilibrium, as_mix, certify

_ROUNDING = 16 * EPSILON


@dataclass(frozen=True, eq=False)
class ConstrainedEquilibrium(Equilibrium):
    p: Floats  # The multipliers of the rows' lines.
    q: Floats

    @property
    def priced(self) -> PricedMixes:
        return PricedMixes(self.x, self.y, self.p, self.q)


def certify_within(
    a: Floats, rows: AllowedMixes, cols: AllowedMixes, answer: PricedMixes
) -> ConstrainedEquilibrium:
    """Both mixes must be allowed, and the gap must be tiny beside the stakes in play."""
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
    return ConstrainedEquilibrium(x, y, certify(a, x, y).value, gap, bool(holds), p, q)


def best_reply(payoffs: Floats, allowed: AllowedMixes, prices: Floats) -> float:
    """A bound on what any allowed mix earns. It is valid whatever the prices, if they are ≥ 0."""
    charges = prices @ np.abs(allowed.lines)
    # Prices far above the payoffs must not prove a bound by their rounding.
    rounding = _ROUNDING * np.maximum(charges - 16 * np.abs(payoffs).max(), 0)
    by_prices = float((payoffs - prices @ allowed.lines + rounding).max())
    return min(by_prices, _best_in_box(payoffs, allowed.low, allowed.high))


def _best_in_box(payoffs: Floats, low: Floats, high: Floats) -> float:
    """Fill the best strategies first, and measure from the last one that the mix reaches."""
    order = np.argsort(-payoffs)
    is_full = low.sum() + np.cumsum((high - low)[order]) >= 1 - _ROUNDING
    last = payoffs[order[is_full.argmax()]]
    return float(last + np.where(payoffs > last, high, low) @ (payoffs - last))
