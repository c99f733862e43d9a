"""Hide a library's warnings for a while, from any thread."""

import re
import warnings
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Any, cast

# CVXPY attributes some of its warnings to the module that called it.
_SOLVERS = r"(cvxpy|pyomo|cyipopt|osqp|scs|scipy|numpy|evenhand\.solvers\.backends)\b"


@contextmanager
def ignoring_warnings(message: str = "", module: str = "") -> Iterator[None]:
    """Ignore the warnings that match, as in `warnings.filterwarnings`. All threads do so.

    `catch_warnings` would also undo the filters that other threads set in the meantime.
    """
    filters = cast(list[Any], warnings.filters)
    ours = ("ignore", re.compile(message), Warning, re.compile(module), 0)
    filters.insert(0, ours)
    try:
        yield
    finally:
        with suppress(ValueError):  # The host may have reset them.
            filters.remove(ours)


def without_solver_warnings() -> AbstractContextManager[None]:
    """Ignore the modeling languages' warnings, which the certificates make needless."""
    return ignoring_warnings(module=_SOLVERS)
