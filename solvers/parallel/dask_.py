"""Calls on a Dask cluster that is already running.

A Dask worker hands each call to a process of its own, so that a solver that crashes or hangs costs
the cluster nothing. When a worker is lost, Dask gives its calls to the others.
"""

import queue
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from contextlib import suppress
from functools import partial
from typing import Any

from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.options import option
from evenhand.solvers.parallel.processes import CallResult, Lost, WorkerPool, packed

_SECONDS_TO_CONNECT = 5
_SECONDS_WITHOUT_WORKERS = 60

_pools: dict[str, WorkerPool] = {}  # On a Dask worker, one for each `run`.


def run(
    address: str, calls: Sequence[Callable[[], Any]], deliver: Callable[[int, CallResult], None]
) -> None:
    token, indices = uuid.uuid4().hex, {}
    done: queue.SimpleQueue[Any] = queue.SimpleQueue()
    with _connected(address) as client:
        try:
            for index, call in enumerate(calls):
                future = client.submit(_call, token, packed(call), key=f"evenhand-{token}-{index}")
                indices[future] = index
                future.add_done_callback(done.put)
            while indices:
                future = _awaited(partial(done.get, timeout=1), client, address)
                # If its worker has just been lost with the result, it is run again.
                outcome = _awaited(partial(_outcome, future, address), client, address)
                deliver(indices.pop(future), outcome)
                future.release()  # Or Dask would run it again if its worker were lost.
        finally:
            with suppress(Exception):  # The scheduler may be gone.
                if client.status == "running":
                    client.cancel(list(indices))
                    client.run(
                        _close, token, on_error="ignore", callback_timeout=_SECONDS_TO_CONNECT
                    )


def _connected(address: str) -> Any:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            'A scheduler needs Dask. Run `pip install ".[dask]"` in a clone of evenhand, or use '
            f"{option('jobs')}."
        ) from None
    client = Client.__new__(Client)  # One that fails to start must be closed too, or exit hangs.
    try:
        client.__init__(address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        with suppress(Exception):
            client.close()
        raise InputError(
            f"No Dask scheduler answers at {address} ({error}). Check that one is running there, "
            "and write its address like tcp://HOST:8786."
        ) from None
    return client


def _awaited(fetch: Callable[[], Any], client: Any, address: str) -> Any:
    """Try `fetch` again each time that it times out, for as long as there are workers."""
    last_had_workers = time.monotonic()
    while time.monotonic() - last_had_workers < _SECONDS_WITHOUT_WORKERS:
        with suppress(queue.Empty, TimeoutError):
            return fetch()
        if client.status == "running" and client.scheduler_info().get("workers"):
            last_had_workers = time.monotonic()
    raise SolverError(
        f"The Dask scheduler at {address} has had no workers for {_SECONDS_WITHOUT_WORKERS} s. "
        "Start some, and run this again."
    )


def _outcome(future: Any, address: str) -> CallResult:
    from distributed import KilledWorker

    try:
        return future.result(timeout=_SECONDS_WITHOUT_WORKERS)
    except TimeoutError:
        raise
    except KilledWorker:
        return Lost("each Dask worker that took it was lost")
    except (CancelledError, OSError):
        raise SolverError(
            f"Lost the Dask scheduler at {address}. Check that it is running, and run this again."
        ) from None
    except Exception as error:  # A call's own errors come back as outcomes, so this is Dask's.
        raise SolverError(
            f"The Dask cluster at {address} can't run evenhand ({error}). Install the same "
            "versions of Python and evenhand on its scheduler and its workers as here."
        ) from error


def _call(token: str, call: bytes | Lost) -> CallResult:
    return _pools.setdefault(token, WorkerPool()).call(call)


def _close(token: str) -> None:
    """Close a run's pool. It stays listed, to refuse calls that were already on their way."""
    _pools.setdefault(token, WorkerPool()).close()
