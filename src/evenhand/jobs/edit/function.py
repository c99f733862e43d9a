"""The public way to change single matchups."""

from collections.abc import Iterable
from typing import Annotated

from evenhand.jobs.edit.model import EditModel, edit_settings, solve_and_report
from evenhand.jobs.edit.result import EditResult
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import Chart, Symmetric
from evenhand.jobs.options import (
    AsObserved,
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

_BOUNDS = Option("LO HI", "Bounds on every cell that is not kept. -inf or inf leaves an end open.")


def _by_cell(numbers: str, help: str, name: str | None = None) -> Option:
    words = f"ROW COL {numbers}".strip()
    return Option(words, f"{help} * is every row or column.", name=name, repeats=True)


_Value = Annotated[float | str | None, Option("V")]
_Levels = Annotated[
    Iterable[float | str] | None, Option("L,L,...", parse=parse_list, label="Allowed values")
]
_Keep = Annotated[Iterable[Iterable[str]], _by_cell("", "A cell that must not change.")]
_Bounds = Annotated[tuple[float | str | None, float | str | None] | None, _BOUNDS]
_CellBounds = Annotated[ByCell, _by_cell("LO HI", "Bounds on one cell.", "bound")]
_Prices = Annotated[ByCell, _by_cell("P", "How much a cell's change counts.", "price")]
_Margin = Annotated[float | str | None, Option("M")]


def edit(
    game: Chart,
    value: _Value = None,
    levels: _Levels = None,
    *,
    keep: _Keep = (),
    keep_immunities: Switch = False,
    bounds: _Bounds = None,
    cell_bounds: _CellBounds = (),
    prices: _Prices = (),
    unique: Switch = False,
    margin: _Margin = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    symmetric: Symmetric = None,
    as_observed: AsObserved = False,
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
        as_observed: Take the observed chart as exact. By default, a game with counts or a log is
            first fitted to its games.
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
    rules = CellRules(keep, keep_immunities, bounds, cell_bounds, prices)
    weights = row_weights, col_weights
    problem = build_edit(
        fitted(game, as_observed),
        value,
        levels,
        weights,
        rules,
        unique=unique,
        margin=margin,
        symmetric=symmetric,
    )
    settings = edit_settings(problem, solver, options, time_limit, verbose)
    return solve_and_report(problem, languages(modeler), settings)


def edit_model(
    game: Chart,
    value: _Value = None,
    levels: _Levels = None,
    *,
    keep: _Keep = (),
    keep_immunities: Switch = False,
    bounds: _Bounds = None,
    cell_bounds: _CellBounds = (),
    prices: _Prices = (),
    unique: Switch = False,
    margin: _Margin = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    symmetric: Symmetric = None,
    as_observed: AsObserved = False,
    modeler: Modeler = None,
) -> EditModel:
    """Declare the model that `edit` solves, to add constraints to it, or to export it.

    Args:
        game, value, levels, keep, keep_immunities, bounds, cell_bounds, prices: As for `edit`.
        unique, margin, row_weights, col_weights, symmetric, as_observed: As for `edit`.
        modeler: "cvxpy" or "pyomo". The default is CVXPY, which is translated for a solver that
            only Pyomo reaches.

    Returns:
        An `EditModel`.

    Raises:
        InputError: An argument is wrong.
        NoSolutionError: The bounds or the value contradict each other.

    Example:
        >>> import evenhand as eh
        >>> model = eh.edit_model(eh.example("pokemon"))
        >>> model.add(model.cell("Ice", "Water") == model.cell("Water", "Ice"))
        >>> model.solve().optimal
        True
    """
    rules = CellRules(keep, keep_immunities, bounds, cell_bounds, prices)
    weights = row_weights, col_weights
    problem = build_edit(
        fitted(game, as_observed),
        value,
        levels,
        weights,
        rules,
        unique=unique,
        margin=margin,
        symmetric=symmetric,
    )
    return EditModel(problem, modeler)
