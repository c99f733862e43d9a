"""The command that writes a declared model for a solver outside Python."""

from dataclasses import replace

import typer

import evenhand as eh
from evenhand.cli.build import add_command
from evenhand.cli.jobs import MODEL_FILES, export_model
from evenhand.jobs.inputs.charts import Chart
from evenhand.jobs.statement import Given, Option, Statement


def add_export(app: typer.Typer) -> None:
    options = {
        **Statement(eh.balance_model).options,
        "nash": Option(help="Write the Nash LP, and not a balancing model."),
        "out": replace(MODEL_FILES, is_required=True),
    }
    summary = "Write a game's model as an LP, MPS or NL file, for a solver outside Python."
    add_command(app, "export", summary, options, _export)


def _export(given: Given) -> None:
    rest = {key: words for key, words in given.items() if key not in ("nash", "out")}
    why_not = "has no part in the Nash LP, which has no handicaps, targets or limits. Leave it out."
    export_model(_chart if "nash" in given else eh.balance_model, rest, given["out"], why_not)


def _chart(game: Chart) -> Chart:
    """A chart is written as its Nash LP."""
    return game
