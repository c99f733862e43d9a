"""Other tools' answers. The right ones come from the file's own numbers, never from a solver."""

import json
import pickle
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import evenhand as eh
from evenhand.problems.examples.planted import Family

STORED = Path(__file__).parents[2] / "data" / "stored" / "planted.json"
EVERY = {
    "tasks": "balance,nash,duel",
    "handicaps": "multiplicative,logistic,additive",
    "hp": (2, 3),
}
(GAME,) = eh.planted_problems("dense:3", tasks="nash")
EVEN = {"id": GAME.id, "solver": "even", "rows": [1 / 3] * 3, "cols": [1 / 3] * 3}


def planted_answers(path, off=0):
    return [
        {
            "id": one["id"],
            "solver": f"off by {off}",
            "rows": (one["planted_rows"] + off * np.arange(len(one["chart"]))).tolist(),
            "cols": one["planted_cols"],
        }
        for one in json.loads(Path(path).read_text())["problems"]
    ]


def test_the_problems_are_those_of_a_study():
    balance, duel = eh.planted_problems(
        "lopsided:3:2", tasks="balance,duel", handicaps="logistic", seeds=[7]
    )
    family = Family("lopsided", 3, 2)
    assert_array_equal(balance.chart, family.balancing("logistic", 7)[0].game.payoffs)
    assert duel.planted_rows @ duel.chart @ duel.planted_cols == pytest.approx(family.duel(7)[1])
    assert vars(pickle.loads(pickle.dumps(duel))).keys() == vars(duel).keys()


def test_out_and_back_by_the_commands(command):
    flags = [f"--tasks={EVERY['tasks']}", f"--handicaps={EVERY['handicaps']}", "--hp", 2, 3]
    assert command("planted", "lopsided:3", *flags, "--out=p.json").stdout == "Wrote 5 problems.\n"
    Path("right.json").write_text(json.dumps(planted_answers("p.json")))
    Path("near.json").write_text("\n".join(map(json.dumps, planted_answers("p.json", 1e-6))))
    line = ["certify", "p.json", "right.json", "near.json"]
    done = command(*line, "--accuracies=1e-3,1e-9", "--json")
    certified = [
        run["status"] in ("balanced", "optimal") for run in json.loads(done.stdout)["runs"]
    ]
    assert certified == [True, True, True, False] * 5
    assert "have no seconds" in done.stderr
    assert "also an input" in command(*line, "--out=near.json").stderr
    assert "before the answers" in command("certify", "right.json", "p.json").stderr


def test_a_stored_file_opens():
    runs = eh.certify_answers(STORED, planted_answers(STORED)).runs
    assert [run.is_certified and run.distance < 1e-12 for run in runs] == [True] * 5


def test_the_gap_of_a_duel_is_that_of_its_worst_state():
    """Only at 1 and 2 hit points is the row's play wrong. A hit there is worth the value p."""
    (duel,) = eh.planted_problems("dense:4", tasks="duel", hp=(1, 2))
    x, y, hits = duel.planted_rows, duel.planted_cols, duel.chart
    answer = {"id": duel.id, "solver": "mine", "rows": [[x, [1, 0, 0, 0]]], "cols": y}
    (run,) = eh.certify_answers([duel], answer).runs
    p = x @ hits @ y
    assert run.residual == pytest.approx(p * (p - hits[0].min()))
    assert run.distance == pytest.approx(p * (p - hits[0] @ y), abs=1e-15)


def test_late_missing_and_wild_answers_are_charged():
    problems = eh.planted_problems("dense:3", seeds=5)
    answers = [
        {"id": one.id, "solver": "a", "rows": one.planted_rows, "cols": one.planted_cols} | change
        for one, change in zip(
            problems,
            [{"seconds": 1}, {"seconds": 3}, {"rows": [1, None, 1]}, {"rows": [1, -1, 0]}],
            strict=False,
        )
    ]
    runs = eh.certify_answers(problems, answers, time_limit=2).runs
    assert [run.status for run in runs] == ["balanced", "timeout", "failed", "failed", "failed"]


@pytest.mark.parametrize(
    ("answers", "message"),
    [
        ([], "no answers"),
        ([EVEN, EVEN], "Answer 2: even has already answered"),
        ([[1, 2]], "no keys"),
        (EVEN | {"id": "dense:3:1/nash/1"}, "dense:3:1/nash/0"),
        (EVEN | {"rows": [0.5, 0.5]}, "a list of 3 numbers"),
        (EVEN | {"cols": ["a", 1, 1]}, "not all numbers"),
        (EVEN | {"cols": None}, "no cols"),
        (EVEN | {"second": 1}, "seconds"),
        (EVEN | {"seconds": -1}, "Its time is -1"),
        ("nowhere.json", "can't be read"),
    ],
)
def test_bad_answers(answers, message):
    with pytest.raises(eh.InputError, match=message):
        eh.certify_answers([GAME], answers)


@pytest.mark.parametrize(
    ("families", "choices", "message"),
    [
        ("pokemon", {}, "family"),
        ("dense:5000", {}, "25,000,000 cells"),
        ("dense:3", {"hp": (2, 2)}, "is for the task duel"),
        ("dense:3", {"handicaps": "hazard"}, "no planted hazard"),
    ],
)
def test_bad_families(families, choices, message):
    with pytest.raises(eh.InputError, match=message):
        eh.planted_problems(families, **choices)
