"""Which integer model states a problem: an exact one where there is one, or one near a point."""

from dataclasses import replace

import numpy as np

from evenhand.models.integer.program import (
    Domain,
    IntegerProgram,
    PairTables,
    Tangents,
    even_grids,
)
from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.limits.constraints import LinearConstraint
from evenhand.problems.numeric import Affine, Floats
from evenhand.solvers.balance.core.objectives import (
    Objective,
    PotentialObjective,
    WorstCaseObjective,
)
from evenhand.solvers.limits.grid import Grid

_UNIT = 0.01  # Of the payoff scale, which is about the size of the residuals that steps leave.
_FAR = 30.0  # In levels, for knobs that have no bounds.
_FLAT = 1e-10  # A share of the largest curvature.


def obstacle_to_exactness(feasible: BalanceLimits, most_entries: int) -> str | None:
    """Return why no MILP has the true residuals at every feasible point, and the remedy."""
    knobs, function = feasible.knobs, feasible.knobs.problem.function
    if function.is_linear:
        # Hazard's residuals shrink with its costs, so an open grid would just give the least.
        needs_bounds = feasible.most_changes < knobs.size or function.pays_in_costs
        if needs_bounds and not np.isfinite(feasible.box).all():
            return "some handicaps have no bounds. Give each a lowest and a highest"
        return None
    if not feasible.grids:
        return f"{function.name} handicaps are not linear. Give them a step and bounds"
    if knobs.counts is not None:
        return f"{function.name} handicaps of elements are not linear. Leave the elements out"
    grid = Grid.around(feasible, knobs.unchanged)
    if not grid.whole.all():
        return "the grid is open or very fine. Bound each handicap to at most 200 steps"
    if (entries := PairTables.entries(knobs, grid.allowed)) > most_entries:
        return f"its tables would hold {entries:,} payoffs. Take larger steps, or narrower bounds"
    return None


def exact(objective: Objective, feasible: BalanceLimits, known: list[Floats]) -> IntegerProgram:
    """Return the exact program, for limits that have no `obstacle_to_exactness`.

    Its tangents to least squares are exact at the `known` points.
    """
    knobs = feasible.knobs
    if not knobs.problem.function.is_linear:
        return tabulated(objective, feasible, Grid.around(feasible, knobs.unchanged).allowed, known)
    low, high = feasible.box
    # A solver's tolerance could take a cost of 0 for one above 0.
    for anchor, step in even_grids(feasible):
        low = anchor + step * np.ceil((low - anchor) / step - 1e-9)
    return linearized(objective, feasible, Domain(low, high), knobs.unchanged, known)


def tabulated(
    objective: Objective, feasible: BalanceLimits, levels: list[Floats], known: list[Floats]
) -> IntegerProgram:
    """Return the program whose residuals come from a table for each pair, at these levels."""
    residuals: Affine | PairTables = PairTables.of(feasible.knobs, levels)
    if not feasible.knobs.problem.movable.any():
        residuals = Affine(residuals.constant, np.zeros((len(levels), len(levels))))
    tangents = _tangents(objective, residuals, known)
    return IntegerProgram(feasible, Domain.of_levels(levels), residuals, tangents, _UNIT)


def linearized(
    objective: Objective, feasible: BalanceLimits, domain: Domain, z: Floats, known: list[Floats]
) -> IntegerProgram:
    """Return the program whose residuals are linearized at z."""
    if isinstance(objective, PotentialObjective):
        residuals = _square_root_of(objective, z)
    else:
        residuals = Affine.through(z, objective.residuals(z), objective.jacobian(z))
    tangents = _tangents(objective, residuals, known)
    return IntegerProgram(_centred(feasible), domain, residuals, tangents, _UNIT)


def nearest(feasible: BalanceLimits, domain: Domain, z: Floats) -> IntegerProgram:
    """Return the program for the feasible point nearest to z, in the 1-norm."""
    return IntegerProgram(feasible, domain, Affine(-z, np.eye(len(z))), Tangents.of_sum(len(z)))


def domain_around(feasible: BalanceLimits, centres: Floats, wide: bool = False) -> Domain:
    """Return finite ranges: windows on these points, where the limits leave them open."""
    if not feasible.grids:
        far = _FAR + np.abs(centres).max()
        return Domain(np.maximum(feasible.box[0], -far), np.minimum(feasible.box[1], far))
    return domain_of(Grid.around(feasible, centres, wide))


def domain_of(grid: Grid) -> Domain:
    domain = Domain.of_levels(grid.allowed)
    needs_picks = grid.feasible.knobs.units.ratio or grid.feasible.cells
    return domain if needs_picks else replace(domain, levels=None)


def within(domain: Domain, z: Floats, radius: float, origin: float) -> Domain:
    """Return the part of a domain in the trust region around z."""
    if domain.levels is None:
        z = np.clip(z, domain.low, domain.high)
        return Domain(np.maximum(domain.low, z - radius), np.minimum(domain.high, z + radius))
    distances = [np.abs(some - level) for some, level in zip(domain.levels, z, strict=True)]
    return Domain.of_levels(
        [
            some[(distance <= distance.min(initial=np.inf) + radius) | (some == origin)]
            for some, distance in zip(domain.levels, distances, strict=True)
        ]
    )


def _tangents(
    objective: Objective, residuals: Affine | PairTables, known: list[Floats]
) -> Tangents | None:
    if isinstance(objective, WorstCaseObjective):
        return None
    size = len(residuals.constant)
    weights = (
        np.full(size, 1 / size) if isinstance(objective, PotentialObjective) else objective.weights
    )
    return Tangents.of_root_mean_square(weights, [residuals.at(z) for z in known])


def _square_root_of(potential: PotentialObjective, z: Floats) -> Affine:
    """Return terms whose sum of squares rises and falls with the potential's quadratic model."""
    curvatures, directions = np.linalg.eigh(potential.curvature(z))
    is_curved = curvatures > _FLAT * curvatures.max()
    roots = np.sqrt(np.where(is_curved, curvatures, 1))
    terms = is_curved * (potential.gradient(z) @ directions) / roots
    return Affine.through(z, terms, (is_curved * roots * directions).T)


def _centred(feasible: BalanceLimits) -> BalanceLimits:
    """Hold the mean level within half a step, if shifting all knobs changes nothing.

    Otherwise a solver would try such shifts without end.
    """
    knobs, polytope = feasible.knobs, feasible.polytope
    if (
        knobs.problem.function.one_parameter
        and not knobs.units.ratio
        and feasible.most_changes == knobs.size
        and knobs.counts is None
        and len(spacings := np.unique([grid.spacings for grid in feasible.grids])) == 1
        and not polytope.times(np.ones(polytope.width)).any()
    ):
        half_step = spacings[0] / knobs.units.unit / 2
        mean = dict.fromkeys(range(knobs.size), 1 / knobs.size)
        return feasible.plus(
            [LinearConstraint(mean, knobs.origin - half_step, knobs.origin + half_step)]
        )
    return feasible
