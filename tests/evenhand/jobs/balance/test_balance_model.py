import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from numpy.testing import assert_allclose

import evenhand as eh

SSF2T = eh.example("ssf2t")
both_languages = pytest.mark.parametrize("objective", ["potential", "least-squares"])


def test_the_model_is_native_and_unsolved():
    convex = eh.balance_model(SSF2T)
    assert isinstance(convex.native, cp.Problem)
    assert (convex.native.status, convex.native.is_dcp()) == (None, True)
    assert isinstance(eh.balance_model(SSF2T, objective="least-squares").native, pyo.ConcreteModel)
    assert eh.balance_model(eh.example("hazard-units"), "hazard").native.is_lp()


@both_languages
def test_a_constraint_that_holds_anyway_changes_nothing(objective):
    model = eh.balance_model(SSF2T, "logistic", objective=objective)
    model.add(model.handicap("Ken") <= model.handicap("Ryu"))
    result = model.solve()
    assert result.status == "balanced"
    assert_allclose(result.row_handicaps, eh.balance(SSF2T).row_handicaps, atol=1e-10)


@both_languages
def test_the_offset_is_the_nearest_that_is_allowed(objective):
    model = eh.balance_model(SSF2T, objective=objective)
    model.add(model.handicap("Ryu") <= 0.1)
    result = model.solve()
    assert result.status == "balanced"
    assert result.row_handicaps[0] == pytest.approx(0.1, abs=1e-12)


@pytest.mark.parametrize("solver", ["clarabel", "scs", "ipopt"])
def test_bounds_leave_every_free_strategy_balanced(solver):
    model = eh.balance_model(SSF2T)
    model.add([cp.abs(model.handicap(name)) <= 0.25 for name in SSF2T.rows])
    result = model.solve(solver)
    free = np.abs(result.row_handicaps) < 0.249
    assert (result.status, free.sum()) == ("closest", 7)
    assert result.residual == pytest.approx(1.11231, abs=1e-4)
    assert_allclose(result.row_after[free], 5, atol=1e-3)


def test_least_squares_within_bounds():
    model = eh.balance_model(SSF2T, objective="least-squares")
    model.add(*(pyo.inequality(-0.5, model.handicap(name), 0.5) for name in SSF2T.rows))
    assert np.sqrt(np.mean((model.solve().row_after - 5) ** 2)) == pytest.approx(0.15545, abs=1e-5)


def test_constraints_put_straight_on_the_pyomo_model_are_kept():
    model = eh.balance_model(SSF2T, objective="least-squares")
    model.native.tie = pyo.Constraint(expr=model.handicap("Ken") == model.handicap("Ryu"))
    result = model.solve()
    assert result.status == "closest"
    assert result.row_handicaps[0] == pytest.approx(result.row_handicaps[1])


@both_languages
def test_ratios_are_constrained_in_their_own_units(objective):
    model = eh.balance_model(eh.example("pokemon"), objective=objective)
    model.add(model.handicap("Ground", "row") <= np.float64(1.1) * model.handicap("Normal", "row"))
    model.add(model.handicap("Steel", "col") == 2)
    result = model.solve()
    assert result.row_handicaps[4] / result.row_handicaps[0] == pytest.approx(1.1, rel=1e-5)
    assert result.col_handicaps[8] == pytest.approx(2)


def test_additive_handicaps_are_constrained_in_payoff_units():
    model = eh.balance_model([[0, 1000], [-1000, 0]])
    model.add(model.handicap("S1") - model.handicap("S2") <= 300)
    assert_allclose(model.solve().row_handicaps, [150, -150], rtol=1e-6)


def test_strategies_of_weight_zero_keep_the_others_in_place():
    model = eh.balance_model(SSF2T, row_weights=[0] + [1] * 15)
    model.add(model.handicap("Ken") == 1)
    assert model.solve().row_handicaps[1] == pytest.approx(1)
    assert model.solve().status == "balanced"


@both_languages
def test_contradictions_are_named(objective):
    model = eh.balance_model(SSF2T, objective=objective)
    ryu, ken = model.handicap("Ryu"), model.handicap("Ken")
    model.add(ryu <= ken - 1, ken <= ryu, model.handicap("Guile") <= 0)
    with pytest.raises(eh.NoSolutionError, match="added constraint 1 and added constraint 2\\."):
        model.solve()


def test_no_solver_may_drop_a_constraint():
    model = eh.balance_model(SSF2T)
    assert model.solve("newton").status == "balanced"
    model.add(model.handicap("Ryu") == 0.1 * cp.Variable(integer=True))
    with pytest.raises(eh.SolverError, match="would drop the limits or added constraints"):
        model.solve("newton")
    with pytest.raises(eh.SolverError, match="integer variables"):
        model.solve("ipopt")


def test_a_constraint_that_cvxpy_loses_on_the_way_to_ipopt_is_noticed():
    model = eh.balance_model(SSF2T)
    model.add(cp.NonNeg(model.handicap("Ken") - model.handicap("Ryu")))
    with pytest.raises(eh.SolverError):
        model.solve("ipopt")


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda m: m.handicap("Grund"), "Did you mean 'Ground'"),
        (lambda m: m.handicap("Ground"), "Write row:Ground or col:Ground"),
        (lambda m: m.handicap("Ground", "left"), "no side called"),
        (lambda m: m.handicap("Ice", "row") + 1, "ratios"),
        (lambda m: m.handicap("Ice", "row") <= 0, "above 0"),
        (lambda m: m.add(True), "no CVXPY constraint"),
    ],
)
def test_mistakes(mistake, message):
    with pytest.raises(eh.InputError, match=message):
        mistake(eh.balance_model(eh.example("pokemon")))


@both_languages
def test_a_users_own_variable_follows_the_refined_answer(objective):
    model = eh.balance_model(SSF2T, objective=objective)
    lead = cp.Variable()
    if model.modeler == "pyomo":
        lead = model.native.lead = pyo.Var()
    model.add(model.handicap("Ryu") - model.handicap("Ken") == lead, lead <= 5)
    result = model.solve()
    assert result.status == "balanced"
    assert lead.value == pytest.approx(result.row_handicaps[0] - result.row_handicaps[1], abs=1e-7)


def test_the_variables_hold_the_answer():
    model = eh.balance_model(SSF2T)
    model.add(model.handicap("Ryu") - model.handicap("Ken") <= 0.3)
    result = model.solve()
    assert (result.status, result.binding[0].limit) == ("closest", "added constraint 1")
    assert model.handicap("Ryu").value == result.row_handicaps[0]


@pytest.mark.parametrize("unit", [1e-8, 1e9])
def test_constraints_hold_in_any_unit(unit):
    model = eh.balance_model(unit * np.array([[0, 3, -1], [-3, 0, 5], [1, -5, 0]]))
    model.add(
        [
            c
            for name in ("S1", "S2", "S3")
            for c in (model.handicap(name) <= 0.1 * unit, model.handicap(name) >= -0.1 * unit)
        ]
    )
    assert_allclose(model.solve().row_handicaps / unit, [0.1, 0.1, -0.1])


def test_refining_masks_no_failure_under_constraints():
    model = eh.balance_model(SSF2T)
    model.add(model.handicap("Ryu") <= 10, model.handicap("Ken") <= np.inf)
    assert model.solve().status == "balanced"
    with pytest.raises(eh.SolverError):
        model.solve("scs", options={"eps_abs": 10, "eps_rel": 10})


def test_what_cannot_be_certified_is_refused():
    model = eh.balance_model(SSF2T, objective="least-squares")
    model.native.objective.expr += model.handicap("Ryu") ** 2
    with pytest.raises(eh.InputError, match="objective has been changed"):
        model.solve()
    for bound, message in ((cp.Parameter(), "parameter with no value"), (np.nan, "NaN")):
        model = eh.balance_model(SSF2T)
        model.add(model.handicap("Ryu") <= bound)
        with pytest.raises(eh.InputError, match=message):
            model.solve()


@both_languages
def test_limits_and_constraints_combine(objective):
    model = eh.balance_model(SSF2T, limits=[eh.Bounds(-0.5, 0.5)], objective=objective)
    model.add(eh.Step(0.5), model.handicap("Ken") >= model.handicap("Ryu"))
    h = model.solve(time_limit=1).row_handicaps
    assert set(h) <= {-0.5, 0, 0.5}
    assert h[1] >= h[0]
