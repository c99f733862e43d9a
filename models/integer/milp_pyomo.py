"""The integer model in Pyomo. Its formulas are in program.py."""

from typing import Any

import numpy as np
import pyomo.environ as pyo
from scipy.sparse import csr_array

from evenhand.models.integer.program import Affine, IntegerProgram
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
        bodies = _times(polytope.matrix, [*model.z.values(), *model.size.values()])
        lines = list(zip(bodies, polytope.bound.tolist(), strict=True))
        model.limits = _all(
            [lines[n][0] == lines[n][1] for n in np.flatnonzero(polytope.equal)]
            + [lines[n][0] <= lines[n][1] for n in np.flatnonzero(polytope.open)]
        )

    def _picks(self, model: Any) -> None:
        program, domain, feasible = self._program, self._program.domain, self._program.feasible
        pick = model.pick = pyo.Var(range(len(domain.picked)), domain=pyo.Binary)
        levels = _times(domain.members * domain.picked, pick)
        model.picked = _all([model.z[k] == level for k, level in enumerate(levels)])
        model.one_pick = _all([picks == 1 for picks in _times(domain.members, pick)])
        if program.limits_changes:
            changed = model.changed = pyo.Var(model.z.index_set())
            moves = _times(domain.members * (domain.picked != feasible.knobs.origin), pick)
            model.moved = _all([changed[k] == moved for k, moved in enumerate(moves)])
            model.few = pyo.Constraint(expr=pyo.quicksum(changed.values()) <= feasible.most_changes)
        model.cells = _all([line <= 0 for line in _times(program.cell_ranges, pick)])

    def _ranges(self, model: Any) -> None:
        program, z, origin = self._program, model.z, self._program.feasible.knobs.origin
        low, high = program.domain.low.tolist(), program.domain.high.tolist()
        grids = np.array(program.even_grids).tolist()
        steps = model.steps = pyo.Var(range(len(grids)), z.index_set(), domain=pyo.Integers)
        model.on_grid = _all(
            [z[k] == grids[g][0][k] + grids[g][1][k] * steps[g, k] for g, k in steps]
        )
        if not program.limits_changes:
            for k in z:
                z[k].bounds = low[k], high[k]
            return
        changed = model.changed = pyo.Var(z.index_set(), domain=pyo.Binary)
        model.low = _all([(low[k] - origin) * changed[k] <= z[k] - origin for k in z])
        model.high = _all([z[k] - origin <= (high[k] - origin) * changed[k] for k in z])
        model.few = pyo.Constraint(
            expr=pyo.quicksum(changed.values()) <= program.feasible.most_changes
        )

    def _residuals(self, model: Any) -> None:
        residuals, unit = self._program.residuals, self._program.unit
        if isinstance(residuals, Affine):
            moved = _times(residuals.slopes / unit, model.z)
        else:
            both = model.both = pyo.Var(range(residuals.leads.shape[1]), bounds=(0, None))
            sums = zip(_times(residuals.sums, both), residuals.picks.tolist(), strict=True)
            model.pairs = _all([total == model.pick[pick] for total, pick in sums])
            moved = _times(residuals.leads / unit, both)
        constant = (residuals.constant / unit).tolist()
        model.residuals = _all([model.p[i] == constant[i] + moved[i] for i in model.p])

    def _size(self, model: Any) -> None:
        tangents, p, t = self._program.tangents, model.p, model.t
        if tangents is None:
            model.below, model.above = _all([-t <= p[i] for i in p]), _all([p[i] <= t for i in p])
            return
        share = model.share = pyo.Var(p.index_set(), bounds=(0, None))
        model.shares = pyo.Constraint(expr=_times(tangents.weights[None], share)[0] <= t)
        lines = zip(tangents.slopes.tolist(), tangents.offsets.tolist(), strict=True)
        model.tangents = _all(
            [share[i] >= slope[i] * p[i] - offset[i] * t for slope, offset in lines for i in p]
        )

    def answer(self) -> tuple[Floats, Floats]:
        z, p = ([one.value for one in some.values()] for some in (self.native.z, self.native.p))
        return np.array(z, float), np.array(p, float)


def _times(matrix: Any, variables: Any) -> list[Any]:
    """matrix·variables, as one expression a line."""
    sparse = csr_array(matrix)
    numbers, columns, first = sparse.data.tolist(), sparse.indices.tolist(), sparse.indptr
    return [
        pyo.quicksum(numbers[n] * variables[columns[n]] for n in range(first[i], first[i + 1]))
        for i in range(sparse.shape[0])
    ]


def _all(relations: list[Any]) -> Any:
    return pyo.Constraint(range(len(relations)), rule=dict(enumerate(relations)))
