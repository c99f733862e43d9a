"""From win rates and their slopes to the numbers of one step's model."""

from dataclasses import replace

import numpy as np

from evenhand.problems.numeric import Affine, Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers.tune.objective import Objective

_LEAST_KNOT, _KNOT_RATIO = 0.5, 1.7  # Knots are in units of the resolution.
_NEAR_KNOTS = (0.85, 0.95, 1.05, 1.15)  # As multiples of an edge's present size.
_SEVERAL_STEPS, _MANY_STEPS = 4, 40  # Within the trust region.


def standstill(problem: TuneProblem) -> TuningStep:
    """Return a step with no edges, whose optimum is the least change that meets the limits."""
    units = np.where(problem.steps > 0, problem.steps, problem.sizes)
    low, high = ((end - problem.today) / units for end in problem.ranges)
    return TuningStep(
        feasible=problem.feasible,
        units=units,
        is_whole=problem.steps > 0,
        low=np.where(problem.steps > 0, low.round(), low),
        high=np.where(problem.steps > 0, high.round(), high),
        edges=Affine(np.zeros(1), np.zeros((1, len(units)))),
        knots=np.ones((1, 1)),
        prices=units / problem.sizes,
        matchups=Affine(np.zeros(0), np.zeros((0, len(units)))),
    )


def linearized(
    problem: TuneProblem,
    point: Floats,
    chances: Floats,
    rates: Floats,
    region: tuple[Floats, Floats],
    resolution: float,
    threats: Mask | None = None,
) -> TuningStep:
    """Return the step within `region`, from each pair's chance and its slopes at `point`.

    `threats` marks the challengers that get a constraint.
    """
    step, objective = standstill(problem), Objective(problem, resolution)
    slopes = rates * step.units / resolution
    constant = (chances - 0.5) / resolution - slopes @ ((point - problem.today) / step.units)
    low, high = ((end - problem.today) / step.units for end in region)
    low, high = (np.where(step.is_whole, end.round(), end) for end in (low, high))
    field = problem.shares[: problem.field_size]
    misses = objective.misses(problem.shares @ (chances - 0.5))[: problem.field_size]
    if problem.matchup_range:
        reach = (problem.matchup_range[1] - 0.5) / resolution
        leads, rises = constant[problem.is_field_pair], slopes[problem.is_field_pair]
        both = Affine(np.append(leads, -leads) - reach, np.vstack([rises, -rises]))
        step = replace(step, matchups=both)
    if threats is not None:
        shares, ceiling = problem.shares[threats], objective.ceiling / resolution
        step = replace(step, challengers=Affine(shares @ constant - ceiling, shares @ slopes))
    return replace(
        step,
        is_whole=step.is_whole & ~can_be_rounded(problem, problem.shares @ slopes, high - low),
        low=low,
        high=high,
        edges=Affine(field @ constant, field @ slopes),
        aim=objective.aim / resolution,
        knots=knots_for(misses / resolution),
        prices=objective.prices(point, field @ rates) * step.units,
    )


def can_be_rounded(problem: TuneProblem, slopes: Floats, choices: Floats) -> Mask:
    """Return the knobs whose steps are fine enough to relax, and that no limit joins to others."""
    polytope = problem.feasible.polytope
    rows, columns, _ = polytope.entries
    is_joined = np.isin(np.arange(len(choices)), columns[polytope.lengths[rows] > 1])
    is_slight = np.abs(slopes).max(axis=0) < 0.5  # One step is below half the resolution.
    is_fine = (is_slight & (choices > _SEVERAL_STEPS)) | (choices > _MANY_STEPS)
    return np.asarray(is_fine & ~is_joined)


def knots_for(distances: Floats) -> Floats:
    """Return knots that are spaced evenly in logs, and more near each miss's present size."""
    count = 1 + np.log(max(2 * distances.max(), 4) / _LEAST_KNOT) // np.log(_KNOT_RATIO)
    common = np.outer(_LEAST_KNOT * _KNOT_RATIO ** np.arange(count), np.ones(len(distances)))
    return np.vstack([common, np.outer(_NEAR_KNOTS, distances).clip(_LEAST_KNOT)])
