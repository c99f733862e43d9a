import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from oracles import residual

import evenhand as eh

SSF2T = eh.example("ssf2t")


@pytest.mark.parametrize(
    ("game", "handicap", "symmetric", "value"),
    [
        (SSF2T, "logistic", True, 5),
        (SSF2T.payoffs * 10, "logistic", True, 50),
        (SSF2T.payoffs - 5, "additive", True, 0),
        ([[1, -2, 4]], "additive", False, 1),
        ([[0, 0], [0, 0]], "additive", True, 0),
        (eh.example("pokemon"), "multiplicative", False, eh.example("pokemon").payoffs.mean()),
        (eh.example("wh40k-8"), "multiplicative", False, eh.example("wh40k-8").payoffs.mean()),
        ([[0.5, 0.5, 2], [2, 0.5, 0.5], [0.5, 2, 0.5]], "multiplicative", False, 1),
    ],
)
def test_defaults(game, handicap, symmetric, value):
    result = eh.balance(game)
    assert (result.handicap, result.symmetric) == (handicap, symmetric)
    assert result.value == pytest.approx(value)
    assert result.notes[0].startswith(f"Chose {handicap}")


def test_multiplicative_is_never_symmetric():
    assert not eh.balance(SSF2T, "multiplicative").symmetric


@pytest.mark.parametrize("cell", [(0, 1), (3, 3)])
@pytest.mark.parametrize(("shift", "handicap"), [(0, None), (0, "logistic"), (-5, None), (1, None)])
def test_a_typo_does_not_make_another_kind_of_game(cell, shift, handicap):
    cells = SSF2T.payoffs + shift
    cells[cell] += 1
    game = eh.Game(cells, SSF2T.rows)
    with pytest.raises(eh.InputError, match="–".join(SSF2T.rows[i] for i in cell)):
        eh.balance(game, handicap)
    assert eh.balance(game, handicap, symmetric=False).status == "balanced"


@pytest.mark.parametrize("handicap", [None, "logistic"])
def test_nor_does_a_misspelt_name(handicap):
    game = eh.Game(SSF2T.payoffs, SSF2T.rows, ["Riu", *SSF2T.cols[1:]])
    with pytest.raises(eh.InputError, match="'Ryu' against 'Riu'"):
        eh.balance(game, handicap)


def test_a_rounded_reciprocal_is_a_typo_unless_it_is_close():
    with pytest.raises(eh.InputError, match="multiply to 1"):
        eh.balance([[1, 0.33, 2], [3, 1, 2], [0.5, 0.5, 1]], "hazard")
    close = eh.balance([[1, 0.3333333, 2], [3, 1, 2], [0.5, 0.5, 1]], "hazard")
    assert close.symmetric
    assert_allclose(close.row_handicaps, np.array([14, 30, 11]) * 3 / 55, rtol=1e-6)


def test_single_precision_charts_are_averaged_with_a_note():
    result = eh.balance((SSF2T.payoffs / 10).astype(np.float32))
    assert result.symmetric
    assert any("averaged" in note for note in result.notes)


@pytest.mark.parametrize(
    "targets", [{"value": 6}, {"row_weights": range(1, 17), "col_weights": [1] * 16}]
)
def test_lopsided_targets_give_each_side_its_own_handicaps(targets):
    result = eh.balance(SSF2T, **targets)
    assert not result.symmetric
    assert residual(SSF2T, result, out_of=10) < 1e-12
    assert any("each side has its own" in note for note in result.notes)
    with pytest.raises(eh.InputError, match="can't share"):
        eh.balance(SSF2T, **targets, symmetric=True)


def test_weights_by_name():
    weights = pd.Series({"Curse": 2, "Spear": 1, "Hammer": 1})
    result = eh.balance(eh.example("hazard-units"), row_weights=weights)
    assert result.row_weights.tolist() == [0.25, 0.25, 0.5]


def test_the_scale_of_win_rates():
    chart = [[3, 4, 1], [2, 5, 5]]
    assert residual(chart, eh.balance(chart, "logistic"), out_of=10) < 1e-12
    assert residual(chart, eh.balance(eh.Game(chart, out_of=6), "logistic"), out_of=6) < 1e-12


@pytest.mark.parametrize("exponent", [0.5, 1, 1.5, 3])
def test_lanchester_exponents(exponent):
    game = eh.example("hazard-units")
    assert residual(game, eh.balance(game, "lanchester", exponent=exponent), k=exponent) < 1e-12


@pytest.mark.parametrize("value", [-50, -0.1, 0.1, 5])
def test_hazard_costs_stay_positive_at_any_value(value):
    result = eh.balance([[1, 2], [3, 1]], "hazard", value=value)
    assert min(*result.row_handicaps, *result.col_handicaps) > 0
    assert residual([[1, 2], [3, 1]], result) < 1e-12


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"row_weights": [1]}, "1 row weights for 2 rows"),
        ({"col_weights": [1, 1, np.nan]}, "column weight of C3 is nan"),
        ({"row_weights": [0, 0]}, "All row weights are 0"),
        ({"row_weights": {"R1": 1}}, "leave out R2"),
        ({"row_weights": {"R1": 1, "R22": 1}}, "Did you mean 'R2'"),
        ({"row_weights": {"R1": 1, "r 1": 1}}, "list R1 twice"),
        ({"row_weights": 3}, "Give a list"),
        ({"row_weights": np.ones((2, 2))}, "weight of R1"),
        ({"value": 0}, "Give a value above 0"),
        ({"value": np.inf}, "value is inf"),
        ({"handicap": "lanchester", "value": 1}, "above -1 and below 1"),
        ({"handicap": "lanchester", "exponent": 0}, "exponent is 0"),
        ({"handicap": "logistic"}, "row R2, column C3 is 600"),
        ({"handicap": "additive", "symmetric": True}, "same strategies on both sides"),
        ({"handicap": lambda a, d: a + d}, "OneParameter"),
        ({"handicap": "lanchester", "objective": "potential"}, "Choose least-squares"),
        ({"objective": "best"}, "no objective called"),
    ],
)
def test_bad_arguments(arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.balance([[1, 2, 3], [4, 5, 600]], **arguments)


@pytest.mark.parametrize("handicap", ["multiplicative", "logistic", "lanchester", "hazard"])
def test_negative_cells(handicap):
    with pytest.raises(eh.InputError, match="row R1, column C2 is -2"):
        eh.balance([[1, -2]], handicap)


@pytest.mark.parametrize("cell", [1, 2])
def test_hazard_costs_that_would_be_zero_or_less(cell):
    with pytest.raises(eh.NoSolutionError, match="cost 0 or less"):
        eh.balance([[0, 1], [0, cell]], "hazard", symmetric=False)


@pytest.mark.parametrize("exponent", [2.5, 3, 4])
def test_a_strategy_of_weight_zero_at_lanchesters_kink(rng, exponent):
    strength = rng.uniform(0.5, 3, 4)
    result = eh.balance(
        strength[:, None] / strength,
        "lanchester",
        exponent=exponent,
        row_weights=[0, 1, 1, 1],
        solver="newton",
    )
    costs = result.row_handicaps
    assert_allclose(costs / costs[0], (strength / strength[0]) ** (1 / exponent))


def test_notes_on_an_unused_scale_and_on_sides_that_are_kept_apart():
    assert "beyond 1" in " ".join(eh.balance(eh.Game([[0.9, 0.2]], out_of=1), "additive").notes)
    assert "kept apart" in " ".join(eh.balance([[1, 2], [3, 1]], "lanchester").notes)
