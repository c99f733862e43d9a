"""How low and how high the limits let the mean of Hazard's costs go, as two LPs in CVXPY:

    minimize    mean(z)        or        maximize    min(mean(z), cap)
    subject to  the limits on z,   and if balance is asked for,   every residual = 0

The residuals are linear in the costs. The cap keeps the second LP bounded.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.base import ModelSpec
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.balance.knobs import BalanceLimits

COST_SCALE = ModelSpec("cost-scale", "the LP for the scale of costs")


class CostScale:
    def __init__(self, feasible: BalanceLimits, balanced: bool, cap: float) -> None:
        knobs, problem = feasible.knobs, feasible.knobs.problem
        z = cp.Variable(knobs.size, name="z")
        constraints = limit_constraints(feasible, z)
        if balanced:
            zero = knobs.slot_levels(np.zeros(knobs.size))
            slopes = problem.jacobian(zero) @ knobs.matrix
            residuals = problem.residuals(zero) + slopes @ z
            constraints.append((residuals == 0).set_label("balanced"))
        self.lowest = cp.Problem(cp.Minimize(cp.mean(z)), constraints)
        self.highest = cp.Problem(cp.Maximize(cp.minimum(cp.mean(z), cap)), constraints)
