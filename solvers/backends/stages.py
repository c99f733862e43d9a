"""The record of all that ran to find an answer."""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from evenhand.solvers.progress import activity


@dataclass(frozen=True)
class Stage:
    """One solver's part in an answer. Certificates and explanations are no stages.

    Attributes:
        solver: Who ran.
        model: The declared model that it was given, or None for a direct method.
        status: How it ended, in its own words. A direct method has "finished" or "error".
        seconds: How long it took, with the modeling language's compilation. None in an
            `UncertaintyResult`, which is the same for one seed.
        calls: How often it ran. Calls with the same solver, model and status make one stage, in
            the place of the first.
    """

    solver: str
    model: str | None
    status: str
    seconds: float | None
    calls: int = 1


class StageLog:
    def __init__(self) -> None:
        self._stages: dict[tuple[str, str | None, str], Stage] = {}

    @property
    def stages(self) -> tuple[Stage, ...]:
        return tuple(self._stages.values())

    def add(self, stages: Iterable[Stage]) -> None:
        for stage in stages:
            key = stage.solver, stage.model, stage.status
            if earlier := self._stages.get(key):
                seconds = (earlier.seconds or 0) + (stage.seconds or 0)
                stage = replace(stage, seconds=seconds, calls=earlier.calls + stage.calls)
            self._stages[key] = stage

    @contextmanager
    def direct(self, method: str) -> Iterator[None]:
        """Record the block as a run of this direct method."""
        start, status = time.perf_counter(), "error"
        try:
            with activity(method):
                yield
            status = "finished"
        finally:
            self.add([Stage(method, None, status, time.perf_counter() - start)])
