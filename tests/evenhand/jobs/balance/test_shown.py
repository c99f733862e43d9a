"""What a designer is shown of an answer: changes first, no noise, and what elements can tell."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import random_chart
from scipy.special import expit, logit

import evenhand as eh

FAILING = Path(__file__).parents[3] / "data" / "failing"
NAMES = ["A", "B", "C", "D"]


def chart(strengths):
    strengths = np.array(strengths)
    return eh.Game(expit(strengths[:, None] - strengths), NAMES[: len(strengths)], out_of=1)


def test_a_miss_that_nobody_could_notice_is_certified_but_not_shown():
    result = eh.balance(chart([0.5, 0, -0.5]), limits=[eh.Bounds(-0.49999, 0.49999)])
    assert (result.status, list(result.too_strong)) == ("closest", ["A"])
    assert "Still too" not in str(result)
    assert "as good as balanced" in str(result)


def test_only_the_misses_that_matter_are_named():
    limits = [eh.Lock("B"), eh.Lock("C", 1e-5), eh.Lock("A", 0.6), eh.Lock("D", -0.6)]
    result = eh.balance(chart([1, 0, 0, -1]), limits=limits)
    assert "C" in result.too_weak
    by = 100 * (expit(0.4 - np.array([0.4, 0, 0, -0.4])).mean() - 0.5)
    assert f"Still too strong: A by {by:.3g} points.\nStill too weak: D by" in str(result)
    assert "C by" not in str(result)


def test_a_win_rate_that_is_printed_as_its_goal_is_not_called_a_miss():
    game = eh.Game([[50, 52.04], [47.96, 50]], ["A", "B"], out_of=100)
    result = eh.balance(game, limits=[eh.Lock("A", logit(0.52)), eh.Lock("B")])
    assert result.too_strong["A"] == pytest.approx(0.02, abs=1e-4)
    assert "Every strategy is within 0.05 points of its goal" in str(result)


def test_residuals_of_win_rates_are_in_points_on_every_line():
    game = eh.Game([[5, 5.2], [4.8, 5]], ["A", "B"], out_of=10)
    shown = str(eh.balance(game, limits=[eh.Lock("A"), eh.Lock("B")]))
    assert "Still too strong: A by 1 point." in shown
    assert "; residual 1 point, root mean square 1 point;" in shown


def test_an_unproved_answer_is_not_said_to_come_closest():
    limits = [eh.Bounds(-0.1, 0.1)]
    assert "come closest" in str(eh.balance(chart([1, 0, -1]), limits=limits))
    shown = str(eh.balance(chart([1, 0, -1]), limits=limits, time_limit=1e-9))
    assert "are the closest to 50.0% that were found." in shown


@pytest.mark.parametrize("ends", [(0.3, 0.7), (30, 70)])
def test_a_matchup_range_in_other_units_is_told_the_charts(ends):
    with pytest.raises(eh.NoSolutionError, match=r"units, an even matchup is 5\)"):
        eh.balance(eh.example("ssf2t"), limits=[eh.MatchupRange(*ends)])


def test_changes_come_first():
    result = eh.balance(chart([0, 0, 0, 1]), limits=[eh.MaxChanges(1)])
    lines = [line for line in str(result).splitlines() if "50.0%  " in line]
    assert [line[0] for line in lines] == ["D", "A", "B", "C"]


def test_a_column_is_shown_its_own_win_rate():
    game = eh.Game([[0.8, 0.4], [0.6, 0.2]], ["A", "B"], ["X", "Y"], out_of=1)
    lines = [line.split()[:3] for line in str(eh.balance(game, "logistic")).splitlines()]
    assert ["A", "60.0%", "50.0%"] in lines
    assert ["X", "30.0%", "50.0%"] in lines


def test_a_deck_is_measured_against_the_average_deck():
    """C holds the nerfed card too, so its sum is above 0, though it wins too little."""
    cards = {"A": {"ace": 4}, "B": {"ace": 3}, "C": {"ace": 1}}
    result = eh.balance(chart([0.4, 0.3, 0.1]), limits=[eh.Elements(cards)])
    assert_allclose(result.row_handicaps, [0.4, 0.3, 0.1])
    assert_allclose(result.row_relative_handicaps, np.array([4, 1, -5]) / 30)
    assert result.to_pandas()["change"][2].startswith("buff")


@pytest.mark.parametrize(
    ("decks", "confounded"),
    [
        (["a", "b", "c", "d"], ""),
        (["ax", "ay", "bx", "by"], ""),  # A class and a weapon each.
        (["az", "bz", "cz", "dz"], "z"),
        (["a", "ab", "abb", "aaab"], ""),
        (["axy", "bxy", "a", "b"], "xy"),
        (["axy", "bxy", "c"], "axybc"),
    ],
    ids=str,
)
def test_elements_that_cannot_be_told_apart(decks, confounded):
    a = random_chart(np.random.default_rng(0), "logistic", (len(decks),) * 2, True)
    table = {
        name: {card: deck.count(card) for card in deck}
        for name, deck in zip(NAMES, decks, strict=False)
    }
    result = eh.balance(eh.Game(a, list(table), out_of=1), limits=[eh.Elements(table)])
    assert set(result.confounded_elements) == set(confounded)
    assert ("tell the elements apart" in " ".join(result.notes)) == bool(confounded)


def test_an_element_has_the_interval_of_its_log_odds():
    counts = [[(0, 0, 0), (600, 400, 0)], [(400, 600, 0), (0, 0, 0)]]
    game = eh.Game([[0.5, 0.6], [0.4, 0.5]], ["A", "B"], counts=counts)
    cards = eh.Elements({"A": {"ace": 3}, "B": {"ace": 1}})
    found = eh.uncertainty(game, limits=[cards])
    ends = logit(0.6) + np.array([-1.96, 1.96]) * np.sqrt(1 / 600 + 1 / 400)
    assert_allclose(found.element_intervals["ace"], ends / 2, atol=0.02)
    assert_allclose(found.row_relative_intervals[1], -ends[::-1] / 2, atol=0.02)
    assert (found.element_nerf_chances["ace"], found.row_buff_chances[1]) == (1, 1)


def test_three_decks_balance_with_intervals(command):
    files = FAILING / "deck_games.csv", "--elements", FAILING / "deck_cards.csv"
    done = command("balance", *files, "--samples", 40, "--verbose")
    assert "Balanced with logistic handicaps" in done.stdout
    assert "Element  Handicap from" in done.stdout
