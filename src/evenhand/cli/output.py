"""Results go to standard output; notes, progress and solvers' logs go to standard error."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, nullcontext, redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import typer

from evenhand.cli.progress import status_line
from evenhand.jobs.statement import Option
from evenhand.problems.errors import EvenhandError
from evenhand.problems.messages import printable, without_details
from evenhand.results.base import FORMAT, Result
from evenhand.results.tables import Page, Table
from evenhand.solvers.progress import activity

AS_JSON = Option(help="Print one JSON document.", topic="Output")
AsJson: TypeAlias = Annotated[bool, replace(AS_JSON, name="json")]
Writers: TypeAlias = Mapping[Path, Callable[[Path], object]]


def report(result: Result, as_json: bool, writers: Writers, verbose: bool = False) -> None:
    """Write the files, and then print: a reader may hold that up. A failed file loses nothing."""
    try:
        write_files(writers)
    finally:
        typer.echo(result.to_json() if as_json else result._page(with_notes=False).as_text())
        print_notes(result.notes if verbose else without_details(result.notes))


def write_files(writers: Writers) -> None:
    """Try every file, and only then raise the first error."""
    errors = []
    for path, write in writers.items():
        try:
            with working(f"Writing {path.name}"):
                write(path)
        except EvenhandError as error:
            errors.append(error)
    if errors:
        print_notes([str(error) for error in errors[1:]])
        raise errors[0]


def report_list(key: str, items: list[Any], table: Table, notes: list[str], as_json: bool) -> None:
    document = {"format": FORMAT, "solver": None, "notes": notes, key: items}
    typer.echo(json.dumps(document) if as_json else Page([table]).as_text())
    print_notes(notes)


def print_notes(notes: tuple[str, ...] | list[str]) -> None:
    for note in notes:
        with activity("A note", prints=True):
            typer.echo(f"Note: {printable(note)}", err=True)


@contextmanager
def working(name: str | None = None) -> Iterator[None]:
    """Wrap work that may take long or run a solver. A terminal shows it under this name."""
    with activity(name) if name else nullcontext(), _output_to_stderr():
        yield


@contextmanager
def _output_to_stderr() -> Iterator[None]:
    """Keep standard output for the result. Compiled solvers write past `sys.stdout`."""
    if not (sys.stdout and sys.stderr):  # The shell has closed one.
        yield
        return
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr), status_line():
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
