"""Every way in which a call can end without an answer."""

from collections.abc import Iterable


class EvenhandError(Exception):
    """The base of the errors that evenhand raises on purpose."""


class InputError(EvenhandError, ValueError):
    """A file, cell or option is wrong. The message names it and says how to mend it."""


class NoSolutionError(EvenhandError):
    """What was asked is proved impossible. `rows` and `cols` name the strategies at fault."""

    def __init__(self, message: str, rows: Iterable[str] = (), cols: Iterable[str] = ()) -> None:
        super().__init__(message)
        self.rows = tuple(rows)
        self.cols = tuple(cols)


class SolverError(EvenhandError):
    """A solver is missing, unsuited or failed. This says nothing about whether an answer exists."""


class TimeLimitError(SolverError):
    """The solver's time ran out before it had a certified answer."""


class MonotonicityWarning(UserWarning):
    """A user's handicap function made a strategy stronger when its handicap rose."""
