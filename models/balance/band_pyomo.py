"""The least patch that balances some mix w within a band, in Pyomo:

    minimize    Σ_k (z_k − unchanged)²
    subject to  Σ_j wc_j·(F_ij(r_i, c_j) − v) = t     for each row i
                Σ_i wr_i·(v − F_ij(r_i, c_j)) = t     for each column j
                low ≤ w ≤ high,   Σ wr = Σ wc = 1,   and the limits on z

A strategy whose highest rate is 0 is never played, and has ≤ in place of =.

The weighted sum of the left sides is always 0, and so is t. It takes up the one equation that is
redundant. In a symmetric game with additive handicaps, t also takes up Σ_j w_j·c_j, which leaves a
QP. With `nearest`, the equations' squared misses are minimized instead.
"""

from typing import Any

import pyomo.environ as pyo

from evenhand.models.balance.base_pyomo import PyomoBalance
from evenhand.problems.balance.band import Band
from evenhand.problems.numeric import Floats


class PlayRange(PyomoBalance):
    def __init__(self, band: Band, z: Floats, mix: Floats, nearest: bool) -> None:
        self._band, self._start, self._nearest = band, mix.tolist(), nearest
        super().__init__(band.problem)
        self.limit(band.limits, is_limited=True)
        self.move_to(z)

    def declare(self, model: Any) -> None:
        band, knobs, slots = self._band, self._band.limits.knobs, range(self.problem.size)
        ends = list(zip(band.low.tolist(), band.high.tolist(), strict=True))
        w = model.w = pyo.Var(slots, bounds=lambda _, k: ends[k], initialize=self._start)
        z = model.z = pyo.Var(range(knobs.size), initialize=knobs.origin)
        t, p = pyo.Var(initialize=0), pyo.Var(slots, initialize=0)
        model.t, model.p, model.lines = t, p, pyo.ConstraintList()
        for side in band.sides:
            model.lines.add(sum(w[k] for k in slots if side[k]) == 1)
        for k, advantage in enumerate(self._advantages(model.x, w)):
            miss = advantage - t - (p[k] if self._nearest else 0)
            model.lines.add(miss <= 0 if band.is_unplayed[k] else miss == 0)
        sizes = p.values() if self._nearest else (level - knobs.origin for level in z.values())
        model.objective = pyo.Objective(expr=sum(size**2 for size in sizes))

    def _advantages(self, x: Any, w: Any) -> list[Any]:
        problem, is_convex = self.problem, self._band.is_convex
        leads = self.leads([0.0] * problem.size if is_convex else x)
        wr, wc = (
            [w[k] for k in slots.tolist()] for slots in (problem.row_slots, problem.col_slots)
        )
        of_rows = [pyo.sum_product(wc, row, index=range(len(wc))) for row in leads]
        if is_convex:
            slope = problem.function.unit / problem.scale
            return [lead - slope * x[i] for i, lead in enumerate(of_rows)]
        columns = [] if problem.symmetric else zip(*leads, strict=True)
        return of_rows + [-pyo.sum_product(wr, col, index=range(len(wr))) for col in columns]

    def mix(self) -> list[float]:
        return [rate.value for rate in self.native.w.values()]
