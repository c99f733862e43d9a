"""The maximum-entropy model in CVXPY:

    maximize    −Σ_i x_i·log x_i
    subject to  E·x = 0,  G·x ≥ 0,  Σ_i x_i = 1

x is a mix of the strategies that some equilibrium plays. E holds it to the value against the
opponent's such strategies, and G to at least the value against the others.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import DeclaredEntropy
from evenhand.problems.numeric import Floats


class MaxEntropy(DeclaredEntropy):
    def __init__(self, E: Floats, G: Floats) -> None:
        size = E.shape[1]
        x = self._x = cp.Variable(size, name="x", nonneg=True)
        x.value = np.full(size, 1 / size)
        constraints = [cp.sum(x) == 1]
        if len(E):
            constraints.append(E @ x == 0)
        if len(G):
            constraints.append(G @ x >= 0)
        self.native = cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), constraints)

    def mix(self) -> Floats:
        return np.asarray(self._x.value, float)
