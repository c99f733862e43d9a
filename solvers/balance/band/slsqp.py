"""The model of models/balance/play_range.py, handed to SciPy's SLSQP with its derivatives."""

from contextlib import suppress
from typing import Any

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, minimize

from evenhand.problems.errors import TimeLimitError
from evenhand.problems.numeric import EPSILON, Floats, Mask
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.direct.scipy_ import FARTHEST, MAGNIFIED, slsqp_limits, slsqp_options

# SLSQP first takes every variable to have a curvature of 1. The mix has next to none, so its unit
# is many even play rates.
_EVEN_RATES = 30


def descend(start: Point, clock: Clock, nearest: bool, **options: Any) -> Point:
    """Return where SLSQP ends. Its variables are the limits' point, the scaled mix, and t."""
    band, knobs = start.band, start.band.limits.knobs
    count, width = len(start.mix), band.limits.polytope.width
    unit = _EVEN_RATES / count
    z, rates = slice(knobs.size), slice(width, -1)

    def point(at: Floats) -> Point:
        return Point(band, at[z], at[rates] * unit)

    def misses(at: Floats) -> Floats:
        clock.check()
        return point(at).residuals - float(at[-1])

    def slopes(at: Floats) -> Floats:
        by_z, by_mix = point(at).slopes()
        sizes = np.zeros((count, width - knobs.size))
        return np.column_stack([by_z, sizes, by_mix * unit, -np.ones(count)])

    def cost(at: Floats) -> tuple[float, Floats]:
        if nearest:
            miss = band.misses(misses(at))
            return MAGNIFIED / 2 * float(miss @ miss), MAGNIFIED * miss @ slopes(at)
        change = np.zeros(len(at))
        change[z] = at[z] - knobs.origin
        return float(change @ change) / 2, change

    sums = np.pad(band.sides, ((0, 0), (width, 1)))
    constraints: list[Any] = [
        *slsqp_limits(band.limits, count + 1),
        {"type": "eq", "fun": lambda at: sums @ at - 1 / unit, "jac": lambda _: sums},
    ]

    for one in slsqp_limits(band.rate_limits, after=1, before=width):
        constraints.append(LinearConstraint(one.A, one.lb / unit, one.ub / unit))

    def of_slots(kind: str, slots: Mask) -> dict[str, Any]:
        return {
            "type": kind,
            "fun": lambda at: -misses(at)[slots],
            "jac": lambda at: -slopes(at)[slots],
        }

    if not nearest:
        constraints.append(of_slots("eq", ~band.is_unplayed))
        if band.is_unplayed.any():
            constraints.append(of_slots("ineq", band.is_unplayed))
    iterates = [np.concatenate([band.limits.point(start.z), start.mix / unit, [0]])]
    low, high = iterates[0] - FARTHEST, iterates[0] + FARTHEST
    low[rates], high[rates] = band.low / unit, band.high / unit
    # SLSQP goes on until the misses sum to less than ftol, so that must exceed their rounding.
    ftol = 1e-14 + count * EPSILON * abs(band.problem.value) / band.problem.scale
    with suppress(TimeLimitError):  # The last point still has a mix to balance.
        found = minimize(
            cost,
            iterates[0],
            method="SLSQP",
            jac=True,
            bounds=Bounds(low, high),
            constraints=constraints,
            options=slsqp_options({"maxiter": 300, "ftol": ftol, **options}),
            callback=lambda at: iterates.append(at.copy()),
        )
        iterates.append(found.x)
    last = point(iterates[-1])
    return Point(band, last.z, band.nearest(last.mix))
