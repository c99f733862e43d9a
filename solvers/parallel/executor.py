"""Where many independent calls run: in local processes, or on a Dask cluster."""

import queue
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

from evenhand.problems.errors import InputError
from evenhand.problems.numeric import whole_number
from evenhand.problems.options import Spelling, current_spelling, option, option_name, spelled
from evenhand.solvers.parallel import dask_
from evenhand.solvers.parallel.processes import CallResult, Lost, WorkerPool, packed, unwrapped

_Returned = TypeVar("_Returned")


@dataclass(frozen=True)
class Executor:
    """Runs calls locally or on Dask. Both use a `WorkerPool`, and so give the same results."""

    jobs: int | None = None  # None is 1.
    scheduler: str | None = None
    pool: WorkerPool | None = None  # Set by `kept_warm`.

    @classmethod
    def checked(cls, jobs: int | None, scheduler: str | None) -> "Executor":
        if jobs is not None and scheduler is not None:
            raise InputError(f"Give {option('jobs')} or {option('scheduler')}, but not both.")
        if scheduler is not None and not (isinstance(scheduler, str) and scheduler.strip()):
            raise InputError(
                f"The scheduler is {scheduler!r}. Give its address, such as tcp://HOST:8786."
            )
        if jobs is not None:
            jobs = whole_number(jobs, option_name("jobs"), least=1)
        return cls(jobs, scheduler)

    @contextmanager
    def kept_warm(self) -> Iterator["Executor"]:
        """Yield an executor whose local workers last until the block ends or a run raises."""
        with closing(WorkerPool()) as pool:
            yield replace(self, pool=pool)

    def run(
        self,
        calls: Sequence[Callable[[], _Returned]],
        keep: Callable[[int, _Returned | Lost], object],
    ) -> None:
        """Give `keep` each call's index and result as it comes. An exception ends all calls."""

        def deliver(index: int, outcome: CallResult) -> None:
            keep(index, unwrapped(outcome))

        calls = [partial(_with_spelling, current_spelling(), call) for call in calls]
        if self.scheduler is not None:
            dask_.run(self.scheduler, calls, deliver)
            return
        pool, threads = self.pool or WorkerPool(), ThreadPoolExecutor(self.jobs or 1)
        done: queue.SimpleQueue[Future[CallResult]] = queue.SimpleQueue()
        indices = {}
        try:
            for index, call in enumerate(calls):
                future = threads.submit(lambda one: pool.call(packed(one)), call)
                indices[future] = index
                future.add_done_callback(done.put)
            while indices:
                future = _next(done)
                deliver(indices.pop(future), future.result())
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            if indices or pool is not self.pool:
                pool.close()
            threads.shutdown()


def _with_spelling(spelling: Spelling, call: Callable[[], _Returned]) -> _Returned:
    """Run a call in a worker, so that its messages spell options as the caller's do."""
    with spelled(spelling):
        return call()


def _next(done: queue.SimpleQueue[_Returned]) -> _Returned:
    """Wait for the next item in short spells, since one endless wait could miss a Ctrl-C."""
    while True:
        with suppress(queue.Empty):
            return done.get(timeout=0.2)
