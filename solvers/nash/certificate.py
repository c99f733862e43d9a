"""How far two mixes are from an equilibrium, measured on the original matrix."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.problems.numeric import EPSILON, Floats, Mask

GAP_TOLERANCE = 1e-9
BATCH_GAP_TOLERANCE = 1e-10


@dataclass(frozen=True, eq=False)
class Equilibrium:
    x: Floats
    y: Floats
    value: float
    gap: float  # The most that y concedes, less the least that x secures.
    holds: bool

    def times(self, size: float) -> Self:
        """Return the same equilibrium, of the game whose payoffs are `size` times as large."""
        return replace(self, value=self.value * size, gap=self.gap * size)


def certify(a: Floats, x: Floats, y: Floats) -> Equilibrium:
    """Measure the duality gap. It holds if that is tiny beside the stakes in play.

    The stakes are the mean distance of the played cells from the value, so a huge cell that nobody
    plays excuses no error. Here and in the other certificates, a *lead* is a payoff less an origin.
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
