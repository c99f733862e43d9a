"""The least change to the chart A that makes the target mixes x and y an equilibrium:

    minimize    Σ_ij price_ij·|R_ij − A_ij|
    subject to  (R·y)_i = v    if x_i > 0,   and otherwise ≤ v − margin
                (xᵀ·R)_j = v   if y_j > 0,   and otherwise ≥ v + margin
                low ≤ R ≤ high
                R_ij = A_ij                  for each kept cell
                R_ij + R_ji = A_ij + A_ji    in a symmetric game

R is the edited chart, and v its value, which the user may state.

With levels, each cell picks one of them, and pays its price if that changes it:

    minimize    Σ_ijl price_ij·[level_l ≠ A_ij]·pick_ijl
    subject to  the same,   R_ij = Σ_l level_l·pick_ijl,   Σ_l pick_ijl = 1,   pick binary

Many edits cost the least. The gentlest of them has the least largest change:

    minimize    largest
    subject to  the same,   |R_ij − A_ij| ≤ largest,   cost ≤ cutoff

Cuts exclude charts in which the target is not the only equilibrium.

This is the model that users get, add constraints to and export. With nothing added, the solver gets
the equivalent form of compact.py, which is faster.
"""

from collections.abc import Iterator
from typing import Any

import cvxpy as cp
import numpy as np

from evenhand.models.edit.program import EditProgram
from evenhand.problems.numeric import Floats

Named = dict[str, Any]  # Constraints by name. A name is a label in CVXPY, and in exported files.


class LeastEdit:
    def __init__(self, program: EditProgram) -> None:
        self.program, A, low, high = program, program.A, program.low, program.high
        R = self.edited = cp.Variable(A.shape, name="edited", value=A)
        v = self.value = cp.Variable(name="value", value=0)
        kept, free = program.is_kept, program.is_free
        has_low, has_high = free & np.isfinite(low), free & np.isfinite(high)

        self.constraints = equilibrium(program, R, v) | {
            "lower_bound": R[has_low] >= low[has_low],
            "upper_bound": R[has_high] <= high[has_high],
            "kept": R[kept] == A[kept],
        }
        if program.opposite is not None:
            ji = ~program.is_leading
            ij = np.unravel_index(program.opposite[ji], A.shape)
            self.constraints["symmetry"] = R[ij] + R[ji] == A[ij] + A[ji]
        self.constraints |= cuts(program, R)

        if program.levels is not None and free.any():
            objective = cost = self._price_of_picks(program.levels)
        else:
            objective = cost = self._price_of_amounts()
        if np.isfinite(program.cutoff):
            self.constraints["cutoff"] = cost <= program.cutoff
        if program.minimizes_largest:
            objective = cp.Variable(name="largest", value=0)
            self.constraints["largest_change"] = self.raised + self.lowered <= objective
        self.native = cp.Problem(cp.Minimize(objective), labeled(self.constraints))

    def _price_of_amounts(self) -> cp.Expression:
        """A change is a rise less a fall, so that its size is their sum."""
        program, zeros = self.program, np.zeros(self.program.A.shape)
        raised = self.raised = cp.Variable(zeros.shape, name="raised", nonneg=True, value=zeros)
        lowered = self.lowered = cp.Variable(zeros.shape, name="lowered", nonneg=True, value=zeros)
        self.constraints["change"] = self.edited == program.anchor + raised - lowered
        return cp.sum(cp.multiply(program.prices, raised + lowered))

    def _price_of_picks(self, levels: Floats) -> cp.Expression:
        """`pick` has a row for each cell that is free to change, and a column for each level."""
        program, free = self.program, self.program.is_free
        assert program.is_allowed is not None
        kind = {"nonneg": True} if program.is_relaxed else {"boolean": True}
        pick = cp.Variable((int(free.sum()), len(levels)), name="pick", **kind)
        self.constraints |= {
            "on_level": self.edited[free] == pick @ levels,
            "one_level": cp.sum(pick, axis=1) == 1,
            "barred_level": pick[~program.is_allowed[free]] == 0,
        }
        return cp.sum(cp.multiply(program.pick_prices, pick))

    def changes(self) -> Floats:
        """Return R − A, after a solve."""
        return self.program.paired(self.edited.value - self.program.A)


def equilibrium(program: EditProgram, R: Any, v: Any, scale: Any = 1) -> Named:
    """Return the constraints that make x and y an equilibrium of R, with the value v.

    `scale` is for a model whose R and v are that many times the chart and its value.
    """
    x, y, margin = program.x, program.y, scale * program.margin
    rows, cols = R @ y, x @ R
    constraints = {
        "played_row": rows[x > 0] == v,
        "played_col": cols[y > 0] == v,
        "unplayed_row": rows[x == 0] <= v - margin,
        "unplayed_col": cols[y == 0] >= v + margin,
    }
    if program.value is not None:
        constraints["stated_value"] = v == scale * program.value
    return constraints


def multipliers(program: EditProgram, constraints: Named) -> Floats:
    """Return the multiplier of each row's and then each column's excess, after a solve."""
    x, y = program.x, program.y
    rows, cols = np.zeros(len(x)), np.zeros(len(y))
    rows[x > 0] = constraints["played_row"].dual_value
    cols[y > 0] = -constraints["played_col"].dual_value
    if not x.all():
        rows[x == 0] = constraints["unplayed_row"].dual_value
    if not y.all():
        cols[y == 0] = constraints["unplayed_col"].dual_value
    return np.concatenate([rows, cols])


def cuts(program: EditProgram, R: Any) -> Iterator[tuple[str, cp.Constraint]]:
    """Yield the program's cuts. Where one has several entries, binaries waive all but one."""
    for number, cut in enumerate(program.cuts, 1):
        entries = cp.vec(cut.left @ R @ cut.right, order="C")
        if entries.size == 1:
            yield f"cut_{number}", entries >= cut.floor
            continue
        waived = cp.Variable(entries.size, name=f"waived_{number}", boolean=True)
        yield f"cut_{number}", entries >= cut.floor - cut.big_m * waived
        yield f"cut_{number}_holds", cp.sum(waived) <= entries.size - 1


def labeled(constraints: Named) -> list[cp.Constraint]:
    """Return the constraints that have any entries, with their names as labels."""
    return [one.set_label(name) for name, one in constraints.items() if one.size]
