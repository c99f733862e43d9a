"""Mehrotra's predictor-corrector method on both sides' Nash LPs at once.

Rounding a degenerate game to 7 or 8 digits leaves differences near the tolerance of an LP solver,
which then stalls or fails. This method has no tolerance and no regularization: it factors the whole
Newton system, and only the certificate stops it.

With z = (x, y) and the two sides' values v, it solves

    s = K·z + E·v ≥ 0,   Eᵀ·z = 1,   z ≥ 0,   z·s = 0,   where K = [0, −A; Aᵀ, 0]

and E marks each strategy's side. So s is what each strategy loses.
"""

import numpy as np

from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import EPSILON, Floats
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.nash.certificate import certify

_MOST_ITERATIONS = 50
_SHARE_TO_BOUNDARY = 0.99


def interior_equilibrium(a: Floats, clock: Clock) -> tuple[Floats, Floats]:
    """Return mixes that pass the certificate, or raise a `SolverError`."""
    height, width = a.shape
    A = a - np.median(a)
    A /= np.abs(A).max() or 1
    K = np.block([[np.zeros((height, height)), -A], [A.T, np.zeros((width, width))]])
    E = np.repeat(np.eye(2), a.shape, axis=0)
    z, v = E @ (1 / E.sum(axis=0)), np.full(2, 2.0)  # No cell is beyond 1, so every s is above 0.
    s = K @ z + E @ v
    for _ in range(_MOST_ITERATIONS):
        clock.check()
        if certify(a, z[:height], z[height:]).holds:
            return z[:height], z[height:]
        if not z @ s > EPSILON:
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
