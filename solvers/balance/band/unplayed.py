"""A band from 0: who good players would leave unplayed, and whether a patch beats today's game."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evenhand.models.balance.catalog import PLAY_RANGE
from evenhand.models.base import Language
from evenhand.problems.balance.band import Band
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.numeric import Floats
from evenhand.problems.play_constraints import SIDES, PlayConstraint, Side, both_sides
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.band.point import Point
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.diagnostics.binding import tight_limits
from evenhand.solvers.balance.direct.least_change import feasible_fraction, least_offsets
from evenhand.solvers.limits.projection import projected
from evenhand.solvers.nash.constrained import solve_constrained
from evenhand.solvers.nash.solve import NashSolution

_DUST = 1e-8  # An interior-point solver leaves such rates on strategies that are not played.


@dataclass(frozen=True, eq=False)
class BestMix:
    """Each side's best mix in the band against a free opponent, at some handicaps.

    If the game has an equilibrium in the band at those handicaps, this is one.
    """

    point: Point
    value: float
    found_by: NashSolution

    @classmethod
    def at(cls, band: Band, z: Floats, languages: Sequence[Language], settings: Settings) -> Self:
        problem = band.problem
        chart = problem.payoffs(band.limits.knobs.slot_levels(z))
        if settings.solver != "auto" and not registry.find(settings.solver).backends:
            settings = replace(settings, solver="auto", options={})  # It solves no LP.
        rows = _best_within(band, chart, "row", languages, settings)
        mix = rows.equilibrium.x
        if not problem.symmetric:
            cols = _best_within(band, chart, "col", languages, settings)
            mix = np.append(mix, cols.equilibrium.y)
        mix = band.without((mix < _DUST) & (band.low == 0)).nearest(mix)
        value = mix[problem.row_slots] @ chart @ mix[problem.col_slots]
        return cls(Point(band, z, mix), float(value), rows)


def without_patch(band: Band, today: BestMix) -> Solution | None:
    """Return today's game, if it meets the limits and has an equilibrium in the band."""
    point, solver = replace(today.point, band=band), today.found_by.solver
    solution = Solution(point.limits.knobs, point.z, solver, PLAY_RANGE)
    if not solution.certificate.holds or point.violation > LIMIT_TOLERANCE:
        return None
    solution.status, solution.is_proved_best = "balanced", True
    solution.modeler = today.found_by.language
    solution.notes.append(
        f"Today's game needs no patch: {solver} found an equilibrium of it in the band."
    )
    return solution


def closest_with_unplayed(
    nearest: Point, solver: str, today: BestMix, languages: Sequence[Language], settings: Settings
) -> Solution:
    """Return the nearest handicaps at their best mix, or today's game if it is as near to balance.

    Nearness is the edge of the strongest strategy. An ordinary balance at a fixed mix would buff
    the unplayed strategies towards the value.
    """
    band = nearest.band
    if (z := projected(nearest.limits, nearest.z)) is None:
        raise SolverError(f"The answer of {solver} violates the limits. Try another solver.")
    point = BestMix.at(band, least_offsets(nearest.limits, z), languages, settings).point
    point, unchanged = _without_idle_buffs(point), replace(today.point, band=band)
    is_allowed = unchanged.violation <= LIMIT_TOLERANCE
    if is_allowed and unchanged.residuals.max() <= point.residuals.max():
        point, solver = unchanged, today.found_by.solver
    solution = Solution(point.limits.knobs, point.z, solver, PLAY_RANGE, status="closest")
    solution.binding = tight_limits(point.limits, point.z)
    solution.notes.append(
        f"This is the nearest that {solver} came to balance in the band. Others might be nearer."
    )
    return solution


def _without_idle_buffs(point: Point) -> Point:
    """Take back the buffs of unplayed strategies, as far as the limits allow."""
    knobs, z = point.limits.knobs, point.z.copy()
    if not knobs.are_elements:
        for slot in np.flatnonzero((point.mix == 0) & (z < knobs.origin)):
            step = np.where(np.arange(len(z)) == slot, knobs.origin - z, 0)
            z += step * feasible_fraction(point.limits, z, step)
    return replace(point, z=z)


def _best_within(
    band: Band, chart: Floats, side: Side, languages: Sequence[Language], settings: Settings
) -> NashSolution:
    problem = band.problem
    names = dict(zip(SIDES, (problem.game.rows, problem.game.cols), strict=True))
    slots = problem.row_slots if side == "row" else problem.col_slots
    bounds = [
        PlayConstraint(side, ((name, 1.0),), float(band.low[slot]), float(band.high[slot]))
        for name, slot in zip(names[side], slots, strict=True)
    ]
    allowed = both_sides(names, bounds)
    return solve_constrained(chart, allowed, languages, replace(settings, refine=True))
