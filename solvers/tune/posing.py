"""From win rates and their slopes to the numbers of one step's model."""

from dataclasses import replace

import numpy as np

from evenhand.problems.numeric import Affine, Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import TuningStep

_NOTICEABLE = 1e-3  # A difference in win rate.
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
) -> TuningStep:
    """Return the step within `region`, from each pair's chance and its slopes at `point`."""
    step = standstill(problem)
    slopes = rates * step.units / resolution
    constant = (chances - 0.5) / resolution - slopes @ ((point - problem.today) / step.units)
    low, high = ((end - problem.today) / step.units for end in region)
    low, high = (np.where(step.is_whole, end.round(), end) for end in (low, high))
    edges = Affine(problem.shares @ constant, problem.shares @ slopes)
    distances = np.abs(problem.shares @ (chances - 0.5)) / resolution
    if problem.matchup_range:
        reach = (problem.matchup_range[1] - 0.5) / resolution
        both = Affine(np.append(constant, -constant) - reach, np.vstack([slopes, -slopes]))
        step = replace(step, matchups=both)
    return replace(
        step,
        is_whole=step.is_whole & ~_can_be_rounded(problem, edges, high - low),
        low=low,
        high=high,
        edges=edges,
        knots=_knots(distances),
        prices=price(resolution) * step.prices,
    )


def price(resolution: float) -> float:
    """Return the price of doubling a stat: the least gain that is measurable and noticeable."""
    return max(_NOTICEABLE / resolution, 1) ** 2


def _can_be_rounded(problem: TuneProblem, edges: Affine, choices: Floats) -> Mask:
    """Return the knobs whose steps are fine enough to relax, and that no limit joins to others."""
    polytope = problem.feasible.polytope
    rows, columns, _ = polytope.entries
    is_joined = np.isin(np.arange(len(choices)), columns[polytope.lengths[rows] > 1])
    is_slight = np.abs(edges.slopes).max(axis=0) < 0.5  # One step is below half the resolution.
    is_fine = (is_slight & (choices > _SEVERAL_STEPS)) | (choices > _MANY_STEPS)
    return np.asarray(is_fine & ~is_joined)


def _knots(distances: Floats) -> Floats:
    """Return knots that are spaced evenly in logs, and more near each edge's present size."""
    count = 1 + np.log(max(2 * distances.max(), 4) / _LEAST_KNOT) // np.log(_KNOT_RATIO)
    common = np.outer(_LEAST_KNOT * _KNOT_RATIO ** np.arange(count), np.ones(len(distances)))
    return np.vstack([common, np.outer(_NEAR_KNOTS, distances).clip(_LEAST_KNOT)])
