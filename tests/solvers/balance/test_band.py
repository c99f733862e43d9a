"""A mix that is chosen within a band, against published figures and searches of our own."""

import json
import re

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import payoffs, random_chart, residual
from scipy.optimize import fsolve, linprog, minimize

import evenhand as eh
from evenhand.solvers.balance.band import slsqp

SSF2T = eh.example("ssf2t")
LADDER = eh.Game([[0, 1, 3], [-1, 0, 1], [-3, -1, 0]], ["A", "B", "C"])


def size(result):
    return np.sqrt(np.mean(result.row_handicaps**2))


@pytest.mark.parametrize("solver", ["auto", "scipy"])
@pytest.mark.parametrize(("band", "least"), [((0.02, 0.15), 0.26326), ((0.03, 0.12), 0.29693)])
def test_street_fighter(band, least, solver):
    result = eh.balance(SSF2T, play_range=band, solver=solver)
    assert (result.status, result.optimal) == ("balanced", False)
    assert result.solver == result.stages[0].solver == {"auto": "ipopt"}.get(solver, solver)
    assert residual(SSF2T, result, out_of=10) < 1e-8
    assert band[0] <= result.row_weights.min() <= result.row_weights.max() <= band[1]
    assert result.row_weights.sum() == pytest.approx(1)
    sizes = [one.size for one in result.patch_sizes]
    assert_allclose([size(result), sizes[0], sizes[-1]], [least, least, 0.40817], atol=1e-5)
    assert sizes == sorted(sizes)


@pytest.mark.parametrize("solver", ["auto", "scipy"])
def test_the_convex_case_is_proved(solver):
    """The handicaps are A·w less their mean. Their spread is least with B played most."""
    result = eh.balance(LADDER, play_range=(0.2, 0.6), solver=solver)
    assert (result.status, result.optimal) == ("balanced", True)
    assert_allclose(result.row_weights, [0.2, 0.6, 0.2], atol=1e-8)
    assert_allclose(result.row_handicaps, [1.2, 0, -1.2], atol=1e-8)


@pytest.mark.parametrize("handicap", ["multiplicative", "logistic", "additive", "lanchester"])
def test_no_mix_on_a_grid_does_better(handicap):
    a = random_chart(np.random.default_rng(1), handicap, (2, 2))
    result = eh.balance(a, handicap, play_range=(0.3, 0.7), symmetric=False)
    assert result.status == "balanced"
    assert residual(a, result) < 1e-8
    own = np.exp if result.unchanged else np.asarray

    def patch(wr, wc):
        def misses(z):
            f = payoffs(handicap, a, own(z[:2]), own(z[2:])) - result.value
            return [*(f @ [wc, 1 - wc]), [wr, 1 - wr] @ f[:, 0], z.sum()]

        z, _, is_solved, _ = fsolve(misses, np.zeros(4), full_output=True)
        return np.sqrt(np.mean(z**2)) if is_solved == 1 else np.inf

    grid = np.linspace(0.3, 0.7, 5)
    best = min(patch(wr, wc) for wr in grid for wc in grid)
    assert 0.9 * best <= result.patch_sizes[0].size <= best + 1e-7


@pytest.mark.parametrize(
    "handicap",
    ["hazard", eh.OneParameter(lambda a, d: np.log(a) + d + 0.1 * d**3)],
    ids=["hazard", "own"],
)
def test_other_functions(handicap):
    a = random_chart(np.random.default_rng(0), "hazard", (4, 4), symmetric=True)
    result = eh.balance(a, handicap, play_range=(0.1, 0.4))
    assert_allclose(result.payoffs @ result.col_weights, 0, atol=1e-9)
    assert result.patch_sizes[0].size < result.patch_sizes[-1].size


def test_a_band_by_name_replaces_the_common_one():
    result = eh.balance(LADDER, play_range=(0.2, 0.6), rates={"B": (0.7, 0.8), "C": (0, 1)})
    assert 0.7 <= result.row_weights[1] <= 0.8
    # C is left unplayed. A and B then tie if A is nerfed by 1 more.
    assert result.row_weights[2] == 0
    assert_allclose(result.row_handicaps, [0.5, -0.5, 0], atol=1e-8)


@pytest.mark.parametrize("solver", ["auto", "scipy"])
def test_limits_hold_and_can_be_met_by_the_mix(solver):
    """An even mix needs ±4/3, and the best in the band ±1.2."""
    result = eh.balance(LADDER, play_range=(0.2, 0.6), limits=eh.Bounds(-1.25, 1.25), solver=solver)
    assert result.status == "balanced"
    assert [one.size is None for one in result.patch_sizes] == [False, False, True, True, True]
    result = eh.balance(LADDER, play_range=(0.2, 0.6), limits=eh.Bounds(-1, 1), solver=solver)
    assert (result.status, result.optimal) == ("closest", False)
    assert "forbid" not in str(result)
    assert np.abs(result.row_handicaps).max() <= 1
    assert result.residual == pytest.approx(0.2, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"play_range": (0.4, 0.9)}, "lowest play rates of the 3 strategies sum to 1.2"),
        ({"play_range": (0, 0.3)}, "highest play rates of the 3 strategies sum to 0.9"),
        ({"play_range": (2, 15)}, "0.2 is 20%"),
        ({"play_range": 0.2}, "Give two shares"),
        ({"rates": {"D": (0, 1)}}, "D"),
        ({"rates": [("A", 0, 0.1), ("A", 0.2, 0.3)]}, "bands for A have no play rate in common"),
        ({"play_range": (0.1, 0.5), "row_weights": [1, 1, 1]}, "Give only one"),
        ({"play_range": (0.1, 0.5), "limits": eh.Step(0.5)}, "takes no steps"),
    ],
    ids=str,
)
def test_bad_requests(arguments, words):
    with pytest.raises(eh.InputError, match=words):
        eh.balance(LADDER, **arguments)


def test_percentages(command):
    done = command("balance", "ssf2t", "--play-range", "2%", "15%", "--rate", "Ken", "1%", "1%")
    assert re.search(r"Ken +1\.0%.*100% +1\.0% +15\.0%", done.stdout, re.DOTALL)


def test_a_large_offset_costs_no_more_steps(monkeypatch):
    cells, runs = np.random.default_rng(0).normal(size=(8, 8)), []
    monkeypatch.setattr(
        slsqp, "minimize", lambda *given, **keys: runs.append(minimize(*given, **keys)) or runs[-1]
    )
    plain, raised = (
        eh.balance(cells + offset, "additive", play_range=(0.04, 0.4), solver="scipy")
        for offset in (0, 1e4)
    )
    assert_allclose(raised.row_handicaps, plain.row_handicaps, atol=1e-5)
    assert all(run.success for run in runs)


@pytest.mark.parametrize("solver", ["ipopt", "scipy"])
def test_an_answer_just_short_of_balance_is_finished(monkeypatch, solver):
    def stalling(*given, **keys):
        found = minimize(*given, **keys)
        found.x[0] += 1e-7
        return found

    monkeypatch.setattr(slsqp, "minimize", stalling)
    result = eh.balance(LADDER, play_range=(0.2, 0.6), solver=solver)
    assert (result.status, result.optimal, result.refined) == ("balanced", True, True)
    assert_allclose(result.payoffs @ result.col_weights, 0, atol=1e-12)


def test_a_named_solver_is_not_swapped():
    with pytest.raises(eh.SolverError, match=r"newton can't solve .* scipy"):
        eh.balance(LADDER, play_range=(0.2, 0.6), solver="newton")


def test_no_mix_mends_sure_wins():
    with pytest.raises(eh.NoSolutionError, match=r"No mix in the band .* A stays too strong"):
        eh.balance(
            eh.Game([[5, 10, 10], [0, 5, 6], [0, 4, 5]], ["A", "B", "C"]), play_range=(0.1, 0.5)
        )


def test_the_command_needs_no_ipopt(command, without_ipopt):
    done = command(
        "balance", "ssf2t", "--play-range", 0.02, 0.15, "--rate", "Ryu", 0.2, 0.3, "--json"
    )
    document = json.loads(done.stdout)
    assert (document["status"], document["solver"]) == ("balanced", "scipy")
    assert document["row_weights"][0] >= 0.2
    assert document["patch_sizes"][0]["share"] == 1


@pytest.mark.parametrize("band", [None, (0.3, 0.4)])
def test_a_matchup_range_that_lets_handicaps_run_off_names_the_cause(band):
    """Two rows hurt only the last column, and the range does not stop other cells from fading."""
    chart = [[1, 1, 1], [0, 0, 1], [0, 0, 1]]
    with pytest.raises(eh.NoSolutionError, match="too little weight"):
        eh.balance(chart, limits=eh.MatchupRange(0, 2), play_range=band)


@pytest.mark.parametrize(
    ("name", "handicap"), [("ssf2t", "additive"), ("ssf2t", None), ("pokemon", None)]
)
@pytest.mark.parametrize("solver", ["auto", "scipy", "ipopt"])
def test_a_band_that_holds_todays_equilibrium_needs_no_patch(name, handicap, solver):
    game = eh.example(name)
    result = eh.balance(game, handicap, play_range=(0, 0.5), solver=solver)
    assert (result.status, result.optimal, result.patch_sizes[0].size) == ("balanced", True, 0)
    assert_allclose(result.payoffs, game.payoffs, rtol=1e-14)
    assert (game.payoffs @ result.col_weights).max() == pytest.approx(result.value, abs=1e-9)
    assert (result.row_weights @ game.payoffs).min() == pytest.approx(result.value, abs=1e-9)
    assert (result.too_weak, result.too_strong) == ({}, {})
    assert result.solver in {stage.solver for stage in result.stages}


@pytest.mark.parametrize(
    "how", [{}, {"solver": "scipy"}, {"modeler": "pyomo"}, {"limits": eh.Lock("C")}], ids=str
)
def test_a_strategy_that_may_go_unplayed_is_not_buffed(how):
    """A and B share the play once they tie, and C trails them both."""
    result = eh.balance(LADDER, play_range=(0, 0.6), **how)
    assert_allclose(result.row_handicaps, [0.5, -0.5, 0], atol=1e-7)
    assert (result.status, result.row_weights[2], result.too_weak) == ("balanced", 0, {})
    assert result.row_after[2] < -1
    assert "no strategy does better than those that are played" in str(result)


@pytest.mark.parametrize("is_symmetric", [True, False])
def test_a_band_from_0_gives_an_equilibrium_and_no_larger_a_patch(rng, is_symmetric):
    cells = rng.normal(size=(6, 6)) + rng.normal(size=(6, 1))
    game = eh.Game(cells - cells.T, list("ABCDEF")) if is_symmetric else eh.Game(cells)
    result, all_played = (
        eh.balance(game, play_range=(low, 0.3), solver="scipy") for low in (0, 1e-6)
    )
    x, y = result.row_weights, result.col_weights
    assert max(x.max(), y.max()) <= 0.3 + 1e-9
    assert (result.payoffs @ y).max() - (x @ result.payoffs).min() < 1e-8
    assert result.patch_sizes[0].size <= all_played.patch_sizes[0].size + 1e-7
    assert result.unique == eh.nash(result.payoffs.round(9), ranges=True).unique


@pytest.mark.parametrize("solver", ["auto", "scipy"])
def test_short_of_balance_the_unplayed_are_still_not_buffed(solver):
    limits = eh.Bounds(-0.05, 0.05)
    result = eh.balance(SSF2T, play_range=(0, 0.2), limits=limits, solver=solver)
    assert result.status == "closest"
    assert (result.row_handicaps[result.row_weights == 0] >= 0).all()
    # No mix in the band holds the best reply in today's game below this.
    lines = np.c_[SSF2T.payoffs, -np.ones(16)]
    today = linprog(
        np.eye(17)[16], lines, np.zeros(16), [[1] * 16 + [0]], [1], [(0, 0.2)] * 16 + [(0, 10)]
    )
    assert result.row_after.max() <= today.fun + 1e-9


def test_the_patch_grows_from_0_as_the_band_leaves_todays_equilibrium_out():
    """Today's rows play 3/8 and 5/8, and the columns 1/4 and 3/4, for a value of 5.25."""
    chart = [[9, 4, 9], [3, 6, 9], [1, 1, 1]]
    wide, narrow = (eh.balance(chart, "additive", play_range=(0, top)) for top in (0.76, 0.74))
    assert (wide.value, wide.patch_sizes[0].size) == (pytest.approx(5.25), 0)
    assert narrow.patch_sizes[0].size < 0.05
    assert sum("as the value" in note for note in wide.notes) == 1


def test_no_intervals_contradict_a_patch_with_unplayed_strategies():
    counts = [[(0, 0, 0), (30, 10, 0)], [(10, 30, 0), (0, 0, 0)]]
    result = eh.balance(eh.Game([[0.5, 0.75], [0.25, 0.5]], counts=counts), play_range=(0, 1))
    assert (result.uncertainty, "Left out the intervals" in result.notes[-1]) == (None, True)
