"""How far two mixes are from an equilibrium, measured on the original matrix.

Within constraints, replies too must meet them. A *lead* is a payoff less an origin.
"""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.models.nash.base import PrimalDual
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.problems.play_constraints import AllowedMixes

GAP_TOLERANCE = 1e-9
BATCH_GAP_TOLERANCE = 1e-10
_ROUNDING = 16 * EPSILON


@dataclass(frozen=True, eq=False)
class Equilibrium:
    x: Floats
    y: Floats
    value: float
    gap: float  # The most that y concedes, less the least that x secures.
    holds: bool

    @property
    def primal_dual(self) -> PrimalDual:
        """Without constraints, each side has one that always holds, with the multiplier 0."""
        return PrimalDual(self.x, self.y, np.zeros(1), np.zeros(1))

    def times(self, size: float) -> Self:
        """Return the same equilibrium, of the game whose payoffs are `size` times as large."""
        return replace(self, value=self.value * size, gap=self.gap * size)


def certify(a: Floats, x: Floats, y: Floats) -> Equilibrium:
    """Measure the duality gap. It holds if that is tiny beside the stakes in play.

    The stakes are the mean distance of the played cells from the value, so a huge cell that nobody
    plays excuses no error.
    """
    x, y = as_mix(x), as_mix(y)
    # Measuring from a cell that is played removes any offset without losing digits.
    origin = a[x.argmax(), y.argmax()]
    leads = a - origin
    rows, cols = leads @ y, x @ leads
    lead = float(x @ rows)
    stakes = float(x @ np.abs(leads - lead) @ y)
    row_noise, col_noise = 4 * EPSILON * (np.abs(leads) @ y), 4 * EPSILON * (x @ np.abs(leads))
    proven_gap = (rows - row_noise).max() - (cols + col_noise).min()
    gap = max(float(rows.max() - cols.min()), 0.0)
    # A value that is within rounding of 0 is 0.
    value = float(origin + lead) if abs(origin + lead) > 4 * EPSILON * stakes else 0.0
    return Equilibrium(x, y, value, gap, bool(proven_gap <= GAP_TOLERANCE * stakes))


def as_mix(shares: Floats) -> Floats:
    shares = np.where(shares > 0, shares, 0.0)
    return shares / float(shares.sum()) if 0 < shares.sum() < np.inf else shares * np.nan


def against_cols(games: Floats, y: Floats) -> Floats:
    """Return what each row earns against the columns' mixes."""
    return np.asarray(np.einsum("ijg,jg->ig", games, y))


def against_rows(games: Floats, x: Floats) -> Floats:
    """Return what each column concedes to the rows' mixes."""
    return np.asarray(np.einsum("ijg,ig->jg", games, x))


def is_equilibrium(games: Floats, x: Floats, y: Floats, tolerance: float) -> Mask:
    """For each of `games[:, :, g]`, whether the gap is tiny beside the cells that are played."""
    sizes = np.abs(games)
    row_sizes, col_sizes = against_cols(sizes, y), against_rows(sizes, x)
    conceded = (against_cols(games, y) - 8 * EPSILON * row_sizes).max(axis=0)
    secured = (against_rows(games, x) + 8 * EPSILON * col_sizes).min(axis=0)
    return np.asarray(conceded - secured <= tolerance * (x * row_sizes).sum(axis=0))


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
    row_best = best_reply(earned - row_noise, rows, p)
    col_best = best_reply(saved - col_noise, cols, q)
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
