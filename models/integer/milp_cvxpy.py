"""The integer model in CVXPY. Its formulas are in program.py."""

from collections.abc import Iterator

import cvxpy as cp
import numpy as np

from evenhand.models.integer.program import Affine, IntegerProgram
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.numeric import Floats


class CvxpyInteger:
    def __init__(self, program: IntegerProgram) -> None:
        self._program = program
        self._z = cp.Variable(program.feasible.knobs.size, name="z")
        self._p = cp.Variable(len(program.residuals.constant), name="p")
        t = cp.Variable(name="t", nonneg=True)
        constraints = [
            *limit_constraints(program.feasible, self._z),
            *(self._ranges() if program.domain.levels is None else self._picks()),
            *self._residuals(),
            *self._size(t),
        ]
        self.native = cp.Problem(cp.Minimize(t), constraints)

    def _picks(self) -> Iterator[cp.Constraint]:
        program, domain, feasible = self._program, self._program.domain, self._program.feasible
        pick = self._pick = cp.Variable(len(domain.picked), boolean=True, name="pick")
        yield self._z == domain.members @ cp.multiply(domain.picked, pick)
        yield domain.members @ pick == 1
        if program.limits_changes:
            yield (domain.picked != feasible.knobs.origin) @ pick <= feasible.most_changes
        if feasible.cells:
            yield program.cell_ranges @ pick <= 0

    def _ranges(self) -> Iterator[cp.Constraint]:
        program, z, origin = self._program, self._z, self._program.feasible.knobs.origin
        low, high = program.domain.low, program.domain.high
        for anchor, spacing in program.even_grids:
            steps = cp.Variable(z.size, integer=True, name="steps")
            yield z == anchor + cp.multiply(spacing, steps)
        if program.limits_changes:
            changed = cp.Variable(z.size, boolean=True, name="changed")
            yield cp.multiply(low - origin, changed) <= z - origin
            yield z - origin <= cp.multiply(high - origin, changed)
            yield cp.sum(changed) <= program.feasible.most_changes
            return
        for sign, end in ((-1, low), (1, high)):
            if (finite := np.isfinite(end)).any():
                yield sign * z[finite] <= sign * end[finite]

    def _residuals(self) -> Iterator[cp.Constraint]:
        residuals, unit, p = self._program.residuals, self._program.unit, self._p
        if isinstance(residuals, Affine):
            yield p == (residuals.constant + residuals.slopes @ self._z) / unit
        else:
            both = cp.Variable(residuals.leads.shape[1], nonneg=True, name="both")
            yield residuals.sums @ both == self._pick[residuals.picks]
            yield p == (residuals.constant + residuals.leads @ both) / unit

    def _size(self, t: cp.Variable) -> Iterator[cp.Constraint]:
        program, tangents, p = self._program, self._program.tangents, self._p
        if tangents is None:
            yield from (-t <= p, p <= t)
        else:
            share = cp.Variable(p.size, nonneg=True, name="share")
            yield tangents.weights @ share <= t
            for slope, offset in zip(tangents.slopes, tangents.offsets, strict=True):
                yield share >= cp.multiply(slope, p) - offset * t
        if np.isfinite(program.cutoff):
            yield t <= program.cutoff / program.unit

    def answer(self) -> tuple[Floats, Floats]:
        return np.full(self._z.size, self._z.value, float), np.array(self._p.value, float)
