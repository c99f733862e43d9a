"""Every way in which a call can end without an answer."""

import errno
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


class EvenhandError(Exception):
    """The base of the errors that evenhand raises on purpose.

    Catch it to handle `InputError`, `NoSolutionError` and `SolverError` alike.

    Example:
        >>> import evenhand as eh
        >>> try:
        ...     eh.example("chess")
        ... except eh.EvenhandError as error:
        ...     print(type(error).__name__)
        InputError
    """


class InputError(EvenhandError, ValueError):
    """Raised when a file, cell or option is wrong. The message says which, and how to fix it.

    Example:
        >>> import evenhand as eh
        >>> try:
        ...     eh.Game([[1, 2, 3], [4, 5]])
        ... except eh.InputError as error:
        ...     print(error)
        Row 2 of the payoffs has 2 cells, but row 1 has 3.
        Give every row one cell for each column.
    """


class NoSolutionError(EvenhandError):
    """Raised when what was asked is proved impossible.

    No handicaps can balance the game, the limits contradict each other, or a floor is above the
    game's value.

    Args:
        message: Why it is impossible.
        rows, cols: The names of the strategies at fault, kept as attributes. Either may be empty.
        limits: The limits that contradict each other, in words, kept as an attribute too.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[1, 2], [0, 0]], ["Sword", "Feather"], ["Cloth", "Mail"])
        >>> try:
        ...     eh.balance(game, "multiplicative")  # No factor lifts a damage of 0.
        ... except eh.NoSolutionError as error:
        ...     print(error.rows)
        ('Feather',)
    """

    def __init__(
        self,
        message: str,
        rows: Iterable[str] = (),
        cols: Iterable[str] = (),
        limits: Iterable[str] = (),
    ) -> None:
        super().__init__(message)
        self.rows = tuple(rows)
        self.cols = tuple(cols)
        self.limits = tuple(limits)


class SolverError(EvenhandError):
    """Raised when a solver is missing, unsuited, fails or runs out of time.

    This says nothing about whether an answer exists, so another solver may find one.

    Example:
        >>> import evenhand as eh
        >>> try:
        ...     eh.nash([[3, 0], [0, 1]], solver="sinkhorn")
        ... except eh.SolverError as error:
        ...     print(error)
        sinkhorn can't solve the Nash LP. Installed solvers that can do this: highs, ...
    """


class TimeLimitError(SolverError):
    """The solver's time ran out before it had a certified answer."""


class MonotonicityWarning(UserWarning):
    """Issued when your own handicap function makes a strategy stronger as its handicap rises.

    There may then be several answers, or none.

    Example:
        >>> import evenhand as eh
        >>> import warnings
        >>> backward = eh.OneParameter(lambda a, d: a - d)  # It should rise with d.
        >>> with warnings.catch_warnings(record=True, action="always") as caught:
        ...     result = eh.balance([[0, 2], [-2, 0]], backward, solver="scipy")
        >>> print(caught[0].category.__name__, caught[0].message)
        MonotonicityWarning The custom handicap function is not monotone at the cell 0 ...
    """


@contextmanager
def errors_about(subject: object) -> Iterator[None]:
    """Put `subject` in front of the message of any `InputError` that is raised inside."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{subject}: {error}") from None


def explained(error: Exception) -> EvenhandError:
    """Return any error as a front end tells it to the user."""
    if isinstance(error, EvenhandError):
        return error
    if isinstance(error, MemoryError):
        return SolverError("Out of memory. The solver newton needs the least.")
    if isinstance(error, OSError) and error.errno in NO_ROOM:
        return unwritable(error.filename or "A temporary file", error)
    return EvenhandError(
        f"Unexpected {error!r}. Please report this, with the command and its input."
    )


def unwritable(what: str, error: OSError) -> InputError:
    advice = " Make room, or write to another disk." if error.errno in NO_ROOM else ""
    return InputError(f"{what} can't be written: {error.strerror or error}.{advice}")
