"""The command that shows how a file is understood."""

import evenhand as eh
from evenhand.cli.arguments import AsJson, ChartOut, GameName
from evenhand.cli.charts import FitModeler, FitSolver, Reading, fit_keywords, load_game, reads_chart
from evenhand.cli.output import check_out, output_to_stderr, report


@reads_chart
def read(
    game: GameName,
    reading: Reading,
    solver: FitSolver = "auto",
    modeler: FitModeler = None,
    as_json: AsJson = False,
    out: ChartOut = None,
) -> None:
    """Show how a file is understood, and the chart that it gives."""
    check_out(out, None, eh.ReadResult, [game])
    with output_to_stderr():
        result = eh.read(load_game(game, reading | fit_keywords(solver, modeler)))
    report(result, as_json, out)
