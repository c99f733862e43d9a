"""Taking a step: solve its model on the surrogate, and check the patch."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.models.base import Language, ModelSpec
from evenhand.models.tune import StepModel
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers.backends.base import stopped, try_another
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.limits.conflicts import check_consistent, conflict, irreducible
from evenhand.solvers.solve import choose
from evenhand.solvers.tune.objective import Objective
from evenhand.solvers.tune.posing import linearized, standstill
from evenhand.solvers.tune.surrogate import Surrogate

_LINEARIZATIONS = 3
# A linearization may miss each edge by half the resolution, or by this share of the worst miss.
_MOST_LINEARIZATION_ERROR = 0.2
_NO_CHANGE = 1e-6  # In the step's units.
_DIGITS = (3, 7, 12)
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
        self._settings, self.solver, self.log = settings, route.solver, settings.log

    def start(self) -> Floats:
        """Return today's stats, or the nearest that the limits allow."""
        problem = self._problem
        if problem.allows(problem.today):
            return problem.today
        check_consistent(problem.feasible, self._settings.log)
        if (patch := self.solved(standstill(problem))) is not None:
            return patch

        def is_impossible(kept: list[Constraint]) -> bool:
            feasible = problem.feasible.only([*problem.feasible.built_in, *kept])
            fewer = replace(problem, feasible=feasible)
            return self._changes(standstill(fewer)) is None

        stated = [one for one in problem.feasible.items if one not in problem.feasible.built_in]
        needed = irreducible(stated, is_impossible)
        raise conflict(problem.feasible, needed, " within the stats' ranges and steps")

    def step(
        self,
        surrogate: Surrogate,
        objective: Objective,
        centre: Floats,
        trust: Floats,
        useful: Mask,
        threats: Mask,
    ) -> Floats:
        """Return the best patch in the trust region, by successive linearization.

        The region reaches `trust` from the centre in z, and back to today's values. Only the
        `useful` knobs count as having an effect, and only the `threats` as challengers.
        """
        problem, coordinates = self._problem, surrogate.coordinates
        low, high = (coordinates.values(coordinates.z(centre) + sign * trust) for sign in (-1, 1))
        near = problem.inside(
            np.min([low, centre - problem.steps, problem.today], axis=0),
            np.max([high, centre + problem.steps, problem.today], axis=0),
        )
        allowed, resolution = self.allowed(surrogate), objective.resolution
        region = np.clip(near[0], *allowed), np.clip(near[1], *allowed)
        patches: list[Floats] = []
        for _ in range(_LINEARIZATIONS):
            point = patches[-1] if patches else centre
            chances, rates = surrogate.chances(point), surrogate.rates(point) * useful
            within = partial(
                linearized, problem, point, chances, rates, resolution=resolution, threats=threats
            )
            if (patch := self.solved(within(region))) is None:
                patch = self.solved(within(allowed))  # Buffs-only or nerfs-only needs a jump.
            if patch is None:
                raise NoSolutionError(
                    "No patch of only buffs or only nerfs keeps to the other limits, by what the "
                    "games show of each stat. Loosen or remove one."
                )
            patches.append(patch)
            expected = problem.shares @ (chances - 0.5 + rates @ (patch - point))
            found = problem.shares @ (surrogate.chances(patch) - 0.5)
            slack = max(resolution / 2, _MOST_LINEARIZATION_ERROR * objective.misses(found).max())
            if np.abs(found - expected).max() <= slack:
                break
        return min(patches, key=lambda one: float(objective.cost(one, *surrogate.forecast(one))))

    def allowed(self, surrogate: Surrogate) -> tuple[Floats, Floats]:
        """Return each knob's range under a limit to buffs or to nerfs, by its known direction."""
        # A shared stat has no direction: it buffs some and nerfs others.
        problem = self._problem
        is_known = surrogate.is_significant & ~problem.is_shared
        low, high = problem.allowed(np.sign(surrogate.strengths[0]) * is_known)
        # Any other stat stays, unless a limit may need it to move before its direction is known.
        is_free = problem.is_in_broken_limit & ~surrogate.is_significant & ~problem.is_shared
        return np.where(is_free, problem.box[0], low), np.where(is_free, problem.box[1], high)

    def _changes(self, step: TuningStep) -> Floats | None:
        """Solve the step's model, and return x, or None if it is infeasible."""
        if (step.low > step.high).any():
            return None
        model = StepModel(step)
        run = self._route.solve(model.native, self._settings)
        if not run.has_point and not run.is_infeasible:
            raise stopped(self.solver, run, "patch")
        return model.changes().clip(step.low, step.high) if run.has_point else None

    def solved(self, step: TuningStep) -> Floats | None:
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
