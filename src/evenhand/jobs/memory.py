"""Reading and fitting each chart only once, for a front end whose files never change."""

from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Generic, TypeVar

from evenhand.problems.game import Game

_Kept = TypeVar("_Kept")


class Memory(Generic[_Kept]):
    """Keeps the few values that were asked for last."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._kept: dict[Hashable, _Kept] = {}

    def get(self, key: Hashable, make: Callable[[], _Kept]) -> _Kept:
        self._kept[key] = value = self._kept.pop(key) if key in self._kept else make()
        if len(self._kept) > self._size:
            del self._kept[next(iter(self._kept))]
        return value


_CHARTS: ContextVar[Memory[Game] | None] = ContextVar("charts", default=None)


@contextmanager
def keeping_charts(memory: Memory[Game]) -> Iterator[None]:
    token = _CHARTS.set(memory)
    try:
        yield
    finally:
        _CHARTS.reset(token)


def kept_chart(key: Hashable, make: Callable[[], Game]) -> Game:
    """Make a chart, unless `keeping_charts` has kept the one with this key."""
    memory = _CHARTS.get()
    return make() if memory is None else memory.get(key, make)
