"""Results go to standard output; notes and solvers' logs go to standard error."""

import ctypes
import json
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import typer

from evenhand import writing
from evenhand.results import FORMAT, Result
from evenhand.tables import Page, Table, printable


def report(result: Result, as_json: bool, out: Path | None) -> None:
    typer.echo(result.to_json() if as_json else result._page(with_notes=False).as_text())
    print_notes(result.notes)
    if out:
        writing.write(result, out)


def report_list(key: str, items: list[Any], table: Table, notes: list[str], as_json: bool) -> None:
    document = {"format": FORMAT, "solver": None, "notes": notes, key: items}
    typer.echo(json.dumps(document) if as_json else Page([table]).as_text())
    print_notes(notes)


def print_notes(notes: tuple[str, ...] | list[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {printable(note)}", err=True)


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep standard output for the result. Solvers write to it from C, past `sys.stdout`."""
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(2, 1)
    try:
        with redirect_stdout(sys.stderr):
            yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)
