"""How far two mixes are from an equilibrium, judged on the original matrix."""

from dataclasses import dataclass, replace

import numpy as np

from evenhand.problems.numeric import EPSILON, Floats

GAP_TOLERANCE = 1e-9


@dataclass(frozen=True, eq=False)
class Equilibrium:
    x: Floats
    y: Floats
    value: float
    gap: float  # The most that y concedes, less the least that x secures.
    holds: bool

    def times(self, size: float) -> "Equilibrium":
        """The same equilibrium, of the game whose payoffs are `size` times as large."""
        return replace(self, value=self.value * size, gap=self.gap * size)


def certify(a: Floats, x: Floats, y: Floats) -> Equilibrium:
    """The gap must be tiny beside the stakes in play, whatever the unplayed cells hold."""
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
    # A sum that cancels to its last digits says nothing but 0.
    value = float(origin + lead) if abs(origin + lead) > 4 * EPSILON * stakes else 0.0
    return Equilibrium(x, y, value, gap, bool(proven_gap <= GAP_TOLERANCE * stakes))


def as_mix(shares: Floats) -> Floats:
    shares = np.where(shares > 0, shares, 0.0)
    return shares / float(shares.sum()) if 0 < shares.sum() < np.inf else shares * np.nan
