"""How good players would mix today's game, if they kept to the band."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from evenhand.models.base import Language
from evenhand.problems.balance.band import Band
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import SIDES, PlayConstraint, Side, both_sides
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.constrained import solve_constrained
from evenhand.solvers.nash.solve import NashSolution

_DUST = 1e-8  # An interior-point solver leaves such rates on strategies that are not played.


@dataclass(frozen=True, eq=False)
class TodaysMix:
    """Each side's best mix in the band against a free opponent.

    If today's game has an equilibrium in the band, this is one.
    """

    mix: Floats
    value: float
    found_by: NashSolution

    @classmethod
    def of(cls, band: Band, languages: Sequence[Language], settings: Settings) -> "TodaysMix":
        problem = band.problem
        if settings.solver != "auto" and not registry.find(settings.solver).backends:
            settings = replace(settings, solver="auto", options={})  # It solves no LP.
        rows = _best_within(band, "row", languages, settings)
        mix = rows.equilibrium.x
        if not problem.symmetric:
            mix = np.append(mix, _best_within(band, "col", languages, settings).equilibrium.y)
        mix = band.without((mix < _DUST) & (band.low == 0)).nearest(mix)
        value = mix[problem.row_slots] @ problem.payoffs_before @ mix[problem.col_slots]
        return cls(mix, float(value), rows)


def _best_within(
    band: Band, side: Side, languages: Sequence[Language], settings: Settings
) -> NashSolution:
    problem = band.problem
    names = dict(zip(SIDES, (problem.game.rows, problem.game.cols), strict=True))
    slots = problem.row_slots if side == "row" else problem.col_slots
    bounds = [
        PlayConstraint(side, ((name, 1.0),), float(band.low[slot]), float(band.high[slot]))
        for name, slot in zip(names[side], slots, strict=True)
    ]
    allowed = both_sides(names, bounds)
    return solve_constrained(
        problem.payoffs_before, allowed, languages, replace(settings, refine=True)
    )[0]
