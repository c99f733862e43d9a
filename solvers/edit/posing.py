"""Between a chart's cells and the model's variables, and the way to the solver."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array, eye_array, kron, vstack

from evenhand.models.edit.catalog import declare_edit
from evenhand.models.edit.program import Choices, DeclaredEdit, EditProgram
from evenhand.problems.edit.obstacles import allowed_levels, limits_in_force
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.errors import NoSolutionError, SolverError
from evenhand.problems.numeric import Floats
from evenhand.solvers.backends.base import Backend, stopped, try_another
from evenhand.solvers.backends.settings import Settings, SolverRun


class EditJob:
    """Payoffs are measured from `origin` in the problem's unit, and prices in the lowest one."""

    def __init__(self, problem: EditProblem, name: str, backend: Backend, settings: Settings):
        self.problem, self.name, self.backend, self.settings = problem, name, backend, settings
        cells, opposite, unit = problem.game.payoffs, problem.opposite, problem.unit
        self.origin = float(np.median(cells)) if problem.value is None else problem.value
        # In a symmetric game the first of two opposite cells stands for both.
        every = np.arange(cells.size)
        self.own = own = every if opposite is None else every[every <= opposite.ravel()]
        identity = eye_array(cells.size, format="csr")
        self.spread = (
            identity if opposite is None else (identity - identity[opposite.ravel()])[:, own]
        )
        self.before = cells
        prices = problem.prices.ravel()[own] * (1 if opposite is None else 2)
        self.price_unit = float(prices.min())
        prices = prices / self.price_unit
        side = np.repeat([1.0, -1.0], cells.shape)
        low, high = (
            np.where(problem.is_kept, 0, end - self.before).ravel()[own] / unit
            for end in (problem.low, problem.high)
        )
        self.program = EditProgram(
            lead=side * problem.earnings(self.before - self.origin) / unit,
            S=csr_array(
                vstack([self.by_row(problem.col_weights), -self.by_col(problem.row_weights)])
            ),
            side=side,
            is_played=problem.is_played,
            margin=problem.margin / unit,
            value=None if problem.value is None else 0.0,
            low=low,
            high=high,
            prices=prices,
            start=np.zeros(len(own)),
            choices=None if problem.levels is None else self._choices(problem.levels, prices),
        )

    def by_row(self, mix: Floats) -> csr_array:
        """The slopes of each row's payoff against this mix of the columns."""
        return csr_array(kron(eye_array(len(self.before)), csr_array(mix[None])) @ self.spread)

    def by_col(self, mix: Floats) -> csr_array:
        return csr_array(kron(csr_array(mix[None]), eye_array(self.before.shape[1])) @ self.spread)

    def _choices(self, levels: Floats, prices: Floats) -> Choices:
        problem = self.problem
        allowed = allowed_levels(problem, levels).reshape(-1, len(levels))[self.own]
        owners, picked = np.nonzero(np.c_[allowed, problem.is_kept.ravel()[self.own]])
        before = self.before.ravel()[self.own[owners]]
        steps = np.nan_to_num(np.append(levels, np.nan)[picked] - before) / problem.unit
        steps[np.abs(steps) < 1e-9] = 0
        return Choices(owners, steps, prices[owners] * (steps != 0))

    def narrowed(self, low: float, high: float) -> EditProgram:
        """The program with every cell as near to this range as its own bounds allow."""
        program, before = self.program, self.before.ravel()[self.own]
        least, most = (
            ((end - before) / self.problem.unit).clip(program.low, program.high)
            for end in (low, high)
        )
        return replace(program, low=least, high=most)

    def chart(self, changes: Floats) -> Floats:
        """The edited cells, without the last digits' noise."""
        problem = self.problem
        moves = problem.unit * (self.spread @ changes).reshape(self.before.shape)
        cells = self.before + moves
        if problem.levels is None:
            tidy = np.array([float(f"{cell:.13g}") for cell in cells.flat]).reshape(cells.shape)
            tidy[np.abs(tidy) < 1e-13 * problem.unit] = 0
            tidy = np.where(np.abs(tidy - cells) < 1e-11 * problem.unit, tidy, cells)
            tidy = tidy.clip(problem.low, problem.high)
        else:
            tidy = problem.levels[np.abs(cells[..., None] - problem.levels).argmin(axis=2)]
        is_moved = np.abs(tidy - self.before) > 1e-12 * problem.unit
        return np.where(is_moved & (moves != 0), tidy, self.before)

    def run(self, program: EditProgram) -> tuple[DeclaredEdit, SolverRun]:
        """It ends with a point, a proof that there is none, or at a limit."""
        model = declare_edit(program, self.backend.language)
        name = "edit-levels" if program.choices and not program.is_relaxed else "edit"
        settings = replace(self.settings, time_limit=self.settings.seconds_left())
        run = self.backend.solve(self.name, name, model.native, settings)
        if not (
            run.has_point or run.is_infeasible or self.is_late or "limit" in run.status.lower()
        ):
            raise stopped(self.name, run)
        return model, run

    @property
    def is_late(self) -> bool:
        """Solvers' clocks are coarse, so they may stop a little early."""
        return (self.settings.seconds_left() or np.inf) < 0.01

    def impossible(self) -> NoSolutionError:
        problem = self.problem
        goal = "the only equilibrium" if problem.unique else "an equilibrium"
        goal += "" if problem.value is None else f" with the value {problem.value:g}"
        return NoSolutionError(
            f"With {limits_in_force(problem)}, no edit makes the target {goal}, as {self.name} "
            "proved. Loosen those limits, or change the target."
        )

    def uncertified(self) -> SolverError:
        if self.is_late:
            return self.settings.clock(self.name).error()
        return SolverError(
            f"{self.name} found no edit that passes the certificate. {try_another()}"
        )
