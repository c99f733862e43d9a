"""The model of cell edits in Pyomo. Its formulas are in program.py."""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.edit.program import EditProgram
from evenhand.models.sparse_pyomo import line_times
from evenhand.problems.numeric import Floats


class LeastEdit:
    def __init__(self, program: EditProgram) -> None:
        model = self.native = pyo.ConcreteModel("Cell edits")
        model.lines = pyo.ConstraintList()
        cells = range(len(program.start))
        d = model.d = pyo.Var(cells, bounds=lambda _, k: (program.low[k], program.high[k]))
        cost = _picks(model, program) if program.choices else _sizes(model, program)
        model.objective = pyo.Objective(expr=_largest(model) if program.minimizes_largest else cost)
        model.v = pyo.Var(bounds=(program.value, program.value))
        for s, (lead, side) in enumerate(zip(program.lead, program.side, strict=True)):
            excess = float(lead) + line_times(program.S, s, d) - float(side) * model.v
            model.lines.add(excess == 0 if program.is_played[s] else excess <= -program.margin)
        model.waived = pyo.VarList(domain=pyo.Binary)
        for cut in program.cuts:
            waived = [0]
            if len(cut.floors) > 1:
                waived = [model.waived.add() for _ in cut.floors]
                model.lines.add(sum(waived) <= len(waived) - 1)
            for s, floor in enumerate(cut.floors.tolist()):
                model.lines.add(line_times(cut.G, s, d) >= floor - cut.slack * waived[s])
        if np.isfinite(program.cutoff):
            model.lines.add(cost <= program.cutoff)

    def changes(self) -> Floats:
        return np.array([one.value for one in self.native.d.values()], float)

    def cost(self) -> float:
        return float(pyo.value(self.native.objective))


def _sizes(model: Any, program: EditProgram) -> Any:
    cells = range(len(program.start))
    up = model.up = pyo.Var(cells, domain=pyo.NonNegativeReals)
    down = model.down = pyo.Var(cells, domain=pyo.NonNegativeReals)
    for k, start in enumerate(program.start.tolist()):
        model.lines.add(model.d[k] == start + up[k] - down[k])
    return pyo.quicksum(
        price * (up[k] + down[k]) for k, price in enumerate(program.prices.tolist())
    )


def _largest(model: Any) -> Any:
    model.largest = pyo.Var(domain=pyo.NonNegativeReals)
    for k in model.d:
        model.lines.add(model.up[k] + model.down[k] <= model.largest)
    return model.largest


def _picks(model: Any, program: EditProgram) -> Any:
    assert program.choices
    members, steps, costs = program.choices.members, program.choices.steps, program.choices.costs
    domain = pyo.NonNegativeReals if program.is_relaxed else pyo.Binary
    pick, moves = pyo.Var(range(len(steps)), domain=domain), members.multiply(steps).tocsr()
    model.pick = pick
    for k in model.d:
        model.lines.add(line_times(members, k, pick) == 1)
        model.lines.add(line_times(moves, k, pick) == model.d[k])
    return pyo.quicksum(cost * pick[c] for c, cost in enumerate(costs.tolist()))
