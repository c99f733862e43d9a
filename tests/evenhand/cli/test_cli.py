import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.problems.examples.built_in import EXAMPLES

RPS = ",Rock,Paper,Scissors\nRock,0,-1,2\nPaper,1,0,-1\nScissors,-2,1,0\n"


def in_new_process(*arguments, **keywords):
    return subprocess.run(
        [sys.executable, *arguments], capture_output=True, text=True, check=False, **keywords
    )


@pytest.mark.parametrize("name", EXAMPLES)
def test_every_example_balances(command, name):
    done = command("balance", name, "--json", "--verbose")
    document = json.loads(done.stdout)
    assert (done.returncode, document["status"], document["format"]) == (0, "balanced", 1)
    assert done.stderr.endswith("".join(f"Note: {note}\n" for note in document["notes"]))


def test_the_table_speaks_to_a_designer(command):
    done = command("balance", "ssf2t")
    first, *lines, stats, last = done.stdout.splitlines()
    assert first == "Win rates go from between 35.9% and 66.9% to 50.0%."  # 57.5 and 107 of 160.
    line = next(x for x in lines if "Dhalsim" in x)
    assert line.split()[:3] == ["Dhalsim", "66.9%", "50.0%"]
    assert "nerf by" in line
    assert "not a change in a stat" in stats
    assert "evenhand tune" in stats
    assert last.startswith("Solver clarabel, refined; largest residual")
    assert not any(word in "".join([*lines, done.stderr]) for word in ("residual", "refined"))


def test_weights_from_a_list_and_from_a_file(command):
    Path("w.csv").write_text("unit,weight\nCurse,1\nHammer,1/2\nSpear,1/2\n")
    done = command(
        "balance", "hazard-units", "--row-weights", "w.csv", "--col-weights", "1,0,3", "--json"
    )
    document = json.loads(done.stdout)
    assert document["row_weights"] == [0.25, 0.25, 0.5]
    assert document["col_weights"] == [0.25, 0, 0.75]


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        ("balance ssf2", 2, "Did you mean 'ssf2t'"),
        ("balance ssf2t --handicap logit", 2, "Did you mean 'logistic'"),
        ("balance ssf2t --value 11", 2, "above 0 and below 10"),
        ("balance ssf2t --value nan", 2, "--value is 'nan'"),
        ("balance ssf2t --exponent 2", 2, "Only lanchester"),
        ("balance ssf2t --row-weights w.csv", 2, "w.csv is no file"),
        ("balance hazard-units --row-weights -1,1,1", 2, "weight of Hammer is -1"),
        ("balance ssf2t --time-limit 0", 2, "time limit is 0"),
        ("balance ssf2t --option tol", 2, "NAME=VALUE"),
        ("balance ssf2t --option tol=1", 2, "Name it with --solver"),
        ("balance ssf2t --out x.doc", 2, ".json or .csv"),
        ("balance ssf2t --out no/x.csv", 2, "folder"),
        ("balance ssf2t --wrong", 2, "--wrong"),
        ("nash ssf2t --modeler jump", 2, "cvxpy or pyomo"),
        ("balance wh40k-7 --handicap logistic", 3, "S1 stays too weak"),
        ("balance ssf2t --solver highs", 4, "highs can't solve"),
        ("balance ssf2t --solver ipopt --option nonsense=1", 4, "nonsense"),
        ("nash ssf2t --solver nonesuch", 4, "Installed: auto, highs"),
    ],
)
def test_errors(command, arguments, code, message):
    done = command(*arguments.split(), "--json")
    assert (done.returncode, done.stdout) == (code, "")
    assert message in done.stderr


def test_a_bug_shows_no_traceback(command, monkeypatch):
    monkeypatch.setattr("evenhand.jobs.nash.function.solve_nash", lambda *_, **__: 1 / 0)
    done = command("nash", "ssf2t")
    assert done.returncode == 1
    assert done.stderr.startswith("Error: Unexpected ZeroDivisionError")


def test_a_written_chart_reads_back(command):
    Path("in.csv").write_text(",=1+1,'x\n=1+1,0.5,0.7\n'x,0.3,0.5\n")
    document = json.loads(command("balance", "in.csv", "--out", "out.csv", "--json").stdout)
    game = eh.read_game("out.csv")
    assert (game.rows, game.payoffs.tolist()) == (("=1+1", "'x"), document["payoffs"])
    assert Path("out.csv").read_text().startswith(",'=1+1,")


def test_out_writes_json_and_spares_inputs(command):
    Path("rps.csv").write_text(RPS)
    assert command("nash", "rps.csv", "--out", "./rps.csv").returncode == 2
    assert command("nash", "rps.csv", "--out", "rps.json").returncode == 0
    assert Path("rps.csv").read_text() == RPS
    assert_allclose(json.loads(Path("rps.json").read_text())["row_strategy"], [0.25, 0.5, 0.25])
    assert sorted(path.name for path in Path().iterdir()) == ["rps.csv", "rps.json"]


def test_listings(command):
    solvers = {
        item["name"]: item for item in json.loads(command("solvers", "--json").stdout)["solvers"]
    }
    assert solvers["highs"]["solves"] == ["nash", "duel", "additive", "hazard"]
    assert solvers["sinkhorn"]["solves"] == ["multiplicative"]
    assert "18 x 171" in command("examples").stdout


@pytest.mark.parametrize("solver", ["highs", "ipopt", "scs"])
def test_a_log_stays_out_of_the_json(solver):
    done = in_new_process(
        "-m", "evenhand", "nash", "-", "--json", "--verbose", "--solver", solver, input=RPS
    )
    assert json.loads(done.stdout)["value"] == pytest.approx(0, abs=1e-9)
    assert solver in done.stderr.lower()


def test_a_terminal_that_knows_only_ascii():
    done = in_new_process(
        "-m", "evenhand", "examples", env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0


def test_help_is_grouped_by_topic(command):
    topic, topics = None, {}
    for line in command("balance", "--help").stdout.splitlines():
        if line.startswith("  --"):
            topics[line.split()[0]] = topic
        elif line.endswith(":"):
            topic = line[:-1]
    flags = ["--handicap", "--lock", "--sheet", "--seed", "--solver", "--json"]
    expected = ["Options", "Limits", "Reading the input", "Intervals", "Solving", "Output"]
    assert [topics[flag] for flag in flags] == expected
