import dataclasses
import json
import pickle

import numpy as np
import pytest
from oracles import DATA

import evenhand as eh
from evenhand.results.wording import change


def test_attributes_are_the_json_keys():
    for result in (eh.balance(eh.example("pokemon")), eh.nash(eh.example("pokemon"))):
        for key, stored in json.loads(result.to_json()).items():
            attribute = getattr(result, key)
            if key in ("hard_counters", "stages"):
                attribute = list(map(dataclasses.asdict, attribute))
            assert np.array_equal(attribute, stored), key


@pytest.mark.parametrize("kind", ["balance", "nash"])
def test_format_1_keeps_its_keys_and_their_meaning(kind):
    stored = json.loads((DATA / f"{kind}_format_1.json").read_text())
    game = eh.Game([[4, 1], [1, 1]], ["a", "b"], ["x", "y"])
    now = eh.balance(game, value=3) if kind == "balance" else eh.nash([[3, -1], [-2, 1]])
    for key, expected in stored.items():
        actual = now.to_dict()[key]
        if np.asarray(expected).dtype.kind == "f":
            np.testing.assert_allclose(actual, expected, atol=1e-8, err_msg=key)
        else:
            assert actual == expected, key


def test_results_are_frozen_and_can_be_pickled():
    result = eh.balance(eh.example("ssf2t"))
    with pytest.raises(dataclasses.FrozenInstanceError):
        result.value = 1
    with pytest.raises(ValueError, match="read-only"):
        result.payoffs[0, 0] = 1
    assert pickle.loads(pickle.dumps(result)).to_dict() == result.to_dict()


def test_to_pandas():
    table = eh.balance(eh.example("ssf2t")).to_pandas().set_index(["side", "strategy"])
    assert table.loc[("row", "Dhalsim"), "before"] == 6.6875
    assert eh.nash([[1, 0], [0, 1]]).to_pandas()["play_rate"].tolist() == [0.5] * 4


def test_names_stay_text():
    result = eh.balance(eh.Game([[0, 1], [-1, 0]], ["<b>春麗", "\x1b[31m[red]"]))
    assert "&lt;b&gt;春麗" in result._repr_html_()
    assert "\\x1b[31m[red]" in str(result)


@pytest.mark.parametrize(
    ("function", "handicap", "unchanged", "words"),
    [
        ("multiplicative", 1 / 0.88, 1, "nerf by 12%"),
        ("multiplicative", 0.5, 1, "buff by 100%"),
        ("multiplicative", 50, 1, "nerf by a factor of 50"),
        ("logistic", np.log(2), 0, "nerf by 50%"),
        ("logistic", -0.001, 0, "buff by 0.1%"),
        ("additive", -0.25, 0, "buff by 0.25"),
        ("hazard", 1.3, 1, "nerf: raise cost by 30%"),
        ("lanchester", 0.75, 1, "buff: cut cost by 25%"),
        ("logistic", 1e-16, 0, "no change"),
    ],
)
def test_changes_in_words(function, handicap, unchanged, words):
    assert change(function, handicap, unchanged, noise=1e-9) == words


def test_the_public_names():
    assert set(eh.__all__) >= {
        *("Game", "read_game", "example", "nash", "balance", "balance_model"),
        *("NashResult", "BalanceResult", "BalanceModel", "OneParameter", "TwoParameter"),
        *(
            "Limit",
            "Bounds",
            "Lock",
            "Tie",
            "Order",
            "Difference",
            "Ratio",
            "BuffsOnly",
            "NerfsOnly",
        ),
        *("Budget", "MatchupRange", "Step", "WholeCosts", "MaxChanges", "Elements"),
        *("read_limits", "read_elements", "write_game", "write_result", "plot"),
        *("Roster", "RosterResult", "Tabulated", "read_roster", "roster_chart", "balance_roster"),
        *("Duel", "DuelResult", "read_duel", "solve_duel", "simple_fight"),
        *("uncertainty", "UncertaintyResult"),
        *("compare", "StudyResult", "write_model"),
        *("list_solvers", "register_solver", "MonotonicityWarning"),
        *("EvenhandError", "InputError", "NoSolutionError", "SolverError"),
    }
    assert all(hasattr(eh, name) for name in eh.__all__)
