"""The least patch that balances some mix in a band, in CVXPY. band_pyomo.py has the formulas."""

from typing import Any

import cvxpy as cp
import numpy as np

from evenhand.models.balance.base_cvxpy import CvxpyBalance
from evenhand.problems.balance.band import Band
from evenhand.problems.numeric import Floats


class PlayRange(CvxpyBalance):
    def __init__(self, band: Band, z: Floats, mix: Floats, nearest: bool) -> None:
        self._band, self._w = band, cp.Variable(len(mix), name="w", value=mix)
        self._nearest = nearest
        super().__init__(band.problem)
        self.limit(band.limits, is_limited=True)
        self.move_to(z)
        if not nearest:
            self.minimize(cp.sum_squares(self.knobs() - band.limits.knobs.origin))

    def declare(self, x: cp.Variable) -> tuple[cp.Expression, list[cp.Constraint]]:
        band, problem, w = self._band, self.problem, self._w
        t, p = cp.Variable(name="t", value=0), cp.Variable(w.size, name="p", value=np.zeros(w.size))
        if band.is_convex:
            leads = (problem.payoffs_before[:, problem.mirror_cols] - problem.value) / problem.scale
            advantages = leads @ w - problem.function.unit / problem.scale * x
        else:
            signs = problem.advantages(
                np.ones(len(problem.row_slots)), np.ones(len(problem.col_slots))
            )
            advantages = cp.multiply(signs, self.residuals(x, w))
        lines = [band.low <= w, w <= band.high, band.sides @ w == 1]
        misses = advantages - t - (p if self._nearest else 0)
        lines.append(misses[~band.is_unplayed] == 0)
        if band.is_unplayed.any():
            lines.append(misses[band.is_unplayed] <= 0)
        return cp.sum_squares(p), lines

    def mix(self) -> Any:
        return self._w.value
