"""The program that keeps a line of progress ticking on a terminal's standard error.

It is a process of its own, because a compiled solver may hold Python's lock for minutes, and so
that it can erase its line even after the command is killed. It imports nothing of evenhand's.

Its arguments are the seconds that have passed, and the seconds to wait before it draws. Each line
of its input is the ASCII text to show. An empty one erases the line, and is answered once that is
done. It ends with its input.
"""

import os
import signal
import sys
import threading
import time
from contextlib import suppress

_TICK = 0.1  # Seconds.
_USUAL_COLUMNS = 80


class Line:
    """It needs no escape codes. The cursor waits at its start, where other output would begin."""

    def __init__(self, passed: float, wait: float) -> None:
        self._start = time.monotonic() - passed
        self._due = time.monotonic() + wait
        self._text = self._drawn = ""
        self._lock = threading.Lock()

    def show(self, text: str) -> None:
        with self._lock:
            self._text = text
            if not text:
                self._draw("")

    def tick(self) -> None:
        with self._lock:
            if self._text and time.monotonic() >= self._due and _is_in_foreground():
                minutes, seconds = divmod(int(time.monotonic() - self._start), 60)
                self._draw(f"{minutes}:{seconds:02} {self._text}")

    def _draw(self, line: str) -> None:
        if line != self._drawn:
            with suppress(OSError):  # The terminal has gone.
                width = (os.get_terminal_size(2).columns or _USUAL_COLUMNS) - 1  # It must not wrap.
                os.write(2, f"\r{line.ljust(len(self._drawn))[:width]}\r".encode())
            self._drawn = line


def _is_in_foreground() -> bool:
    with suppress(AttributeError, OSError):  # There is no job control.
        return os.tcgetpgrp(2) == os.getpgrp()
    return True


def main() -> None:
    line = Line(*map(float, sys.argv[1:]))

    def keep_ticking() -> None:
        while True:
            line.tick()
            time.sleep(_TICK)

    signal.signal(signal.SIGTERM, signal.default_int_handler)
    threading.Thread(target=keep_ticking, daemon=True).start()
    with suppress(OSError, KeyboardInterrupt):  # The command has ended, or is about to.
        for message in sys.stdin:
            line.show(message.strip())
            if not message.strip():
                os.write(1, b"\n")
    line.show("")


if __name__ == "__main__":
    main()
