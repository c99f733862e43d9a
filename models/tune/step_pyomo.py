"""One step of tuning in Pyomo. Its formulas are in base.py."""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.linear_pyomo import all_of, limit_constraints, times
from evenhand.models.tune.base import PENALTY, DeclaredStep
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.step import Affine, TuningStep


class Step(DeclaredStep):
    def __init__(self, step: TuningStep) -> None:
        model = self.native = pyo.ConcreteModel("tuning step")
        low, high, knots = step.low.tolist(), step.high.tolist(), step.knots.tolist()
        x = model.x = pyo.Var(
            range(len(low)),
            domain=lambda _, k: pyo.Integers if step.is_whole[k] else pyo.Reals,
            bounds=lambda _, k: (low[k], high[k]),
        )
        size = model.change = pyo.Var(x.index_set())
        model.changes = all_of([size[k] >= sign * x[k] for k in x for sign in (1, -1)])
        e, matchups = _along(step.edges, x), _along(step.matchups, x)
        distance, t = model.distance, model.t = pyo.Var(range(len(e))), pyo.Var(range(len(e)))
        model.distances = all_of([distance[i] >= sign * e[i] for i in t for sign in (1, -1)])
        model.tangents = all_of(
            [t[i] >= knots[0][i] * distance[i] for i in t]
            + [t[i] >= 2 * knot[i] * distance[i] - knot[i] ** 2 for knot in knots for i in t]
        )
        excess = model.excess = pyo.Var(range(len(matchups)), bounds=(0, None))
        model.matchups = all_of([excess[m] >= matchups[m] for m in excess])
        model.size = pyo.Var(range(step.feasible.polytope.width - len(x)))
        levels = times(np.diag(-step.units), x)
        model.limits = limit_constraints(step.feasible.polytope, [*levels, *model.size.values()])
        if step.limits_changes:
            turned = model.turned = pyo.Var(x.index_set(), domain=pyo.Binary)
            model.few = all_of(
                [x[k] >= low[k] * turned[k] for k in x]
                + [x[k] <= high[k] * turned[k] for k in x]
                + [pyo.quicksum(turned.values()) <= step.feasible.most_changes]
            )
        model.objective = pyo.Objective(
            expr=pyo.quicksum(t.values()) / len(t)
            + times(step.prices[None], size)[0]
            + PENALTY * pyo.quicksum(excess.values())
        )

    def changes(self) -> Floats:
        return np.array([one.value for one in self.native.x.values()], float)


def _along(line: Affine, x: Any) -> list[Any]:
    return [a + b for a, b in zip(line.constant.tolist(), times(line.slopes, x), strict=True)]
