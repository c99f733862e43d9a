"""The public way to change single matchups."""

from collections.abc import Iterable
from typing import Annotated

import numpy as np

from evenhand.jobs.edit.result import CellChange, EditResult
from evenhand.jobs.inputs.charts import Chart, Symmetric
from evenhand.jobs.options import (
    ColWeights,
    Modeler,
    RowWeights,
    SolverName,
    SolverOptions,
    Switch,
    TimeLimit,
    Verbose,
    parse_list,
)
from evenhand.jobs.statement import Option
from evenhand.models.base import languages
from evenhand.problems.edit.build import ByCell, CellRules, build_edit
from evenhand.problems.game import as_game
from evenhand.solvers.backends.settings import Settings

_SECONDS_WITH_LEVELS = 60
_BOUNDS = Option("LO HI", "Bounds on every cell that is not kept. -inf or inf leaves an end open.")


def _by_cell(numbers: str, help: str, name: str | None = None) -> Option:
    words = f"ROW COL {numbers}".strip()
    return Option(words, f"{help} * is every row or column.", name=name, repeats=True)


def edit(
    game: Chart,
    value: Annotated[float | str | None, Option("V")] = None,
    levels: Annotated[Iterable[float | str] | None, Option("L,L,...", parse=parse_list)] = None,
    *,
    keep: Annotated[Iterable[Iterable[str]], _by_cell("", "A cell that must not change.")] = (),
    keep_immunities: Switch = False,
    bounds: Annotated[tuple[float | str | None, float | str | None] | None, _BOUNDS] = None,
    cell_bounds: Annotated[ByCell, _by_cell("LO HI", "Bounds on one cell.", "bound")] = (),
    prices: Annotated[ByCell, _by_cell("P", "How much a cell's change counts.", "price")] = (),
    unique: Switch = False,
    margin: Annotated[float | str | None, Option("M")] = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    symmetric: Symmetric = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    options: SolverOptions = None,
    time_limit: TimeLimit = None,
    verbose: Verbose = False,
) -> EditResult:
    """Change a chart's cells as little as possible, so that a target mix is an equilibrium.

    A cell is named by its row and its column, and "*" stands for every row or every column. A
    payoff may be text such as "1/2", or in a chart of win rates "55%".

    Args:
        game: A `Game`, or anything that `Game` takes.
        value: What every played strategy should earn. The default is whatever needs least change.
        levels: The only payoffs that a cell may have, so that the fewest cells change. A kept cell
            stays as it is. Without levels, what is minimized is the sum of the changes' sizes.
        keep: Cells that must not change, as `[("Normal", "Ghost")]`.
        keep_immunities: Keep every cell that is 0.
        bounds: The lowest and the highest payoff of every cell that is not kept. Either may be
            None. Win rates always stay on their scale.
        cell_bounds: The same for single cells, as `{("Ice", "Water"): (0.5, 1)}`.
        prices: How much a cell's change counts, as `{("Ice", "Water"): 3}`. The default is 1.
        unique: Make the target the only equilibrium.
        margin: By how much each strategy of weight 0 must miss the value. With `unique` it is also
            the size of the nudges that break ties. The default is 0, or with `unique` about a
            hundredth of a usual distance between cells.
        row_weights, col_weights: The target, in order or by name. The default is an even mix.
        symmetric: Whether opposite cells change together. The default is by the chart.
        solver: Any LP solver of `list_solvers()`, or with `levels` any MILP solver. "auto" is
            HiGHS.
        modeler: "cvxpy" or "pyomo". The default is the first that reaches the solver.
        options: Handed to the named solver as they are.
        time_limit: The seconds that all the solves may take together. With `levels` the default
            is 60, and the best edit so far is returned.
        verbose: Let the solver print its log.

    Returns:
        An `EditResult`.

    Raises:
        InputError: An argument is wrong.
        NoSolutionError: No edit within the limits reaches the target, or makes it unique.
        SolverError: The solver is missing, unsuited, failed or ran out of time.

    Example:
        >>> import evenhand as eh
        >>> chart = [[0.5, 0.5, 2], [2, 0.5, 0.5], [1, 2, 0.5]]
        >>> result = eh.edit(eh.Game(chart, ["Fire", "Water", "Grass"]), levels=[0.5, 1, 2])
        >>> print(*result.changes)
        Grass against Fire: 1 → ½
        >>> result.value, result.optimal, result.unique
        (1.0, True, True)
    """
    from evenhand.solvers.edit.solve import solve_edit  # It loads SciPy and CVXPY.

    game = as_game(game)
    if time_limit is None and levels is not None:
        time_limit = _SECONDS_WITH_LEVELS
    settings = Settings.checked(solver, options, time_limit, verbose, refine=True)
    problem = build_edit(
        game,
        value,
        levels,
        (row_weights, col_weights),
        CellRules(keep, keep_immunities, bounds, cell_bounds, prices),
        unique=bool(unique),
        margin=margin,
        symmetric=symmetric,
    )
    solution = solve_edit(problem, languages(modeler), settings)
    found, before = solution.edit, problem.game.payoffs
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
