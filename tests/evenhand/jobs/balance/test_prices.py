"""Whole costs as a designer asks for them: one price a unit, in round numbers, near today's."""

import itertools
import json
from pathlib import Path

import numpy as np
import pytest
from oracles import DATA

import evenhand as eh

RATIOS, COSTS = DATA / "failing/unit_ratios.csv", DATA / "failing/unit_costs.csv"
TODAY = {
    "Marine": 50,
    "Zealot": 100,
    "Zergling": 25,
    "Roach": 100,
    "Stalker": 175,
    "Ultralisk": 500,
}
UNITS = eh.example("hazard-units")


def test_one_rosters_ratios_get_one_price_a_unit():
    result = eh.balance(eh.read_game(RATIOS), limits=eh.WholeCosts(TODAY), time_limit=0.2)
    assert (result.handicap, list(result.costs)) == ("lanchester", list(TODAY))
    assert any("equal spend" in note for note in result.notes)
    assert any("one price a unit" in note for note in eh.balance(UNITS, solver="newton").notes)


def test_a_step_that_was_meant_for_the_costs_is_refused(command):
    done = command("balance", RATIOS, "--costs", COSTS, "--handicap", "lanchester", "--step", 5)
    assert done.returncode == 2
    assert "give --cost-multiple 5" in done.stderr
    with pytest.raises(eh.InputError, match="give multiple=5 with the costs"):
        eh.balance(UNITS, limits=[eh.WholeCosts([10, 20, 30]), eh.Step(5)])
    assert "needs today's costs" in command("balance", RATIOS, "--cost-multiple", 5).stderr


def test_the_flag_and_the_key_ask_for_multiples(command):
    Path("costs.csv").write_text("Hammer,20\nSpear,22\nCurse,20")
    Path("patch.toml").write_text("[whole-costs]\nbase = 'costs.csv'\nmultiple = 5")
    for flags in ("--costs costs.csv --cost-multiple 5", "--limits patch.toml"):
        done = command("balance", "hazard-units", *flags.split(), "--json")
        assert [cost % 5 for cost in json.loads(done.stdout)["costs"].values()] == [0, 0, 0]


@pytest.mark.parametrize(
    "who",
    [
        {},
        {"solver": "highs", "modeler": "cvxpy", "refine": False},
        {"solver": "highs", "modeler": "pyomo", "refine": False},
    ],
    ids=["auto", "cvxpy", "pyomo"],
)
def test_a_cost_that_is_no_multiple_today_becomes_one(who):
    base, a = np.array([20, 22, 19]), UNITS.payoffs
    costs = np.array([(20, *rest) for rest in itertools.product(range(5, 80, 5), repeat=2)])
    h = costs / base
    payoffs = h[:, None, :] * np.minimum(a, 1) - h[:, :, None] / np.maximum(a, 1)
    best = costs[np.abs(payoffs.mean(axis=2)).max(axis=1).argmin()]
    limits = [eh.WholeCosts(base, multiple=5), eh.Lock("Hammer"), eh.Bounds(0.1, 4)]
    result = eh.balance(UNITS, "hazard", limits=limits, objective="worst-case", **who)
    assert list(result.costs.values()) == best.tolist()
