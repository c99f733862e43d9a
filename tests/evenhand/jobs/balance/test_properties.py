import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HANDICAPS, payoffs, random_chart, residual

import evenhand as eh

ONE_PARAMETER = HANDICAPS[:4]
RATIOS = ("multiplicative", "lanchester")


@pytest.mark.parametrize("handicap", HANDICAPS)
def test_permuting_strategies_permutes_the_answer(rng, handicap):
    a, wr, wc = random_chart(rng, handicap, (4, 6)), rng.random(4), rng.random(6)
    p, q = rng.permutation(4), rng.permutation(6)
    first = eh.balance(a, handicap, row_weights=wr, col_weights=wc)
    second = eh.balance(a[np.ix_(p, q)], handicap, row_weights=wr[p], col_weights=wc[q])
    assert_allclose(second.row_handicaps, first.row_handicaps[p], atol=1e-9)
    assert_allclose(second.col_handicaps, first.col_handicaps[q], atol=1e-9)


@pytest.mark.parametrize("handicap", HANDICAPS[1:])
def test_symmetric_columns_may_stand_in_another_order(rng, handicap):
    a, w, q = random_chart(rng, handicap, (5, 5), symmetric=True), rng.random(5), rng.permutation(5)
    names = np.array(list("ABCDE"))
    first = eh.balance(a, handicap, row_weights=w)
    second = eh.balance(eh.Game(a[:, q], names, names[q]), handicap, col_weights=w[q])
    assert (first.symmetric, second.symmetric) == (True, True)
    assert_allclose(second.row_handicaps, first.row_handicaps, atol=1e-9)
    assert_allclose(second.col_handicaps, first.row_handicaps[q], atol=1e-9)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("handicap", HANDICAPS[:3])
def test_balancing_twice_changes_nothing(rng, handicap, symmetric):
    a, w = random_chart(rng, handicap, (5, 5), symmetric), rng.random(5)
    once = eh.balance(a, handicap, row_weights=w, col_weights=w)
    twice = eh.balance(once.payoffs, handicap, row_weights=w, col_weights=w)
    assert_allclose(twice.payoffs, once.payoffs, atol=1e-10)
    assert_allclose([twice.row_handicaps, twice.col_handicaps], once.unchanged, atol=1e-10)


@pytest.mark.parametrize("handicap", HANDICAPS)
def test_planted_handicaps_are_recovered(rng, handicap):
    wr, wc = rng.dirichlet(np.ones(4)), rng.dirichlet(np.ones(7))
    noise = rng.uniform(-0.1, 0.1, (4, 7))
    noise -= (noise @ wc)[:, None]
    value = 0.6 if handicap in HANDICAPS[:3] else 0.0
    f = value + noise - wr @ noise
    h = rng.normal(size=11)
    h -= h.mean()
    if handicap in RATIOS:
        h = np.exp(h)
    if handicap == "hazard":
        h = np.exp(h / 4) / np.exp(h / 4).mean()
    r, c = h[:4, None], h[4:]
    if handicap == "lanchester":
        a = (1 - f**2) ** -np.sign(f) * (r / c) ** 2
    elif handicap == "hazard":
        a = np.where(f > c - r, r / (c - f), (f + r) / c)
    else:
        undo = 1 / h if handicap in RATIOS else -h
        a = payoffs(handicap, f, undo[:4], undo[4:])
    result = eh.balance(a, handicap, value=value, row_weights=wr, col_weights=wc)
    assert_allclose([*result.row_handicaps, *result.col_handicaps], h, atol=1e-9)


@pytest.mark.parametrize("symmetric", [False, True])
@pytest.mark.parametrize("handicap", HANDICAPS)
def test_weight_zero_is_the_edge_of_being_played(rng, handicap, symmetric):
    a = random_chart(rng, handicap, (5, 5), symmetric)
    wr = np.array([0, 3, 1, 0, 2])
    wc = wr if symmetric else np.array([1, 1, 0, 2, 5])
    result = eh.balance(a, handicap, row_weights=wr, col_weights=wc)
    assert_allclose(result.row_weights, wr / wr.sum())
    assert residual(a, result) < 1e-9


@pytest.mark.parametrize("handicap", ONE_PARAMETER)
def test_extreme_cells_and_weights(rng, handicap):
    z = 6 * rng.normal(size=(6, 7))
    a = {"logistic": 1 / (1 + np.exp(-z)), "additive": z}.get(handicap, np.exp(z))
    wr, wc = 10 ** rng.uniform(-8, 0, 6), 10 ** rng.uniform(-8, 0, 7)
    result = eh.balance(a, handicap, row_weights=wr, col_weights=wc)
    assert residual(a, result) <= 1e-9 * max(result.value, 1)


def test_symmetric_long_shots_keep_their_digits(rng):
    z = np.clip(15 * rng.normal(size=(6, 6)), -15, 15)
    result = eh.balance(1 / (1 + np.exp(z - z.T)), solver="newton")
    assert result.symmetric
    assert_allclose(result.payoffs + result.payoffs.T, 1, atol=1e-9)
    assert_allclose(result.payoffs.mean(axis=1), 0.5, atol=1e-9)


@pytest.mark.parametrize("factor", [1e-100, 1e-9, 1e12, 1e100])
@pytest.mark.parametrize("handicap", ["multiplicative", "additive"])
def test_the_unit_of_the_payoffs_does_not_matter(handicap, factor):
    a = eh.example("pokemon").payoffs
    plain, scaled = eh.balance(a, handicap), eh.balance(factor * a, handicap)
    assert scaled.solver == "clarabel"
    assert_allclose(scaled.payoffs / factor, plain.payoffs, atol=1e-10)


@pytest.mark.parametrize("seed", range(30))
def test_limits_hold_where_payoffs_saturate(seed):
    rng = np.random.default_rng(seed)
    a = np.exp(12 * rng.normal(size=(6, 5)))
    result = eh.balance(a, limits=[eh.Bounds(0.7, 1.4), eh.Tie("R1", "R2")], solver="newton")
    handicaps = np.append(result.row_handicaps, result.col_handicaps)
    assert 0.7 - 1e-9 <= handicaps.min() <= handicaps.max() <= 1.4 + 1e-9
    assert handicaps[0] == pytest.approx(handicaps[1], rel=1e-9)


def test_newton_works_down_to_the_last_digit_beside_a_large_offset(rng):
    scores = rng.integers(-99, 99, (7, 8)) / 7
    weights = np.append(1, rng.choice([0, 1e-6, 5], 6))
    result = eh.balance(scores + 1e9, "additive", row_weights=weights, solver="newton")
    leads = scores.mean(axis=1)
    assert np.diff(result.row_handicaps) == pytest.approx(np.diff(leads), abs=1e-6)
