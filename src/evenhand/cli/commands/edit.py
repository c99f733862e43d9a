"""The command that changes single matchups."""

from typing import Annotated, Any

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    ChartOut,
    ColWeights,
    GameName,
    Modeler,
    Options,
    RowWeights,
    SolverName,
    Verbose,
    load_weights,
    option,
    solver_options,
    switch,
)
from evenhand.cli.charts import Reading, load_game, reads_chart
from evenhand.cli.flag_groups import flag_group, words_of
from evenhand.cli.output import check_out, report, working

_CELLS = {
    "keep": ("ROW COL", "A cell that must not change. * is every row or column. Repeatable."),
    "bounds": ("LO HI", "Bounds on every cell that is not kept. -inf or inf leaves an end open."),
    "bound": ("ROW COL LO HI", "Bounds on one cell. Repeatable."),
    "price": ("ROW COL P", "How much a cell's change counts. Default: 1. Repeatable."),
}
_FLAGS = {name: Annotated[list[str] | None, option(*flag)] for name, flag in _CELLS.items()} | {
    "keep_immunities": switch("--keep-immunities", "Keep every cell that is 0."),
    "unique": switch("--unique", "Make the target the only equilibrium."),
}


@reads_chart
@flag_group("rules", _FLAGS)
def edit(
    game: GameName,
    reading: Reading,
    rules: dict[str, Any],
    value: Annotated[
        str | None, option("V", "What every strategy should earn. Default: the cheapest.")
    ] = None,
    levels: Annotated[
        str | None, option("L,L,...", "The only payoffs allowed. Then the fewest cells change.")
    ] = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    margin: Annotated[
        str | None, option("M", "By how much a strategy of weight 0 must miss the value.")
    ] = None,
    modeler: Modeler = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: Annotated[
        float | None, option("SECONDS", "The time for the solver. Default with --levels: 60.")
    ] = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: ChartOut = None,
) -> None:
    """Change matchups as little as possible, to make every strategy worth playing."""
    check_out(out, None, eh.EditResult, [game, row_weights, col_weights])
    keep, bounds, cell_bounds, prices = (_uses(name, rules.pop(name, [])) for name in _CELLS)
    if len(bounds) > 1:
        raise eh.InputError("--bounds is given twice. For single cells use --bound ROW COL LO HI.")
    chart = load_game(game, reading)
    with working("Editing"):
        result = eh.edit(
            chart,
            value,
            None if levels is None else levels.split(","),
            keep=keep,
            bounds=bounds[0] if bounds else None,
            cell_bounds=cell_bounds,
            prices=prices,
            margin=margin,
            row_weights=load_weights(row_weights, "--row-weights"),
            col_weights=load_weights(col_weights, "--col-weights"),
            symmetric=reading.get("symmetric"),
            solver=solver,
            modeler=modeler,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
            **rules,
        )
    report(result, as_json, out, verbose=verbose)


def _uses(name: str, given: list[str]) -> list[Any]:
    return [words_of(use, f"--{name}", _CELLS[name][0]) for use in given]
