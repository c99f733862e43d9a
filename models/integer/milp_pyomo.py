"""The integer model in Pyomo. Its formulas are in program.py."""

from typing import Any

import numpy as np
import pyomo.environ as pyo

from evenhand.models.integer.program import Affine, IntegerProgram
from evenhand.models.linear_pyomo import all_of, limit_constraints, times
from evenhand.problems.numeric import Floats


class PyomoInteger:
    def __init__(self, program: IntegerProgram) -> None:
        self._program, knobs = program, program.feasible.knobs
        model = self.native = pyo.ConcreteModel(f"{knobs.problem.function.name} integer balance")
        model.z = pyo.Var(range(knobs.size), initialize=knobs.origin)
        model.p = pyo.Var(range(len(program.residuals.constant)))
        model.t = pyo.Var(bounds=(0, program.cutoff / program.unit))
        model.objective = pyo.Objective(expr=model.t)
        self._limits(model)
        if program.domain.levels is None:
            self._ranges(model)
        else:
            self._picks(model)
        self._residuals(model)
        self._size(model)

    def _limits(self, model: Any) -> None:
        polytope = self._program.feasible.polytope
        model.size = pyo.Var(range(polytope.width - len(model.z)))
        model.limits = limit_constraints(polytope, [*model.z.values(), *model.size.values()])

    def _picks(self, model: Any) -> None:
        program, domain, feasible = self._program, self._program.domain, self._program.feasible
        pick = model.pick = pyo.Var(range(len(domain.picked)), domain=pyo.Binary)
        levels = times(domain.members * domain.picked, pick)
        model.picked = all_of([model.z[k] == level for k, level in enumerate(levels)])
        model.one_pick = all_of([picks == 1 for picks in times(domain.members, pick)])
        if program.limits_changes:
            changed = model.changed = pyo.Var(model.z.index_set())
            moves = times(domain.members * (domain.picked != feasible.knobs.origin), pick)
            model.moved = all_of([changed[k] == moved for k, moved in enumerate(moves)])
            model.few = pyo.Constraint(expr=pyo.quicksum(changed.values()) <= feasible.most_changes)
        model.cells = all_of([line <= 0 for line in times(program.cell_ranges, pick)])

    def _ranges(self, model: Any) -> None:
        program, z, origin = self._program, model.z, self._program.feasible.knobs.origin
        low, high = program.domain.low.tolist(), program.domain.high.tolist()
        grids = np.array(program.even_grids).tolist()
        steps = model.steps = pyo.Var(range(len(grids)), z.index_set(), domain=pyo.Integers)
        model.on_grid = all_of(
            [z[k] == grids[g][0][k] + grids[g][1][k] * steps[g, k] for g, k in steps]
        )
        if not program.limits_changes:
            for k in z:
                z[k].bounds = low[k], high[k]
            return
        changed = model.changed = pyo.Var(z.index_set(), domain=pyo.Binary)
        model.low = all_of([(low[k] - origin) * changed[k] <= z[k] - origin for k in z])
        model.high = all_of([z[k] - origin <= (high[k] - origin) * changed[k] for k in z])
        model.few = pyo.Constraint(
            expr=pyo.quicksum(changed.values()) <= program.feasible.most_changes
        )

    def _residuals(self, model: Any) -> None:
        residuals, unit = self._program.residuals, self._program.unit
        if isinstance(residuals, Affine):
            moved = times(residuals.slopes / unit, model.z)
        else:
            both = model.both = pyo.Var(range(residuals.leads.shape[1]), bounds=(0, None))
            sums = zip(times(residuals.sums, both), residuals.picks.tolist(), strict=True)
            model.pairs = all_of([total == model.pick[pick] for total, pick in sums])
            moved = times(residuals.leads / unit, both)
        constant = (residuals.constant / unit).tolist()
        model.residuals = all_of([model.p[i] == constant[i] + moved[i] for i in model.p])

    def _size(self, model: Any) -> None:
        tangents, p, t = self._program.tangents, model.p, model.t
        if tangents is None:
            model.below, model.above = (
                all_of([-t <= p[i] for i in p]),
                all_of([p[i] <= t for i in p]),
            )
            return
        share = model.share = pyo.Var(p.index_set(), bounds=(0, None))
        model.shares = pyo.Constraint(expr=times(tangents.weights[None], share)[0] <= t)
        lines = zip(tangents.slopes.tolist(), tangents.offsets.tolist(), strict=True)
        model.tangents = all_of(
            [share[i] >= slope[i] * p[i] - offset[i] * t for slope, offset in lines for i in p]
        )

    def answer(self) -> tuple[Floats, Floats]:
        z, p = ([one.value for one in some.values()] for some in (self.native.z, self.native.p))
        return np.array(z, float), np.array(p, float)
