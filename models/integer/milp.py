"""The integer model. It picks the knobs' levels z that leave the smallest residuals p:

    minimize    t
    subject to  the linear limits on z

On a grid, knob k picks one of its levels L_ka, or else counts its steps within a range:

    z_k = Σ_a L_ka·pick_ka,   Σ_a pick_ka = 1,   pick binary
    z_k = anchor_k + spacing_k·steps_k,   low_k ≤ z_k ≤ high_k,   steps whole

A limit on changes counts the picks other than the origin, or without picks it is

    (low_k − origin)·changed_k ≤ z_k − origin ≤ (high_k − origin)·changed_k
    Σ_k changed_k ≤ most,   changed binary

Strategy i's residual is Σ_j w_j·(F_ij − v), against the other side's mix w. It is affine in z for
linear handicaps, or after linearizing. Otherwise a table holds F_ijab, the payoff when i picks its
level a and j its level b, and both_ijab = pick_ia·pick_jb is stated linearly:

    p_i = Σ_j w_j·Σ_ab (F_ijab − v)·both_ijab
    Σ_b both_ijab = pick_ia,   Σ_a both_ijab = pick_jb,   both ≥ 0

For the worst case, −t ≤ p ≤ t. A root mean square or a sum of sizes is bounded by its tangents n:

    Σ_i weight_i·share_i ≤ t,   share_i ≥ slope_ni·p_i − offset_ni·t
"""

from collections.abc import Iterator
from typing import TypeAlias

import cvxpy as cp
import numpy as np

from evenhand.models.integer.program import IntegerProgram, even_grids
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.numeric import Affine, Floats

_Named: TypeAlias = Iterator[tuple[str, cp.Constraint]]


class IntegerModel:
    def __init__(self, program: IntegerProgram) -> None:
        self._program = program
        self._z = cp.Variable(program.feasible.knobs.size, name="z")
        self._p = cp.Variable(len(program.residuals.constant), name="p")
        t = cp.Variable(name="t", nonneg=True)
        levels = self._ranges() if program.domain.levels is None else self._picks()
        named = [*levels, *self._residuals(), *self._size(t)]
        constraints = [constraint.set_label(name) for name, constraint in named]
        limits = limit_constraints(program.feasible, self._z)
        self.native = cp.Problem(cp.Minimize(t), [*limits, *constraints])

    def _picks(self) -> _Named:
        program, domain, feasible = self._program, self._program.domain, self._program.feasible
        L, sum_by_knob = domain.picked, domain.members
        pick = self._pick = cp.Variable(len(L), boolean=True, name="pick")
        yield "picked_level", self._z == sum_by_knob @ cp.multiply(L, pick)
        yield "one_pick", sum_by_knob @ pick == 1
        if program.limits_changes:
            yield "few_changes", (feasible.knobs.origin != L) @ pick <= feasible.most_changes
        if feasible.cells:
            yield "matchup_range", program.cell_ranges @ pick <= 0

    def _ranges(self) -> _Named:
        program, z, origin = self._program, self._z, self._program.feasible.knobs.origin
        low, high = program.domain.low, program.domain.high
        for anchor, spacing in even_grids(program.feasible):
            steps = cp.Variable(z.size, integer=True, name="steps")
            yield "on_grid", z == anchor + cp.multiply(spacing, steps)
        if program.limits_changes:
            changed = cp.Variable(z.size, boolean=True, name="changed")
            yield "lowest", cp.multiply(low - origin, changed) <= z - origin
            yield "highest", z - origin <= cp.multiply(high - origin, changed)
            yield "few_changes", cp.sum(changed) <= program.feasible.most_changes
            return
        if (has_low := np.isfinite(low)).any():
            yield "lowest", z[has_low] >= low[has_low]
        if (has_high := np.isfinite(high)).any():
            yield "highest", z[has_high] <= high[has_high]

    def _residuals(self) -> _Named:
        residuals, unit, p = self._program.residuals, self._program.unit, self._p
        if isinstance(residuals, Affine):
            yield "residuals", p == (residuals.constant + residuals.slopes @ self._z) / unit
        else:
            both = cp.Variable(residuals.leads.shape[1], nonneg=True, name="both")
            yield "both_picked", residuals.sums @ both == self._pick[residuals.picks]
            yield "residuals", p == (residuals.constant + residuals.leads @ both) / unit

    def _size(self, t: cp.Variable) -> _Named:
        program, tangents, p = self._program, self._program.tangents, self._p
        if tangents is None:
            yield "at_least", -t <= p
            yield "at_most", p <= t
        else:
            share = cp.Variable(p.size, nonneg=True, name="share")
            yield "shares", tangents.weights @ share <= t
            for slope, offset in zip(tangents.slopes, tangents.offsets, strict=True):
                yield "tangent", share >= cp.multiply(slope, p) - offset * t
        if np.isfinite(program.cutoff):
            yield "cutoff", t <= program.cutoff / program.unit

    def answer(self) -> tuple[Floats, Floats]:
        """Return z and p after a solve, with NaN where the solver left no value."""
        return np.full(self._z.size, self._z.value, float), np.array(self._p.value, float)
