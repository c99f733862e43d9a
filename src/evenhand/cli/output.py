"""Results go to standard output; notes, progress and solvers' logs go to standard error."""

import ctypes
import json
import os
import sys
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, redirect_stdout
from functools import partial
from pathlib import Path
from typing import Any

import typer

from evenhand.cli.progress import show_count, status_line
from evenhand.problems.errors import EvenhandError, InputError
from evenhand.problems.messages import printable, without_details
from evenhand.results.base import FORMAT, Result
from evenhand.results.tables import Page, Table
from evenhand.solvers.progress import activity
from evenhand.writing import results as writing


def check_out(
    out: list[Path] | None, figure: str | None, kind: type[Result], inputs: Sequence[str | None]
) -> None:
    """Refuse files that the result can't go to, before any time is spent on it."""
    figures = _figure_by_file(out, figure)
    if figure is not None and figure not in figures.values():
        if out:
            raise InputError(f"--out {out[0]} is no picture. Add a .png or .svg file for --figure.")
        raise InputError("--figure needs a file to draw in. Add --out NAME.png or --out NAME.svg.")
    for path, own in figures.items():
        writing.check_target(path, inputs, kind, own, flag="--out")


def check_apart(out: list[Path] | None, other: Path | None, flag: str) -> None:
    if other and other.resolve() in (path.resolve() for path in out or ()):
        raise InputError(f"--out and {flag} name one file. Give each a file of its own.")


def report(
    result: Result,
    as_json: bool,
    out: list[Path] | None,
    figure: str | None = None,
    verbose: bool = False,
) -> None:
    """Write the files, and then print: a reader may hold that up. A failed file loses nothing."""
    figures = _figure_by_file(out, figure).items()
    try:
        write_files(
            {path: partial(writing.write_result, result, figure=own) for path, own in figures}
        )
    finally:
        typer.echo(result.to_json() if as_json else result._page(with_notes=False).as_text())
        print_notes(result.notes if verbose else without_details(result.notes))


def _figure_by_file(out: list[Path] | None, figure: str | None) -> dict[Path, str | None]:
    return {path: figure if path.suffix.lower() in writing.PICTURES else None for path in out or ()}


def write_files(writers: Mapping[Path | None, Callable[[Path], object]]) -> None:
    """Try every file that has a name, and only then raise the first error."""
    errors = []
    for path, write in writers.items():
        if path:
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
def working(name: str) -> Iterator[None]:
    """For all that may take long or run a solver. A terminal shows it under this name."""
    with activity(name), output_to_stderr():
        yield


@contextmanager
def output_to_stderr() -> Iterator[None]:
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


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A function that takes what is done and the total, and shows them on a terminal."""
    with status_line():
        try:
            yield partial(show_count, label)
        finally:
            show_count(label, 0, 0)
