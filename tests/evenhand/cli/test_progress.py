"""The line of progress, on a real pseudo-terminal."""

import os
import re
import select
import signal
import subprocess
import sys
from contextlib import redirect_stderr

import pytest

from evenhand.cli import progress
from evenhand.cli.output import print_notes, working
from evenhand.solvers.progress import Watcher, count, watched_by

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no pseudo-terminals")

HOLDS_THE_LOCK = """
import ctypes, signal, sys
import evenhand as eh
from evenhand import cli

signal.signal(signal.SIGINT, signal.default_int_handler)
cli.progress._QUIET_SECONDS = 0
eh.register_solver("stuck", method=lambda equations: ctypes.PyDLL(None).pause())
sys.argv = ["evenhand", "balance", "ssf2t", "--solver", "stuck"]
cli.main()
"""


class Terminal:
    def __init__(self, screen, stream):
        self._screen, self.stream, self._received = screen, stream, ""

    def wait_for(self, pattern):
        while not re.search(pattern, self._received):
            assert select.select([self._screen], [], [], 60)[0], self._received
            self._received += os.read(self._screen, 4096).decode()

    def lines(self):
        """What stays in sight, once carriage returns have let text overwrite text."""
        print("END", file=self.stream, flush=True)
        self.wait_for("END")
        lines = []
        for line in self._received.partition("END")[0].split("\n"):
            shown = ""
            for part in line.split("\r"):
                shown = part + shown[len(part) :]
            lines.append(shown.rstrip())
        return lines


@pytest.fixture
def terminal(monkeypatch):
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    screen, device = os.openpty()
    with os.fdopen(device, "w") as stream:
        yield Terminal(screen, stream)
    os.close(screen)


def test_it_ticks_while_a_solver_holds_the_lock_and_goes_after_ctrl_c(terminal):
    with subprocess.Popen(
        [sys.executable, "-c", HOLDS_THE_LOCK], stderr=terminal.stream
    ) as process:
        try:
            terminal.wait_for(r"(?s)(\d:\d\d Balancing: stuck.*){2}")
            process.send_signal(signal.SIGINT)
            terminal.wait_for(r"stuck *\r\r +\r$")
        finally:
            process.kill()
    assert terminal.lines() == [""]


def test_bars_and_notes_share_the_terminal(terminal):
    with redirect_stderr(terminal.stream), working("Solving \x1b"):
        count("Duels", 1000, 4000)
        terminal.wait_for(r"\d:\d\d Duels \[#{5}\.{15}\] 1,000 of 4,000")
        print_notes(["Hi."])
        count("Duels", 4000, 4000)
        terminal.wait_for(r"(?s)Hi.*\d:\d\d Solving \\x1b")
    assert terminal.lines() == ["Note: Hi.", ""]


def test_a_pipe_gets_none(command, monkeypatch):
    monkeypatch.setattr(progress, "_start_ticker", lambda: pytest.fail("It was started."))
    assert command("balance", "ssf2t", "--solver", "newton").returncode == 0


@pytest.mark.parametrize("flags", [[], ["--verbose"]], ids=["quiet", "verbose"])
def test_a_command_names_its_work_and_makes_way_for_a_log(command, flags):
    seen = set()

    class Recorder(Watcher):
        def show_activities(self, now):
            seen.add((*(one.name for one in now), any(one.prints for one in now)))

    with watched_by(Recorder()):
        command("nash", "ssf2t", "--solver", "highs", "--out", "a.csv", *flags)
    assert {("Solving", "highs", bool(flags)), ("Writing a.csv", False)} <= seen
