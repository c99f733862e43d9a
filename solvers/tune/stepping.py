"""Solving the declared model of a step on the surrogate, and checking its patch on the limits."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.models.base import Language
from evenhand.models.catalog import declare_step
from evenhand.models.tune.base import PENALTY
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.limits.constraints import Constraint
from evenhand.problems.numeric import Floats, Mask
from evenhand.problems.tune.problem import TuneProblem
from evenhand.problems.tune.step import Line, TuningStep
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.base import stopped, try_another
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.limits.conflicts import check_consistent, conflict, irreducible
from evenhand.solvers.tune.surrogate import Surrogate

_NOTICEABLE = 1e-3  # A difference in win rate.
_LEAST_KNOT, _KNOT_RATIO = 0.5, 1.7
_NEAR_KNOTS = (0.85, 0.95, 1.05, 1.15)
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
        self._backend = selection.step_backend(solver, languages, is_integer)
        effort = _EFFORT.get(solver.name, {}) if is_integer else {}
        self._settings = replace(settings, options={**effort, **settings.options})
        self.solver, self.log = solver.name, settings.log

    def start(self) -> Floats:
        """Today's stats, or the nearest that the limits allow."""
        problem = self._problem
        if problem.allows(problem.today):
            return problem.today
        check_consistent(problem.feasible, self._settings.log)
        if (patch := self._solved(self._standstill(problem))) is not None:
            return patch

        def is_impossible(kept: list[Constraint]) -> bool:
            feasible = problem.feasible.only([*problem.feasible.built_in, *kept])
            fewer = replace(problem, feasible=feasible)
            return self._changes(self._standstill(fewer)) is None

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
            step = self._linearized(surrogate, point, region, resolution)
            if (patch := self._solved(step)) is None:  # A direction has been learned.
                patch = self._solved(self._linearized(surrogate, point, allowed, resolution))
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
        """The box, cut by which way is a buff. A shared stat buffs some and nerfs others."""
        problem = self._problem
        helps = np.sign(surrogate.strengths[0]) * (surrogate.is_shown & ~problem.is_shared)
        may_rise = (problem.may_buff | (helps < 0)) & (problem.may_nerf | (helps > 0))
        may_fall = (problem.may_buff | (helps > 0)) & (problem.may_nerf | (helps < 0))
        stay = np.where(helps == 0, problem.today.clip(*problem.box), problem.today)
        low, high = problem.box
        return (
            np.where(may_fall, low, np.maximum(low, stay)),
            np.where(may_rise, high, np.minimum(high, stay)),
        )

    def cost(self, surrogate: Surrogate, patch: Floats, resolution: float) -> float:
        """The model's objective on the surrogate itself, and with its uncertainty."""
        problem, forecast = self._problem, surrogate.forecast(patch)
        reach = problem.matchup_range[1] - 0.5 if problem.matchup_range else 0.5
        excess = (np.abs(forecast.chances - 0.5) - reach).clip(0).sum() / resolution
        price = _price(resolution) * problem.size_of(patch)
        return float(forecast.imbalance / resolution**2 + price + PENALTY * excess)

    def _standstill(self, problem: TuneProblem) -> TuningStep:
        """A step that knows nothing of the game, and so finds the least change."""
        units = np.where(problem.steps > 0, problem.steps, problem.sizes)
        low, high = ((end - problem.today) / units for end in problem.ranges)
        return TuningStep(
            feasible=problem.feasible,
            units=units,
            is_whole=problem.steps > 0,
            low=np.where(problem.steps > 0, low.round(), low),
            high=np.where(problem.steps > 0, high.round(), high),
            edges=Line(np.zeros(1), np.zeros((1, len(units)))),
            knots=np.ones((1, 1)),
            prices=units / problem.sizes,
            matchups=Line(np.zeros(0), np.zeros((0, len(units)))),
        )

    def _linearized(
        self, surrogate: Surrogate, point: Floats, region: tuple[Floats, Floats], resolution: float
    ) -> TuningStep:
        problem, step = self._problem, self._standstill(self._problem)
        chances = surrogate.chances(point)
        slopes = surrogate.rates(point) * surrogate.is_shown * step.units / resolution
        constant = (chances - 0.5) / resolution - slopes @ ((point - problem.today) / step.units)
        low, high = ((end - problem.today) / step.units for end in region)
        low, high = (np.where(step.is_whole, end.round(), end) for end in (low, high))
        edges = Line(problem.shares @ constant, problem.shares @ slopes)
        distances = np.abs(problem.shares @ (chances - 0.5)) / resolution
        if problem.matchup_range:
            reach = (problem.matchup_range[1] - 0.5) / resolution
            both = Line(np.append(constant, -constant) - reach, np.vstack([slopes, -slopes]))
            step = replace(step, matchups=both)
        return replace(
            step,
            is_whole=step.is_whole & ~self._can_be_rounded(edges, high - low),
            low=low,
            high=high,
            edges=edges,
            knots=_knots(distances),
            prices=_price(resolution) * step.prices,
        )

    def _can_be_rounded(self, edges: Line, choices: Floats) -> Mask:
        """Steps too fine to matter would only slow the solver, unless a limit joins their knobs."""
        polytope = self._problem.feasible.polytope
        lines, columns, _ = polytope.entries
        is_joined = np.isin(np.arange(len(choices)), columns[polytope.lengths[lines] > 1])
        is_fine = (np.abs(edges.slopes).max(axis=0) < 0.5) & (choices > 4) | (choices > 40)
        return np.asarray(is_fine & ~is_joined)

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


def _price(resolution: float) -> float:
    """Of doubling a stat. It must gain what games can resolve, and what anyone would notice."""
    return max(_NOTICEABLE / resolution, 1) ** 2


def _knots(distances: Floats) -> Floats:
    """Evenly in logs, and closer together where each edge is now."""
    count = 1 + np.log(max(2 * distances.max(), 4) / _LEAST_KNOT) // np.log(_KNOT_RATIO)
    common = np.outer(_LEAST_KNOT * _KNOT_RATIO ** np.arange(count), np.ones(len(distances)))
    return np.vstack([common, np.outer(_NEAR_KNOTS, distances).clip(_LEAST_KNOT)])
