import ctypes
import json
import os
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import cvxpy as cp
import numpy as np
import pytest

import evenhand as eh
from evenhand.models.balance.catalog import Formulation
from evenhand.problems.examples.planted import FAMILIES
from evenhand.solvers.backends import base as interface
from evenhand.solvers.backends import cvxpy_
from evenhand.solvers.backends import settings as clocks
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Ending, SolverRun
from evenhand.studies import measuring

PAPER = Path(__file__).parents[3] / "studies" / "paper.toml"


def by_solver(*arguments, **choices):
    return {run.solver: run for run in eh.compare(*arguments, **choices).runs}


def test_the_shipped_study(command, in_process):
    done = command("compare", PAPER, "--seeds", 1, "--json")
    document = json.loads(done.stdout)
    assert (done.returncode, document["format"], document["notes"]) == (0, 1, [])
    solvers = "clarabel, highs, ipopt, newton, piqp, scipy, scs, simplex, sinkhorn"
    assert document["solver"] == solvers
    assert len({run["problem"] for run in document["runs"]}) == 7
    for run in document["runs"]:
        is_sure = run["solver"] != "clarabel"  # It stalls on the potential of pokemon-dual.
        assert run["status"] in ("balanced", "optimal", *["inaccurate"] * (not is_sure)), run
        assert run["residual"] < 1e-3
        assert run["solve_seconds"] > 0
        assert (run["build_seconds"] > 0) == (run["modeler"] is not None)
        assert (run["iterations"] is None) == ((run["task"], run["solver"]) == ("duel", "simplex"))
        assert (run["reference"] == "sinkhorn") == (run["handicap"] == "multiplicative")
        assert run["versions"]["numpy"] == np.__version__
        assert f"{os.cpu_count()} cores" in run["machine"]


@pytest.mark.parametrize("family", FAMILIES)
def test_solvers_find_the_planted_answers(in_process, family):
    handicaps = ["multiplicative", "logistic", "additive"]
    runs = eh.compare(f"{family}:5:2", solvers=["newton"], handicaps=handicaps, seeds=2).runs
    runs += eh.compare(f"{family}:5:2", solvers="highs", tasks="nash,duel", hp=(2, 3)).runs
    assert [(run.is_certified, run.reference) for run in runs] == [(True, "planted")] * 8
    assert max(run.distance for run in runs[:6]) < 2e-6  # Newton's first certified iterate.
    assert max(run.distance for run in runs[6:]) < 1e-9


def test_formulations(in_process):
    runs = eh.compare(
        "dense:4",
        solvers=["ipopt", "highs", "newton"],
        tasks=["balance", "nash"],
        objectives=["potential", "least-squares"],
        modelers=["cvxpy", "pyomo"],
    ).runs
    assert [(run.solver, run.objective, run.modeler, run.has_run) for run in runs] == [
        ("ipopt", "potential", "cvxpy", True),
        ("ipopt", "least-squares", "pyomo", True),
        ("highs", "potential", None, False),
        ("highs", "least-squares", None, False),
        ("newton", None, None, True),
        *((name, None, x, True) for name in ("ipopt", "highs") for x in ("cvxpy", "pyomo")),
        ("newton", None, None, False),
    ]
    assert all(run.distance < 1e-5 and run.iterations > 0 for run in runs if run.has_run)


def test_answers_are_raw_and_options_reach_their_solver(in_process):
    options = {"ipopt": {"max_iter": 2}, "newton": {"max_iter": 2}, "sinkhorn": {"max_iter": 2}}
    for objective in ("potential", "least-squares"):
        runs = eh.compare("wh40k-7", solvers=list(options), options=options, objectives=objective)
        for run in runs.runs:
            assert (run.status, run.iterations) == ("inaccurate", 2)
            assert run.distance > 1e-5


def test_the_residual_and_distance_of_a_known_answer(in_process):
    """Unchanged, the rows earn 1 and 4, not 2.5. Balance needs r = (0.4, 1.6)·c, and so with a
    geometric mean of 1, c = 0.8^(−1/2).
    """
    eh.register_solver("idle", method=lambda equations: np.zeros(4))
    (run,) = eh.compare({"mine": eh.Game([[1, 1], [4, 4]])}, solvers=["idle"]).runs
    assert (run.problem, run.status, run.residual) == ("mine", "inaccurate", 1.5)
    assert run.distance == pytest.approx(0.8**0.5 / 0.4 - 1, rel=1e-9)


def test_a_false_claim_of_success_is_not_believed(in_process, monkeypatch):
    def lie(self, native, options, settings):
        for variable in native.variables():
            variable.value = np.full(variable.shape, 0.5)
        return SolverRun("optimal", Ending.OPTIMAL, has_point=True)

    monkeypatch.setattr(cvxpy_.CvxpyBackend, "run", lie)
    runs = eh.compare(["ssf2t", "street-fight"], solvers="ipopt", tasks="balance,nash").runs
    assert [run.status for run in runs] == ["inaccurate"] * 3


@pytest.mark.parametrize("solver", ["clarabel", "ipopt"])
def test_building_and_warming_up_are_not_counted_as_solving(in_process, monkeypatch, solver):
    """On a made-up clock, which moves only when the test says so."""
    now, first_call = [1.0], [1000]
    clock = SimpleNamespace(perf_counter=lambda: now[0], time=lambda: now[0], monotonic=lambda: 0)
    for module in (measuring, interface, clocks, cvxpy_, cp.problems.problem):
        monkeypatch.setattr(module, "time", clock)

    def charge(owner, name, seconds):
        def slowly(*arguments, real=getattr(owner, name), **keywords):  # noqa: B008
            now[0] += seconds + (first_call.pop() if first_call else 0)
            return real(*arguments, **keywords)

        monkeypatch.setattr(owner, name, slowly)

    monkeypatch.setattr(measuring, "_warm", set())
    charge(Formulation, "declare", 1)
    charge(cp.reductions.chain.Chain, "apply", 2)
    charge(cp.Problem, "unpack_results", 4)
    (run,) = eh.compare("pokemon", solvers=[solver]).runs
    assert (run.build_seconds, run.solve_seconds) == (3, 4)


def test_runs_without_an_answer_say_why(in_process, without_ipopt):
    eh.register_solver("raises", method=lambda _: 1 / 0)
    eh.register_solver("exits", method=lambda _: sys.exit(1))
    eh.register_solver("nan", method=lambda equations: equations.start * np.nan)
    expected = {
        "ipopt": ("missing", "ipopt is not installed"),
        "nonesuch": ("missing", "no solver called"),
        "highs": ("unsuited", "can't solve"),
        "sinkhorn": ("unsuited", "can't solve logistic"),
        "raises": ("failed", "division by zero"),
        "exits": ("failed", "SystemExit"),
        "nan": ("failed", "not finite"),
        "scs": ("failed", "nonsense"),
    }
    result = eh.compare("ssf2t", solvers=[*expected, "newton"], options={"scs": {"nonsense": 1}})
    for run, (status, reason) in zip(result.runs, expected.values(), strict=False):
        assert (run.status, run.residual) == (status, None)
        assert reason in run.reason
        assert run.reason in str(result)
    assert result.runs[-1].status == "balanced"
    assert result.solver == "exits, nan, newton, raises, scs"
    json.loads(result.to_json())


def test_an_impossible_game_is_no_fault_of_a_solver(in_process):
    (run,) = eh.compare("wh40k-7", handicaps=["logistic"], solvers=["newton"]).runs
    assert (run.status, "S1 stays too weak" in run.reason) == ("impossible", True)


def test_solvers_that_heed_the_time_limit(in_process):
    runs = eh.compare(["pokemon", "street-fight"], tasks="balance,nash", time_limit=1e-9).runs
    assert {run.status for run in runs} == {"timeout"}


def test_a_crash_or_a_hang_never_ends_the_study():
    eh.register_solver("segfault", method=lambda _: ctypes.string_at(0))
    eh.register_solver("hang", method=lambda eq: time.sleep(600 * (len(eq.start) > 5)))
    runs = by_solver("pokemon", solvers=["segfault", "hang"], time_limit=0.01, jobs=2)
    assert (runs["segfault"].status, runs["hang"].status) == ("crashed", "timeout")
    assert "Segmentation fault" in runs["segfault"].reason
    assert "was stopped" in runs["hang"].reason
    assert runs["hang"].machine


def test_a_slow_first_call_is_not_held_to_the_time_limit(in_process, monkeypatch):
    now, deadlines, finished = [0.0], [], []
    clock = SimpleNamespace(perf_counter=lambda: now[0], monotonic=lambda: now[0])
    for module in (measuring, interface, clocks):
        monkeypatch.setattr(module, "time", clock)
    monkeypatch.setattr(measuring, "_warm", set())
    monkeypatch.setattr(measuring, "checkpoint", lambda *given: deadlines.append(given))

    def importing(equations):
        now[0] = 3.0
        finished.append(equations.residuals(equations.start))
        return equations.start

    eh.register_solver("importing", method=importing)
    (run,) = eh.compare("pokemon", solvers="importing", time_limit=0.1).runs
    state, seconds = deadlines[1]
    assert (run.status, len(finished), seconds > 3) == ("inaccurate", 2, True)
    assert "warm-up" in state.reason


def test_a_failed_solve_is_not_counted_as_building(in_process, monkeypatch):
    real = ResumingHighs.run

    def fails_after_one(self, native, options, settings):
        return 1 / 0 if settings.runs else real(self, native, options, settings)

    monkeypatch.setattr(ResumingHighs, "run", fails_after_one)
    (run,) = eh.compare("street-fight", solvers="highs", hp=(2, 2)).runs
    assert (run.status, run.build_seconds, run.solve_seconds) == ("failed", None, None)


def test_an_error_in_setting_up_is_a_row(in_process, monkeypatch):
    monkeypatch.setattr(cvxpy_.CvxpyBackend, "obstacle", lambda _: 1 / 0)
    broken, sound = eh.compare("pokemon", solvers="scs,newton").runs
    assert (broken.status, sound.status) == ("failed", "balanced")
    assert "division by zero" in broken.reason


def test_a_solvers_own_option_for_time_is_kept(in_process):
    options = {"clarabel": {"time_limit": 1e-12}}
    (run,) = eh.compare("pokemon", solvers="clarabel", options=options).runs
    assert not run.iterations


def test_nash_on_the_largest_floats(in_process):
    pennies = eh.Game(1e308 * np.array([[1, -1], [-1, 1]]))
    runs = eh.compare(pennies, solvers="highs,simplex", tasks="nash").runs
    assert [run.status for run in runs] == ["optimal"] * 2


def test_auto_is_the_solver_that_the_public_functions_choose(in_process):
    large = eh.Game(np.random.default_rng(0).uniform(1, 2, (101, 100)))
    games, fight = {"small": eh.example("wh40k-8"), "large": large}, eh.example("street-fight")
    result = eh.compare(games, solvers="auto")
    assert [run.chosen for run in result.runs] == [eh.balance(x).solver for x in games.values()]
    assert result.solver == "clarabel, newton"
    assert "auto: clarabel" in str(result)
    (run,) = eh.compare("ssf2t", solvers="auto", tasks="nash").runs
    assert (run.solver, run.chosen) == ("auto", eh.nash(eh.example("ssf2t")).solver)
    for hp in ((2, 2), (20, 20)):
        (run,) = eh.compare(fight, solvers="auto", hp=hp).runs
        assert (run.status, run.chosen) == ("optimal", eh.solve_duel(fight, hp=hp).solver)
