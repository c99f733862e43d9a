"""Standard output at the level of the process, where compiled solvers write past `sys.stdout`."""

import ctypes
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


@contextmanager
def output_to(descriptor: int) -> Iterator[None]:
    sys.stdout.flush()
    kept = os.dup(1)
    os.dup2(descriptor, 1)
    try:
        yield
    finally:
        if os.name == "posix":
            ctypes.CDLL(None).fflush(None)
        os.dup2(kept, 1)
        os.close(kept)


@contextmanager
def silence() -> Iterator[None]:
    """HiGHS prints some lines of a MILP's progress whatever its options say."""
    with Path(os.devnull).open("w") as nowhere, output_to(nowhere.fileno()):
        yield
