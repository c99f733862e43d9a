"""Error against time: iterates are kept while a method runs, and are judged only afterwards."""

import math
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from evenhand.solvers.backends.settings import Clock
from evenhand.trials.runs import Run
from evenhand.trials.task import Task

# An iterate is kept once the count has grown by this factor, which is 200 of the first 100,000.
_GROWTH = 1.05


class RecordingClock(Clock):
    """A clock that keeps iterates, each with its seconds and its number."""

    def __init__(self, solver: str, time_limit: float | None) -> None:
        super().__init__(solver, time_limit)
        self.kept: list[tuple[float, int, Any]] = []
        self.reported = 0
        self._start, self._next = time.perf_counter(), 1.0

    def report(self, iterate: Callable[[], Any]) -> None:
        self.reported += 1
        if self.reported >= self._next:
            self.kept.append((time.perf_counter() - self._start, self.reported, iterate()))
            self._next = _GROWTH * self.reported


def first_accurate(task: Task, clock: RecordingClock, run: Run, answer: Any) -> tuple[Run, Any]:
    """Return the run up to its first iterate that is certified, and that iterate.

    If none is, the answer stays. A method that was stopped without one has its last iterate judged.
    """
    trace = []
    for seconds, count, iterate in clock.kept:
        try:
            score = task.certify(iterate, run.accuracy)
        except Exception:  # A wild iterate can break the linear algebra, and a later one be sound.
            continue
        if score.relative is not None and math.isfinite(score.relative):
            trace.append((seconds, count, score.relative))
        if score.holds and seconds < run.time_limit:
            charged = replace(run, solve_seconds=seconds, iterations=count, trace=tuple(trace))
            return replace(
                charged, status="failed", reason=None
            ), iterate  # It is yet to be scored.
    if answer is None and run.status == "timeout":
        answer = clock.kept[-1][2]
    return replace(run, iterations=run.iterations or clock.reported, trace=tuple(trace)), answer
