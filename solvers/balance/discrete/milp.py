"""The integer model's two uses: to find any point within the limits, and a better one."""

from dataclasses import replace
from typing import Any

import numpy as np

from evenhand.problems.balance.knobs import BalanceLimits
from evenhand.problems.errors import SolverError
from evenhand.problems.limits.constraints import Constraint, LinearConstraint
from evenhand.problems.limits.feasible_set import LIMIT_TOLERANCE
from evenhand.problems.messages import listing
from evenhand.problems.numeric import Floats
from evenhand.solvers import auto
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.settings import Clock, Settings
from evenhand.solvers.balance.core.objectives import LeastSquares, Objective, SmoothObjective
from evenhand.solvers.limits.conflicts import conflict, irreducible
from evenhand.solvers.limits.grid import Grid

MILP_SHARE = 0.3  # Of the time left. The rest goes to the proof, which can improve the answer too.
_MOST_TABLE_ENTRIES = 30_000
_FAR = 30.0  # In levels, for knobs that have no bounds.


class Milp:
    """The solver of the integer model, with its settings, and the notes on how it fared."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._choice = settings, auto.for_milp(settings.solver)
        self.name = self._choice.solver
        self._backend = selection.integer_backend(registry.find(self.name), ["cvxpy"])
        self.notes: list[str] = []

    def _solve(self, model: Any, native: Any, seconds: float) -> tuple[Floats | None, str]:
        run = self._backend.solve(
            self.name, "integer", native, replace(self._settings, time_limit=seconds)
        )
        has_point = run.has_point and model.z.value is not None
        return (np.array(model.z.value, float) if has_point else None), run.status

    def any_point(self, feasible: BalanceLimits, centres: Floats, clock: Clock) -> Floats:
        """A point within the limits near the first centre, or an error that names a conflict."""

        def attempt(some: BalanceLimits) -> tuple[Floats | None, bool]:
            allowed = (
                Grid.around(some, centres, wide=True).allowed if some.grids else ends(some, centres)
            )
            if not all(map(len, allowed)):
                return None, True
            model = _declared(some, allowed)
            z, status = self._solve(
                model, model.nearest(centres[0]), max(clock.seconds_left or 0, 2)
            )
            return z, "infeasible" in status

        def is_impossible(items: list[Constraint]) -> bool:
            return attempt(feasible.only([*feasible.built_in, *items]))[1]

        z, is_infeasible = attempt(feasible)
        if z is not None:
            return z
        if not is_infeasible:
            raise SolverError(f"{self.name} found no handicaps within the limits. Allow more time.")
        items = irreducible(
            [item for item in feasible.items if item not in feasible.built_in], is_impossible
        )
        knobs = [
            knob for item in items if isinstance(item, LinearConstraint) for knob in item.terms
        ]
        if feasible.only(items).grids and not Grid.around(feasible, centres).whole[knobs].all():
            raise SolverError(
                "No handicaps within 100 steps of the continuous answer keep these limits: "
                f"{listing(item.text for item in items)}. Loosen one, or give bounds that leave "
                "each handicap at most 200 steps."
            )
        raise conflict(feasible, items, " within the ranges and steps" * bool(feasible.built_in))

    def better(
        self,
        objective: Objective,
        feasible: BalanceLimits,
        allowed: list[Floats],
        z: Floats,
        clock: Clock,
    ) -> Floats | None:
        """A point that the model rates above z. For the potential it minimizes least squares."""
        if isinstance(objective, SmoothObjective):
            objective = LeastSquares(feasible.knobs)
        cutoff = objective.value(z) * (1 - 1e-6)
        if clock.has_run_out or cutoff < LIMIT_TOLERANCE:
            return None
        entries = feasible.knobs.problem.game.payoffs.size * max(map(len, allowed)) ** 2
        with_tables = (
            bool(feasible.grids)
            and feasible.knobs.counts is None
            and entries <= _MOST_TABLE_ENTRIES
        )
        model = _declared(feasible, allowed)
        seconds = auto.milp_seconds(self._settings.solver, MILP_SHARE * (clock.seconds_left or 0))
        try:
            return self._solve(
                model, model.better(objective.name, z, with_tables, cutoff), seconds
            )[0]
        except SolverError as error:
            self.notes += self._choice.after(error).notes
            return None


def _declared(feasible: BalanceLimits, allowed: list[Floats]) -> Any:
    from evenhand.models.integer.milp_cvxpy import IntegerModel

    return IntegerModel(feasible, allowed)


def ends(feasible: BalanceLimits, near: Floats) -> list[Floats]:
    """Each knob's lowest and highest level, made finite for the MILP's switches."""
    far, origin = _FAR + np.abs(near).max(), feasible.knobs.origin
    return list(
        np.column_stack(
            [np.clip(feasible.box[0], -far, origin), np.clip(feasible.box[1], origin, far)]
        )
    )
