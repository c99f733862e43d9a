"""One step of tuning in CVXPY. Its formulas are in base.py."""

import cvxpy as cp
import numpy as np

from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.models.tune.base import PENALTY, DeclaredStep
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.step import TuningStep


class Step(DeclaredStep):
    def __init__(self, step: TuningStep) -> None:
        whole = np.nonzero(step.is_whole) if step.is_whole.any() else False
        x = self._x = cp.Variable(len(step.units), name="x", integer=whole)
        distance = cp.Variable(len(step.edges.constant), name="distance")
        t = cp.Variable(distance.size, name="t")
        size = cp.Variable(x.size, name="size")
        e = step.edges.constant + step.edges.slopes @ x
        knots, each = step.knots.ravel(), np.tile(np.arange(t.size), len(step.knots))
        constraints = [
            *(distance >= e, distance >= -e, size >= x, size >= -x),
            t >= cp.multiply(step.knots[0], distance),
            t[each] >= cp.multiply(2 * knots, distance[each]) - knots**2,
            *(x >= step.low, x <= step.high),
            *limit_constraints(step.feasible, cp.multiply(-step.units, x)),
        ]
        cost = cp.sum(t) / t.size + step.prices @ size
        if step.matchups.constant.size:
            excess = cp.Variable(step.matchups.constant.size, name="excess", nonneg=True)
            constraints.append(excess >= step.matchups.constant + step.matchups.slopes @ x)
            cost += PENALTY * cp.sum(excess)
        if step.limits_changes:
            turned = cp.Variable(x.size, name="turned", boolean=True)
            constraints += [
                x >= cp.multiply(step.low, turned),
                x <= cp.multiply(step.high, turned),
                cp.sum(turned) <= step.feasible.most_changes,
            ]
        self.native = cp.Problem(cp.Minimize(cost), constraints)

    def changes(self) -> Floats:
        return np.asarray(self._x.value, float)
