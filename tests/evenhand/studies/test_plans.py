import io
import re
import sys
from pathlib import Path

import pytest

import evenhand as eh
from evenhand.studies.comparing import Study

STUDY = Path(__file__).parents[2] / "data" / "study_format_1.toml"
MOVES = "move,opponent_move,probability,Damage taken,Damage dealt\na,a,0.5,0,1\na,a,0.5,1,0\n"


def planned(problems, *keys, **choices):
    trials = Study.checked(problems, **choices).trials
    return [tuple(getattr(trial, key) for key in keys) for trial in trials]


def test_format_1_keeps_its_meaning():
    keys = ("problem", "task", "handicap", "seed", "solver", "objective", "modeler", "options")
    fifty = {"max_iter": 50}
    assert planned(STUDY, *keys) == [
        *(
            (problem, task, handicap, seed, *contender)
            for problem in ("lopsided:3:2", "lopsided:4:2")
            for task, handicap, model in (
                ("balance", "additive", ("potential", None)),
                ("nash", None, (None, "pyomo")),
            )
            for seed in (3, 5)
            for contender in (("highs", *model, {}), ("newton", None, None, fifty))
        ),
        ("fight", "duel", None, 0, "simplex", None, None, {}),
    ]
    assert planned(STUDY, "hp", "time_limit")[-1] == ((2, 3), 30)


def test_arguments_override_the_file():
    trials = planned(STUDY, "solver", "seed", solvers=["scs"], seeds="9,")
    assert set(trials) == {("scs", 9)}


def test_defaults_suit_each_problem():
    common = ["ipopt", "clarabel", "scs", "scipy", "newton"]
    assert planned(["pokemon", "ssf2t", "street-fight"], "handicap", "solver") == [
        *(("multiplicative", solver) for solver in [*common, "sinkhorn"]),
        *(("logistic", solver) for solver in common),
        *((None, solver) for solver in ["highs", *common[:3], "piqp", "simplex"]),
    ]
    names = [name for (name,) in planned(["dense", "sparse:4:0.5,2"], "problem", solvers="scs")]
    assert names == ["dense:10:1", "dense:30:1", "dense:100:1", "sparse:4:0.5", "sparse:4:2"]


def test_files_are_found_beside_the_study_and_told_apart(tmp_path):
    (tmp_path / "moves.csv").write_text(MOVES)
    (tmp_path / "chart.csv").write_text(",x,y\ndamage,1,2\nspeed,3,1\n")
    study = tmp_path / "study.toml"
    study.write_text('problems = ["moves.csv", "chart.csv"]', encoding="utf-16")
    found = planned(study, "problem", "task", solvers=["scs"])
    assert found == [("moves.csv", "duel"), ("chart.csv", "balance")]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "lists no problems"),
        ("problems = [", "not TOML"),
        ("format = 2", "upgrade evenhand"),
        ('problems = ["ssf2t"]\nsolver = ["scs"]', "Did you mean 'solvers'"),
        ('problems = ["ssf2t"]\nsolvers = []', "list of solvers is empty"),
        ('problems = ["ssf2t"]\nsolvers = [1]', "solvers is 1"),
        ('problems = ["ssf2t"]\nseeds = true', "no switch"),
        ('problems = ["ssf2t"]\nseeds = 1e9', "too many"),
        ('problems = ["ssf2t"]\ntime_limit = 0', "above 0"),
        ('problems = ["ssf2t"]\noptions = {tol = 1}', "by solver"),
        ('problems = ["ssf2t"]\noptions.scs.eps = nan', "finite numbers"),
        ('problems = ["ssf2t"]\noptions.ipop.tol = 1', "Did you mean 'ipopt'"),
        ('problems = [{source = "ssf2t", sead = 1}]', "Did you mean 'seeds'"),
        ('problems = [{name = "x"}]', "names no source"),
        ('problems = [{source = "dense", name = "x"}]', "one problem only"),
        ('problems = ["study.toml"]', "study.toml"),
    ],
)
def test_bad_study_files(command, in_process, text, message):
    Path("study.toml").write_text(text)
    done = command("compare", "pokemon", "study.toml")
    assert (done.returncode, in_process) == (2, [])
    assert re.match(f"Error: study.toml: .*{message}", done.stderr)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pokemn", "Did you mean 'pokemon'"),
        ("absent.toml", "can't be read"),
        ("made-up-roster", "is a roster"),
        ("pokemon pokemon", "twice"),
        ("dense:1", "2 or more"),
        ("dense:5:9", "difficulties from 0 to 8"),
        ("dense:5:1:1", "FAMILY:SIZES:DIFFICULTIES"),
        ("dense --handicaps hazard", "no planted hazard"),
        ("signed.csv --handicaps logistic", "signed.csv: The cell"),
        ("moves.csv", "moves.csv: .*sum to"),
        ("pokemon --tasks duel", "no duel"),
        ("street-fight --tasks nash", "No problem here has the task nash"),
        ("street-fight --hp 99999 99999", "states"),
        ("pokemon --modelers pyomo", "is for the task nash, duel, band"),
        ("pokemon --objectives best", "no objective called"),
        ("pokemon --option tol=1", "names no solver"),
        ("pokemon --option highs.tol=1", "options for highs"),
        ("pokemon --solvers auto --option auto.tol=1", "auto takes no options"),
        ("pokemon --jobs 0", "jobs is 0"),
        ("pokemon --jobs 2 --scheduler unused", "not both"),
        ("pokemon --out a.xlsx", ".json, .csv, .md or .tex"),
        ("pokemon --profile a.csv", ".png, .svg or .pdf"),
        ("pokemon --profile a.png --scaling ./a.png", "two outputs"),
        ("pokemon --out a.json --save a.json", "two outputs"),
        ("pokemon --save nowhere/runs.jsonl", "folder that does not exist"),
        ("signed.csv --out signed.csv", "also an input"),
        ("study.toml --out signed.csv", "also an input"),
    ],
)
def test_bad_arguments_are_found_before_any_run(command, in_process, line, message):
    Path("signed.csv").write_text("1,-2\n3,1\n")
    Path("moves.csv").write_text(MOVES.replace("0.5", "0.4"))
    Path("study.toml").write_text('problems = ["signed.csv"]')
    done = command("compare", *line.split())
    assert (done.returncode, in_process) == (2, [])
    assert re.search(message, done.stderr), done.stderr


@pytest.mark.parametrize("problems", [[], None, [[1, 2], [3, 4]], {"name": "pokemon"}])
def test_things_that_are_no_problems(problems):
    with pytest.raises(eh.InputError, match="no problems|Give a Game or a Duel"):
        eh.compare(problems)


@pytest.mark.parametrize(("text", "task"), [("1,2\n3,1\n", "nash"), (MOVES, "duel")])
def test_a_problem_on_standard_input(monkeypatch, text, task):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(text.encode())))
    assert planned("-", "problem", "task", tasks=task, solvers="scs") == [("standard input", task)]


def test_options_under_two_spellings_are_all_kept():
    options = {"scs": {"alpha": 1}, "SCS": {"scale": 2}}
    found = planned("ssf2t", "options", solvers="scs", options=options)
    assert found == [({"alpha": 1, "scale": 2},)]
