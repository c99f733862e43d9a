"""A default patch is one that a designer can act on."""

import json

import numpy as np
import pytest

import evenhand as eh
from evenhand.writing.plot import view_of

SSF2T, UNITS = eh.example("ssf2t"), eh.example("hazard-units")


def worst_edges(result):
    """Today's and the patch's, from the charts alone."""
    x, y = result.row_weights, result.col_weights
    return [
        np.abs(np.r_[chart @ y, x @ chart] - result.value).max()
        for chart in (result._payoffs_before, result.payoffs)
    ]


def test_nothing_helps_and_the_lock_is_to_blame(command):
    line = "balance", "ssf2t", "--nerfs-only", "--lock", "Dhalsim"
    headline = command(*line).stdout.splitlines()[1]
    assert headline.startswith("Change nothing")
    assert "The limit to blame is 'Dhalsim locked at 0'" in headline
    found = json.loads(command(*line, "--json", "--solver", "newton").stdout)
    assert (found["row_handicaps"], found["residual"]) == ([0] * 16, pytest.approx(1.6875))
    result = eh.balance(SSF2T, limits=[eh.NerfsOnly(), eh.Lock("Dhalsim")], solver="newton")
    assert view_of(result).advice()[0] == headline


@pytest.mark.parametrize("name", SSF2T.rows)
@pytest.mark.parametrize("direction", [eh.NerfsOnly, eh.BuffsOnly])
def test_no_pair_of_limits_worsens_street_fighter(direction, name):
    limits = [direction(), eh.Lock(name)]
    today, after = worst_edges(eh.balance(SSF2T, limits=limits, solver="newton"))
    is_stuck = (direction, name) == (eh.NerfsOnly, "Dhalsim")
    assert after == pytest.approx(today) if is_stuck else after < today


def test_a_named_objective_stays_as_it_is():
    limits = [eh.NerfsOnly(), eh.Lock("Dhalsim")]
    for result in (
        eh.balance(SSF2T, limits=limits, objective="potential"),
        eh.balance_model(SSF2T, limits=limits, objective="potential").solve(),
    ):
        assert (result.objective, result.optimal) == ("potential", True)
        assert result.row_after.max() == pytest.approx(7.22, abs=0.005)
    assert not eh.balance_model(SSF2T, limits=limits).solve("newton").row_handicaps.any()


def test_a_solver_that_cannot_take_the_worst_case_is_neither_swapped_nor_credited():
    result = eh.balance(SSF2T, limits=[eh.NerfsOnly(), eh.Lock("Boxer")], solver="clarabel")
    assert (result.solver, result.optimal, result.row_handicaps.any()) == ("none", False, False)
    assert "clarabel can't solve the worst-case model" in result.notes[-1]


def random_game(rng, handicap):
    names, noise = list("ABCDE"), rng.normal(size=(5, 5)) + 1.5 * rng.normal(size=(5, 1))
    leads = (noise - noise.T) / 2
    if handicap == "multiplicative":
        return eh.Game(np.exp(noise / 2), names, list("VWXYZ"))
    cells = {"logistic": 1 / (1 + np.exp(-leads)), "additive": leads}.get(handicap, np.exp(leads))
    return eh.Game(cells, names)


@pytest.mark.parametrize(
    "handicap", ["logistic", "additive", "multiplicative", "lanchester", "hazard"]
)
def test_no_default_patch_is_worse_than_today(rng, handicap):
    game, is_shift = random_game(rng, handicap), handicap in ("logistic", "additive")
    a, b, c = map(str, rng.permutation(game.rows)[:3])
    strongest = game.rows[game.payoffs.mean(axis=1).argmax()]
    bounds = eh.Bounds(-0.5, 0.5) if is_shift else eh.Bounds(0.5, 1.5)
    for limits in (
        [eh.NerfsOnly(), eh.Lock(strongest)],
        [eh.BuffsOnly(), eh.Lock(a), bounds],
        [eh.Lock(a), eh.Lock(b)],
        [eh.Tie(a, b), eh.Order(b, c), bounds],
        [eh.Budget(0.3 if is_shift or handicap == "hazard" else 1.3), eh.Lock(strongest)],
        [eh.NerfsOnly(), eh.Lock(strongest), bounds, eh.Step(0.25)],
        [eh.MaxChanges(1), eh.Lock(strongest), bounds],
    ):
        weights = rng.choice([None, 1]) and rng.uniform(0.1, 1, 5)
        result = eh.balance(game, handicap, limits=limits, row_weights=weights, solver="auto")
        today, after = worst_edges(result)
        assert after <= today + 1e-9, limits


def test_costs_are_not_all_cut_to_shrink_the_residuals():
    limits = [eh.Tie("Spear", "Curse"), eh.Bounds(0.5, 2)]
    assert eh.balance(UNITS, "hazard", limits=limits).row_handicaps.mean() == pytest.approx(1)
    named = eh.balance(UNITS, "hazard", limits=limits, objective="worst-case")
    assert named.row_handicaps.min() == 0.5


def test_win_rates_between_two_rosters_stay_on_their_scale():
    game = eh.Game([[95, 40, 30], [90, 80, 85], [20, 10, 70]], out_of=100)
    assert eh.balance(game, "multiplicative").payoffs.max() > 100
    result = eh.balance(game)
    assert (result.handicap, result.payoffs.max() < 100) == ("logistic", True)


@pytest.mark.parametrize(("top", "handicap"), [("95%", "logistic"), ("100%", "multiplicative")])
def test_percentages_are_win_rates_unless_they_reach_100(tmp_path, top, handicap):
    path = tmp_path / "chart.csv"
    path.write_text(f",D1,D2,D3\nA1,{top},40%,30%\nA2,90%,80%,85%\nA3,20%,10%,70%\n")
    assert eh.balance(eh.read_game(path)).handicap == handicap


def test_nothing_is_changed_only_if_the_worst_edge_cannot_shrink_either():
    game = eh.Game([[5, 4, 9], [6, 5, 5], [1, 5, 5]], list("ABC"))
    question = {"row_weights": [4, 4, 1], "limits": [eh.Tie("B", "C"), eh.NerfsOnly()]}
    assert not eh.balance(game, **question, objective="potential").row_handicaps.any()
    today, after = worst_edges(eh.balance(game, **question))
    assert after < 0.75 * today
