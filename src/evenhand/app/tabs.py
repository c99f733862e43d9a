"""Each tab's worker process, which runs its tasks in turn and can be killed in the middle of one.

A tab asks on a few channels, such as its answer and its downloads. A newer request cancels the one
before it on that channel. The same request joins it, which is how the page polls, and how it finds
its job again after a reload.
"""

import tempfile
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

from evenhand.app.tasks.context import Context
from evenhand.app.tasks.worker import run_task
from evenhand.solvers.parallel.processes import Lost, WorkerPool, packed, unwrapped

_POLL_SECONDS = 0.25
_SECONDS_TO_STOP = 2.0  # Then the worker is killed, and loses the charts that it has read.
_SECONDS_UNWATCHED = 120.0  # After which a job's tab is taken to be closed.
_MOST_IDLE_TABS = 3
_CANCELLED = {"cancelled": True}


@dataclass(eq=False)
class _Run:
    request: dict[str, Any]
    stop_file: Path  # The worker stops at its next check once this exists.
    outcome: Future[dict[str, Any]] = field(init=False)
    progress: dict[str, Any] = field(default_factory=dict)
    watched_at: float = field(default_factory=time.monotonic)
    is_cancelled: bool = False


class Tab:
    def __init__(self, context: Context) -> None:
        self._context, self._pool = context, WorkerPool()
        self._queue, self._lock = ThreadPoolExecutor(1), threading.RLock()
        self._stop_files = tempfile.TemporaryDirectory(dir=context.uploads.folder)
        self._runs: dict[str, _Run] = {}
        self._turns: dict[str, float] = {}
        self._active: _Run | None = None
        self._is_closed = False
        self._start({"task": "warm_up"})

    @property
    def is_idle(self) -> bool:
        with self._lock:
            return all(run.outcome.done() for run in self._runs.values())

    def ask(self, channel: str, turn: float, request: dict[str, Any] | None) -> dict[str, Any]:
        """Return the request's outcome, or its progress if that takes a while. None only cancels.

        The page numbers its requests with `turn`, so that one that comes late cancels nothing.
        """
        with self._lock:
            if turn < self._turns.get(channel, turn) or self._is_closed:
                return _CANCELLED
            self._turns[channel] = turn
            run = self._runs.get(channel)
            if run and (run.request != request or run.is_cancelled):
                self._cancel(self._runs.pop(channel))
            if request is None:
                return _CANCELLED
            if channel not in self._runs:
                self._runs[channel] = self._start(request)
            run = self._runs[channel]
            run.watched_at = time.monotonic()
        if wait([run.outcome], _POLL_SECONDS).done:
            return run.outcome.result()
        return {"progress": run.progress}

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            self._pool.close()
        self._queue.shutdown()
        self._stop_files.cleanup()

    def _start(self, request: dict[str, Any]) -> _Run:
        run = _Run(request, Path(self._stop_files.name, uuid.uuid4().hex))
        run.outcome = self._queue.submit(self._compute, run)
        return run

    def _compute(self, run: _Run) -> dict[str, Any]:
        with self._lock:
            if run.is_cancelled:
                return _CANCELLED
            self._active, pool = run, self._pool
        call = packed(partial(run_task, self._context, run.request, run.stop_file))
        try:
            outcome = unwrapped(pool.call(call, partial(self._follow, run)))
        finally:
            with self._lock:
                self._active = None
        if run.is_cancelled:
            return _CANCELLED
        if isinstance(outcome, Lost):
            run.request = {}  # The same request then tries again.
            return {"error": {"message": [f"The job was lost: {outcome.cause}. Try again."]}}
        return dict(outcome)

    def _follow(self, run: _Run, progress: dict[str, Any]) -> None:
        run.progress = progress
        if time.monotonic() - run.watched_at > _SECONDS_UNWATCHED:
            self._cancel(run)

    def _cancel(self, run: _Run) -> None:
        with self._lock:
            was_cancelled, run.is_cancelled = run.is_cancelled, True
            if run is self._active and not was_cancelled:
                with suppress(OSError):  # On a full disk, killing the worker has to do.
                    run.stop_file.touch()
                timer = threading.Timer(_SECONDS_TO_STOP, self._kill, [run])
                timer.daemon = True
                timer.start()

    def _kill(self, run: _Run) -> None:
        """End a run that did not stop when asked, as one in a compiled solver does not."""
        with self._lock:
            if run is self._active and not self._is_closed:
                self._pool.close()
                self._pool = WorkerPool()


class Tabs:
    """The tabs by their ids. Only a few idle ones keep their workers."""

    def __init__(self, new_tab: Callable[[], Tab]) -> None:
        self._new_tab, self._lock = new_tab, threading.Lock()
        self._tabs: dict[str, Tab] = {}  # The one that asked last is last.
        self._spares = [new_tab()]  # Its worker starts while the browser does.

    def __getitem__(self, name: str) -> Tab:
        with self._lock:
            tab = self._tabs.pop(name, None)
            if tab is None:
                tab = self._spares.pop() if self._spares else self._new_tab()
            idle = [other for other, one in self._tabs.items() if one.is_idle]
            for other in idle[:-_MOST_IDLE_TABS]:
                self._tabs.pop(other).close()
            self._tabs[name] = tab
            return tab

    def close(self) -> None:
        with self._lock:
            for tab in (*self._spares, *self._tabs.values()):
                tab.close()
