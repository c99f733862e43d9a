"""What is running at this moment, for a caller who shows progress. Nothing here prints."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import TypeAlias


@dataclass(frozen=True)
class Activity:
    name: str
    prints: bool = False  # Whether it writes to the standard streams, as a solver's log does.


# It is told of all the activities that are under way, outermost first, whenever they change.
Watcher: TypeAlias = Callable[[tuple[Activity, ...]], object]

_WATCHER: ContextVar[Watcher | None] = ContextVar("watcher", default=None)
_UNDER_WAY: ContextVar[tuple[Activity, ...]] = ContextVar("under_way", default=())


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _WATCHER.set(watcher)
    try:
        watcher(_UNDER_WAY.get())
        yield
    finally:
        _WATCHER.reset(token)


@contextmanager
def activity(name: str, prints: bool = False) -> Iterator[None]:
    token = _UNDER_WAY.set((*_UNDER_WAY.get(), Activity(name, prints)))
    try:
        _tell_watcher()
        yield
    finally:
        _UNDER_WAY.reset(token)
        _tell_watcher()


def _tell_watcher() -> None:
    if watcher := _WATCHER.get():
        watcher(_UNDER_WAY.get())
