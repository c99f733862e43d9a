"""The games are held to published facts and to arithmetic, with SciPy as the only solver."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.special import logit

from evenhand.problems.examples.generated import Generated
from evenhand.problems.examples.real_games import blotto, disc, elo, goofspiel, kuhn


def value(chart):
    shift = 1 - chart.min()
    found = linprog(np.ones(len(chart)), A_ub=-(chart + shift).T, b_ub=-np.ones(chart.shape[1]))
    return 1 / found.fun - shift


def test_kuhn_poker_costs_the_first_player_an_eighteenth():
    chart = kuhn(3)
    assert chart.shape == (27, 64)
    assert value(chart) == pytest.approx(-1 / 18, abs=1e-12)
    assert chart[0, 0] == 1  # Always betting takes the ante of one who always folds.


@pytest.mark.parametrize(("coins", "fields", "count"), [(5, 3, 21), (5, 5, 126), (10, 4, 286)])
def test_blotto_has_a_strategy_for_each_split_of_the_coins(coins, fields, count):
    chart = blotto(coins, fields)
    assert chart.shape == (count, count)
    assert_array_equal(chart, -chart.T)
    assert chart.max() == fields - 2  # With equal coins, whoever wins a field also loses one.


def test_in_blotto_with_three_coins_spreading_them_beats_only_stacking_them():
    chart = blotto(3, 3)
    (spread,) = chart[chart.sum(axis=1) == 3]
    assert sorted(spread) == [0] * 7 + [1] * 3


@pytest.mark.parametrize("cards", [3, 4, 5])
def test_matching_the_prize_is_the_best_reply_to_random_bids_in_goofspiel(cards):
    """Ross (1971). A bid of k on the prize k gains k(2k − 1 − n)/n, which sums to (n² − 1)/6."""
    against_random = goofspiel(cards).mean(axis=1)
    assert against_random.argmax() == 0
    assert against_random[0] == pytest.approx((cards**2 - 1) / 6)


def test_an_elo_game_is_transitive_but_for_its_noise():
    def upsets(chart):
        leads = logit(chart)
        ratings = leads.mean(axis=1)
        return leads - (ratings[:, None] - ratings)

    assert_allclose(upsets(elo(40, 0, seed=1)), 0, atol=1e-12)
    noisy = elo(100, 0.5, seed=1)
    assert_allclose(noisy + noisy.T, 1)
    assert upsets(noisy).std() == pytest.approx(0.5, rel=0.05)


def test_a_disc_game_is_one_cycle_in_which_nearly_everyone_loses_to_someone():
    chart = disc(50, seed=2)
    assert_array_equal(chart, -chart.T)
    assert np.linalg.matrix_rank(chart) == 2
    assert -1 < chart.min(axis=1).min() <= chart.min(axis=1).max() < 0


@pytest.mark.parametrize(
    ("name", "numbers", "is_random"),
    [
        ("blotto", (10, 5), False),
        ("kuhn", (4,), False),
        ("goofspiel", (4,), False),
        ("elo", (7, 0.5), True),
        ("disc", (7,), True),
    ],
)
def test_the_shape_is_known_beforehand_and_a_seed_picks_the_game(name, numbers, is_random):
    real = Generated(name, numbers)
    first, again, other = (real.draw(seed).payoffs for seed in (1, 1, 2))
    assert first.shape == real.shape
    assert_array_equal(first, again)
    assert np.array_equal(first, other) != is_random
