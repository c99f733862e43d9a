"""The command that writes a declared model for a solver outside Python."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.arguments import GameName, load_targets, option
from evenhand.cli.charts import Reading, load_game, reads_chart
from evenhand.cli.limits import Limiting, files_of, load_limits, takes_limits
from evenhand.cli.output import print_notes, working, write_files
from evenhand.writing.files import check_output
from evenhand.writing.models import FORMATS


def _as_for_balance(metavar: str) -> object:
    return option(metavar, "As for `evenhand balance`.")


@reads_chart
@takes_limits
def export(
    game: GameName,
    out: Annotated[list[Path], option("FILE", "The model's file: .lp, .mps or .nl. Repeatable.")],
    reading: Reading,
    limiting: Limiting,
    nash: Annotated[
        bool, typer.Option("--nash", help="Write the Nash LP, and not a balancing model.")
    ] = False,
    handicap: Annotated[str | None, _as_for_balance("NAME")] = None,
    exponent: Annotated[str | None, _as_for_balance("K")] = None,
    value: Annotated[str | None, _as_for_balance("V")] = None,
    row_weights: Annotated[str | None, _as_for_balance("W,W,...|FILE")] = None,
    col_weights: Annotated[str | None, _as_for_balance("W,W,...|FILE")] = None,
    objective: Annotated[str | None, _as_for_balance("NAME")] = None,
    modeler: Annotated[str | None, _as_for_balance("NAME")] = None,
) -> None:
    """Write a game's model as an LP, MPS or NL file, for a solver outside Python."""
    for path in out:
        check_output(path, FORMATS, [game, row_weights, col_weights, *files_of(limiting)])
    chart = load_game(game, reading)
    if nash:
        if any((handicap, exponent, value, row_weights, col_weights, objective, limiting)):
            raise eh.InputError("The Nash LP has no handicaps, targets or limits. Leave them out.")
        write_files(dict.fromkeys(out, partial(eh.write_model, chart)))
        print_notes(chart.notes)
        return
    with working("Declaring the model"):
        model = eh.balance_model(
            chart,
            handicap,
            **load_targets(value, row_weights, col_weights, exponent),
            symmetric=reading.get("symmetric"),
            limits=load_limits(limiting),
            objective=objective,
            modeler=modeler,
        )
    write_files(dict.fromkeys(out, partial(eh.write_model, model)))
    print_notes(model._problem.notes)
