"""Solving the declared model of a step on the surrogate, and checking its patch on the limits."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from evenhand.models.base import Language
from evenhand.models.catalog import declare_step
from evenhand.models.tune.base import PENALTY
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.numeric import Floats
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import TuningStep
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import stopped, try_another
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.limits.conflicts import check_consistent, conflict, irreducible
from evenhand.solvers.tune.posing import linearized, price, standstill
from evenhand.solvers.tune.surrogate import Surrogate

_LINEARIZATIONS = 3
# A step need not be proved optimal. Nodes limit it, since seconds would make the result vary.
_EFFORT: dict[str, dict[str, Any]] = {
    "highs": {"mip_rel_gap": 0.002, "mip_abs_gap": 0.02, "mip_max_nodes": 50},
    "scip": {"limits/gap": 0.002, "limits/absgap": 0.02, "limits/stallnodes": 200},
    "cbc": {"ratioGap": 0.002, "allowableGap": 0.02, "maxNodes": 2000},
}


class Stepper:
    def __init__(
        self, problem: TuneProblem, settings: Settings, languages: Sequence[Language]
    ) -> None:
        self._problem = problem
        solver = registry.find(auto.for_linear(settings.solver).solver)
        is_integer = bool(problem.steps.any()) or problem.feasible.is_integer
        self._backend = selection.linear_backend(solver, languages, is_integer, "a tuning step")
        effort = _EFFORT.get(solver.name, {}) if is_integer else {}
        self._settings = replace(settings, options={**effort, **settings.options})
        self.solver, self.log = solver.name, settings.log

    def start(self) -> Floats:
        """Today's stats, or the nearest that the limits allow."""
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
        """The best patch within `trust` of the centre, in z. The model is linear, so it repeats."""
        problem, layout = self._problem, surrogate.layout
        low, high = (layout.values(layout.z(centre) + sign * trust) for sign in (-1, 1))
        near = problem.inside(
            np.minimum(low, centre - problem.steps), np.maximum(high, centre + problem.steps)
        )
        allowed = self.allowed(surrogate)
        region = np.clip(near[0], *allowed), np.clip(near[1], *allowed)
        patches: list[Floats] = []
        for _ in range(_LINEARIZATIONS):
            point = patches[-1] if patches else centre
            chances, rates = surrogate.chances(point), surrogate.rates(point) * surrogate.is_shown
            within = partial(linearized, problem, point, chances, rates, resolution=resolution)
            if (patch := self._solved(step := within(region))) is None:
                patch = self._solved(within(allowed))  # A direction has been learned.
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
            if np.abs(found - expected).max() <= max(0.5, 0.2 * np.abs(found).max()):
                break
        return min(patches, key=lambda patch: self.cost(surrogate, patch, resolution))

    def allowed(self, surrogate: Surrogate) -> tuple[Floats, Floats]:
        """A shared stat buffs some and nerfs others."""
        is_known = surrogate.is_shown & ~self._problem.is_shared
        return self._problem.allowed(np.sign(surrogate.strengths[0]) * is_known)

    def cost(self, surrogate: Surrogate, patch: Floats, resolution: float) -> float:
        """The model's objective on the surrogate itself, and with its uncertainty."""
        problem, forecast = self._problem, surrogate.forecast(patch)
        reach = problem.matchup_range[1] - 0.5 if problem.matchup_range else 0.5
        excess = (np.abs(forecast.chances - 0.5) - reach).clip(0).sum() / resolution
        charge = price(resolution) * problem.size_of(patch)
        return float(forecast.imbalance / resolution**2 + charge + PENALTY * excess)

    def _changes(self, step: TuningStep) -> Floats | None:
        """None if there is no point."""
        if (step.low > step.high).any():
            return None
        model = declare_step(step, self._backend.language)
        run = self._backend.solve(self.solver, "tuning-step", model.native, self._settings)
        if not run.has_point and not run.is_infeasible:
            raise stopped(self.solver, run, "patch")
        return model.changes().clip(step.low, step.high) if run.has_point else None

    def _solved(self, step: TuningStep) -> Floats | None:
        if (changes := self._changes(step)) is None:
            return None
        problem = self._problem
        changes = changes * step.units
        is_turned = np.abs(changes) > 1e-6 * step.units
        exact = problem.on_steps(problem.today + changes * is_turned)
        # Patch notes want few digits, where the limits allow that.
        for digits in (3, 7, 12):
            short = problem.rounded(exact, digits).clip(*problem.box)
            patch = np.where(is_turned & (problem.steps == 0), short, exact)
            if problem.allows(patch):
                return patch
        raise SolverError(f"{self.solver} gave a patch that breaks the limits. {try_another()}")
