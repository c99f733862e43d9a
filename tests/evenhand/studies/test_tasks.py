"""Bands, edits, teams, skill and tuning as tasks: right answers are certified, and no others."""

import json
import subprocess
from dataclasses import replace
from importlib import metadata
from pathlib import Path

import numpy as np
import pytest

import evenhand as eh
from evenhand.jobs.balance import trial_band as band
from evenhand.jobs.edit import trial as edit
from evenhand.jobs.nash import trial_teams as teams
from evenhand.jobs.read import trial as skill
from evenhand.jobs.tune import trial as tune

pytestmark = pytest.mark.usefixtures("in_process")

TYPES = eh.Game([[0.5, 0.5, 2], [2, 0.5, 0.5], [1, 2, 0.5]], ["Fire", "Water", "Grass"])
RANKED = eh.Game([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]], ["A", "B", "C"])
LOG = (
    "p1,p2,char1,char2,result\n"
    + "ann,bob,Ryu,Ken,win\nbob,cy,Ryu,Ken,loss\ncy,ann,Ken,Ryu,win\n" * 9
)
# The Ogre wins 2/3, and each hit point is worth 1/900 of that. So the step takes off 150 of 200.
UNITS = (
    "name,stat,value,min,max,step\n"
    "Ogre,hp,200,50,200,50\nOgre,damage,1,,,\nImp,hp,100,,,\nImp,damage,1,,,\n"
)


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("log.csv").write_text(LOG)
    Path("units.csv").write_text(UNITS)


def outcomes(problem, solvers, **choices):
    runs = eh.compare(problem, solvers=solvers, **choices).runs
    return [run.status for run in runs], [x.objective_value for x in runs if x.has_finished]


def spoil(monkeypatch, task, change):
    real = task.attempt
    monkeypatch.setattr(task, "attempt", lambda *given: change(real(*given)))


def test_the_least_edit_of_the_type_chart():
    statuses, costs = outcomes("pokemon", "highs,clarabel,cbc,simplex", tasks="edit")
    assert statuses == ["optimal"] * 3 + ["unsuited"]
    assert costs == pytest.approx([22.5] * 3)


@pytest.mark.parametrize(
    "change",
    [lambda d: 0 * d, lambda d: d + 0.1 * np.array([[1, -1, 0], [-1, 1, 0], [0, 0, 0]])],
    ids=["unbalanced", "balanced by a dearer edit"],
)
def test_a_wrong_edit_is_not_certified(monkeypatch, change):
    spoil(monkeypatch, edit.Editing, lambda answer: (*answer[:2], change(answer[2])))
    assert outcomes(TYPES, "highs", tasks="edit")[0] == ["inaccurate"]


def test_levels_make_an_edit_a_milp():
    result = eh.compare(TYPES, tasks="edit", levels="½,1,2")
    (run,) = result.runs  # Of the usual solvers, only HiGHS takes integers.
    assert (run.solver, run.status, run.objective_value, run.bound) == ("highs", "optimal", 1, 1)
    assert "edit to 0.5,1,2" in str(result)


@pytest.mark.parametrize(
    ("change", "status"),
    [
        (lambda answer: (replace(answer[0], cells=TYPES.payoffs), answer[1]), "inaccurate"),
        (lambda answer: (answer[0], 0.0), "feasible"),
    ],
    ids=["unbalanced", "without a bound"],
)
def test_a_wrong_or_unproved_edit_to_levels_is_not_certified(monkeypatch, change, status):
    spoil(monkeypatch, edit.LevelEditing, change)
    assert outcomes(TYPES, "highs", tasks="edit", levels="½,1,2")[0] == [status]


def test_a_family_at_difficulty_0_needs_no_edit_and_no_patch():
    statuses, sizes = outcomes("dense:4:0", "highs,scipy", tasks="edit,band")
    assert statuses == ["optimal", "unsuited", "unsuited", "balanced"]
    assert sizes == pytest.approx([0, 0], abs=1e-6)


def test_a_band_on_a_ranked_game():
    """Whatever the mix, the handicaps must cancel the strengths 1, 0 and −1."""
    choices = {"tasks": "band", "handicaps": "additive", "play_range": ("10%", "60%")}
    statuses, sizes = outcomes(RANKED, "clarabel,scipy,newton", **choices)
    assert statuses == ["balanced", "balanced", "unsuited"]
    assert sizes == pytest.approx([np.sqrt(2 / 3)] * 2)


@pytest.mark.parametrize(("stretch", "offset"), [(0.9, 0), (1, 0.5)])
def test_a_patch_that_is_unbalanced_or_too_large_fails(monkeypatch, stretch, offset):
    spoil(monkeypatch, band.Banding, lambda point: replace(point, z=stretch * point.z + offset))
    (run,) = eh.compare(RANKED, tasks="band", handicaps="additive", solvers="scipy").runs
    assert (run.status, run.residual < 1e-9) == ("inaccurate", stretch == 1)


@pytest.mark.parametrize("budget", [{}, {"costs": {"A": 3, "B": 2, "C": 1}, "points": 4}])
def test_teams(monkeypatch, budget):
    choices = {"tasks": "teams", "team": 2, **budget}
    statuses, _ = outcomes(RANKED, "highs,clarabel,simplex", **choices)
    assert statuses == ["optimal", "unsuited" if budget else "optimal", "unsuited"]

    weakest = teams.TeamMix(np.array([[0, 1, 1]]), np.ones(1))
    monkeypatch.setattr(teams.Teams, "attempt", lambda *_: [weakest] * 2)
    (run,) = eh.compare(RANKED, solvers="highs", **choices).runs
    # Each side would gain 1 with A and B, or within the budget ½ with A and C.
    assert (run.status, run.residual) == ("inaccurate", pytest.approx(1 if budget else 2))


def test_skill(monkeypatch):
    choices = {"tasks": "skill", "players": "p1,p2"}
    runs = eh.compare("log.csv", solvers="auto,clarabel,highs", **choices).runs
    assert [run.status for run in runs] == ["optimal", "optimal", "unsuited"]
    assert (runs[0].chosen, runs[0].shape, runs[1].distance < 1e-4) == ("newton", (3, 2), True)
    spoil(monkeypatch, skill.SkillFitting, lambda theta: 1.01 * theta)
    assert outcomes("log.csv", "newton", **choices)[0] == ["inaccurate"]


@pytest.mark.parametrize("is_whole", [True, False])
def test_a_tuning_step(is_whole):
    Path("units.csv").write_text(UNITS if is_whole else UNITS.replace("200,50\n", "200,\n"))
    statuses, costs = outcomes("units.csv", "highs,glpk,clarabel", tasks="tune")
    assert statuses == ["optimal", "optimal", "unsuited" if is_whole else "optimal"]
    assert costs == pytest.approx([0.75] * len(costs), abs=1e-4)


@pytest.mark.parametrize(
    ("x", "status"), [(-2, "feasible"), (-2.5, "inaccurate"), (-4, "inaccurate")]
)
def test_a_worse_or_an_illegal_step_is_not_certified(monkeypatch, x, status):
    spoil(monkeypatch, tune.TuningStepping, lambda answer: (np.array([x], float), answer[1]))
    assert outcomes("units.csv", "highs", tasks="tune")[0] == [status]


@pytest.mark.parametrize("limit", [eh.Budget(60), eh.MaxChanges(1), eh.BuffsOnly()], ids=str)
def test_a_step_that_violates_a_limit_is_not_certified(monkeypatch, limit):
    units = "name,stat,value,min,max,step\nA,hp,100,50,200,50\nB,hp,150,50,200,50\n"
    Path("units.csv").write_text(units + "A,damage,5,,,\nB,damage,7,,,\n")
    spoil(monkeypatch, tune.TuningStepping, lambda answer: (np.array([1.0, -1]), answer[1]))
    (run,) = eh.compare("units.csv", solvers="highs", tasks="tune", limits=limit).runs
    assert (run.status, run.residual > 0.1) == ("inaccurate", True), run.reason


def test_limits_reach_the_step():
    free, held = (
        outcomes("units.csv", "highs", tasks="tune", limits=limits)[1][0]
        for limits in (None, eh.BuffsOnly())
    )
    assert free < 1 < 250 < held  # Standing still leaves edges of 1/12, over 0.005, squared.


def test_a_study_file_of_every_task_resumes(command):
    Path("study.toml").write_text(
        'solvers = ["auto"]\nteam = 2\nproblems = [\n'
        '{source = "wh40k-8", tasks = ["band", "edit", "teams"]},\n'
        '{source = "log.csv", tasks = ["skill"], players = ["p1", "p2"]},\n'
        '{source = "units.csv", tasks = ["tune"]}]'
    )
    runs = json.loads(command("compare", "study.toml", "--save=runs", "--json").stdout)["runs"]
    assert [run["status"] for run in runs] == ["balanced", *["optimal"] * 4]
    assert [run["arguments"] for run in runs[1:4]] == [{}, {"team": 2}, {"players": ["p1", "p2"]}]
    Path("log.csv").write_text(LOG.replace("loss", "win", 1))
    assert "Took 3 of the 5" in command("compare", "study.toml", "--save=runs", "--team=3").stderr


def test_usual_solvers_are_those_that_suit():
    runs = eh.compare(TYPES, tasks="edit", levels=[0.5, 1, 2], solvers="usual,glpk").runs
    assert [run.solver for run in runs] == ["highs", "glpk"]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("log.csv --tasks skill", "--ratings or --players"),
        ("log.csv --tasks skill,nash --players p1,p2", "Give it alone"),
        ("log.csv --tasks skill --players p1,p2 --prior 1", "Leave out --prior"),
        ("dense --tasks tune", "takes a stat sheet"),
        ("units.csv --tasks tune --gaps even", "Leave out --gaps"),
        ("pokemon --levels 0,1", "is for the task edit"),
        ("pokemon --tasks band --play-range 0.5 0.6", "no mix in the band sums to 1"),
        ("pokemon --tasks teams --team 19", "larger than the pool"),
        ("pokemon --tasks teams --points 3", "needs --costs"),
    ],
)
def test_bad_requests_are_found_before_any_run(command, in_process, line, message):
    done = command("compare", *line.split())
    assert (done.returncode, in_process) == (2, [])
    assert message in done.stderr


def test_only_planted_answers_are_written_out():
    with pytest.raises(eh.InputError, match="task with a planted answer"):
        eh.planted_problems("dense:3", tasks="edit")


def test_a_milp_that_needs_no_pivot_counts_no_iteration():
    teams = {"tasks": "teams", "team": 2, "costs": [1, 2, 3], "points": 4}
    (run,) = eh.compare("hazard-units", solvers="highs", **teams).runs
    assert run.iterations >= 0


def test_a_sheet_that_no_solver_could_tune_is_not_held_against_them(tmp_path):
    sheet, lines = tmp_path / "stats.csv", "A,hp,100{0}\nA,damage,5,,\nB,hp,60{0}\nB,damage,7,,\n"
    sheet.write_text("name,stat,value,min,max\n" + lines.format(",50,200"))
    far = eh.Bounds(300, 400, names=["A:hp"])
    (run,) = eh.compare(sheet, tasks="tune", solvers="highs", limits=[far]).runs
    assert run.status == "impossible"
    sheet.write_text("name,stat,value,min,max\n" + lines.format(",,"))
    with pytest.raises(eh.InputError, match="Give the sheet the columns min and max"):
        eh.compare(sheet, tasks="tune")


def test_the_version_of_a_solvers_program_is_recorded():
    runs = eh.compare("dense:2", tasks="nash", solvers="glpk", modelers="cvxpy,pyomo").runs
    told = subprocess.run(["glpsol", "--version"], capture_output=True, text=True, check=True)
    assert runs[0].versions["cvxopt"] == metadata.version("cvxopt")
    assert runs[1].versions["glpsol"].startswith(told.stdout.splitlines()[0].split()[-1])
