"""A real Dask scheduler and two workers, each a process of its own, on loopback."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import distributed  # noqa: F401  First loaded in a test, it would log to a capture that closes.
import numpy as np
import psutil
import pytest
from numpy.testing import assert_array_equal
from processes import has_ended, wait_until

import evenhand as eh
from evenhand.solvers.parallel import dask_
from evenhand.solvers.parallel.executor import Executor


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        file, self._folder = folder / "scheduler.json", folder
        self.scheduler = self._start("scheduler", "--port=0", f"--scheduler-file={file}")
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        self.address = json.loads(file.read_text())["address"]

    def add_worker(self):
        folder = f"--local-directory={self._folder}"
        return self._start("worker", self.address, "--nthreads=1", "--no-nanny", folder)

    def _start(self, role, *flags):
        loopback = ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        line = [sys.executable, "-m", f"distributed.cli.dask_{role}", *flags, *loopback]
        process = self.enter_context(subprocess.Popen(line, stderr=subprocess.DEVNULL))
        self.callback(process.kill)
        return process


@pytest.fixture
def dask(tmp_path, monkeypatch):
    for patience in ("_SECONDS_TO_CONNECT", "_SECONDS_WITHOUT_WORKERS"):
        monkeypatch.setattr(dask_, patience, 120)
    with Cluster(tmp_path) as running:
        yield running


def test_a_cluster_that_loses_a_worker_gives_the_results_of_local_processes(dask, tmp_path):
    workers = {worker.pid: worker for worker in (dask.add_worker(), dask.add_worker())}
    marks, gate = tmp_path / "marks", tmp_path / "gate"
    marks.mkdir()

    def gated(equations):
        """Holds both workers in mid-run, until one of them has been killed."""
        if len(equations.start) > 5 and not gate.exists():
            dask_worker = psutil.Process().parent().ppid()  # The keeper stands between them.
            (marks / f"{dask_worker} {os.getpid()}").touch()
            while not gate.exists():
                time.sleep(0.02)
        return equations.start

    def lose_a_worker():
        """In a thread of its own, since both workers may be held before any run has ended."""
        try:
            wait_until(lambda: len(list(marks.iterdir())) == 2)
            worker, child = min(marks.iterdir()).name.split()
            workers.pop(int(worker)).kill()
            wait_until(lambda: has_ended(child))
        finally:
            gate.touch()

    eh.register_solver("gated", method=gated)
    eh.register_solver("fatal", method=lambda _: os._exit(3))
    study = ["dense:2", "sparse:8", "lopsided:3", "pokemon"]
    solvers = ["newton", "gated", "sinkhorn"]
    with ThreadPoolExecutor() as thread:
        loss = thread.submit(lose_a_worker)
        remote = eh.compare(study, solvers=solvers, time_limit=600, scheduler=dask.address)
        loss.result()
    local = eh.compare(study, solvers=solvers, time_limit=600, jobs=2)
    assert [replace(run, solve_seconds=0, trace=None) for run in remote.runs] == [
        replace(run, solve_seconds=0, trace=None) for run in local.runs
    ]
    assert [run.status for run in remote.runs] == ["balanced", "inaccurate", "balanced"] * 4

    (survivor,) = workers
    (crash,) = eh.compare("pokemon", solvers=["fatal"], scheduler=dask.address).runs
    assert crash.status == "crashed"
    assert "exit code 3. That was in its warm-up" in crash.reason
    roster = eh.example("made-up-roster")
    chart = eh.roster_chart(roster, scheduler=dask.address)
    assert_array_equal(chart.payoffs, eh.roster_chart(roster, jobs=1).payoffs)
    assert np.ptp(chart.payoffs) > 0.1
    assert not has_ended(survivor)
    wait_until(lambda: not psutil.Process(survivor).children())

    def lose_the_scheduler(_, pid=dask.scheduler.pid):
        os.kill(pid, signal.SIGKILL)
        time.sleep(600)

    eh.register_solver("last", method=lose_the_scheduler)
    with pytest.raises(eh.SolverError, match="Lost the Dask scheduler"):
        eh.compare("pokemon", solvers=["last"], scheduler=dask.address)


def test_losing_the_last_worker_with_a_result_that_was_not_fetched(dask, monkeypatch):
    worker, fetch = dask.add_worker(), dask_._outcome

    def too_late(future, address):
        worker.kill()
        wait_until(lambda: not future.done())
        monkeypatch.setattr(dask_, "_SECONDS_WITHOUT_WORKERS", 0.1)
        return fetch(future, address)

    monkeypatch.setattr(dask_, "_outcome", too_late)
    with pytest.raises(eh.SolverError, match="has had no workers"):
        Executor(scheduler=dask.address).run([os.getpid], print)


@pytest.mark.parametrize("line", ["compare pokemon", "roster made-up-roster"])
def test_an_unreachable_scheduler(command, monkeypatch, line):
    monkeypatch.setattr(dask_, "_SECONDS_TO_CONNECT", 0.2)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"  # Held, so nothing else takes it.
        done = command(*line.split(), "--scheduler", address)
    assert (done.returncode, done.stdout) == (2, "")
    assert f"No Dask scheduler answers at {address}" in done.stderr


def test_a_malformed_address_gets_one_line_and_no_traceback():
    line = [sys.executable, "-m", "evenhand", "compare", "pokemon", "--scheduler=no-scheme://"]
    done = subprocess.run(line, capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1), done.stderr


def test_without_dask(monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(eh.InputError, match=r"pip install .*\[dask\]"):
        eh.compare("pokemon", scheduler="unused")
