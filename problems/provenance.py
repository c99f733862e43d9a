"""What a game or a result was made from: reports name it, and nothing is written over its files."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")


def remembers_inputs(make: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    """Let what a function returns know the files among its arguments, and those behind them."""

    @functools.wraps(make)
    def run(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Made:
        return made_from(make(*arguments, **keywords), *arguments, *keywords.values())

    return run


def made_from(made: _Made, *sources: object) -> _Made:
    """The same, for a function whose warnings must point at its caller and not at a wrapper."""
    vars(made)["_inputs"] = tuple(path for source in sources for path in _files_in(source))
    vars(made).setdefault("_sources", tuple(name for one in sources for name in _names_in(one)))
    return made


def named(made: _Made, *names: str) -> _Made:
    """Say what reports call its sources, where the names of its files would not do."""
    vars(made)["_sources"] = names
    return made


def inputs_of(made: object) -> tuple[Path, ...]:
    """Its own files, and those of the game that a result holds."""
    holders = (made, getattr(made, "_game", None))
    return tuple(path for holder in holders for path in getattr(holder, "_inputs", ()))


def sources_of(made: object) -> tuple[str, ...]:
    """What it was made from, in words. Files have no folders, since reports get passed on."""
    holders = (getattr(made, "_game", None), made)
    return tuple(dict.fromkeys(x for holder in holders for x in getattr(holder, "_sources", ())))


def _files_in(given: object) -> tuple[Path, ...]:
    if isinstance(given, str | os.PathLike):
        # Unlike Path.is_file, this takes any text, however long.
        return (Path(given).absolute(),) if os.path.isfile(given) else ()  # noqa: PTH113
    if isinstance(given, list | tuple):  # Of limits.
        return tuple(path for item in given for path in inputs_of(item))
    return inputs_of(given)


def _names_in(given: object) -> tuple[str, ...]:
    if isinstance(given, str) and given == "-":
        return ("standard input",)
    return sources_of(given) or tuple(path.name for path in _files_in(given))
