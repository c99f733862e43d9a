"""The command line. Nothing else in evenhand prints."""

import io
import sys
import warnings
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.commands import (
    balance,
    compare,
    duel,
    export,
    listings,
    nash,
    paper,
    play,
    read,
    roster,
)
from evenhand.cli.flag_groups import WordCounting
from evenhand.cli.interrupts import ended_at_once_by_ctrl_c
from evenhand.cli.output import print_notes
from evenhand.problems.messages import printable
from evenhand.problems.options import speaking_of_flags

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
    read.read,
    duel.duel,
    play.play,
    roster.roster,
    compare.compare,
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
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):  # A name may be beyond the terminal's encoding.
            stream.reconfigure(errors="backslashreplace")
    try:
        with speaking_of_flags(), warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
            app(prog_name="evenhand")
    except Exception as error:
        code = next((code for kind, code in _EXIT_CODES.items() if isinstance(error, kind)), 1)
        message = str(error)
        if isinstance(error, MemoryError):
            code, message = 4, "Out of memory. The solver newton needs the least."
        elif code == 1:
            message = f"Unexpected {error!r}. Please report this, with the command and its input."
        typer.echo(f"Error: {printable(message)}", err=True)
        sys.exit(code)
