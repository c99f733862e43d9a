"""The command line. Nothing else in evenhand prints.

build.py      from options to a Typer command
jobs.py       the command of each job, built from its statement, and `export`
commands/     the commands that are no jobs, such as `play` and `compare`
output.py     printing results and notes, and writing files
progress.py   the status line on a terminal, which ticker.py draws
streams.py    standard streams that outlive a closed pipe or a full disk
"""

import sys
import warnings
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.build import add_function
from evenhand.cli.commands import browser, compare, listings, paper, play
from evenhand.cli.jobs import add_export, add_job
from evenhand.cli.output import print_notes
from evenhand.cli.streams import forgiving
from evenhand.jobs import JOBS
from evenhand.problems.errors import explained
from evenhand.problems.messages import printable

_EXIT_CODES = {eh.InputError: 2, eh.NoSolutionError: 3, eh.SolverError: 4}

app = typer.Typer(
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
add_function(app, browser.app)
for _job in JOBS:
    add_job(app, _job)
add_function(app, play.play)
compare.add_compare(app)
add_function(app, compare.planted)
add_function(app, compare.certify)
add_export(app)
for _command in (paper.paper_figures, listings.solvers, listings.examples):
    add_function(app, _command)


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
    with forgiving("stdout") as output, warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: print_notes([str(message)])
        try:
            # On Windows, Typer would expand even a quoted "*", ~ or %NAME%.
            app(prog_name="evenhand", windows_expand_args=False)
        except SystemExit as ending:
            code = ending.code
    output.check("Standard output")
    return code


def _explained(error: Exception) -> tuple[int, str]:
    told = explained(error)
    code = next((code for kind, code in _EXIT_CODES.items() if isinstance(told, kind)), 1)
    return code, str(told)
