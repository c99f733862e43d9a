import numpy as np
import pytest
from oracles import can_balance

import evenhand as eh


@pytest.mark.parametrize("kind", ["multiplicative", "logistic", "symmetric"])
def test_agrees_with_trying_every_group(rng, kind):
    outcomes = set()
    for _ in range(30):
        height, width = rng.integers(2, 5, 2)
        wr, wc = rng.integers(1, 4, height), rng.integers(1, 4, width)
        a = rng.choice([0, 3, 5, 10], (height, width), p=[0.2, 0.35, 0.35, 0.1])
        if kind == "symmetric":
            a = np.triu(rng.choice([0, 3, 10], (height, height)), 1)
            a, wc = a + np.tril(10 - a.T, -1) + 5 * np.eye(height, dtype=int), wr
        low, high = np.where(a == 10, 10, 0), np.where(a == 0, 0, 10)
        if kind == "multiplicative":
            low, high = 0 * a, 10**6 * a
        try:
            outcome = eh.balance(
                eh.Game(a, out_of=10),
                "logistic" if kind == "symmetric" else kind,
                value=5,
                row_weights=wr,
                col_weights=wc,
                symmetric=kind == "symmetric",
                solver="newton",
            ).status
        except eh.NoSolutionError:
            outcome = "impossible"
        assert outcome == ("balanced" if can_balance(low, high, wr, wc, 5) else "impossible")
        outcomes.add(outcome)
    assert len(outcomes) == 2


def test_names_the_strategies_at_fault():
    game = eh.Game([[1, 1, 0], [2, 1, 0], [1, 1, 2]], ["Normal", "Fighting", "Ghost"])
    with pytest.raises(eh.NoSolutionError) as raised:
        eh.balance(game, row_weights=[2, 2, 1])
    assert str(raised.value).startswith("Only Ghost can hurt Ghost, and it has too little weight")
    assert (raised.value.rows, raised.value.cols) == (("Ghost",), ("Ghost",))


def test_a_group_can_be_at_fault_when_no_member_is():
    chart = np.full((6, 6), 0.5)
    chart[:3, 3:], chart[3:, :3] = 1, 0
    chart[[0, 1, 2], [3, 4, 5]] = chart[[3, 4, 5], [0, 1, 2]] = 0.5
    with pytest.raises(eh.NoSolutionError, match="stay, as a group,") as raised:
        eh.balance(chart)
    assert raised.value.rows in (("S1", "S2", "S3"), ("S4", "S5", "S6"))


@pytest.mark.parametrize("margin", [1e-3, 1e-7, 1e-10])
def test_the_edge_between_possible_and_impossible(margin):
    result = eh.balance([[1, 1], [0, 1]], value=1, row_weights=[0.5 + margin, 0.5 - margin])
    assert result.payoffs[0, 1] == pytest.approx(4 * margin / (1 + 2 * margin), rel=1e-4)
    with pytest.raises(eh.NoSolutionError):
        eh.balance([[1, 1], [0, 1]], row_weights=[0.5 - margin, 0.5 + margin])


def test_weights_that_differ_by_rounding_are_equal():
    weights = {"row_weights": [0.1, 0.2, 0.7], "col_weights": [0.3, 0.7]}
    assert eh.balance([[1, 0], [1, 0], [0, 1]], **weights).status == "balanced"
    with pytest.raises(eh.NoSolutionError, match="limit"):
        eh.balance([[1, 1], [1, 1], [0, 1]], **weights)


def test_a_strategy_of_weight_zero_must_reach_the_value_too():
    with pytest.raises(eh.NoSolutionError, match="R2 can hurt nothing that is played"):
        eh.balance([[1, 1, 1], [0, 0, 1]], row_weights=[1, 0], col_weights=[1, 1, 0])


def test_a_long_chain():
    with pytest.raises(eh.NoSolutionError, match="limit"):
        eh.balance(np.triu(np.ones((300, 300))))
    assert eh.balance(np.triu(np.ones((300, 300)), -1)).status == "balanced"


@pytest.mark.parametrize("order", ["ABC", "BCA", "CAB"])
def test_the_unbeaten_is_blamed_and_not_its_victim(order):
    """A earns 25/3 whatever is done, while B could come as near to 5 as one likes."""
    chart, places = np.array([[5, 10, 10], [0, 5, 7], [0, 3, 5]]), list(map("ABC".index, order))
    for cells, fault in ((chart, "strong"), (chart.T, "weak")):
        with pytest.raises(eh.NoSolutionError, match=f"^A stays too {fault}") as raised:
            eh.balance(eh.Game(cells[np.ix_(places, places)], list(order)))
        assert raised.value.rows == ("A",)
        assert "infinite" not in str(raised.value)


def test_of_several_at_fault_the_furthest_off_is_named():
    """Each beats all before it. The last earns 0.9, and the first two, who draw, 0.2."""
    chart = np.tril(np.ones((5, 5)), -1) + np.eye(5) / 2
    chart[0, 1] = chart[1, 0] = 0.5
    with pytest.raises(eh.NoSolutionError, match="^S5 stays too strong"):
        eh.balance(chart)


def test_a_popular_unbeaten_strategy_is_blamed_though_its_victims_are_further_off():
    """A earns at least 6, and B and C at most 1.5."""
    game = eh.Game([[5, 10, 10], [0, 5, 7], [0, 3, 5]], list("ABC"))
    with pytest.raises(eh.NoSolutionError, match="^A stays too strong"):
        eh.balance(game, row_weights=[8, 1, 1], col_weights=[8, 1, 1])
