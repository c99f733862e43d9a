"""What a balance says beyond its handicaps: other equilibria, and hard counters."""

import numpy as np
import pytest
from oracles import random_chart
from scipy.optimize import linprog

import evenhand as eh


def widest_range(leads):
    """Over the row player's optimal mixes in a game of value 0, by an LP for each end."""
    height, width = leads.shape

    def end(cost):
        return linprog(cost, -leads.T, np.full(width, 1e-11), np.ones((1, height)), [1]).fun

    return max(-end(-line) - end(line) for line in np.eye(height))


@pytest.mark.parametrize("seed", range(40))
def test_uniqueness_agrees_with_linear_programs(seed):
    rng = np.random.default_rng(seed)
    height, width = rng.integers(1, 6, 2)
    symmetric = seed % 3 == 0
    a = rng.integers(-2, 3, (height, height if symmetric or seed % 2 else width))
    a = a - a.T if symmetric else a
    wr, wc = (np.append(1, rng.integers(seed % 4 == 1, 3, size - 1)) for size in a.shape)
    result = eh.balance(
        a,
        "additive",
        row_weights=wr,
        col_weights=wr if symmetric else wc,
        symmetric=symmetric,
        solver="newton",
    )
    leads = result.payoffs - result.value
    assert result.unique == (max(widest_range(leads), widest_range(-leads.T)) < 1e-5)


def test_says_whether_there_are_other_equilibria():
    even_sized = eh.balance(eh.example("ssf2t"))
    assert even_sized.unique is False
    assert "is only one of several equilibria" in str(even_sized)
    cycle = eh.balance([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    assert cycle.unique is True
    assert "is the only equilibrium" in str(cycle)
    assert eh.balance(np.outer([1, 2, 3], [1, 5, 2])).unique is False  # It becomes constant.


def test_claims_nothing_that_was_not_checked():
    large = eh.balance(random_chart(np.random.default_rng(0), "multiplicative", (301, 301)))
    assert large.unique is None
    assert "may be only one" in str(large)
    limited = eh.balance(eh.example("ssf2t"), limits=eh.Bounds(-0.1, 0.1))
    assert (limited.unique, limited.hard_counters) == (None, ())


def test_a_cycle_stays_and_a_mere_gap_in_strength_goes():
    # The odds round the cycle multiply to 64 under any handicaps, so each ends at 4 to 1.
    odds = np.array([[1, 16, 1 / 2], [1 / 16, 1, 2], [2, 1 / 2, 1]])
    result = eh.balance(eh.Game(odds / (1 + odds), "ABC"))
    assert [(one.row, one.col, one.fixed) for one in result.hard_counters] == [
        ("A", "B", False),
        ("B", "C", False),
        ("C", "A", False),
    ]
    assert [one.payoff for one in result.hard_counters] == pytest.approx([0.8] * 3)
    assert "A against B (0.8), B against C (0.8) and C against A (0.8)" in str(result)
    assert eh.balance([[0.5, 0.95], [0.05, 0.5]]).hard_counters == ()


@pytest.mark.parametrize("limits", [None, eh.Bounds(0.99, 1.01)])
def test_immunities_are_named_with_or_without_limits(limits):
    game = eh.example("pokemon")
    result = eh.balance(game, limits=limits)
    immune = [(game.rows[i], game.cols[j]) for i, j in np.argwhere(game.payoffs == 0)]
    assert [(one.row, one.col) for one in result.hard_counters if one.fixed] == immune
    assert result.to_dict()["hard_counters"][0] == {
        "row": "Normal",
        "col": "Ghost",
        "payoff": 0,
        "fixed": True,
    }
    assert "Normal against Ghost (0)" in str(result)


def test_the_hardest_counters_of_a_large_chart(rng):
    result = eh.balance(np.exp(rng.normal(size=(60, 50))), solver="newton")
    ratios = np.abs(np.log(result.payoffs / result.value)).ravel()
    hardest = result.payoffs.ravel()[np.argsort(-ratios)[:10]]
    assert [one.payoff for one in result.hard_counters] == hardest.tolist()


def test_a_huge_gap_in_strength_does_not_hide_the_cycle():
    cycle = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    assert eh.balance(cycle - [[1e12], [0], [0]], "additive", solver="newton").unique is True


@pytest.mark.parametrize("unit", [1, 0.99, 1.9, 1e-9])
def test_additive_counters_do_not_depend_on_the_unit(unit):
    """Both cycles are balanced already. Only the first is beyond 40% of the largest lead."""
    cycle = np.array([[0, -1, 1], [1, 0, -1], [-1, 1, 0]])
    result = eh.balance(unit * np.kron(np.diag([1, 0.3]), cycle), "additive", solver="newton")
    assert [one.payoff for one in result.hard_counters] == pytest.approx([unit] * 3)


def test_a_balanced_ladder_is_exactly_even(rng):
    strength = rng.normal(size=5)
    result = eh.balance(strength[:, None] - strength)
    assert not result.payoffs.any()
    assert eh.nash(result.payoffs, ranges=True).row_ranges.tolist() == [[0, 1]] * 5
