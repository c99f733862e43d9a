"""A method is charged until its first accurate iterate, and never for the judging."""

import time

import numpy as np
import pytest

import evenhand as eh
from evenhand.jobs.balance.trial import Balancing

pytestmark = pytest.mark.usefixtures("in_process")
# The additive handicaps 2 and −2 balance it.
LEAD = eh.Game([[0, 4], [-4, 0]])
PENNIES = eh.Game([[1, -1], [-1, 1]], sides_differ=True)


def halving(chart, on_iterate, steps=40):
    """In matching pennies, a mix of ½ + d against an even one has the gap 2d, on a scale of 1."""
    for step in range(1, steps + 1):
        off = 0.5 ** (step + 1)
        on_iterate(mix := [0.5 + off, 0.5 - off], [1, 1])
    return mix, [1, 1]


def runs_of(method, **choices):
    eh.register_solver("mine", nash_method=method)
    return eh.compare(PENNIES, tasks="nash", solvers="mine", **choices).runs


def test_each_accuracy_is_charged_its_first_iterate():
    rough, fine = runs_of(halving, accuracies=[1e-2, 1e-4])
    assert [(run.iterations, run.relative_residual) for run in (rough, fine)] == [
        (7, 2**-7),
        (14, 2**-14),
    ]
    assert [point[1:] for point in rough.trace] == [(k, 2**-k) for k in range(1, 8)]
    assert (rough.status, rough.solve_seconds) == ("optimal", rough.trace[-1][0])


def test_iterates_that_are_never_accurate_earn_nothing():
    (run,) = runs_of(halving, options={"mine": {"steps": 5}})
    assert (run.status, run.iterations, run.relative_residual) == ("inaccurate", 5, 2**-5)


@pytest.mark.parametrize(("mix", "status"), [([1, 1], "optimal"), ([3, 1], "timeout")])
def test_an_endless_method_is_stopped_and_few_of_its_iterates_are_kept(mix, status):
    def endless(chart, on_iterate):
        on_iterate([1, 2, 3], [np.nan])
        while True:
            on_iterate(mix, [1, 1])

    (run,) = runs_of(endless, time_limit=0.1)
    assert (run.status, run.relative_residual) == (status, 0 if status == "optimal" else 0.5)
    assert len(run.trace) < 300


def test_mixes_in_one_tuple_are_refused_with_the_right_call():
    (run,) = runs_of(lambda chart, on_iterate: on_iterate(([1, 1], [1, 1])))
    assert run.status == "failed"
    assert "Call on_iterate(rows, cols). It was given 1 argument" in run.reason


def test_judging_is_not_timed(monkeypatch):
    now, certify = [0.0], Balancing.certify

    def slow(*arguments):
        now[0] += 100
        return certify(*arguments)

    def two_steps(equations, on_iterate):
        for levels in (equations.start, np.linalg.lstsq(*linear(equations))[0]):
            now[0] += 1
            on_iterate(levels)
        now[0] += 5
        return levels

    def linear(equations):
        zero = 0 * equations.start
        return equations.jacobian(zero), -equations.residuals(zero)

    monkeypatch.setattr(Balancing, "certify", slow)
    monkeypatch.setattr(time, "perf_counter", lambda: now[0])
    eh.register_solver("mine", method=two_steps)
    (run,) = eh.compare(LEAD, solvers="mine").runs
    assert (run.status, run.seconds, [point[0] for point in run.trace]) == ("balanced", 2, [1, 2])


def test_a_method_within_limits_reports_too():
    def projected(problem, on_iterate):
        x = problem.start
        for _ in range(500):
            on_iterate(x := (x - problem.gradient(x)).clip(problem.lower, problem.upper))
        return x

    eh.register_solver("mine", limited_method=projected)
    (run,) = eh.compare(LEAD, solvers="mine", limits=eh.Bounds(-1, 1)).runs
    assert run.status == "closest"
    assert run.iterations < 50
    assert run.relative_residual <= 1e-9 < run.residual


def test_the_relative_residual_decides_whatever_the_size_of_the_payoffs():
    chart = np.array([[1.0, 2, 5], [3, 1, 1], [2, 7, 1]])
    games = {"small": eh.Game(chart), "large": eh.Game(2**30 * chart)}
    small, large = eh.compare(games, solvers="sinkhorn", accuracies=1e-4).runs
    assert large.residual > 1
    assert large.relative_residual == pytest.approx(small.relative_residual)
    assert large.status == "balanced"
    assert f"{large.relative_residual:.1e}" in str(
        eh.StudyResult(runs=(large,), solver="", notes=())
    )
    assert large.relative_residual <= 1e-4
