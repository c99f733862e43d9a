import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest
from processes import has_ended, wait_until

import evenhand as eh
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Backend, Solver
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.parallel.processes import checkpoint


def outcomes(*calls, jobs=1):
    found = {}
    Executor(jobs).run(calls, found.__setitem__)
    return [found[index] for index in range(len(calls))]


def test_a_worker_is_kept_warm_and_replaced_when_it_dies():
    def fall():
        checkpoint("halfway")
        os.kill(os.getpid(), signal.SIGSEGV)

    def chatter():
        os.write(1, b"This must not be taken for a reply.")
        return os.getpid()

    lock = threading.Lock()
    first, second, fallen, third, unsent = outcomes(
        os.getpid, chatter, fall, os.getpid, lambda: lock.locked()
    )
    assert os.getpid() != first == second != third
    assert (fallen.state, fallen.is_overdue) == ("halfway", False)
    assert "Segmentation fault" in fallen.cause
    assert "can't be sent" in unsent.cause
    assert has_ended(third)


def test_an_overdue_call_is_killed_with_the_programs_that_it_started():
    def hang():
        checkpoint(subprocess.Popen(["sleep", "600"]).pid, seconds=0.05)
        ctypes.PyDLL(None).sleep(600)  # Like compiled code that never lets Python run.

    (lost,) = outcomes(hang)
    assert lost.is_overdue
    wait_until(lambda: has_ended(lost.state))


def test_an_error_reaches_the_caller_and_ends_the_other_calls(tmp_path):
    def linger():
        (tmp_path / str(os.getpid())).touch()
        time.sleep(600)

    def fail():
        wait_until(lambda: any(tmp_path.iterdir()))
        eh.example("nothing")

    with pytest.raises(eh.InputError, match="no example called"):
        outcomes(linger, fail, partial(time.sleep, 600), jobs=2)
    assert has_ended(next(tmp_path.iterdir()).name)


def test_a_worker_ends_with_a_caller_that_is_killed(tmp_path):
    # PyDLL is like compiled code that never lets Python run.
    script = (
        "import ctypes, os; from evenhand.solvers.parallel.executor import Executor\n"
        "def hang():\n"
        "    libc = ctypes.PyDLL(None)\n"
        "    libc.mkdir(b'%d' % os.getpid(), 0o700), libc.sleep(200)\n"
        "Executor().run([hang], print)"
    )
    with subprocess.Popen([sys.executable, "-c", script], cwd=tmp_path) as caller:
        try:
            wait_until(lambda: any(tmp_path.iterdir()))
        finally:
            caller.kill()
    wait_until(lambda: has_ended(next(tmp_path.iterdir()).name))


def test_a_roster_takes_a_registered_solver_to_its_workers_and_tells_of_a_crash():
    class Fatal(Backend):
        language = "cvxpy"

        def obstacle(self):
            os._exit(7)

        run = takes_integers = None

    registry.adopt(Solver("fatal", (Fatal("FATAL", ["linear"]),)))
    with pytest.raises(eh.SolverError, match="The duel of .* was not solved: .* exit code 7"):
        eh.roster_chart(eh.example("made-up-roster"), duel_solver="fatal", jobs=2)
