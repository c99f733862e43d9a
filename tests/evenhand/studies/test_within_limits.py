from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
import pytest

import evenhand as eh
from evenhand.jobs.balance import trial_limited as limited
from evenhand.solvers.balance import certification

# The rows earn 1 and 4 against a value of 2.5, and the bounds let each move by only 0.5.
GAME = {"steep": eh.Game([[1, 1], [4, 4]])}
BOUNDS = "[bounds]\nlow = -0.5\nhigh = 0.5\n"


@pytest.fixture
def caps(in_process, tmp_path):
    (path := tmp_path / "caps.toml").write_text(BOUNDS)
    return path


def test_solvers_share_an_objective_and_reach_the_known_optimum(caps):
    runs = eh.compare(GAME, handicaps="additive", limits=caps, solvers="newton,highs,auto").runs
    assert [run.status for run in runs[:2]] == ["closest"] * 2
    for run in runs:
        assert (run.objective, run.reference, run.limits) == ("potential", "newton", str(caps))
        assert (run.residual, run.distance) == pytest.approx((1, 0), abs=1e-5)
    assert runs[2].chosen == eh.balance(GAME["steep"], "additive", limits=eh.Bounds(-1, 1)).solver


@pytest.mark.parametrize(("stretch", "residual"), [(0.5, 1.25), (3, 0)])
def test_an_answer_short_of_the_limits_or_beyond_them_fails(caps, monkeypatch, stretch, residual):
    real = limited.LimitedBalancing.attempt
    monkeypatch.setattr(limited.LimitedBalancing, "attempt", lambda *given: stretch * real(*given))
    (run,) = eh.compare(GAME, handicaps="additive", limits=caps, solvers="newton").runs
    assert (run.status, run.residual) == ("inaccurate", pytest.approx(residual, abs=1e-9))
    assert run.distance == pytest.approx(0.5 * abs(stretch - 1))
    assert ("violates a limit" in run.reason) == (stretch > 1)


def test_no_solver_drops_the_limits(caps):
    eh.register_solver("idle", method=lambda equations: equations.start)
    caps.write_text("[bounds]\nlow = 0.9\nhigh = 1.1\n")
    runs = eh.compare(GAME, limits=caps, solvers="sinkhorn,idle,scipy").runs
    assert [run.status for run in runs] == ["unsuited"] * 3


def test_each_objective_is_a_problem_of_its_own(caps):
    objectives = "least-squares,worst-case"
    result = eh.compare(
        GAME, handicaps="additive", limits=caps, objectives=objectives, solvers="newton"
    )
    assert str(result).split("balance, limited  newton")[1].split()[:5] == [
        "2",
        "of",
        "2",
        "0",
        "2",
    ]


def test_a_study_file_names_limits_beside_it(command, caps):
    Path("in").mkdir()
    caps = caps.rename("in/caps.toml")
    Path("in/study.toml").write_text(
        'solvers = "newton"\nproblems = ["ssf2t", {source = "ssf2t", limits = "caps.toml"}]'
    )
    line = ["compare", "in/study.toml", "--save=runs"]
    assert "logistic potential within caps.toml" in command(*line).stdout
    assert "Took 2 of the 2" in command(*line).stderr
    caps.write_text('[lock]\nname = "Ryu"\nat = 1\n' + BOUNDS)
    done = command(*line)
    assert "Took 1 of the 2" in done.stderr
    assert "impossible" in done.stdout


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ('[lock]\nname = "Ryo"', [], "Did you mean 'Ryu'"),
        (BOUNDS, ["--tasks=nash"], "is for the task balance"),
        (BOUNDS, ["--limits=caps.toml"], "one file of limits"),
    ],
)
def test_bad_limits_are_found_before_any_run(command, caps, in_process, text, flags, message):
    caps.write_text(text)
    done = command("compare", "ssf2t", "--limits=caps.toml", *flags)
    assert (done.returncode, in_process) == (2, [])
    assert message in done.stderr


def test_limits_and_handicaps_as_objects(in_process, tmp_path):
    def study(most, slope=1):
        in_process.clear()
        mine = eh.OneParameter(lambda a, d: a + slope * d, name="mine")
        choices = {"handicaps": mine, "limits": [eh.Bounds(-most, most)], "solvers": "newton"}
        (run,) = eh.compare(GAME, **choices, save=tmp_path / "runs").runs
        assert (run.handicap, run.limits, run.status) == ("mine", "Bounds", "closest")
        return pytest.approx(run.residual), len(in_process)

    found = [study(0.5), study(0.5), study(0.25), study(0.25, slope=3)]
    assert found == [(1, 1), (1, 0), (1.25, 1), (0.75, 1)]


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ({"handicaps": [eh.OneParameter(np.add), eh.OneParameter(np.add)]}, "its own name"),
        ({"handicaps": [lambda a, d: a + d]}, "OneParameter"),
        ({"limits": [(0, 1)]}, "a list such as"),
    ],
)
def test_bad_objects(choices, message):
    with pytest.raises(eh.InputError, match=message):
        eh.compare(GAME, **choices)


STEPS = {"handicaps": "additive", "limits": [eh.Bounds(-1, 1), eh.Step(1)]}
CHART = np.array([[0.3, 1.1], [4.2, 2.9]])


def test_integer_limits_are_scored_by_objective_and_bound(in_process):
    def worst(levels):
        leads = CHART - CHART.mean() + levels[2:] - levels[:2, None]
        return np.abs([*leads.mean(axis=0), *leads.mean(axis=1)]).max()

    best = min(worst(np.array(levels)) for levels in product((-1, 0, 1), repeat=4))
    result = eh.compare(eh.Game(CHART), objectives="worst-case", **STEPS)
    assert [(run.solver, run.status) for run in result.runs] == [
        ("highs", "closest"),
        ("search", "closest"),
    ]
    for run in result.runs:
        assert (run.objective_value, run.bound) == pytest.approx((best, best), rel=1e-5)
    assert "Objective" in str(result)


@pytest.mark.parametrize(("is_proved", "status"), [(False, "feasible"), (True, "inaccurate")])
def test_an_unproved_or_refuted_answer_is_not_certified(in_process, monkeypatch, is_proved, status):
    def lazy(job, real=limited.search):
        found, z = real(job), np.zeros(4)
        if job.settings.solver == "search" or len(found.levels) != 4:
            return found
        bound = job.objective.value(z) * is_proved
        return replace(found, levels=z, bound=bound, is_proved_best=is_proved)

    monkeypatch.setattr(limited, "search", lazy)
    runs = eh.compare(eh.Game(CHART), solvers="highs,search,newton", **STEPS).runs
    assert [run.status for run in runs] == [status, "closest", "unsuited"]


def test_an_answer_between_the_steps_is_not_certified(in_process, monkeypatch):
    def between_steps(posed, real=limited.search):
        found = real(posed)
        return replace(found, levels=found.levels + 0.01 * np.arange(len(found.levels)))

    monkeypatch.setattr(limited, "search", between_steps)
    (run,) = eh.compare(eh.Game(CHART), solvers="search", **STEPS).runs
    assert (run.status, "a limit by" in run.reason) == ("failed", True)


def test_an_integer_answer_that_sinkhorn_refutes_is_not_certified(in_process, monkeypatch):
    choices = {"handicaps": "multiplicative", "limits": eh.Step(0.5), "solvers": "search"}
    game = eh.Game([[1, 2], [2, 1]])  # It is balanced as it is.
    assert eh.compare(game, **choices).runs[0].status == "balanced"
    monkeypatch.setattr(certification, "agrees_with_sinkhorn", lambda *_: False)
    assert eh.compare(game, **choices).runs[0].status == "inaccurate"
