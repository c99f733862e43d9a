"""Results go to standard output; notes and solvers' logs go to standard error."""

import ctypes
import json
import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Any

import typer

from evenhand.problems.errors import InputError
from evenhand.problems.messages import printable
from evenhand.results.base import FORMAT, Result
from evenhand.results.tables import Page, Table
from evenhand.writing import results as writing


def check_out(
    out: Path | None, figure: str | None, kind: type[Result], inputs: Iterable[str | None]
) -> None:
    if out:
        writing.check_target(out, inputs, kind, figure, flag="--out")
    elif figure is not None:
        raise InputError("--figure needs a file to draw in. Add --out NAME.png or --out NAME.svg.")


def report(result: Result, as_json: bool, out: Path | None, figure: str | None = None) -> None:
    typer.echo(result.to_json() if as_json else result._page(with_notes=False).as_text())
    print_notes(result.notes)
    if out:
        with output_to_stderr():  # Some figures need a solver.
            writing.write_result(result, out, figure=figure)


def report_list(key: str, items: list[Any], table: Table, notes: list[str], as_json: bool) -> None:
    document = {"format": FORMAT, "solver": None, "notes": notes, key: items}
    typer.echo(json.dumps(document) if as_json else Page([table]).as_text())
    print_notes(notes)


def print_notes(notes: tuple[str, ...] | list[str]) -> None:
    for note in notes:
        typer.echo(f"Note: {printable(note)}", err=True)


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Keep standard output for the result. Compiled solvers write past `sys.stdout`."""
    if sys.stdout:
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


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    """A bar on a terminal's standard error, for runs that last long enough to need one."""
    from rich.console import Console
    from rich.progress import Progress

    # Without a thread or a redirection of its own, it leaves the solvers' streams alone.
    bar = Progress(
        console=Console(file=sys.stderr),
        auto_refresh=False,
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    task, next_draw = bar.add_task(label), time.monotonic() + 0.5

    def show(done: int, total: int) -> None:
        nonlocal next_draw
        if time.monotonic() >= next_draw and bar.console.is_terminal:
            bar.start()
            bar.update(task, completed=done, total=total, refresh=True)
            next_draw = time.monotonic() + 0.1

    try:
        yield show
    finally:
        if bar.live.is_started:
            bar.stop()
