"""The task `patch`: its scores are held to arithmetic, and its games to their true chances."""

import json

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit

import evenhand as eh
from evenhand.problems.examples import made_up

pytestmark = pytest.mark.usefixtures("in_process")
ONE_STRONGER = "season:4:100:0:1"  # The first leads the other three by 1 in log odds.
EDGES = (expit(1) - 0.5) * np.array([3, -1, -1, -1]) / 4


def run_of(method, problem=ONE_STRONGER):
    eh.register_solver("mine", patch_method=method)
    (run,) = eh.compare(problem, solvers="mine").runs
    return run


def test_a_patch_is_scored_on_the_truth():
    perfect, none = run_of(lambda _: [1, 0, 0, 0]), run_of(lambda _: np.zeros(4))
    assert (perfect.status, perfect.change, perfect.games) == ("scored", 0.25, 100)
    assert_allclose([perfect.imbalance, perfect.residual], 0, atol=1e-15)
    assert_allclose([perfect.imbalance_before, none.imbalance], np.sqrt(np.mean(EDGES**2)))
    assert none.residual == pytest.approx(EDGES[0])


@pytest.mark.parametrize(
    ("answer", "false", "missed"),
    [
        ([1, 0, 0, 0], 0, 0),
        ([0, 0, 0, 0], 0, 4),
        ([-1, 0, 0, 0], 4, 4),
        (([1, 0, 0, 0], ["nerf", "nerf", "watch", "buff"]), 1, 2),
    ],
)
def test_verdicts_are_the_methods_own_or_follow_from_its_patch(answer, false, missed):
    run = run_of(lambda _: answer)
    assert (run.false_verdicts, run.missed_verdicts) == (false, missed)


def test_in_an_even_game_every_verdict_is_false():
    run = run_of(lambda _: (np.zeros(3), ["nerf", "buff", "leave"]), "season:3:100:0")
    assert (run.false_verdicts, run.missed_verdicts) == (2, 0)


@pytest.mark.parametrize(
    ("method", "words"),
    [
        (lambda _: [0, 0], "shape (2,), not (3,)"),
        (lambda _: [0, 0, np.nan], "not finite"),
        (lambda _: [0, 0, 3], "beyond the bound"),
        (lambda _: ([0, 0, 0], ["ban"] * 3), "verdicts are not"),
        (lambda _: None, "returned no patch"),
        (lambda test: [test.play([0, 0, 0], 0, 1, 60) for _ in range(2)], "60 games, with 40 left"),
        (lambda test: test.play([0, 0, 0], 0, 1, -5), "number of games"),
        (lambda test: test.play([0, 0, 0], 0, 3, 5), "not two strategies"),
    ],
)
def test_a_method_that_breaks_the_rules_fails(method, words):
    run = run_of(method, "arena:3:100")
    assert (run.status, run.imbalance) == ("failed", None)
    assert words in run.reason


def test_a_season_has_no_bound_and_scores_a_huge_handicap():
    """The first then loses every game to the other three, who stay even with each other."""
    run = run_of(lambda oracle: [min(50, oracle.bound), 0, 0, 0])
    assert (run.status, run.change, run.residual) == ("scored", 12.5, pytest.approx(3 / 8))


def test_games_follow_the_true_chances():
    arena, patch = made_up.drawn_arena(3, 0, 0.5, seed=1), np.array([0.8, 0, -0.3])
    rate = arena.play(patch, 0, 2, 25_000, np.random.default_rng(0)) / 25_000
    assert rate == pytest.approx(arena.chances(patch)[0, 2], abs=0.012)  # Four standard errors.
    assert rate < arena.chances(0 * patch)[0, 2] - 0.1
    season = made_up.season(3, 90_000, 0.5, 0, 0.5, seed=1)
    rates = (season.wins + 1) / (season.wins + season.wins.T + 2)
    assert_allclose(rates, season.chances(np.zeros(3)), atol=0.012)


def test_the_baselines_even_out_a_clear_imbalance_within_their_budget():
    runs = eh.compare(["season:5:20000:0.6", "arena:3:6000:1"], seeds=[1]).runs
    assert [run.solver for run in runs] == ["unchanged", "observed", "feedback", "default"] * 2
    for run in runs:
        is_better = run.imbalance < run.imbalance_before / 3
        assert is_better != (run.solver == "unchanged"), run
    assert [5500 < run.games <= 6000 for run in runs[4:]] == [False, True, True, True]


def test_patches_are_saved_and_written_beside_other_runs(command, in_process):
    line = "compare season:4:100 dense:3 --solvers feedback,newton --accuracies 1e-3,1e-9"
    for _ in range(2):
        done = command(
            *line.split(), "--save=runs.jsonl", "--out=a.tex", "--errors=a.svg", "--json"
        )
    statuses = [run["status"] for run in json.loads(done.stdout)["runs"]]
    assert statuses == ["scored", "unsuited"] + ["missing", "balanced"] * 2
    assert len(in_process) == 6 + 2  # A missing solver is tried again.
    assert "no plots" in command("compare", "season", "--profile=a.png").stderr


@pytest.mark.parametrize(
    ("problem", "tasks", "words"),
    [
        ("ssf2t", "patch", "It is a chart"),
        ("season", "nash", "No problem here has the task nash"),
        ("blotto:30:9", None, "over 5,000 strategies"),
        ("kuhn:7", None, "CARDS in kuhn:7 is out of range"),
        ("elo:9:-1", None, "NOISE in elo:9:-1 is out of range"),
        ("disc:4:2", None, "Write it like disc:30"),
    ],
)
def test_a_wrong_name_or_task_is_refused(problem, tasks, words):
    with pytest.raises(eh.InputError, match=words):
        eh.compare(problem, tasks=tasks)


def test_generated_problems_serve_their_tasks():
    runs = eh.compare(["ladder:60:3", "army:2"], solvers="auto").runs
    runs += eh.compare("disc:4", tasks="band,nash", solvers="auto", seeds=2).runs
    assert [run.task for run in runs] == ["skill", "tune", "band", "band", "nash", "nash"]
    assert all(run.is_certified for run in runs)
    assert runs[2].objective_value != runs[3].objective_value
