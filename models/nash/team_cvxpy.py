"""The best team in CVXPY. The gains g are a parameter, so one model answers every mix:

    maximize    Σ_i g_i·z_i
    subject to  Σ_i z_i = K,  Σ_i c_i·z_i ≤ P
                z_i ∈ {0, …, C}

A team has K slots, z_i copies of strategy i at the cost c_i each, and P points to spend.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.nash.base import DeclaredTeam
from evenhand.problems.numeric import Floats


class BestTeam(DeclaredTeam):
    def __init__(self, K: int, C: int, c: Floats, P: float) -> None:
        g = self._g = cp.Parameter(len(c), name="g")
        z = self._z = cp.Variable(len(c), name="z", integer=True, bounds=[0, C])
        self.native = cp.Problem(cp.Maximize(g @ z), [cp.sum(z) == K, c @ z <= P])

    def aim(self, g: Floats) -> None:
        self._g.value = g

    def team(self) -> Floats:
        return np.asarray(self._z.value, float)
