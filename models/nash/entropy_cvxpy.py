"""The maximum-entropy model:

    maximize    −Σ_i x_i·log x_i
    subject to  E·x = 0,  G·x ≥ 0,  Σ_i x_i = 1

x is a mix of the strategies that some equilibrium plays. E holds it to the value against the
opponent's such strategies, and G to at least the value against the others.
"""

import cvxpy as cp
import numpy as np

from evenhand.problems.numeric import Floats


class MaxEntropy:
    def __init__(self, E: Floats, G: Floats) -> None:
        size = E.shape[1]
        x = self._x = cp.Variable(size, name="x", nonneg=True, value=np.full(size, 1 / size))
        is_mix = cp.sum(x) == 1
        ties = [E @ x == 0] if len(E) else []
        guarantees = [G @ x >= 0] if len(G) else []
        self.native = cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), [is_mix, *ties, *guarantees])

    def mix(self) -> Floats:
        return np.asarray(self._x.value, float)
