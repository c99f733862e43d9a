"""The command line. Nothing else in evenhand prints."""

import sys
import warnings
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.commands import (
    balance,
    compare,
    duel,
    edit,
    export,
    listings,
    nash,
    paper,
    planted,
    play,
    read,
    review,
    roster,
    tune,
)
from evenhand.cli.flag_groups import WordCounting
from evenhand.cli.interrupts import ended_at_once_by_ctrl_c
from evenhand.cli.output import print_notes
from evenhand.cli.streams import forgiving
from evenhand.problems.errors import NO_ROOM, unwritable
from evenhand.problems.messages import printable
from evenhand.problems.options import Flags, spelled

_FLAGS = Flags(
    {"rates": "rate", "resources": "resource", "options": "option", "multiple": "cost-multiple"}
)
_EXIT_CODES = {eh.InputError: 2, eh.NoSolutionError: 3, eh.SolverError: 4}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
for _command in (
    ended_at_once_by_ctrl_c()(balance.balance),
    ended_at_once_by_ctrl_c()(nash.nash),
    ended_at_once_by_ctrl_c()(edit.edit),
    read.read,
    review.review,
    duel.duel,
    play.play,
    roster.roster,
    tune.tune,
    compare.compare,
    planted.planted,
    planted.certify,
    export.export,
    paper.paper_figures,
    listings.solvers,
    listings.examples,
):
    app.command(cls=WordCounting)(_command)


def _show_version(asked: bool) -> None:
    if asked:
        typer.echo(f"evenhand {eh.__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_show_version, help="Show the version.")
    ] = False,
) -> None:
    """Balance two-player zero-sum games. Try: evenhand balance ssf2t"""


def main() -> None:
    with forgiving("stderr"):
        try:
            code = _run()
        except Exception as error:
            code, message = _explained(error)
            typer.echo(f"Error: {printable(message)}", err=True)
    sys.exit(code)


def _run() -> str | int | None:
    """Run the command, and return its exit code."""
    code = None
    with forgiving("stdout") as output, spelled(_FLAGS), warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
        try:
            # On Windows, Typer would expand even a quoted "*", ~ or %NAME%.
            app(prog_name="evenhand", windows_expand_args=False)
        except SystemExit as ending:
            code = ending.code
    output.check("Standard output")
    return code


def _explained(error: Exception) -> tuple[int, str]:
    if isinstance(error, MemoryError):
        return 4, "Out of memory. The solver newton needs the least."
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        error = unwritable(error.filename or "A temporary file", error)
    for kind, code in _EXIT_CODES.items():
        if isinstance(error, kind):
            return code, str(error)
    return 1, f"Unexpected {error!r}. Please report this, with the command and its input."
