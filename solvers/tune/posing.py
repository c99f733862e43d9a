"""From win rates and their slopes to the numbers of one step's model."""

from dataclasses import replace

import numpy as np

from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import Affine, TuningStep

_NOTICEABLE = 1e-3  # A difference in win rate.
_LEAST_KNOT, _KNOT_RATIO = 0.5, 1.7
_NEAR_KNOTS = (0.85, 0.95, 1.05, 1.15)


def standstill(problem: TuneProblem) -> TuningStep:
    """A step that knows nothing of the game, and so finds the least change."""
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
    """At the patch `point`, each pair has its chance, which rises with each knob at its rate."""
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
    """Of doubling a stat. It must gain what games can resolve, and what anyone would notice."""
    return max(_NOTICEABLE / resolution, 1) ** 2


def _can_be_rounded(problem: TuneProblem, edges: Affine, choices: Floats) -> Mask:
    """Steps too fine to matter would only slow the solver, unless a limit joins their knobs."""
    polytope = problem.feasible.polytope
    lines, columns, _ = polytope.entries
    is_joined = np.isin(np.arange(len(choices)), columns[polytope.lengths[lines] > 1])
    is_fine = (np.abs(edges.slopes).max(axis=0) < 0.5) & (choices > 4) | (choices > 40)
    return np.asarray(is_fine & ~is_joined)


def _knots(distances: Floats) -> Floats:
    """Evenly in logs, and closer together where each edge is now."""
    count = 1 + np.log(max(2 * distances.max(), 4) / _LEAST_KNOT) // np.log(_KNOT_RATIO)
    common = np.outer(_LEAST_KNOT * _KNOT_RATIO ** np.arange(count), np.ones(len(distances)))
    return np.vstack([common, np.outer(_NEAR_KNOTS, distances).clip(_LEAST_KNOT)])
