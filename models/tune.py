"""One step of tuning: the most even patch that the surrogate sees within the trust region.

    minimize    mean_i t_i  +  Σ_k price_k·|x_k|  +  PENALTY·Σ_m excess_m
    subject to  e = edges(x)
                t_i ≥ knot_1·|e_i|,   t_i ≥ 2·knot·|e_i| − knot²  for each knot
                excess ≥ matchups(x),   excess ≥ 0
                low ≤ x ≤ high,   x_k whole where the stat has a step
                the limits, on the stats today + units·x
                low_k·changed_k ≤ x_k ≤ high_k·changed_k,   Σ_k changed_k ≤ the most changes

x is each stat's change from today, and e each strategy's win rate less ½. The tangents make t_i
nearly e_i², and keep the model linear, so that any MILP solver takes it. The prices are small, and
choose the smallest of patches that are equally even. The range of the matchups is a penalty, since
the trust region may not reach it.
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
        distance, size = cp.Variable(e.size, name="distance"), cp.Variable(x.size, name="size")
        t = cp.Variable(e.size, name="t")
        knots, i = step.knots.ravel(), np.tile(np.arange(t.size), len(step.knots))

        absolute_values = [distance >= e, distance >= -e, size >= x, size >= -x]
        first_secant = t >= cp.multiply(step.knots[0], distance)
        tangents = t[i] >= cp.multiply(2 * knots, distance[i]) - knots**2
        trust_region = [x >= step.low, x <= step.high]
        limits = limit_constraints(step.feasible, cp.multiply(-step.units, x))
        constraints = [*absolute_values, first_secant, tangents, *trust_region, *limits]
        cost = cp.sum(t) / t.size + step.prices @ size

        if step.matchups.constant.size:
            excess = cp.Variable(step.matchups.constant.size, name="excess", nonneg=True)
            matchup_range = excess >= step.matchups.constant + step.matchups.slopes @ x
            constraints.append(matchup_range)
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
