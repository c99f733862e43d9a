"""Ctrl-C while a compiled solver runs."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def ended_at_once_by_ctrl_c() -> Iterator[None]:
    """Let the system end the process on Ctrl-C. Python would notice only after the solver.

    This is for commands that have no workers to stop and no progress to save.
    """
    is_ours = (
        threading.current_thread() is threading.main_thread()
        and signal.getsignal(signal.SIGINT) is signal.default_int_handler
    )
    if is_ours:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        yield
    finally:
        if is_ours:
            signal.signal(signal.SIGINT, signal.default_int_handler)
