"""Standard streams whose failure stops no work: a pipe may close, and a disk may fill."""

import errno
import io
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any, Literal

from evenhand.problems.errors import unwritable

# Windows says EINVAL of a pipe whose reader has gone.
_READER_HAS_GONE = (errno.EPIPE, errno.EINVAL) if os.name == "nt" else (errno.EPIPE,)


class Outlet(io.RawIOBase):
    """Writes to a stream's file until that fails, and then keeps the error and drops the rest."""

    def __init__(self, stream: io.TextIOWrapper) -> None:
        self._stream = stream
        self._error: OSError | None = None

    def writable(self) -> bool:
        return True

    def fileno(self) -> int:
        return self._stream.fileno()

    def write(self, data: Any) -> int:
        if self._error is None:
            try:
                return os.write(self.fileno(), data)
            except OSError as error:
                self._error = error
        return len(data)

    def check(self, what: str) -> None:
        """Raise `InputError` if anything was lost, unless its reader wanted no more."""
        if self._error and self._error.errno not in _READER_HAS_GONE:
            raise unwritable(what, self._error)


@contextmanager
def forgiving(name: Literal["stdout", "stderr"]) -> Iterator[Outlet]:
    """Send that stream through an `Outlet` as UTF-8, if it leads to a file or a pipe."""
    stream = getattr(sys, name)
    outlet = Outlet(stream)
    if isinstance(stream, io.TextIOWrapper):
        stream.reconfigure(errors="backslashreplace")  # A name may be beyond its encoding.
        if _is_file_or_pipe(stream):
            buffer = io.BufferedWriter(outlet)
            text = io.TextIOWrapper(buffer, "utf-8", stream.errors, line_buffering=True)
            setattr(sys, name, text)
    try:
        yield outlet
    finally:
        if stream is not None:
            getattr(sys, name).flush()
        setattr(sys, name, stream)


def _is_file_or_pipe(stream: io.TextIOWrapper) -> bool:
    with suppress(io.UnsupportedOperation):
        return not os.isatty(stream.fileno())
    return False
