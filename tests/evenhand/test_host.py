"""A library leaves the program that hosts it as it was."""

import logging
import os
import sys
import threading
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

import evenhand as eh
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.quiet import without_solver_warnings

# Each of these adds 1 to the row's payoff against the next, so balance takes handicaps 1, 0, −1.
LADDER = eh.Game([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]])


def in_steps():
    limits = [eh.Step(0.4), eh.Bounds(-0.8, 0.8)]
    result = eh.balance(LADDER, limits=limits, solver="highs", time_limit=60)
    assert result.row_handicaps.tolist() == [0.8, 0, -0.8]


def in_conflict():
    limits = [eh.Order("S1", "S2", "S3"), eh.Lock("S1", 1), eh.Lock("S3", 0)]
    with pytest.raises(eh.NoSolutionError, match="S1 at most S2"):
        eh.balance(LADDER, limits=limits)


def through_pyomo():
    assert eh.nash([[3, -1], [-2, 1]], modeler="pyomo").value == pytest.approx(1 / 7)


def through_ipopt():
    result = eh.balance(LADDER, objective="least-squares", solver="ipopt")
    assert result.row_handicaps == pytest.approx([1, 0, -1])


def a_duel():
    assert eh.solve_duel(eh.example("street-fight"), (3, 3)).value == pytest.approx(0.5)


JOBS = [in_steps, in_conflict, through_pyomo, through_ipopt, a_duel]
every_job = pytest.mark.parametrize("job", JOBS)


def host_state():
    files = [(os.fstat(number).st_dev, os.fstat(number).st_ino) for number in (1, 2)]
    return files, sys.stdout, sys.stderr, [*warnings.filters], logging.getLogger("pyomo").level


@pytest.mark.parametrize("jobs", [[in_steps], [through_pyomo], [through_ipopt], JOBS])
def test_threads_change_nothing(jobs, capfd):
    for job in jobs:  # Some libraries add warning filters when they are imported.
        job()
    before = host_state()
    with ThreadPoolExecutor(4) as threads:
        for running in [threads.submit(jobs[k % len(jobs)]) for k in range(10)]:
            running.result()
    assert host_state() == before
    assert capfd.readouterr() == ("", "")


def test_the_host_can_print_while_a_milp_is_solved(capfd, monkeypatch):
    def run(*arguments, real=CvxpyBackend.run):
        os.write(1, b"heard\n")
        return real(*arguments)

    monkeypatch.setattr(CvxpyBackend, "run", run)
    in_steps()
    assert "heard" in capfd.readouterr().out


def test_solves_that_overlap_restore_the_warning_filters():
    before, second_is_in, first_is_out = [*warnings.filters], threading.Event(), threading.Event()

    def second():
        with without_solver_warnings():
            second_is_in.set()
            first_is_out.wait()

    thread = threading.Thread(target=second)
    with without_solver_warnings():
        thread.start()
        second_is_in.wait()
    with pytest.raises(UserWarning):  # The tests make warnings errors, and the host's stay so.
        warnings.warn("the host's own", stacklevel=1)
    first_is_out.set()
    thread.join()
    assert warnings.filters == before


@every_job
def test_without_standard_streams(job, monkeypatch):
    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    job()
    assert sys.stdout is None


def test_a_filter_that_the_host_sets_during_a_solve_stays():
    with without_solver_warnings():
        warnings.filterwarnings("ignore", "the host's own")
    warnings.warn("the host's own", stacklevel=1)  # Otherwise an error, in the tests.
    assert warnings.filters[0][1].pattern == "the host's own"
