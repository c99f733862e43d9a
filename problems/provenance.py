"""The files behind a game or a result, so that reports can name them and none is overwritten."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import ParamSpec, TypeVar

_Arguments = ParamSpec("_Arguments")
_Made = TypeVar("_Made")


def remembers_inputs(make: Callable[_Arguments, _Made]) -> Callable[_Arguments, _Made]:
    """Decorate a function so that its result records the files behind its arguments."""

    @functools.wraps(make)
    def run(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Made:
        return made_from(make(*arguments, **keywords), *arguments, *keywords.values())

    return run


def made_from(made: _Made, *sources: object) -> _Made:
    """Record on `made` the files among `sources`, and those that they were made from.

    Call it in place of `remembers_inputs` where a warning must point at the caller. The record is
    not a field, since games, duels, limits and results all carry it, and none compares by it.
    """
    vars(made)["_inputs"] = tuple(path for source in sources for path in _files_in(source))
    vars(made).setdefault("_sources", tuple(name for one in sources for name in _names_in(one)))
    return made


def named(made: _Made, *names: str) -> _Made:
    """Set the names by which reports call its sources, in place of the names of its files."""
    vars(made)["_sources"] = names
    return made


def inputs_of(made: object) -> tuple[Path, ...]:
    """The files that it was made from, with those of the game that a result holds."""
    holders = (made, getattr(made, "_game", None))
    return tuple(path for holder in holders for path in getattr(holder, "_inputs", ()))


def sources_of(made: object) -> tuple[str, ...]:
    """The names of its sources. They omit folders, since reports are shared with others."""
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
