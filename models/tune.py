"""One step of tuning: the most even patch that the surrogate sees within the trust region.

    minimize    mean_i t_i  +  Σ_k price_k·|x_k|  +  PENALTY·Σ_m excess_m
    subject to  miss ≥ |edges(x)| − aim,   miss ≥ 0
                t_i ≥ knot_1·miss_i,   t_i ≥ 2·knot·miss_i − knot²  for each knot
                excess ≥ matchups(x),   excess ≥ challengers(x),   excess ≥ 0
                low ≤ x ≤ high,   x_k whole where the stat has a step
                the limits, on the stats today + units·x
                low_k·changed_k ≤ x_k ≤ high_k·changed_k,   Σ_k changed_k ≤ the most changes

x is each stat's change from today, and an edge is a strategy's win rate less ½. The tangents make
t_i nearly miss_i², and keep the model linear, so that any MILP solver takes it. The prices choose
the smallest of patches that are about equally even. The range of the matchups and the ceiling on
the challengers are elastic constraints, since the trust region may not reach them.
"""

import cvxpy as cp
import numpy as np

from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.step import TuningStep

PENALTY = 1000


class StepModel:
    def __init__(self, step: TuningStep) -> None:
        whole = np.nonzero(step.is_whole) if step.is_whole.any() else False
        x = self._x = cp.Variable(len(step.units), name="x", integer=whole)
        e = step.edges.constant + step.edges.slopes @ x
        miss = cp.Variable(e.size, name="miss", nonneg=True)
        size = cp.Variable(x.size, name="size")
        t = cp.Variable(e.size, name="t")
        knots, i = step.knots.ravel(), np.tile(np.arange(t.size), len(step.knots))

        absolute_values = [miss >= e - step.aim, miss >= -e - step.aim, size >= x, size >= -x]
        first_secant = t >= cp.multiply(step.knots[0], miss)
        tangents = t[i] >= cp.multiply(2 * knots, miss[i]) - knots**2
        trust_region = [x >= step.low, x <= step.high]
        limits = limit_constraints(step.feasible, cp.multiply(-step.units, x))
        constraints = [*absolute_values, first_secant, tangents, *trust_region, *limits]
        cost = cp.sum(t) / t.size + step.prices @ size

        for name, rows in (("matchup", step.matchups), ("challenger", step.challengers)):
            if rows is not None and rows.constant.size:
                excess = cp.Variable(rows.constant.size, name=f"{name}_excess", nonneg=True)
                constraints.append(excess >= rows.constant + rows.slopes @ x)
                cost += PENALTY * cp.sum(excess)
        if step.limits_changes:
            changed = cp.Variable(x.size, name="changed", boolean=True)
            switches = [x >= cp.multiply(step.low, changed), x <= cp.multiply(step.high, changed)]
            few_changes = cp.sum(changed) <= step.feasible.most_changes
            constraints += [*switches, few_changes]
        self.native = cp.Problem(cp.Minimize(cost), constraints)

    def changes(self) -> Floats:
        """Return x, after a solve."""
        return np.asarray(self._x.value, float)
