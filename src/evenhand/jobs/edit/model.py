"""An edit's declared model, open to a user's own constraints."""

from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from evenhand.jobs.edit.result import CellChange, EditResult
from evenhand.models.base import Language, flattened, languages
from evenhand.problems.edit.problem import EditProblem
from evenhand.problems.messages import position
from evenhand.problems.pickling import Cloudpickled
from evenhand.solvers.backends.settings import Settings

if TYPE_CHECKING:
    from evenhand.models.edit.open import AddedConstraints

_SECONDS_WITH_LEVELS = 60


class EditModel(Cloudpickled):
    """The model of the least edit, not yet solved. Get one from `edit_model`.

    Example:
        >>> import evenhand as eh
        >>> chart = [[0.5, 0.5, 2], [2, 0.5, 0.5], [0, 2, 0.5]]
        >>> model = eh.edit_model(eh.Game(chart, ["Fire", "Water", "Grass"]))
        >>> model.add(model.cell("Grass", "Fire") <= model.cell("Grass", "Grass") - 0.5)
        >>> model.add(model.value >= 1)
        >>> result = model.solve()
        >>> result.cost, result.optimal  # Without them it costs 0.5.
        (1.0, True)
    """

    def __init__(self, problem: EditProblem, modeler: str | None) -> None:
        from evenhand.models.edit.open import OpenEdit

        self._problem, self._languages = problem, languages(modeler)
        if self.modeler == "pyomo":
            from evenhand.models.edit.open_pyomo import PyomoOpenEdit

            self._open: OpenEdit = PyomoOpenEdit(problem)
        else:
            self._open = OpenEdit(problem)

    def __repr__(self) -> str:
        rows, cols = self._problem.game.payoffs.shape
        return f"<EditModel: {rows} by {cols} cells, in {self.modeler}>"

    @property
    def native(self) -> Any:
        """The `cvxpy.Problem` or the Pyomo `ConcreteModel`, with all that has been added.

        It is in the chart's own units, and its objective is the cost. After `solve`, its variables
        hold the answer.
        """
        return self._open.native

    @property
    def modeler(self) -> str:
        """The model's language, which is "cvxpy" or "pyomo"."""
        return self._languages[0]

    @property
    def cells(self) -> Any:
        """The edited chart: a `cvxpy.Variable`, or a NumPy array of Pyomo's variables."""
        return self._open.cells

    @property
    def value(self) -> Any:
        """The edited chart's value, as a native variable."""
        return self._open.value

    def cell(self, row: str, col: str) -> Any:
        """The row's edited payoff against the column, for use in constraints.

        Args:
            row, col: The strategies' names.

        Returns:
            A native expression, in the chart's own units.

        Raises:
            InputError: A name is unknown.
        """
        game = self._problem.game
        i, j = position(str(row), game.rows, "row"), position(str(col), game.cols, "column")
        return self.cells[i, j]

    def add(self, *constraints: Any) -> None:
        """Add constraints to the model. They may have variables of your own, even integer ones.

        Args:
            constraints: Constraints in the model's own language, or lists of them. CVXPY's must
                be convex, and Pyomo's linear.

        Raises:
            InputError: One is not such a constraint. Then none is added.
        """
        self._open.add(flattened(constraints))

    def solve(
        self,
        solver: str = "auto",
        *,
        options: Mapping[str, Any] | None = None,
        time_limit: float | None = None,
        verbose: bool = False,
    ) -> EditResult:
        """Solve and certify, as `edit` does. The added constraints are checked on the answer.

        Args:
            solver, options, time_limit, verbose: As for `edit`.

        Returns:
            An `EditResult`. With added constraints, its `bound` rests on a solver's proof.

        Raises:
            InputError: An argument is wrong, or the native model's own parts have been changed.
            NoSolutionError: No edit within the limits and constraints reaches the target.
            SolverError: The solver is missing, unsuited, failed or ran out of time.
        """
        settings = edit_settings(self._problem, solver, options, time_limit, verbose)
        added = self._open.added()
        result = solve_and_report(self._problem, self._languages, settings, added)
        added.hold_at(result.payoffs)
        self._open.show_answer()
        return result


def edit_settings(
    problem: EditProblem,
    solver: str,
    options: Mapping[str, Any] | None,
    time_limit: float | None,
    verbose: bool,
) -> Settings:
    """Check how the solver is to be run. A search among levels has a time limit by default."""
    if time_limit is None and problem.levels is not None:
        time_limit = _SECONDS_WITH_LEVELS
    return Settings.checked(solver, options, time_limit, verbose, refine=True)


def solve_and_report(
    problem: EditProblem,
    allowed: Sequence[Language],
    settings: Settings,
    added: "AddedConstraints | None" = None,
) -> EditResult:
    """Find the least edit in one of the allowed languages, and return it as a result."""
    from evenhand.solvers.edit.solve import solve_edit  # It loads SciPy and CVXPY.

    solution = solve_edit(problem, allowed, settings, added or None)
    game, found, before = problem.game, solution.edit, problem.game.payoffs
    return EditResult(
        status="balanced",
        rows=game.rows,
        cols=game.cols,
        payoffs=found.cells,
        value=found.value,
        residual=found.residual,
        changes=tuple(
            CellChange(game.rows[i], game.cols[j], before.item(i, j), found.cells.item(i, j))
            for i, j in np.argwhere(found.cells != before)
        ),
        total_change=float(np.abs(found.cells - before).sum()),
        cost=found.cost,
        bound=solution.bound,
        optimal=solution.optimal,
        unique=found.unique,
        row_weights=problem.row_weights,
        col_weights=problem.col_weights,
        levels=problem.levels,
        symmetric=problem.opposite is not None,
        out_of=game.out_of,
        solver=solution.solver,
        modeler=solution.language,
        notes=(*problem.notes, *solution.notes, *settings.notes),
        stages=settings.log.stages,
        _game=problem.game,
    )
