"""Run variants of the edit model on one solver, and turn their answers into charts."""

from dataclasses import replace
from typing import TypeAlias

import cvxpy as cp
import numpy as np

from evenhand.models.base import Kind, ModelSpec
from evenhand.models.edit.compact import CompactEdit, CompactGentlestEdit
from evenhand.models.edit.least_edit import LeastEdit
from evenhand.models.edit.open import AddedConstraints
from evenhand.models.edit.program import SAME_PAYOFF, EditProgram
from evenhand.problems.edit.obstacles import limits_in_force
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import stopped, try_another
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun
from evenhand.solvers.edit.certificate import Edit, certify, violated
from evenhand.solvers.solve import Route

EditDeclaration: TypeAlias = LeastEdit | CompactEdit | CompactGentlestEdit

_MANY_CELLS = 2_500  # With more, CVXPY's default compiler is slow if the target is uneven.
_CLOCK_TICK = 0.01  # Solvers' clocks are coarse, so they may stop this many seconds early.
_SIGNIFICANT_DIGITS = 13


def edit_spec(has_levels: bool, added: AddedConstraints | None = None) -> ModelSpec:
    """Return what a solver must take to solve the edit model."""
    is_integer = has_levels or bool(added and added.is_integer)
    purpose = "cell edits with levels" if has_levels else "cell edits"
    if added and not added.is_linear:
        kind: Kind = "quadratic" if is_integer else "exponential"
        return ModelSpec("edit", f"{purpose} under nonlinear constraints", kind, is_integer)
    model = "MILP" if is_integer else "LP"
    return ModelSpec("edit", f"the {model} for {purpose}", is_integer=is_integer)


def _with_spare_variables(native: cp.Problem, equations: int) -> cp.Problem:
    """Return the same LP with more variables than equations, which a compact model may not have.

    Ipopt refuses a model with fewer. With as many, it ignores the objective.
    """
    spare = cp.Variable(equations, name="spare", nonneg=True, value=np.zeros(equations))
    return cp.Problem(native.objective, [*native.constraints, cp.sum(spare) <= equations])


class EditSolver:
    """One problem on its way to one solver. `program` and all changes are in the model's units."""

    def __init__(
        self,
        problem: EditProblem,
        route: Route,
        settings: Settings,
        added: AddedConstraints | None = None,
    ) -> None:
        self.problem, self.route, self.settings, self.added = problem, route, settings, added
        self.program = EditProgram.scaled(problem)

    def is_compact(self, program: EditProgram) -> bool:
        """Whether the compact form can state this program."""
        return not self.added and bool((program.low < program.high)[program.is_free].any())

    def declare(self, program: EditProgram) -> LeastEdit | CompactEdit:
        if self.is_compact(program) and not program.minimizes_largest:
            return CompactEdit(program)
        model = LeastEdit(program)
        if self.added:
            constraints = [*model.native.constraints, *self.added.restated_on(model)]
            model.native = cp.Problem(model.native.objective, constraints)
        return model

    def run(self, model: EditDeclaration) -> SolverRun:
        """Solve the model. Raise unless it has a point, is infeasible, or stops at a limit."""
        route, program = self.route, model.program
        if route.solver == "highs" and program.levels is None and not isinstance(model, LeastEdit):
            # Presolve finds little to remove in these LPs, and can take many times the solve.
            route = route.with_defaults({"presolve": "off"})
        is_conic = route.language == "cvxpy" and "nonlinear" not in route.backend.kinds
        if is_conic and program.A.size > _MANY_CELLS:
            route = route.with_defaults({"canon_backend": "COO"})
        if route.solver == "ipopt" and not isinstance(model, LeastEdit):
            model.native = _with_spare_variables(model.native, equations=sum(program.A.shape) + 1)
        if route.solver == "ipopt" and self.added:
            # It would widen their bounds, and cleaning restores only the model's own constraints.
            route = route.with_defaults({"bound_relax_factor": 0.0})
        name = "edit" if program.levels is None or program.is_relaxed else "edit-levels"
        run = route.solve(model.native, self.settings, self.settings.clock(route.solver), name=name)
        if not run.has_point and run.ending in (Ending.OPTIMAL, Ending.FAILED) and not self.is_late:
            raise stopped(route.solver, run)
        return run

    def solve(self, program: EditProgram) -> tuple[LeastEdit | CompactEdit, SolverRun]:
        model = self.declare(program)
        return model, self.run(model)

    def chart(self, changes: Floats) -> Floats:
        """Return the edited cells in the user's payoffs, without the noise in the last digits."""
        problem, before, unit = self.problem, self.problem.game.payoffs, self.problem.unit
        is_moved = (changes != 0) & ~problem.is_kept
        moved = before[is_moved] + unit * changes[is_moved]
        if problem.levels is None:
            tidy = np.array([float(f"{cell:.{_SIGNIFICANT_DIGITS}g}") for cell in moved.tolist()])
            tidy[np.abs(tidy) < 1e-13 * unit] = 0
            tidy = np.where(np.abs(tidy - moved) < 1e-11 * unit, tidy, moved)
            tidy = tidy.clip(problem.low[is_moved], problem.high[is_moved])
        else:
            tidy = problem.levels[np.abs(moved[:, None] - problem.levels).argmin(axis=1)]
        least_change = (1e-12 if problem.levels is None else SAME_PAYOFF) * unit
        cells = before.copy()
        cells[is_moved] = np.where(
            np.abs(tidy - cells[is_moved]) > least_change, tidy, cells[is_moved]
        )
        return cells

    def is_valid(self, changes: Floats) -> bool:
        """Whether the edited chart meets all constraints, the user's own included."""
        cells = self.chart(changes)
        return not violated(self.problem, cells) and self._added_hold(cells)

    def certified(self, changes: Floats) -> Edit:
        """Return what the edited chart achieves."""
        edit = certify(self.problem, self.chart(changes))
        return edit if self._added_hold(edit.cells) else replace(edit, holds=False, unique=False)

    def _added_hold(self, cells: Floats) -> bool:
        return self.added is None or self.added.hold_at(cells)

    @property
    def is_late(self) -> bool:
        return (self.settings.seconds_left() or np.inf) < _CLOCK_TICK

    def impossible(self) -> NoSolutionError:
        problem = self.problem
        goal = "the only equilibrium" if problem.unique else "an equilibrium"
        if problem.value is not None:
            goal += f" with the value {problem.value:g}"
        return NoSolutionError(
            f"With {limits_in_force(problem, bool(self.added))}, no edit makes the target {goal}, "
            f"as {self.route.solver} proved. Loosen those limits, or change the target."
        )

    def uncertified(self) -> SolverError:
        solver = self.route.solver
        if self.is_late:
            return self.settings.clock(solver).error()
        return SolverError(f"{solver} found no edit that passes the certificate. {try_another()}")
