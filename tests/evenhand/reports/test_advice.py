"""The words with which a report and a workbook begin."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.jobs.nash import play_rates
from evenhand.writing.plot import view_of

CYCLE = np.array([[0, 2, -1], [-2, 0, 3], [1, -3, 0]]) / 7


def advice(result):
    return view_of(result).advice()


def column(result, heading):
    table = next(iter(view_of(result).tables().values()))
    return next(one.texts() for one in table.columns if one.heading == heading)


def test_among_equal_changes_the_furthest_off_comes_first():
    """The strengths are 2, 4, -1 and -5, and every change stops at its bound."""
    strengths = np.array([2, 4, -1, -5])
    game = eh.Game(strengths[:, None] - strengths, ["good", "best", "poor", "worst"])
    result = eh.balance(game, limits=eh.Bounds(-0.5, 0.5))
    assert advice(result)[0] == "Nerf best and good; buff worst and poor."
    assert "every strategy earns 0. The furthest off is worst, by 4.5." in advice(result)[3]
    bars = [label.get_text() for label in eh.plot(result, "handicaps").axes[0].get_yticklabels()]
    assert bars == column(result, "Strategy") == ["best", "good", "poor", "worst"]


def test_the_strongest_column_has_the_lowest_payoff():
    game = eh.Game([[-2, -4, 1, 5]], ["row"], ["good", "best", "poor", "worst"])
    result = eh.balance(game, limits=[eh.Bounds(-0.5, 0.5), eh.Lock("row")])
    assert advice(result)[0] == "Nerf best and good; buff worst and poor."


def test_whole_costs_are_given_as_costs():
    """A is worth two of B, whose cost stays."""
    game = eh.Game([[1, 2], [1 / 2, 1]], ["A", "B"])
    result = eh.balance(
        game, "lanchester", exponent=1, limits=[eh.WholeCosts([7, 5]), eh.Lock("B")]
    )
    assert advice(result)[1] == "The nerf: A (cost from 7 to 14)."


def test_a_game_that_needs_nothing():
    """Its rows add up to 0, but for rounding."""
    line = [0, 0.1 + 0.2, 0.1, -0.1, -0.3]
    result = eh.balance([np.roll(line, k) for k in range(5)])
    assert advice(result) == [
        "Change nothing.",
        "As it is, every strategy earns 0 against an opponent who picks at random.",
    ]
    assert {*column(result, "Before"), *column(result, "Handicap")} == {"0.000"}


def test_a_fair_games_value_is_zero_and_not_its_rounding():
    result = replace(eh.nash(CYCLE, maxent=True), value=3e-17)
    assert advice(result)[-1].startswith("The row player earns 0. ")
    assert set(column(result, "Payoff")) == {"0.000"}


def test_an_equilibrium_claims_no_more_than_is_known(monkeypatch):
    """B loses 1 to A, so a mix with up to half of B guarantees -1/2."""
    ladder = eh.Game([[0, 1], [-1, 0]], ["A", "B"])
    headline, choices, _ = advice(eh.nash(ladder, floor=-0.5))
    assert headline == "Every strategy fits some mix above the floor."
    assert choices.endswith("A 100%. Other mixes above the floor use B.")
    twins = eh.nash(np.zeros((2, 2)))
    twins = replace(twins, row_strategy=np.array([1.0, 0]))
    assert advice(twins)[1].endswith("S1 100%. Other equilibria use S2.")
    monkeypatch.setattr(play_rates, "_MOST_CELLS_FOR_RANGES", 0)
    assert advice(twins)[0].startswith("Look at what this equilibrium leaves out: 1 of the 2")


def test_a_stand_off_is_no_even_chance_to_win():
    fight = eh.solve_duel(eh.Duel([("wait", "wait", 1, 0, 0)]), (2, 2))
    assert advice(fight)[0].startswith("Change the moves: the fight is even, but 100% of fights")
    assert eh.plot(fight).axes[0].get_title("left").endswith("value, with a draw worth 0.5")


@pytest.mark.parametrize(("mix", "opening"), [(None, "Buff or drop"), ([1, 1], "Against that mix")])
def test_only_optimal_play_condemns_a_move(mix, opening):
    chances = {"jab": 0.75, "flail": 0.25}
    lines = [
        (move, guard, *outcome)
        for move, chance in chances.items()
        for guard in ("left", "right")
        for outcome in ((chance, 0, 1), (1 - chance, 1, 0))
    ]
    fight = eh.solve_duel(eh.Duel(lines), (1, 1), col_mix=mix)
    (said,) = (line for line in advice(fight) if "flail" in line)
    assert said.startswith(opening)


def test_long_names_keep_the_headline_short():
    strengths, names = np.array([3, 2, 1, -6]), [letter * 50 for letter in "abcd"]
    result = eh.balance(eh.Game(strengths[:, None] - strengths, names), solver="newton")
    assert advice(result)[0] == f"Nerf {names[0]} and 2 more; buff {names[3]}."
