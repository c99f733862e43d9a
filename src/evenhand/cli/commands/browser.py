"""The command that opens the page in a browser."""

import signal
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

import typer

from evenhand.jobs import JOBS
from evenhand.jobs.options import parse_path, whole
from evenhand.jobs.statement import Group, Option
from evenhand.problems.errors import InputError

# The browser can name no program, so a simulator is named here. It stays text for its job.
_SIMULATORS = {
    key: Option(one.words, one.help)
    for job in JOBS
    for key, one in job.options.items()
    if one.is_trusted and one.takes_file
}
_ENDINGS = ("SIGINT", "SIGTERM", "SIGHUP", "SIGBREAK")  # A system has only some of these.


def app(
    file: Annotated[
        Path | None,
        Option("FILE", "Data to open, or work that was saved.", parse_path, is_positional=True),
    ] = None,
    port: Annotated[int, whole("N", "The port. The default, 0, takes a free one.")] = 0,
    browser: Annotated[bool, Option(help="Only print the address.", turns_off=True)] = True,
    **simulator: Annotated[Any, Group(_SIMULATORS)],
) -> None:
    """Balance a game in the browser. Ctrl-C ends it."""
    from evenhand.app.server import listening  # It loads Flask.

    if len(simulator) > 1:
        raise InputError("Two simulators are named. Keep one.")
    if threading.current_thread() is threading.main_thread():
        for name in filter(lambda name: hasattr(signal, name), _ENDINGS):
            signal.signal(getattr(signal, name), signal.default_int_handler)
    with suppress(KeyboardInterrupt), listening(file, port, simulator) as server:
        typer.echo(f"evenhand is at {server.address}")
        typer.echo("Keep this window open while you work. Ctrl-C ends it.", err=True)
        if browser:  # A browser in the terminal would wait for the server.
            threading.Thread(target=webbrowser.open, args=[server.address], daemon=True).start()
        server.http.serve_forever()
