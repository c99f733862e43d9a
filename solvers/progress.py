"""The one way to report progress and to cancel. Nothing here prints.

Work says what it is doing with `activity`, and how far it has come with `count`. A front end
follows both with a `Watcher`, which can also cancel the work. That takes effect at the next
activity, count or iteration of a direct method, since a compiled solver can't be interrupted.
"""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeAlias, TypeVar

_Arguments = ParamSpec("_Arguments")
_Returned = TypeVar("_Returned")

Progress: TypeAlias = Callable[[int, int], object] | None  # It takes what is done, and the total.


class Cancelled(BaseException):
    """Like KeyboardInterrupt it is no Exception, so that it never passes for a solver's failure."""


@dataclass(frozen=True)
class Activity:
    name: str
    prints: bool = False  # Whether it writes to the standard streams, as a solver's log does.


class Watcher:
    """Follows the work. Override what is needed."""

    is_cancelled = False  # Any thread may set it.

    def show_activities(self, activities: tuple[Activity, ...]) -> None:
        """Called with all that is under way, outermost first, whenever that changes."""

    def show_count(self, label: str, done: int, total: int) -> None:
        """Called as the things that `label` names get done."""


_WATCHERS: ContextVar[tuple[Watcher, ...]] = ContextVar("watchers", default=())
_UNDER_WAY: ContextVar[tuple[Activity, ...]] = ContextVar("under_way", default=())


@contextmanager
def watched_by(watcher: Watcher) -> Iterator[None]:
    token = _WATCHERS.set((*_WATCHERS.get(), watcher))
    try:
        watcher.show_activities(_UNDER_WAY.get())
        yield
    finally:
        _WATCHERS.reset(token)


@contextmanager
def activity(name: str, prints: bool = False) -> Iterator[None]:
    token = _UNDER_WAY.set((*_UNDER_WAY.get(), Activity(name, prints)))
    try:
        _show_activities()
        check_cancelled()
        yield
    finally:
        _UNDER_WAY.reset(token)
        _show_activities()


def count(label: str, done: int, total: int) -> None:
    for watcher in _WATCHERS.get():
        watcher.show_count(label, done, total)
    check_cancelled()


def under_way() -> list[str]:
    """Return the names of the activities that are under way, outermost first."""
    return [one.name for one in _UNDER_WAY.get()]


def check_cancelled() -> None:
    for watcher in _WATCHERS.get():
        if watcher.is_cancelled:
            raise Cancelled


def reports_progress(
    label: str,
) -> Callable[[Callable[_Arguments, _Returned]], Callable[_Arguments, _Returned]]:
    """Pass the counts with this label on to the `progress` keyword of a public function."""

    def decorate(function: Callable[_Arguments, _Returned]) -> Callable[_Arguments, _Returned]:
        @functools.wraps(function)
        def run(*arguments: _Arguments.args, **keywords: _Arguments.kwargs) -> _Returned:
            with watched_by(_Callback(label, keywords.get("progress"))):
                return function(*arguments, **keywords)

        return run

    return decorate


class _Callback(Watcher):
    def __init__(self, label: str, progress: Any) -> None:
        self._label, self._progress = label, progress

    def show_count(self, label: str, done: int, total: int) -> None:
        if self._progress and label == self._label:
            self._progress(done, total)


def _show_activities() -> None:
    for watcher in _WATCHERS.get():
        watcher.show_activities(_UNDER_WAY.get())
