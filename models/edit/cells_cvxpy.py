"""The model of cell edits in CVXPY. Its formulas are in program.py."""

import cvxpy as cp
import numpy as np

from evenhand.models.edit.program import EditProgram
from evenhand.problems.numeric import Floats


class LeastEdit:
    def __init__(self, program: EditProgram) -> None:
        self._is_played = is_played = program.is_played
        constraints = []
        if choices := program.choices:
            kind = {"nonneg" if program.is_relaxed else "boolean": True}
            pick = cp.Variable(len(choices.steps), name="pick", **kind)
            d, cost = choices.members @ cp.multiply(choices.steps, pick), choices.costs @ pick
            constraints.append(choices.members @ pick == 1)
            objective = cost
        else:
            start, low, high = program.start, program.low, program.high
            up, down = (
                cp.Variable(len(start), name=name, bounds=[least.clip(min=0), most.clip(min=0)])
                for name, least, most in (
                    ("up", low - start, high - start),
                    ("down", start - high, start - low),
                )
            )
            up.value, down.value = up.bounds[0], down.bounds[0]
            d, cost = start + up - down, program.prices @ (up + down)
            objective = cost
            if program.minimizes_largest:
                objective = cp.Variable(name="largest", value=0)
                constraints.append(up + down <= objective)
        v = cp.Variable(name="v", value=0) if program.value is None else program.value
        excess = program.lead + program.S @ d - program.side * v
        self._targets = [excess[is_played] == 0]
        if not is_played.all():
            self._targets.append(excess[~is_played] <= -program.margin)
        for cut in program.cuts:
            waived = 0
            if len(cut.floors) > 1:
                waived = cp.Variable(len(cut.floors), name="waived", boolean=True)
                constraints.append(cp.sum(waived) <= len(cut.floors) - 1)
            constraints.append(cut.G @ d >= cut.floors - cut.slack * waived)
        if np.isfinite(program.cutoff):
            constraints.append(cost <= program.cutoff)
        self._d = d
        self.native = cp.Problem(cp.Minimize(objective), [*self._targets, *constraints])

    def changes(self) -> Floats:
        return np.asarray(self._d.value, float)

    def cost(self) -> float:
        return float(self.native.objective.value)

    def multipliers(self) -> Floats:
        """One for each strategy."""
        found = np.zeros(len(self._is_played))
        for lines, target in zip((self._is_played, ~self._is_played), self._targets, strict=False):
            found[lines] = target.dual_value
        return found
