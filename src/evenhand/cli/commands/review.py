"""The command that says whether a patch worked."""

from pathlib import Path
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.arguments import AsJson, Out, figure_flag, option
from evenhand.cli.charts import (
    FitModeler,
    FitSolver,
    Reading,
    as_keywords,
    fit_keywords,
    load_game,
    reads_chart,
)
from evenhand.cli.output import check_out, report, working
from evenhand.writing.files import is_file


def _lines_flag(flag: str, when: str) -> object:
    return option("COLUMN=VALUE", f"As --where, for the games {when} the patch only.", flag)


@reads_chart
def review(
    before: Annotated[
        str, typer.Argument(metavar="BEFORE", help="The chart or log from before the patch.")
    ],
    reading: Reading,
    after: Annotated[
        str | None,
        typer.Argument(
            metavar="AFTER",
            help="The one from after it. Default: the same log, with --before and --after.",
            show_default=False,
        ),
    ] = None,
    plan: Annotated[
        Path | None,
        option("RESULT.json", "The saved result of the balance that the patch follows."),
    ] = None,
    earlier: Annotated[list[str] | None, _lines_flag("--before", "before")] = None,
    later: Annotated[list[str] | None, _lines_flag("--after", "after")] = None,
    confidence: Annotated[
        float, option("P", "The chance of no false alarm on any line. Default: 0.95.")
    ] = 0.95,
    solver: FitSolver = "auto",
    modeler: FitModeler = None,
    as_json: AsJson = False,
    out: Out = None,
    figure: Annotated[str | None, figure_flag("changes or charts")] = None,
) -> None:
    """Compare a game before and after a patch, and say what worked."""
    check_out(out, figure, eh.ReviewResult, [before, after, str(plan) if plan else None])
    if after is None and not (earlier and later):
        raise eh.InputError(
            "There is only one chart. Give a second, or split one log with flags such as "
            "--before patch=1.0 --after patch=1.1."
        )
    names, keywords = (before, after or before), as_keywords(reading)
    old, new = (name if name == "-" or is_file(name) else load_game(name, {}) for name in names)
    where = keywords.pop("where", [])
    with working("Comparing the charts"):
        result = eh.review(
            old,
            new,
            plan,
            confidence=confidence,
            where_before=[*where, *(earlier or ())] or None,
            where_after=[*where, *(later or ())] or None,
            **keywords | fit_keywords(solver, modeler),
        )
    report(result, as_json, out, figure)
