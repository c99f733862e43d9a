"""Mehrotra's predictor-corrector method on both sides' Nash LPs at once.

Rounding a degenerate game to 7 or 8 digits leaves differences near the tolerance of an LP solver,
which then stalls or fails. This method has no tolerance and no regularization: it factors the whole
Newton system, and only the certificate stops it.

The mixes x and y must meet G·x ≤ 0 and H·y ≤ 0, whose multipliers are p and q. With
z = (x, y, p, q) and the two sides' values v, it solves

    s = K·z + E·v ≥ 0,   Eᵀ·z = 1,   z ≥ 0,   z·s = 0,   where K = [0, −A, Gᵀ, 0; Aᵀ, 0, 0, Hᵀ;
                                                                    −G, 0, 0, 0; 0, −H, 0, 0]

and E marks each strategy's side. So s is what each strategy loses, and each constraint's slack.
"""

from collections.abc import Iterator

import numpy as np

from evenhand.models.nash.base import PrimalDual
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.backends.settings import NEAR, Clock

_MOST_ITERATIONS = 50
_SHARE_TO_BOUNDARY = 0.99


def interior_iterates(
    a: Floats, G: Floats, H: Floats, clock: Clock, near: PrimalDual | None = None
) -> Iterator[PrimalDual]:
    """Yield the iterates, for the caller to certify. Raise a `SolverError` when they run out.

    They start from just inside the answer `near`, or else from even mixes.
    """
    sizes = (*a.shape, len(G), len(H))
    x, y, p, q = np.split(np.arange(sum(sizes)), np.cumsum(sizes)[:-1])
    leads = a - np.median(a)
    unit = np.abs(leads).max() or 1
    K, E = np.zeros((sum(sizes), sum(sizes))), np.zeros((sum(sizes), 2))
    K[np.ix_(y, x)], K[np.ix_(x, p)], K[np.ix_(y, q)] = leads.T / unit, G.T, H.T
    K -= K.T
    E[x, 0] = E[y, 1] = 1
    z, margin = np.repeat(1 / np.maximum(sizes, 1), sizes), 1.0
    if near is not None:
        z, margin = (
            NEAR * z + (1 - NEAR) * np.r_[near.x, near.y, near.p / unit, near.q / unit],
            NEAR,
        )
    v = margin - np.array([(K @ z)[side].min() for side in (x, y)])
    s = np.maximum(K @ z + E @ v, margin)
    for _ in range(_MOST_ITERATIONS):
        clock.check()
        yield PrimalDual(z[x], z[y], z[p] * unit, z[q] * unit)
        if not z @ s > EPSILON**1.5:
            break
        z, v, s = _step(K, E, z, v, s)
    raise SolverError("The interior-point method found no certified equilibrium.")


def _step(K: Floats, E: Floats, z: Floats, v: Floats, s: Floats) -> tuple[Floats, Floats, Floats]:
    from scipy.linalg.lapack import dgetrf, dgetrs  # These don't warn of a singular matrix.

    lu, pivots, _ = dgetrf(np.block([[K + np.diag(s / z), E], [E.T, np.zeros((2, 2))]]))

    def toward(products: Floats) -> tuple[Floats, Floats, Floats, float]:
        """Return the Newton direction to z·s = `products`, and a length that keeps both above 0."""
        change = dgetrs(lu, pivots, np.r_[products / z - K @ z - E @ v, 1 - z @ E])[0]
        dz, dv = change[:-2], change[-2:]
        ds = (products - s * dz) / z - s
        steepest = max((-dz / z).max(), (-ds / s).max())
        return dz, dv, ds, 1 / max(steepest / _SHARE_TO_BOUNDARY, 1)

    dz, dv, ds, length = toward(np.zeros(len(z)))
    centering = ((z + length * dz) @ (s + length * ds) / (z @ s)) ** 3
    dz, dv, ds, length = toward(centering * (z @ s) / len(z) - dz * ds)
    return z + length * dz, v + length * dv, s + length * ds
