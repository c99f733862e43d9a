"""Local searches on the surrogate itself. They see the jumps and fees that a linear model can't."""

from dataclasses import dataclass

import numpy as np

from evenhand.problems.numeric import Floats, Ints
from evenhand.problems.tune.problem import TuneProblem
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.surrogate import Forecast, Surrogate

# The random search: its passes, the patches that each tries, and how many knobs a move changes.
_PASSES = 15
_CHANCES_A_PASS, _FEWEST_PATCHES, _MOST_PATCHES = 3000, 10, 100
_KNOBS_A_MOVE = 1.5
_DESCENTS = 4  # Passes over the neighbours.
_CHANCES_A_DESCENT, _FEWEST_MOVES = 50_000, 20  # They bound the moves that one pass compares.
_CHANCES_AT_ONCE = 20_000  # This bounds the memory of a batch of forecasts.
_MOST_RANKED = 20  # Changes that are put in order one by one.


@dataclass(frozen=True)
class Polisher:
    """`allowed` is each knob's lowest and highest value."""

    surrogate: Surrogate
    objective: Objective
    allowed: tuple[Floats, Floats]

    def cost(self, patch: Floats) -> float:
        """Return the expected cost, which is infinite outside the limits."""
        low, high = self.allowed
        if (patch < low).any() or (patch > high).any() or not self.objective.problem.allows(patch):
            return np.inf
        return float(self.objective.cost(patch, *self.surrogate.forecast(patch)))

    def searched(self, start: Floats, reach: Floats, rng: np.random.Generator) -> Floats:
        """Return this patch or a better one from a random search, by moves up to `reach` in z."""
        coordinates, problem = self.surrogate.coordinates, self.objective.problem
        count = np.clip(_CHANCES_A_PASS // len(problem.pairs), _FEWEST_PATCHES, _MOST_PATCHES)
        patch, shape, is_useful = start, (count, len(start)), self.surrogate.is_significant
        for _ in range(_PASSES):
            is_moved = is_useful & (rng.random(shape) * is_useful.sum() < _KNOBS_A_MOVE)
            is_moved[0] = False
            moved = coordinates.values(coordinates.z(patch) + reach * rng.uniform(-1, 1, shape))
            tried = np.where(is_moved, problem.nearest(moved).clip(*self.allowed), patch)
            ranked = tried[self._rough_costs(tried).argsort(kind="stable")]
            patch = next(one for one in ranked if problem.allows(one))
        return min(start, patch, key=self.cost)

    def descended(self, patch: Floats) -> Floats:
        """Descend to better neighbours: patches with a change dropped, or a step away."""
        problem, least = self.objective.problem, self.cost(patch)
        most = _most_moves(problem)
        for _ in range(_DESCENTS):
            changed = _largest_first(self.objective, patch)[::-1]
            stepped = np.flatnonzero(self.surrogate.is_significant & (problem.steps > 0))
            knobs = np.concatenate([changed, stepped, stepped])[:most]
            up, down = (problem.on_steps(patch + sign * problem.steps) for sign in (1, -1))
            values = np.concatenate([problem.today[changed], up[stepped], down[stepped]])[:most]
            values = values.clip(self.allowed[0][knobs], self.allowed[1][knobs])
            costs = self._rough_costs(np.vstack([patch, _with_each(patch, knobs, values)]))
            gains, before = costs[0] - costs[1:], least
            for move in np.argsort(-gains, kind="stable")[: np.count_nonzero(gains > 0)]:
                (other,) = _with_each(patch, knobs[[move]], values[[move]])
                if (cost := self.cost(other)) < least:
                    patch, least = other, cost
            if least == before:
                break
        return patch

    def _rough_costs(self, patches: Floats) -> Floats:
        return self.objective.cost(patches, *_forecasts(self.surrogate, patches))


def growing_patches(surrogate: Surrogate, objective: Objective, patch: Floats) -> list[Floats]:
    """Return the patches with 1, 2, 3... of these changes, by forward selection, and the whole.

    Those that the limits forbid are left out. A patch of one change has none.
    """
    problem, so_far, found = objective.problem, objective.problem.today, []
    left = _largest_first(objective, patch)
    for _ in range(min(len(left) - 1, _MOST_RANKED)):
        knobs = left[: _most_moves(problem)]
        tried = _with_each(so_far, knobs, patch[knobs])
        best = (objective.misses(_forecasts(surrogate, tried).edges) ** 2).sum(axis=1).argmin()
        so_far, left = tried[best], np.delete(left, best)
        if problem.allows(so_far):
            found.append(so_far)
    return [*found, patch] if found else []


def _largest_first(objective: Objective, patch: Floats) -> Ints:
    """Return the changed knobs, by the size of their changes."""
    order = np.argsort(-objective.of_changes(patch), kind="stable")
    return order[: np.count_nonzero(patch != objective.problem.today)]


def _most_moves(problem: TuneProblem) -> int:
    return max(_CHANCES_A_DESCENT // len(problem.pairs), _FEWEST_MOVES)


def _with_each(patch: Floats, knobs: Ints, values: Floats) -> Floats:
    """Return a copy of the patch for each of these knobs, in which that one has its value."""
    patches = np.tile(patch, (len(knobs), 1))
    patches[np.arange(len(knobs)), knobs] = values
    return patches


def _forecasts(surrogate: Surrogate, patches: Floats) -> Forecast:
    size = max(_CHANCES_AT_ONCE // len(surrogate.coordinates.problem.pairs), 1)
    batches = [surrogate.forecasts(patches[k : k + size]) for k in range(0, len(patches), size)]
    return Forecast(*map(np.vstack, zip(*batches, strict=True)))
