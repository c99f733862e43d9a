"""Hide a library's warnings for a while, from any thread."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

from evenhand.solvers.backends.quiet import without_solver_warnings


@contextmanager
def ignoring_warnings(message: str = "", module: str = "") -> Iterator[None]:
    """The patterns are those of `warnings.filterwarnings`. Keep them narrow: all threads get them.

    The solvers' block restores the filters. A `catch_warnings` of our own could overlap with it in
    another thread, and then leave its filters behind for good.
    """
    with without_solver_warnings():
        warnings.filterwarnings("ignore", message, module=module)
        yield
