"""The open model for a band of play rates. SciPy solves each case again, from the formula."""

import pickle

import cvxpy as cp
import highspy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from pyomo.contrib.pynumero.interfaces.ampl_nlp import AslNLP
from pyomo.contrib.pynumero.interfaces.cyipopt_interface import CyIpoptNLP
from scipy.optimize import minimize
from scipy.special import expit, logit

import evenhand as eh

CHART = np.array(
    [[0.5, 0.7, 0.6, 0.45], [0.3, 0.5, 0.65, 0.55], [0.4, 0.35, 0.5, 0.7], [0.55, 0.45, 0.3, 0.5]]
)
GAME = eh.Game(CHART, list("ABCD"))
BAND = (0.15, 0.4)
both_languages = pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
both_handicaps = pytest.mark.parametrize("handicap", ["additive", "logistic"])


def least_patch(handicap, room):
    """Return the handicaps and the mix, where each of `room(handicaps, mix)` is at least 0."""

    def leads(x):
        gaps = x[None, :4] - x[:4, None]
        payoffs = CHART + gaps if handicap == "additive" else expit(logit(CHART) + gaps)
        return np.append((payoffs @ x[4:] - 0.5)[:3], x[4:].sum() - 1)

    found = minimize(
        lambda x: x[:4] @ x[:4],
        [0, 0, 0, 0, 0.25, 0.25, 0.25, 0.25],
        method="SLSQP",
        bounds=[(None, None)] * 4 + [BAND] * 4,
        constraints=[
            {"type": "eq", "fun": leads},
            {"type": "ineq", "fun": lambda x: room(x[:4], x[4:])},
        ],
        options={"ftol": 1e-14, "maxiter": 500},
    )
    assert found.success
    return found.x[:4], found.x[4:]


def variables(model):
    return [model.handicap(name) for name in GAME.rows], [model.row(name) for name in GAME.rows]


@pytest.mark.parametrize(
    ("game", "arguments"),
    [
        (GAME, {"play_range": BAND}),
        (GAME, {"handicap": "additive", "play_range": BAND, "rates": {"B": (0.3, 0.5)}}),
        (GAME, {"play_range": (0, 1)}),
        (GAME, {"play_range": (0, 0.35), "modeler": "cvxpy"}),
        (GAME, {"play_range": BAND, "limits": eh.Bounds(-0.01, 0.01), "objective": "worst-case"}),
        (eh.Game([[1, 2, 4], [3, 1, 2]]), {"play_range": (0.2, 0.7), "value": 2}),
        (eh.example("hazard-units"), {"handicap": "hazard", "play_range": (0.2, 0.5)}),
    ],
)
def test_with_nothing_added_it_gives_the_answer_of_balance(game, arguments):
    model = pickle.loads(pickle.dumps(eh.balance_model(game, **arguments)))
    result, expected = model.solve(), eh.balance(game, **arguments)
    assert {**result.to_dict(), "stages": None} == {**expected.to_dict(), "stages": None}
    assert model.objective == "play-range"
    assert [model.row(name).value for name in game.rows] == result.row_weights.tolist()
    assert [model.col(name).value for name in game.cols] == result.col_weights.tolist()


@both_handicaps
@both_languages
@pytest.mark.parametrize("solver", ["auto", "ipopt"])
@pytest.mark.parametrize(
    ("room", "is_linear"),
    [
        (lambda h, w: w[1] - 2 * w[3], True),
        (lambda h, w: 0.005 - h[0], True),
        (lambda h, w: w[1] - 0.3 - h[0], False),
        (lambda h, w: 0.0004 - (w[1] - 0.3) ** 2 - (w[0] - 0.2) ** 2, False),
    ],
    ids=["rates", "handicaps", "both", "curved"],
)
def test_added_constraints_bind(handicap, modeler, solver, room, is_linear):
    model = eh.balance_model(GAME, handicap, play_range=BAND, modeler=modeler)
    free = model.solve()
    assert room(free.row_handicaps, free.row_weights) < -1e-4
    model.add(room(*variables(model)) >= 0)
    result = model.solve(solver)
    handicaps, mix = least_patch(handicap, room)
    assert result.status == "balanced"
    assert result.optimal == (is_linear and handicap == "additive")
    assert room(result.row_handicaps, result.row_weights) >= (-1e-9 if is_linear else -1e-7)
    assert_allclose(result.row_handicaps, handicaps, atol=1e-4)
    assert_allclose(result.row_weights, mix, atol=1e-3)


def test_the_direct_method_takes_linear_constraints_and_refuses_others():
    model = eh.balance_model(GAME, "logistic", play_range=BAND)
    model.add(model.row("B") == 2 * model.row("D"))
    result = model.solve("scipy")
    assert result.row_weights[1] == pytest.approx(2 * result.row_weights[3], abs=1e-9)
    assert result.patch_sizes[-1].size is None  # An even mix violates it.
    model.add(model.row("A") ** 2 <= 0.03)
    with pytest.raises(eh.SolverError, match="scipy can't solve"):
        model.solve("scipy")


@both_languages
def test_a_curved_constraint_that_holds_anyway_changes_nothing(modeler):
    arguments = {"play_range": (0, 0.35), "modeler": modeler}
    model = eh.balance_model(GAME, "additive", **arguments)
    model.add(model.row("A") ** 2 <= 0.5)
    expected = eh.balance(GAME, "additive", **arguments)
    assert_allclose(model.solve().row_handicaps, expected.row_handicaps, atol=1e-12)


def test_todays_equilibrium_is_no_answer_if_it_violates_a_constraint():
    model = eh.balance_model(GAME, "additive", play_range=(0, 1))
    today = model.solve()
    assert not today.row_handicaps.any()
    model.add(model.row("A") <= today.row_weights[0] / 2)
    result = model.solve()
    assert result.status == "balanced"
    assert result.row_weights[0] <= today.row_weights[0] / 2 + 1e-9


def test_a_band_from_0_declares_the_value_that_it_solves_for():
    model = eh.balance_model([[1, 2, 9], [3, 1, 9]], "additive", play_range=(0, 1))
    model.minimize(2 * model.imbalance)
    assert model.solve().value == pytest.approx(5 / 3)  # The game's value, and not its mean.


def test_the_closest_answer_meets_the_constraints_too():
    model = eh.balance_model(GAME, "additive", play_range=BAND)
    model.add(eh.Bounds(-0.001, 0.001), model.row("B") + model.row("C") >= 0.65)
    model.add(model.handicap("A") <= 0)
    result = model.solve()
    assert result.status == "closest"
    assert result.row_weights[1:3].sum() >= 0.65 - 1e-12
    assert result.row_handicaps[0] <= 0
    assert np.abs(result.row_handicaps).max() <= 0.001


def test_bounds_put_straight_on_the_pyomo_model_are_kept():
    model = eh.balance_model(GAME, "additive", play_range=BAND, modeler="pyomo")
    model.row("B").setlb(0.33)
    assert model.solve().row_weights[1] == pytest.approx(0.33, abs=1e-9)


@both_languages
def test_an_objective_of_your_own(modeler):
    model = eh.balance_model(GAME, "additive", play_range=BAND, modeler=modeler)
    model.minimize(model.imbalance - 100 * model.row("D"))
    result = model.solve()
    assert (result.status, result.objective, result.optimal) == ("balanced", "custom", False)
    assert result.row_weights[3] == pytest.approx(0.4, abs=1e-6)


@both_languages
def test_a_contradiction_is_named(modeler):
    model = eh.balance_model(GAME, play_range=BAND, modeler=modeler)
    model.add(model.handicap("A") <= 1, model.row("A") >= 0.5)
    with pytest.raises(eh.NoSolutionError, match="added constraint 2 and A played from 0.15 to"):
        model.solve()


@both_languages
def test_the_export_holds_the_mix_and_what_was_added(tmp_path, modeler):
    model = eh.balance_model(GAME, "additive", play_range=BAND, modeler=modeler)
    model.add(model.row("B") >= 2 * model.row("D"), eh.Lock("C"))
    eh.write_model(model, path := tmp_path / "band.lp")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(path))
    highs.run()
    handicaps, _ = least_patch("additive", lambda h, w: [w[1] - 2 * w[3], h[2], -h[2]])
    unit = 1 / 8  # The cells are up to 0.2 from the value.
    assert highs.getObjectiveValue() == pytest.approx(handicaps @ handicaps / unit**2, rel=1e-4)


@both_languages
def test_a_model_that_is_not_convex_is_exported_as_nl(tmp_path, modeler):
    model = eh.balance_model(GAME, "logistic", play_range=BAND, modeler=modeler)
    model.add(model.row("B") >= 2 * model.row("D"))
    eh.write_model(model, path := tmp_path / "band.nl")
    outside = CyIpoptNLP(AslNLP(str(path)))
    for name, setting in {"print_level": 0, "sb": "yes"}.items():
        outside.add_option(name, setting)
    handicaps, _ = least_patch("logistic", lambda h, w: w[1] - 2 * w[3])
    found = outside.solve(outside.x_init())[1]["obj_val"]
    assert found == pytest.approx(handicaps @ handicaps, rel=1e-5)


def test_a_solvers_tolerance_on_the_rates_does_not_cost_it_the_answer():
    units = eh.example("hazard-units")
    model = eh.balance_model(units, "hazard", play_range=(0.2, 0.5))
    first, second = (model.row(name) for name in units.rows[:2])
    model.add(first >= 1.5 * second, second >= 0.22)
    result = model.solve("ipopt")
    assert (result.status, result.objective) == ("balanced", "play-range")
    assert_allclose(result.row_weights, [0.33, 0.22, 0.45], atol=1e-7)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: eh.balance_model(GAME).row("A"), "fixed target. Give play_range"),
        (lambda: eh.balance_model(GAME, play_range=BAND).col("E"), "no column called"),
        (lambda: eh.balance_model(GAME, play_range=BAND).add(eh.Step(0.1)), "takes no steps"),
        (lambda: eh.balance_model(GAME, play_range=BAND, row_weights=[1] * 4), "Give only one"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(eh.InputError, match=message):
        mistake()


def test_a_constraint_that_the_solver_never_sees_is_noticed():
    model = eh.balance_model(GAME, "logistic", play_range=BAND, modeler="cvxpy")
    model.add(cp.NonNeg(model.row("B") - 0.35))  # CVXPY loses this kind on the way to IPOPT.
    with pytest.raises(eh.SolverError):
        model.solve("ipopt")
