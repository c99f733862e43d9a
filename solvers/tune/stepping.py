"""Taking a step: solve its model on the surrogate, check the patch, and refine it if need be."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.models.tune import PENALTY, StepModel
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers import auto
from evenhand.solvers.backends.base import stopped, try_another
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.limits.conflicts import check_consistent, conflict, irreducible
from evenhand.solvers.solve import choose
from evenhand.solvers.tune.posing import linearized, price, standstill
from evenhand.solvers.tune.surrogate import Surrogate

_LINEARIZATIONS = 3
# A linearization may miss each edge by half the resolution, or by this share of the largest.
_MOST_LINEARIZATION_ERROR = 0.2
_NO_CHANGE = 1e-6  # In the step's units.
_DIGITS = (3, 7, 12)
# The local search: its passes, the patches that each tries, and how many knobs a move changes.
_PASSES = 15
_CHANCES_A_PASS, _FEWEST_PATCHES, _MOST_PATCHES = 3000, 10, 100
_KNOBS_A_MOVE = 1.5
# A step need not be proved optimal. Nodes limit it, since seconds would make the result vary.
_EFFORT: dict[str, dict[str, Any]] = {
    "highs": {"mip_rel_gap": 0.002, "mip_abs_gap": 0.02, "mip_max_nodes": 50},
    "scip": {"limits/gap": 0.002, "limits/absgap": 0.02, "limits/stallnodes": 200},
    "cbc": {"ratioGap": 0.002, "allowableGap": 0.02, "maxNodes": 2000},
}


def step_spec(is_integer: bool) -> ModelSpec:
    model = "MILP" if is_integer else "LP"
    return ModelSpec("tuning-step", f"the {model} for a tuning step", is_integer=is_integer)


class Stepper:
    """Finds the patches of one run, with one solver."""

    def __init__(
        self, problem: TuneProblem, settings: Settings, languages: Sequence[Language]
    ) -> None:
        self._problem = problem
        is_integer = bool(problem.steps.any()) or problem.feasible.is_integer
        route = choose(step_spec(is_integer), settings.solver, languages)
        self._route = route.with_defaults(_EFFORT.get(route.solver, {})) if is_integer else route
        self._settings, self.solver = settings, route.solver

    def start(self) -> Floats:
        """Return today's stats, or the nearest that the limits allow."""
        problem = self._problem
        if problem.allows(problem.today):
            return problem.today
        check_consistent(problem.feasible, self._settings.log)
        if (patch := self._solved(standstill(problem))) is not None:
            return patch

        def is_impossible(kept: list[Constraint]) -> bool:
            feasible = problem.feasible.only([*problem.feasible.built_in, *kept])
            fewer = replace(problem, feasible=feasible)
            return self._changes(standstill(fewer)) is None

        stated = [one for one in problem.feasible.items if one not in problem.feasible.built_in]
        needed = irreducible(stated, is_impossible)
        raise conflict(problem.feasible, needed, " within the stats' ranges and steps")

    def step(
        self, surrogate: Surrogate, centre: Floats, trust: Floats, resolution: float
    ) -> Floats:
        """Return the best patch within `trust` of the centre in z, by successive linearization."""
        problem, coordinates = self._problem, surrogate.coordinates
        low, high = (coordinates.values(coordinates.z(centre) + sign * trust) for sign in (-1, 1))
        near = problem.inside(
            np.minimum(low, centre - problem.steps), np.maximum(high, centre + problem.steps)
        )
        allowed = self.allowed(surrogate)
        region = np.clip(near[0], *allowed), np.clip(near[1], *allowed)
        patches: list[Floats] = []
        for _ in range(_LINEARIZATIONS):
            point = patches[-1] if patches else centre
            chances, rates = (
                surrogate.chances(point),
                surrogate.rates(point) * surrogate.is_significant,
            )
            within = partial(linearized, problem, point, chances, rates, resolution=resolution)
            if (patch := self._solved(step := within(region))) is None:
                patch = self._solved(within(allowed))  # Buffs-only or nerfs-only needs a jump.
            if patch is None:
                raise NoSolutionError(
                    "No patch of only buffs or only nerfs keeps to the other limits, by what the "
                    "games show of each stat. Loosen or remove one."
                )
            patches.append(patch)
            expected = step.edges.constant + step.edges.slopes @ (
                (patch - problem.today) / step.units
            )
            found = problem.shares @ (surrogate.chances(patch) - 0.5) / resolution
            if np.abs(found - expected).max() <= max(
                0.5, _MOST_LINEARIZATION_ERROR * np.abs(found).max()
            ):
                break
        return min(patches, key=lambda patch: self.cost(surrogate, patch, resolution))

    def refined(
        self,
        surrogate: Surrogate,
        patch: Floats,
        reach: Floats,
        resolution: float,
        rng: np.random.Generator,
    ) -> Floats:
        """Return this patch or a better one from a local search, which also sees jumps."""
        with self._settings.log.direct(auto.SEARCH):
            other = _local_search(surrogate, patch, reach, self.allowed(surrogate), rng)
        return min(patch, other, key=lambda one: self.cost(surrogate, one, resolution))

    def allowed(self, surrogate: Surrogate) -> tuple[Floats, Floats]:
        """Return each knob's range under a limit to buffs or to nerfs, by its known direction."""
        # A shared stat has no direction: it buffs some and nerfs others.
        is_known = surrogate.is_significant & ~self._problem.is_shared
        return self._problem.allowed(np.sign(surrogate.strengths[0]) * is_known)

    def cost(self, surrogate: Surrogate, patch: Floats, resolution: float) -> float:
        """Return the model's objective on the surrogate itself, with its uncertainty added."""
        problem, forecast = self._problem, surrogate.forecast(patch)
        reach = problem.matchup_range[1] - 0.5 if problem.matchup_range else 0.5
        excess = (np.abs(forecast.chances - 0.5) - reach).clip(0).sum() / resolution
        charge = price(resolution) * problem.size_of(patch)
        return float(forecast.imbalance / resolution**2 + charge + PENALTY * excess)

    def _changes(self, step: TuningStep) -> Floats | None:
        """Solve the step's model, and return x, or None if it is infeasible."""
        if (step.low > step.high).any():
            return None
        model = StepModel(step)
        run = self._route.solve(model.native, self._settings)
        if not run.has_point and not run.is_infeasible:
            raise stopped(self.solver, run, "patch")
        return model.changes().clip(step.low, step.high) if run.has_point else None

    def _solved(self, step: TuningStep) -> Floats | None:
        """Return the step's patch, rounded and checked on the limits, or None if there is none."""
        if (changes := self._changes(step)) is None:
            return None
        problem = self._problem
        changes = changes * step.units
        is_changed = np.abs(changes) > _NO_CHANGE * step.units
        exact = problem.on_steps(problem.today + changes * is_changed)
        # Use as few digits as the limits allow, for the patch notes.
        for digits in _DIGITS:
            short = problem.rounded(exact, digits).clip(*problem.box)
            patch = np.where(is_changed & (problem.steps == 0), short, exact)
            if problem.allows(patch):
                return patch
        raise SolverError(f"{self.solver} gave a patch that breaks the limits. {try_another()}")


def _local_search(
    surrogate: Surrogate,
    patch: Floats,
    reach: Floats,
    allowed: tuple[Floats, Floats],
    rng: np.random.Generator,
) -> Floats:
    """Return the best patch of a random search on the surrogate, by moves up to `reach` in z."""
    coordinates, problem = surrogate.coordinates, surrogate.coordinates.problem
    count = np.clip(_CHANCES_A_PASS // len(problem.pairs), _FEWEST_PATCHES, _MOST_PATCHES)
    shape, is_useful = (count, len(patch)), surrogate.is_significant
    for _ in range(_PASSES):
        is_moved = is_useful & (rng.random(shape) * is_useful.sum() < _KNOBS_A_MOVE)
        is_moved[0] = False
        moved = coordinates.values(coordinates.z(patch) + reach * rng.uniform(-1, 1, shape))
        tried = np.where(is_moved, problem.nearest(moved).clip(*allowed), patch)
        ranked = tried[surrogate.imbalances(tried).argsort(kind="stable")]
        patch = next(one for one in ranked if problem.allows(one))
    return patch
