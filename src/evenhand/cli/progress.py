"""A line on a terminal that says what is running, and for how long. `ticker.py` draws it."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

from evenhand.solvers.progress import Activity, Watcher, watched_by

_START = time.monotonic()
_QUIET_SECONDS = 1.5  # A quicker command shows nothing.
_BAR_WIDTH = 20

_LINE: ContextVar["_StatusLine | None"] = ContextVar("line", default=None)


class _StatusLine(Watcher):
    def __init__(self, ticker: "subprocess.Popen[bytes]") -> None:
        self._ticker = ticker
        self._activities: tuple[Activity, ...] = ()
        self._bar = self._sent = ""
        self._bar_depth = 0

    def show_activities(self, activities: tuple[Activity, ...]) -> None:
        self._activities = activities
        if len(activities) < self._bar_depth:
            self._bar = ""
        self._send(self._text())

    def show_count(self, label: str, done: int, total: int) -> None:
        """A bar takes the place of the activities, until all is done or its own activity ends."""
        filled = "#" * (_BAR_WIDTH * done // max(total, 1))
        bar = f"{label} [{filled:.<{_BAR_WIDTH}}] {done:,} of {total:,}"
        self._bar, self._bar_depth = bar if done < total else "", len(self._activities)
        self._send(self._text())

    def close(self) -> None:
        self._send("")
        self._ticker.kill()  # A forked child of this process could keep its input open.

    def _text(self) -> str:
        if any(one.prints for one in self._activities):
            return ""
        return self._bar or ": ".join(one.name for one in self._activities) or "Working"

    def _send(self, text: str) -> None:
        requests, replies = self._ticker.stdin, self._ticker.stdout
        assert requests
        assert replies
        if text != self._sent:
            self._sent = text
            with suppress(OSError):  # The work goes on without a ticker.
                # In ASCII each letter is one cell wide, and none steers the terminal.
                requests.write(ascii(text)[1:-1].encode() + b"\n")
                if not text:
                    replies.readline()


@contextmanager
def status_line() -> Iterator[None]:
    """Show the activities within the block, if standard error is a terminal."""
    is_typing = "-" in sys.argv and sys.stdin and sys.stdin.isatty()
    with ExitStack() as stack:
        if sys.stderr and sys.stderr.isatty() and not is_typing and not _LINE.get():
            with suppress(OSError):
                line = _StatusLine(stack.enter_context(_start_ticker()))
                stack.callback(line.close)
                stack.callback(_LINE.reset, _LINE.set(line))
                stack.enter_context(watched_by(line))
        yield


def _start_ticker() -> "subprocess.Popen[bytes]":
    passed = time.monotonic() - _START
    program = [sys.executable, "-I", "-S", str(Path(__file__).with_name("ticker.py"))]
    return subprocess.Popen(
        [*program, str(passed), str(_QUIET_SECONDS - passed)],
        bufsize=0,
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=sys.stderr,
    )
