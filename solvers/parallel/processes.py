"""Calls in worker processes, which may crash or be killed without harm to the caller.

The standard library's pools can't stop one call, break as a whole when a process dies, run the
user's script again in each worker, and may not be started by a Dask worker.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import IO, Any, TypeAlias

from evenhand.solvers.parallel import keeper

_NEW_GROUP = getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0)  # Only Windows has it.
# Both take the caller's sys.path, which may be the only way to evenhand and its dependencies.
_KEEP = (
    "import sys; sys.path[:] = sys.argv[4:]; import runpy; "
    "runpy.run_path(sys.argv.pop(1), run_name='__main__')"
)
_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"
# Workers would compete for the cores, and the number of threads changes an answer's last digits.
_ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")

_to_caller: IO[bytes] | None = None  # Set in a worker only.


@dataclass(frozen=True)
class Lost:
    """A call that never returned."""

    cause: str
    is_overdue: bool = False
    state: Any = None  # What it last gave to `checkpoint`.


@dataclass(frozen=True)
class _Checkpoint:
    state: Any
    seconds: float | None


@dataclass(frozen=True)
class _Raised:
    error: BaseException


CallResult: TypeAlias = Any  # What a call returned, a `_Raised` or a `Lost`.
_Follower: TypeAlias = Callable[[Any], object] | None


def checkpoint(state: Any, seconds: float | None = None) -> None:
    """From within a call: report `state` if it is lost, and kill it after `seconds` from now."""
    if _to_caller:
        _send(_to_caller, _Checkpoint(state, seconds))


def packed(call: Callable[[], Any]) -> bytes | Lost:
    import cloudpickle  # It also takes functions that were defined in a script or a notebook.

    try:
        return bytes(cloudpickle.dumps(call))
    except Exception as error:  # A user's solver may hold anything.
        return Lost(f"it can't be sent to a worker process ({error})")


def unwrapped(outcome: CallResult) -> Any:
    if isinstance(outcome, _Raised):
        raise outcome.error
    return outcome


class WorkerPool:
    """As many workers as there are calls at once. They stay warm until the pool is closed."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._idle: list[_Worker] = []
        self._busy: set[_Worker] = set()
        self._is_closed = False

    def call(self, call: bytes | Lost, follow: _Follower = None) -> CallResult:
        """Run a call in a worker. `follow` gets each state that the call gives to `checkpoint`."""
        if isinstance(call, Lost):
            return call
        with self._lock:
            if self._is_closed:
                return Lost("it was cancelled")
            worker = self._idle.pop() if self._idle else _Worker()
            self._busy.add(worker)
        outcome = worker.call(call, follow)
        with self._lock:
            self._busy.remove(worker)
            if isinstance(outcome, Lost) or worker.is_killed:
                worker.close()
            else:
                self._idle.append(worker)
        return outcome

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()  # The thread that waits for it then closes it.
            while self._idle:
                self._idle.pop().close()


class _Worker:
    """A worker process below its keeper, which ends it and all the programs that it started."""

    def __init__(self) -> None:
        self.is_killed = False
        arguments = [keeper.__file__, str(os.getpid()), _SERVE, *map(str, sys.path)]
        # In a session or a group of its own, it gets no Ctrl-C.
        self._process = subprocess.Popen(
            [sys.executable, "-c", _KEEP, *arguments],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env={**_ONE_THREAD, **os.environ},
            start_new_session=True,
            creationflags=_NEW_GROUP,
        )

    def call(self, call: bytes, follow: _Follower) -> CallResult:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        state, alarm = None, None
        try:
            _send(requests, call)
            while isinstance(reply := pickle.load(replies), _Checkpoint):
                if alarm:
                    alarm.cancel()
                state = reply.state
                if follow:
                    follow(state)
                if reply.seconds is not None:
                    alarm = threading.Timer(min(reply.seconds, threading.TIMEOUT_MAX), self.kill)
                    alarm.start()
        except (EOFError, OSError, pickle.UnpicklingError):
            return Lost(_exit_in_words(self._process.wait()), self.is_killed, state)
        finally:
            if alarm:
                alarm.cancel()
                alarm.join()
        return reply

    def kill(self) -> None:
        self.is_killed = True
        self._process.terminate()

    def close(self) -> None:
        self.kill()
        with suppress(OSError), self._process:  # Leaving closes its pipes, and waits for its end.
            pass
        self._process.wait()


def serve() -> None:
    """Run a worker: answer the caller's calls until it closes the pipe."""
    global _to_caller
    requests, _to_caller = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    os.dup2(nowhere, 0)
    os.dup2(nowhere, 1)  # Solvers print whatever their options say.
    with suppress(EOFError, BrokenPipeError):  # The caller has gone.
        while True:
            _send(_to_caller, _outcome(pickle.load(requests)))


def _outcome(call: bytes) -> CallResult:
    try:
        function = pickle.loads(call)
    except Exception as error:  # A cluster may lack the module of a user's solver.
        return Lost(f"it can't be loaded in a worker process ({error})")
    try:
        return function()
    except Exception as error:
        error.add_note(f"In a worker process:\n{traceback.format_exc()}")
        return _Raised(error)


def _send(stream: IO[bytes], message: Any) -> None:
    stream.write(pickle.dumps(message))
    stream.flush()


def _exit_in_words(code: int) -> str:
    number = -code if code < 0 else code - keeper.SIGNALLED
    if sys.platform != "win32" and number in signal.valid_signals():
        return f"its process died of signal {number} ({signal.strsignal(number)})"
    return f"its process ended with exit code {code}"
