import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HANDICAPS, payoffs, random_chart
from scipy.optimize import minimize

import evenhand as eh

SSF2T, POKEMON, UNITS = map(eh.example, ("ssf2t", "pokemon", "hazard-units"))
SOLVERS = {
    "potential": ["clarabel", "scs", "ipopt", "newton"],
    "least-squares": ["ipopt", "scipy", "newton"],
    "worst-case": ["ipopt", "scipy", "newton"],
}


def by_name(result):
    return dict(zip(result.rows, result.row_handicaps, strict=True))


@pytest.mark.parametrize("solver", SOLVERS["potential"])
def test_bounds_under_the_potential(solver):
    result = eh.balance(SSF2T, limits=[eh.Bounds(-0.25, 0.25)], solver=solver)
    free = np.abs(result.row_handicaps) != 0.25
    assert (result.status, result.optimal, free.sum(), len(result.binding)) == (
        "closest",
        True,
        7,
        9,
    )
    assert result.residual == pytest.approx(1.11231, abs=5e-6)
    assert np.abs(result.row_before - 5).max() == 1.6875
    assert_allclose(result.row_after[free], 5, atol=1e-10)
    assert next(iter(result.too_strong.items())) == ("Dhalsim", pytest.approx(result.residual))
    assert len(result.too_strong) + len(result.too_weak) == 9


@pytest.mark.parametrize(
    ("objective", "solver"), [(name, solver) for name in SOLVERS for solver in SOLVERS[name]]
)
def test_every_model_keeps_the_limits_unrefined(objective, solver):
    limit, measure, figure = {
        "potential": (eh.MatchupRange(2, 8), "residual", 0.3030),
        "least-squares": (eh.Bounds(-0.5, 0.5), "rms", 0.15545),
        "worst-case": (eh.Bounds(-0.5, 0.5), "residual", 0.39065),
    }[objective]
    result = eh.balance(SSF2T, limits=limit, objective=objective, solver=solver, refine=False)
    assert (result.solver, result.objective, result.refined) == (solver, objective, False)
    assert getattr(result, measure) == pytest.approx(
        figure, abs=2e-4 if solver == "clarabel" else 1e-5
    )


def test_the_worst_case_says_that_it_is_local():
    result = eh.balance(SSF2T, limits=[eh.Bounds(-0.5, 0.5)], objective="worst-case")
    assert (result.residual <= 0.39066, result.optimal) == (True, False)
    assert "not convex" in result.notes[-1]


def test_matchups_in_conflict():
    with pytest.raises(eh.NoSolutionError) as raised:
        eh.balance(SSF2T, limits=[eh.MatchupRange(2.5, 7.5)])
    a, b, c = (SSF2T.rows.index(name) for name in raised.value.rows)
    odds = SSF2T.payoffs / (10 - SSF2T.payoffs)
    # No handicap changes the product of the odds around a cycle.
    assert abs(np.log(odds[a, b] * odds[b, c] * odds[c, a])) > 3 * np.log(3)
    assert str(raised.value).count("from 2.5 to 7.5") == 3


def test_one_defence_handicap_a_type():
    game = eh.example("pokemon-dual")
    types = eh.Elements({name: name.split("/") for name in game.cols})
    result = eh.balance(game, value=1, limits=[types])
    assert_allclose(result.row_after, 1, atol=1e-10)
    assert result.col_before.std() == pytest.approx(0.129, abs=5e-4)
    assert result.col_after.std() == pytest.approx(0.0454, abs=5e-5)
    dual = result.col_handicaps[game.cols.index("Flying/Grass")]
    assert dual == pytest.approx(result.elements["col:Flying"] * result.elements["col:Grass"])


def test_cards_with_counts():
    decks = {"S1": {"a": 2, "b": 1}, "S2": {"b": 2}, "S3": ["a", "c", "c"]}
    strength = np.array([2 * 0.3 - 0.1, -0.2, 0.3 + 2 * 0.05])
    result = eh.balance(
        strength[:, None] - strength, limits=[eh.Elements(decks), eh.Lock("b", -0.1)]
    )
    assert result.elements == pytest.approx({"a": 0.3, "b": -0.1, "c": 0.05})


class KenBehindRyu(eh.Limit):
    def constraints(self, handicaps):
        yield 2 * handicaps("Ken") - handicaps("Ryu") >= 0.1


@pytest.mark.parametrize("objective", SOLVERS)
def test_all_continuous_limits_at_once(objective):
    limits = [
        eh.Bounds(-0.6, 0.6),
        eh.Bounds(high=0.2, names=["Claw"]),
        eh.Lock("Guile"),
        eh.Lock("Cammy", -0.3),
        eh.Tie("Blanka", "Zangief", "Sagat"),
        eh.Order("Boxer", "Chun-Li", "Dee Jay"),
        eh.Difference("Dhalsim", "T. Hawk", high=0.9),
        eh.BuffsOnly("Boxer"),
        eh.NerfsOnly(["Dictator"]),
        eh.Budget(3),
        eh.MatchupRange(1.2, 8.8),
        KenBehindRyu(),
    ]
    results = [
        eh.balance(SSF2T, limits=limits, objective=objective, solver=s) for s in ("auto", "newton")
    ]
    assert results[0].solver != "newton"
    assert results[0].residual == pytest.approx(results[1].residual, abs=1e-7)
    h, slack = by_name(results[0]), 1e-9
    assert (h["Guile"], h["Cammy"], h["Blanka"]) == (0, -0.3, h["Sagat"])
    assert h["Boxer"] - slack <= h["Chun-Li"] <= h["Dee Jay"] + slack
    assert (h["Claw"] <= 0.2, h["Boxer"] <= 0, h["Dictator"] >= 0) == (True, True, True)
    assert h["Dhalsim"] - h["T. Hawk"] <= 0.9 + slack
    assert 2 * h["Ken"] - h["Ryu"] >= 0.1 - slack
    assert np.abs(results[0].row_handicaps).sum() <= 3 + slack
    assert results[0].payoffs.max() <= 8.8 + slack


@pytest.mark.parametrize("handicap", HANDICAPS)
def test_least_squares_agrees_with_an_independent_search(rng, handicap):
    a, wr = random_chart(rng, handicap, (3, 4)), rng.uniform(1, 2, 3)
    low, high = (-0.1, 0.15) if handicap in ("logistic", "additive") else (0.9, 1.05)
    result = eh.balance(
        a, handicap, row_weights=wr, limits=eh.Bounds(low, high), objective="least-squares"
    )

    def rms(h):
        f = payoffs(handicap, a, h[:3], h[3:]) - result.value
        w = result.row_weights
        return np.sqrt((w @ f.mean(axis=1) ** 2 + np.mean((w @ f) ** 2)) / 2)

    answer = np.append(result.row_handicaps, result.col_handicaps)
    assert low <= answer.min() <= answer.max() <= high
    assert result.rms == pytest.approx(rms(answer), abs=1e-9)
    assert result.rms <= minimize(rms, answer, bounds=[(low, high)] * 7, method="Powell").fun + 1e-6


@pytest.mark.parametrize(
    ("limit", "check"),
    [
        (eh.BuffsOnly(), lambda h: h.max() == 0),
        (eh.NerfsOnly(), lambda h: h.min() == 0),
        (eh.Lock("Ryu"), lambda h: h[0] == 0),
        (eh.Bounds(-9, 9), lambda h: abs(h.mean()) < 1e-9),
        (eh.Budget(9), lambda h: abs(h.mean()) < 1e-6),
    ],
)
def test_limits_that_only_choose_the_offset(limit, check):
    result = eh.balance(SSF2T, limits=[limit])
    assert (result.status, result.binding, result.too_weak) == ("balanced", (), {})
    assert check(result.row_handicaps)


def test_ratios_and_sides():
    limits = [
        eh.Bounds(0.95, 1.05, side="col"),
        eh.Ratio("Ground", "Normal", high=1.1, side="row"),
        eh.Lock("row:Ice", 1.2),
        eh.Tie("Fire", "Water"),
    ]
    result = eh.balance(POKEMON, limits=limits)
    r, c = by_name(result), result.col_handicaps
    assert (c.min(), c.max(), r["Ice"]) == (0.95, 1.05, 1.2)
    assert r["Ground"] / r["Normal"] == pytest.approx(1.1)
    assert (r["Fire"], c[9]) == (r["Water"], c[10])


def test_a_budget_of_ratios_is_a_product():
    result = eh.balance(POKEMON, limits=[eh.Budget(2)])
    factors = np.append(result.row_handicaps, result.col_handicaps)
    assert np.maximum(factors, 1 / factors).prod() == pytest.approx(2)


def test_what_dropping_a_limit_would_gain():
    # The lead is 4 less the gap between the handicaps, and each side's residual is half of it.
    limits = [
        eh.Bounds(high=1, names="S1"),
        eh.Bounds(low=-1, names="S2"),
        eh.Difference("S1", "S2", high=3),
    ]
    result = eh.balance([[0, 4], [-4, 0]], limits=limits)
    assert result.residual == pytest.approx(1)
    gains = {one.limit: one.residual_without for one in result.binding}
    assert gains == pytest.approx({"S1 at most 1": 0.5, "S2 at least -1": 0.5})


@pytest.mark.parametrize(
    "limit", [eh.Lock("Hammer"), eh.BuffsOnly(), eh.Bounds(low=2.8, names="Spear")]
)
def test_hazard_costs_may_be_scaled_to_fit(limit):
    costs = eh.balance(UNITS, "hazard", limits=[limit]).row_handicaps
    assert_allclose(costs / costs.sum(), np.array([14, 30, 11]) / 55)


def test_hazard_costs_do_not_collapse():
    result = eh.balance(UNITS, "hazard", limits=[eh.Tie("Hammer", "Curse")])
    assert (result.status, result.row_handicaps.mean()) == ("closest", pytest.approx(1))


def test_an_impossible_game_has_a_closest_answer_within_bounds():
    assert eh.balance([[1, 1], [0, 1]], limits=[eh.Bounds(0.5, 2)]).status == "closest"
    with pytest.raises(eh.NoSolutionError):
        eh.balance([[1, 1], [0, 1]], limits=[eh.Lock("row:S1")])


def test_a_strategy_of_weight_zero_comes_as_close_as_it_may():
    weights = {name: name not in ("Dhalsim", "Ken") for name in SSF2T.rows}
    result = eh.balance(SSF2T, row_weights=weights, limits=[eh.Bounds(-0.3, 0.3)])
    assert by_name(result)["Dhalsim"] == 0.3
    assert result.row_after[1] == pytest.approx(5)


@pytest.mark.usefixtures("without_ipopt")
@pytest.mark.parametrize("objective", SOLVERS)
def test_with_pip_alone(objective):
    limits = [eh.Bounds(-0.5, 0.5), eh.Lock("Ryu"), eh.Tie("Ken", "Guile")]
    for more in ([], [eh.Step(0.5)]):
        h = by_name(
            eh.balance(
                SSF2T, limits=limits + more, objective=objective, time_limit=2 if more else None
            )
        )
        assert (h["Ryu"], h["Ken"], h["T. Hawk"]) == (0, h["Guile"], -0.5)


@pytest.mark.parametrize(
    ("limits", "texts"),
    [
        ([eh.Bounds(-1, 1), eh.Lock("Ryu", 2)], ["Ryu at most 1", "Ryu locked at 2"]),
        (
            [
                eh.Order(*SSF2T.rows),
                eh.Difference("Ryu", "Dictator", low=1),
                eh.Tie("Ryu", "Dictator"),
            ],
            ["Ryu minus Dictator at least 1", "Ryu tied to Dictator"],
        ),
        (
            [eh.Budget(0.5), eh.Lock("Ken", 1), eh.NerfsOnly()],
            ["a budget of 0.5", "Ken locked at 1"],
        ),
        (
            [eh.Bounds(-1, 1), eh.Lock("Ryu", 0.1), eh.Step(0.25)],
            ["Ryu locked at 0.1", "steps of 0.25"],
        ),
        (
            [eh.Lock("Ryu", 1), eh.Tie("Ryu", "Ken"), eh.MaxChanges(1), eh.Lock("Guile")],
            ["Ryu locked at 1, Ryu tied to Ken", "at most 1 change"],
        ),
    ],
)
def test_a_smallest_conflict_is_named(limits, texts):
    with pytest.raises(eh.NoSolutionError) as raised:
        eh.balance(SSF2T, limits=limits)
    assert f": {' and '.join(texts)}. " in str(raised.value)


def test_a_fixed_cell_outside_the_range():
    with pytest.raises(eh.NoSolutionError, match=r"against \w+ at least 0.1 \(it is fixed at 0\)"):
        eh.balance(POKEMON, limits=[eh.MatchupRange(low=0.1)])


@pytest.mark.parametrize(
    ("game", "limit", "message"),
    [
        (SSF2T, eh.Lock("Riu"), "Did you mean 'Ryu'"),
        (SSF2T, eh.Bounds(1, -1), "low end first"),
        (SSF2T, eh.Bounds(), "no low and no high"),
        (SSF2T, eh.Bounds(np.nan, 1), "low is nan"),
        (SSF2T, eh.Bounds(-1, 1, side="left"), "no side called"),
        (SSF2T, eh.Tie("Ryu", "Ryu"), "with itself"),
        (SSF2T, eh.Ratio("Ryu", "Ken", 1), "difference instead"),
        (SSF2T, eh.WholeCosts([1] * 16), "step instead"),
        (SSF2T, eh.Step(0), "step is 0"),
        (SSF2T, eh.MaxChanges(1.5), "whole number"),
        (SSF2T, eh.Budget(-1), "0 or more"),
        (SSF2T, eh.Elements({"Ryu": ["a"]}), "leaves out Ken"),
        (SSF2T, eh.Limit(), "states nothing"),
        (SSF2T, "limits.toml", "read_limits"),
        (POKEMON, eh.Bounds(-0.25, 0.25), "ratios, with 1 for unchanged"),
        (POKEMON, eh.Difference("Ice", "Fire", 0), "ratio instead"),
        (POKEMON, eh.Budget(0.5), "product of factors"),
        (UNITS, eh.WholeCosts({"Hammer": 3}), "leave out"),
    ],
)
def test_bad_limits(game, limit, message):
    with pytest.raises(eh.InputError, match=message):
        eh.balance(game, limits=limit)


@pytest.mark.parametrize(
    ("limit", "solver"),
    [(eh.Lock("row:Ice"), "sinkhorn"), (eh.Step(0.1), "clarabel"), (eh.MaxChanges(2), "newton")],
)
def test_no_solver_drops_a_limit(limit, solver):
    with pytest.raises(eh.SolverError, match=solver):
        eh.balance(POKEMON, limits=[limit], solver=solver)


def test_an_impossible_game_in_which_no_limit_binds():
    result = eh.balance([[0.5, 1, 1], [0, 0.5, 0.6], [0, 0.4, 0.5]], limits=[eh.Bounds(-1, 1)])
    assert (result.status, result.residual) == ("closest", pytest.approx(1 / 3))
    assert "No limit binds" in " ".join(result.notes)


def test_a_held_mean_is_no_limit_and_no_proof():
    result = eh.balance(UNITS, "hazard", limits=[eh.Tie("Hammer", "Spear")])
    assert ([one.limit for one in result.binding], result.optimal) == (
        ["Hammer tied to Spear"],
        False,
    )
