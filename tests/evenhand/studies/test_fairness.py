"""One accuracy for every solver, and starts that leave the planted difficulty in place."""

import json

import numpy as np
import pytest

import evenhand as eh
from evenhand.jobs.balance.trial_limited import LimitedBalancing
from evenhand.problems.examples.planted import FAMILIES, Family
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend

pytestmark = pytest.mark.usefixtures("in_process")
# These additive handicaps balance it, and its payoff scale is 1.
STEEP = eh.Game([[1, 1], [4, 4]])
LEVELS = np.array([-1.5, 1.5, 0, 0])
FIRST = np.eye(4)[0]


def test_clarabel_is_tightened_like_the_others_and_its_options_are_recorded(monkeypatch):
    passed, real = [], CvxpyBackend.run

    def spy(self, native, options, settings):
        passed.append(options)
        return real(self, native, options, settings)

    monkeypatch.setattr(CvxpyBackend, "run", spy)
    options = {"clarabel": {"tol_feas": 1e-12}}
    (run,) = eh.compare("wh40k-8", solvers="clarabel", options=options).runs
    assert (run.status, run.options) == ("balanced", options["clarabel"])
    assert run.passed_options == passed[-1]
    assert (passed[-1]["tol_gap_abs"], passed[-1]["tol_feas"]) == (run.tolerance, 1e-12)
    assert run.tolerance < run.accuracy == 1e-9


def test_pyomos_ipopt_keeps_its_bounds(tmp_path):
    (caps := tmp_path / "caps.toml").write_text("[bounds]\nlow = -0.5\nhigh = 0.5\n")
    (run,) = eh.compare(
        STEEP, handicaps="additive", limits=caps, solvers="ipopt", objectives="least-squares"
    ).runs
    assert (run.modeler, run.status) == ("pyomo", "closest")
    assert run.passed_options["bound_relax_factor"] == 0


def test_a_method_gets_the_loosest_tolerance_that_is_enough():
    def off_by(equations, tol, factor):
        return LEVELS + factor * tol * FIRST if len(equations.start) == 4 else equations.start

    for name, factor in (("true", 0.5), ("hopeful", 50), ("rash", 5e6), ("hopeless", 1e10)):
        defaults = {"factor": factor, "tol": 1}
        eh.register_solver(name, method=off_by, options=defaults, tolerance_options=["tol"])
    names = "true,hopeful,rash,hopeless,newton"
    runs = eh.compare(STEEP, handicaps="additive", solvers=names, accuracies=1e-4).runs
    assert [(run.status, run.tolerance) for run in runs] == [
        ("balanced", 1e-4),
        ("balanced", 1e-6),
        ("balanced", 1e-11),
        ("inaccurate", 1e-13),
        ("balanced", None),
    ]
    assert runs[1].passed_options == {"factor": 50, "tol": 1e-6}


def test_a_registered_backend_keeps_its_own_tolerances():
    eh.register_solver("rough", cvxpy="SCS", options={"eps_abs": 0.1, "eps_rel": 0.1})
    (run,) = eh.compare("dense:4", solvers="rough").runs
    assert (run.status, run.tolerance, run.passed_options["eps_abs"]) == ("inaccurate", None, 0.1)


def test_one_answer_is_scored_by_each_accuracy(command):
    eh.register_solver("near", method=lambda _: LEVELS + 1e-10 * FIRST)
    result = eh.compare(STEEP, handicaps="additive", solvers="near", accuracies=[1e-9, 1e-11])
    assert [run.status for run in result.runs] == ["balanced", "inaccurate"]
    rough = ["--option=scs.eps_abs=1e-5", "--option=scs.eps_rel=1e-5", "--accuracies=1e-2,1e-12"]
    line = ["compare", "dense:6:0", "--tasks=nash,duel", "--hp", 1, 2, "--solvers=scs", "--json"]
    runs = json.loads(command(*line, *rough).stdout)["runs"]
    assert [run["status"] for run in runs] == ["optimal", "inaccurate"] * 2


@pytest.mark.parametrize("stretch", [1 - 1e-5, 1 + 1e-5])
def test_limits_are_scored_by_the_accuracy(tmp_path, monkeypatch, stretch):
    (caps := tmp_path / "caps.toml").write_text("[bounds]\nlow = -0.5\nhigh = 0.5\n")
    real = LimitedBalancing.attempt
    monkeypatch.setattr(LimitedBalancing, "attempt", lambda *given: stretch * real(*given))
    runs = eh.compare(
        STEEP, handicaps="additive", limits=caps, solvers="newton", accuracies="1e-4,1e-6"
    ).runs
    assert [run.status for run in runs] == ["closest", "inaccurate"]


def test_an_interior_point_can_certify_a_saddle_point():
    (run,) = eh.compare(eh.Game([[2, 3], [1, 0]]), tasks="nash", solvers="clarabel").runs
    assert run.status == "optimal"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"accuracies": 1e-20}, "out of range"),
        ({"accuracies": "1e-6,fine"}, "An accuracy"),
        ({"accuracies": []}, "is empty"),
        ({"start": "hot"}, "start"),
        ({"start": "warm", "tasks": "nash"}, "is for the task balance"),
    ],
)
def test_bad_choices(choices, message):
    with pytest.raises(eh.InputError, match=message):
        eh.compare("dense:3", **choices)


def test_starts_are_cold_unless_asked_for():
    """A method that returns its start is as far from the answer as the planted levels reach."""
    eh.register_solver("idle", method=lambda equations: equations.start)
    cold, warm = (
        eh.compare("dense:6:8", solvers="idle", handicaps="logistic", start=start).runs[0]
        for start in (None, "warm")
    )
    planted = Family("dense", 6, 8).balancing("logistic", 0)[1]
    assert (cold.start, warm.start) == ("cold", "warm")
    assert cold.distance == pytest.approx(np.abs(planted - planted.mean()).max())
    assert warm.distance < cold.distance / 10


@pytest.mark.parametrize("family", FAMILIES)
def test_difficulty_is_real(family):
    for handicap in ("logistic", "multiplicative"):
        runs = eh.compare(f"{family}:8:0,2,8", solvers="scipy", handicaps=handicap).runs
        assert runs[0].iterations < runs[1].iterations < runs[2].iterations
    # Narrow margins leave an interior point far from the equilibrium, at one and the same gap.
    choices = {"solvers": "clarabel", "tasks": "nash", "accuracies": 1e-6}
    easy, hard = eh.compare(f"{family}:8:0,5", **choices).runs
    assert hard.distance > 100 * easy.distance
