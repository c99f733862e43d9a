"""Weights of 0 or next to it, elements that leave room, and limits on time."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import payoffs, random_chart, residual
from scipy.optimize import brentq
from scipy.special import expit, logit

import evenhand as eh

FAILING = Path(__file__).parents[2] / "data" / "failing"
THREE = eh.Game([[5, 6, 3], [4, 5, 3], [7, 7, 5]], ["A", "B", "C"], out_of=10)
NO_TIME = 1e-9


@pytest.mark.parametrize("solver", ["auto", "newton", "ipopt"])
@pytest.mark.parametrize("weight", [0, 1e-15, 1e-9, 1e-4])
def test_one_lock_only_fixes_the_offset(weight, solver):
    result = eh.balance(THREE, row_weights=[1, 1, weight], limits=[eh.Lock("C")], solver=solver)
    assert (result.status, result.row_handicaps[2]) == ("balanced", 0)
    # A and B are evened out between themselves, and then both move until C breaks even.
    half = logit(0.6) / 2
    offset = brentq(lambda t: expit(logit(0.7) + t + np.array([half, -half])).mean() - 0.5, -9, 9)
    assert_allclose(result.row_handicaps[:2], [offset + half, offset - half], atol=1e-8 + weight)


@pytest.mark.parametrize("weight", [0, 1e-12, 0.001])
def test_bounds_leave_room_for_an_unplayed_strategy(weight):
    game = eh.read_game(FAILING / "seven.csv")
    result = eh.balance(game, row_weights=[1, 2, 2, 1, weight, 1, 100], limits=[eh.Bounds(-1, 1)])
    assert result.status == "balanced"
    assert residual(game, result, out_of=game.out_of) < 1e-8
    assert np.abs(result.row_handicaps).max() <= 1


def test_an_unplayed_strategy_comes_as_near_as_the_limits_allow():
    result = eh.balance(THREE, row_weights=[1, 1, 0], limits=[eh.Bounds(-0.4, 0.4)])
    assert (result.status, result.optimal) == ("closest", True)
    assert_allclose(result.row_handicaps, [logit(0.6) - 0.4, -0.4, 0.4], atol=1e-9)
    assert list(result.too_strong) == ["C"]


@pytest.mark.parametrize("solver", ["auto", "newton"])
def test_an_element_that_every_deck_holds_stays_as_it_is(rng, solver):
    cards = eh.read_elements(FAILING / "deck_cards.csv")
    game = eh.Game(random_chart(rng, "logistic", (3, 3), True), ["Aggro", "Mid", "Ctrl"], out_of=1)
    result = eh.balance(game, limits=[cards], solver=solver)
    assert result.status == "balanced"
    assert residual(game, result) < 1e-9
    assert result.elements["Bolt"] == pytest.approx(0, abs=1e-9)


def large_chart(size, noise):
    rng = np.random.default_rng(0)
    strength, edge = 0.4 * rng.normal(size=size), noise * rng.normal(size=(size, size))
    return expit(strength[:, None] - strength + edge - edge.T)


@pytest.mark.parametrize(
    "limits",
    [[eh.Bounds(-0.3, 0.3)], [eh.MatchupRange(0.2, 0.8)], [eh.Budget(2)]],
    ids=["bounds", "range", "budget"],
)
@pytest.mark.parametrize("objective", ["potential", "least-squares", "worst-case"])
def test_without_time_the_answer_keeps_the_limits_and_claims_nothing(limits, objective):
    a = large_chart(40, 0.25)
    result = eh.balance(a, limits=limits, objective=objective, time_limit=NO_TIME)
    assert (result.status, result.optimal) == ("closest", False)
    assert "not proved optimal" in " ".join(result.notes)
    assert result.residual == pytest.approx(residual(a, result))
    kept = {
        eh.Bounds: np.abs(result.row_handicaps).max() <= 0.3,
        eh.MatchupRange: result.payoffs.max() <= 0.8 + 1e-9,
        eh.Budget: np.abs(result.row_handicaps).sum() <= 2 + 1e-9,
    }
    assert kept[type(limits[0])]


@pytest.mark.parametrize("solver", ["auto", "highs"])
def test_steps_within_a_matchup_range_on_a_large_roster(solver):
    a, limits = large_chart(170, 0.32), [eh.Step(0.1), eh.MatchupRange(0.15, 0.85)]
    result = eh.balance(a, limits=limits, solver=solver, time_limit=0.3)
    r = result.row_handicaps
    assert_allclose(r * 10, np.round(r * 10), atol=1e-9)
    assert payoffs("logistic", a, r, r).max() <= 0.85 + 1e-9 < a.max()
    assert result.solver == "search"


def test_a_range_that_only_whole_steps_miss_is_a_proved_conflict():
    """A must lead B by 0.3 to 0.5 less than today, and no multiple of 0.75 does that."""
    limits = [eh.Step(0.75), eh.MatchupRange(-0.1, 0.1)]
    with pytest.raises(eh.NoSolutionError, match=r"A against B.*steps of 0\.75"):
        eh.balance(eh.Game([[0, 0.4], [-0.4, 0]], ["A", "B"]), limits=limits, solver="search")


def test_a_trial_that_the_time_cut_short_is_not_the_result_without_a_limit(monkeypatch):
    def out_of_time(objective, feasible, z, clock):
        monkeypatch.setattr(type(clock), "has_run_out", True)
        return z

    monkeypatch.setattr("evenhand.solvers.balance.diagnostics.binding.descend", out_of_time)
    result = eh.balance(THREE, limits=[eh.Bounds(-0.1, 0.1)], solver="newton")
    assert {one.rms_without for one in result.binding} == {None}


def test_steps_keep_the_free_scale_of_ratios():
    result = eh.balance(eh.example("pokemon"), limits=[eh.Step(0.25)], time_limit=0.5)
    factors = np.append(result.row_handicaps, result.col_handicaps)
    assert abs(np.log(factors).mean()) < 0.03
    assert result.row_handicaps[result.rows.index("Normal")] <= 1  # It is the weakest attacker.
    assert (factors != 1).sum() <= 12
