"""Hide the modeling languages' warnings, which the certificates make needless, from any thread."""

import threading
import warnings
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

# CVXPY attributes some of its warnings to the module that called it.
_LIBRARIES = r"(cvxpy|pyomo|cyipopt|osqp|scs|scipy|numpy|evenhand\.solvers\.backends)\b"

_lock = threading.Lock()
_saved_filters = ExitStack()
_users = 0


@contextmanager
def without_solver_warnings() -> Iterator[None]:
    """The filters are the whole process's, so the first thread in saves them and the last restores.

    With a `catch_warnings` each, threads would restore one another's changes for good.
    """
    global _users
    with _lock:
        if not _users:
            _saved_filters.enter_context(warnings.catch_warnings())
            warnings.filterwarnings("ignore", module=_LIBRARIES)
        _users += 1
    try:
        yield
    finally:
        with _lock:
            _users -= 1
            if not _users:
                _saved_filters.close()
