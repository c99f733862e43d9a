"""Options in errors, named as the caller types them: keywords in Python, flags in a command.

Notes are part of a result, which is the same for both callers, so they don't use this.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_AS_FLAGS = ContextVar("as_flags", default=False)


def option(keyword: str, value: object = None) -> str:
    """Say `gaps=`, `gaps="even"` and `refine=False`, or `--gaps`, `--gaps even`, `--no-refine`."""
    if not speaks_of_flags():
        shown = f'"{value}"' if isinstance(value, str) else value
        return f"{keyword}={'' if value is None else shown}"
    flag = keyword.replace("_", "-")
    if isinstance(value, bool):
        return f"--{flag}" if value else f"--no-{flag}"
    return f"--{flag}" if value is None else f"--{flag} {value}"


def as_typed(python: str, command_line: str) -> str:
    """For advice whose two forms differ by more than `option` can spell."""
    return command_line if speaks_of_flags() else python


def speaks_of_flags() -> bool:
    return _AS_FLAGS.get()


@contextmanager
def speaking_of_flags(flags: bool = True) -> Iterator[None]:
    token = _AS_FLAGS.set(flags)
    try:
        yield
    finally:
        _AS_FLAGS.reset(token)
