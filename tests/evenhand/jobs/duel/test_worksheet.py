"""The results of "Street-Fighting Maple", and duels with verified answers."""

from fractions import Fraction
from math import comb

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HARD_CASES, floats

import evenhand as eh

STREET_FIGHT = eh.example("street-fight")
every_route = pytest.mark.parametrize(
    "route", [{"modeler": "cvxpy"}, {"modeler": "pyomo"}, {"solver": "simplex"}], ids=str
)


def duel_of(name):
    given = HARD_CASES[name]["input"]
    table = given.get("rules", given)["outcomes[i][j]=[prob,p1_loses,p2_loses]"]
    return eh.Duel(
        {(i, j): outcomes for i, row in enumerate(table) for j, outcomes in enumerate(row)}
    )


def state(text):
    return tuple(map(int, text.strip("()").split(",")))


@pytest.mark.parametrize("formula", ["binomial", "negative-binomial"])
def test_the_first_table(formula):
    printed = [
        [0.9688, 0.8906, 0.7734, 0.6367, 0.5000, 0.3770],
        [0.9844, 0.9375, 0.8555, 0.7461, 0.6230, 0.5000],
    ]
    assert_allclose(eh.simple_fight(0.5, (6, 6), formula)[5:, 1:], printed, atol=5.01e-5)


@pytest.mark.parametrize("p", [Fraction(2, 5), Fraction(0), Fraction(1)])
def test_both_formulas_and_the_recursion_are_exact_in_the_tail(p):
    exact = [
        [
            float(
                sum(comb(a + b - 1, x) * p**x * (1 - p) ** (a + b - 1 - x) for x in range(b, a + b))
            )
            for b in range(1, 91)
        ]
        for a in range(1, 8)
    ]
    duel = eh.Duel([("go", "go", p, 0, 1), ("go", "go", 1 - p, 1, 0)])
    assert_allclose(eh.solve_duel(duel, (7, 90)).table, exact, rtol=1e-12)
    for formula in ("binomial", "negative-binomial"):
        assert_allclose(eh.simple_fight(p, (7, 90), formula)[1:, 1:], exact, rtol=1e-12)


def test_the_second_table():
    case = HARD_CASES["worksheet_fixed"]
    fight = eh.solve_duel(
        STREET_FIGHT, (6, 6), row_mix=case["input"]["p"], col_mix=case["input"]["q"]
    )
    assert_allclose(fight.table, floats(case["expected"]), rtol=1e-13)
    assert_allclose(fight.table[0], [0.5, 0.4167, 0.3081, 0.2022, 0.1520, 0.1080], atol=5.01e-5)
    assert (fight.fixed, fight.gain) == (("row", "col"), None)


@every_route
def test_the_third_table_and_its_strategies_unrefined(route):
    expected = HARD_CASES["worksheet_optimal"]["expected"]
    fight = eh.solve_duel(STREET_FIGHT, (6, 6), refine=False, **route)
    assert (fight.status, fight.modeler) == ("optimal", route.get("modeler"))
    assert_allclose(fight.table, floats(expected["W"]), rtol=1e-12)
    assert_allclose(fight.table[0], [0.5, 0.5, 0.3239, 0.25, 0.1901, 0.1360], atol=5.01e-5)
    for hp, mixes in expected["strategies"].items():
        assert_allclose(fight.strategies(*state(hp)), floats(mixes), atol=1e-12)
    for hp, value in HARD_CASES["not_strictly_monotone"]["expected"].items():
        assert fight.values[state(hp)] == pytest.approx(floats(value))


@pytest.mark.parametrize("solver", ["clarabel", "scs", "ipopt"])
def test_any_lp_solver(solver, capfd):
    expected = floats(HARD_CASES["worksheet_optimal"]["expected"]["W"])
    raw = eh.solve_duel(STREET_FIGHT, (6, 6), solver=solver, refine=False)
    assert_allclose(raw.table, expected, atol=1e-6)
    assert_allclose(eh.solve_duel(STREET_FIGHT, (6, 6), solver=solver).table, expected, rtol=1e-9)
    assert (raw.solver, capfd.readouterr()) == (solver, ("", ""))


def test_the_printed_stage_games():
    fight = eh.solve_duel(STREET_FIGHT, (6, 6))
    at_three = [
        [0.5, 0.3650704225, 0.6140094856],
        [0.6349295775, 0.5, 0.3239436620],
        [0.3859905144, 0.6760563380, 0.5],
    ]
    assert_allclose(fight.stage_game(1, 1).payoffs.T, [[0.5, 0.54, 1], [0.46, 0.5, 0], [0, 1, 0.5]])
    assert_allclose(fight.stage_game(3, 3).payoffs.T, at_three, atol=1e-10)


@pytest.mark.parametrize("solver", ["highs", "simplex"])
@pytest.mark.parametrize("name", ["duel_tail_5_60", "duel_tail_10_200", "duel_tail_200_10"])
def test_tails(name, solver):
    case = HARD_CASES[name]
    fight, expected = (
        eh.solve_duel(STREET_FIGHT, case["input"]["state"], solver=solver),
        case["expected"],
    )
    assert_allclose([fight.win, fight.loss], [expected["win"], expected["lose"]], rtol=1e-10)
    assert_allclose(
        [fight.row_strategy, fight.col_strategy], [expected["x"], expected["y"]], atol=1e-9
    )


@pytest.mark.parametrize("solver", ["highs", "simplex"])
def test_a_useless_move_does_not_spoil_the_tail(solver):
    fight = eh.solve_duel(duel_of("duel_blunder_move"), (10, 200), solver=solver)
    expected = HARD_CASES["duel_tail_10_200"]["expected"]
    assert_allclose(fight.win, expected["win"], rtol=1e-10)
    assert_allclose(fight.row_strategy, expected["x"], atol=1e-9)
    assert (fight.row_unused, fight.col_unused) == ((), ("3",))


def test_every_state_of_the_tail_mirrors_the_other_side():
    low, high = eh.solve_duel(STREET_FIGHT, (10, 200)), eh.solve_duel(STREET_FIGHT, (200, 10))
    for a, b in np.ndindex(10, 200):
        assert_allclose(high.chances(b + 1, a + 1)[2], low.values[a + 1, b + 1], rtol=1e-10)


def test_double_knock_outs():
    fight = eh.solve_duel(duel_of("double_ko_payoff_1/2"), (2, 2))
    for hp, value in HARD_CASES["double_ko_payoff_1/2"]["expected"].items():
        assert fight.values[state(hp)] == pytest.approx(floats(value))
    assert fight.chances(1, 1) == pytest.approx((0.4, 0.2, 0.4))


@every_route
@pytest.mark.parametrize("name", [name for name in HARD_CASES if name.startswith("stall")])
def test_stalls(name, route):
    case = HARD_CASES[name]
    for d, value in zip(
        case["input"]["never_ending_payoff_d"], case["expected"]["values"], strict=True
    ):
        fight = eh.solve_duel(duel_of(name), (1, 1), draw_value=float(d), **route)
        assert fight.value == pytest.approx(value, abs=1e-9)
        assert ("ε-optimal" in " ".join(fight.notes)) == (name.endswith("attained") and d != "1")


@every_route
def test_block_against_block_hurts_nobody(route):
    fight = eh.solve_duel(duel_of("worksheet_block_block_harmless"), (6, 6), **route)
    assert_allclose(
        fight.table, HARD_CASES["worksheet_block_block_harmless"]["expected"], rtol=1e-11
    )
