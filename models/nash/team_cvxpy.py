"""The best team against a mix, on which strategy i gains g_i:

    maximize    Σ_i g_i·z_i
    subject to  Σ_i z_i = K,  Σ_i c_i·z_i ≤ P
                z_i ∈ {0, …, C}

A team has K slots, z_i copies of strategy i at the cost c_i each, and P points to spend.

A solver's tolerance can pass a team that overspends by a millionth. The exact budget writes c and P
in digits of base B, and adds them up as on paper, with a whole carry k_d out of each digit d:

    Σ_i c_di·z_i + k_(d−1) ≤ P_d + B·k_d
"""

import cvxpy as cp
import numpy as np

from evenhand.problems.numeric import Floats, Ints


class BestTeam:
    def __init__(self, g: Floats, K: int, C: int, c: Floats, P: float) -> None:
        z = self._z = cp.Variable(len(c), name="z", integer=True, bounds=[0, C])
        slots, budget = cp.sum(z) == K, c @ z <= P
        self.native = cp.Problem(cp.Maximize(g @ z), [slots, budget])

    def add_exact_budget(self, c: Ints, P: Ints, B: int) -> None:
        """State the budget again, in digits of base B."""
        k = cp.Variable(len(P) - 1, name="carry", integer=True, bounds=[0, np.inf])
        budget = c @ self._z + cp.hstack([0, k]) <= P + B * cp.hstack([k, 0])
        self.native = cp.Problem(self.native.objective, [*self.native.constraints, budget])

    def team(self) -> Floats:
        return np.asarray(self._z.value, float)
