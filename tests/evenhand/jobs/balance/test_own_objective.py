"""A model with the user's own objective."""

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest

import evenhand as eh

# The first row leads by 4 less the gap between the two handicaps, and the unit of a level is 4.
GAME = eh.Game([[0, 4], [-4, 0]])
SSF2T = eh.example("ssf2t")


def locked(modeler, objective="least-squares", limits=()):
    limits = [eh.Lock("S2"), *limits]
    return eh.balance_model(GAME, "additive", objective=objective, modeler=modeler, limits=limits)


@pytest.mark.parametrize(
    ("modeler", "solver"), [("cvxpy", "auto"), ("cvxpy", "highs"), ("pyomo", "ipopt")]
)
def test_a_ridge_term_stops_half_way(modeler, solver):
    model = locked(modeler)
    # The imbalance is (1 − z)²/2 in the first level z, so this has its minimum at z = 1/2.
    model.minimize(model.imbalance + model.levels[0] ** 2 / 2)
    result = model.solve(solver)
    assert result.row_handicaps == pytest.approx([2, 0], abs=1e-5)
    assert (result.status, result.optimal, result.refined) == ("closest", False, False)
    assert (result.objective, model.objective, result.modeler) == ("custom", "custom", modeler)
    assert result.residual == pytest.approx(1, abs=1e-5)
    assert f"is the word of {result.solver}" in result.notes[-1]
    assert [(stage.solver, stage.model) for stage in result.stages] == [(result.solver, "custom")]
    assert str(result).startswith("For your objective")


def test_a_penalty_on_changes_leaves_the_nearly_even_alone():
    model = eh.balance_model(SSF2T, modeler="cvxpy")
    model.minimize(model.imbalance + 0.1 * cp.norm1(model.levels))
    result = model.solve()
    # The imbalance's slope in a level is twice that strategy's lead over 10.
    leads, is_changed = result.row_after - 5, np.abs(result.row_handicaps) > 1e-5
    assert 0 < is_changed.sum() < 16
    expected = 0.5 * np.sign(result.row_handicaps[is_changed])
    assert leads[is_changed] == pytest.approx(expected, abs=1e-3)
    assert np.abs(leads[~is_changed]).max() <= 0.5
    assert model.levels.value == pytest.approx(result.row_handicaps)


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_limits_hold_and_auto_sees_what_the_model_has_become(modeler):
    model = eh.balance_model(SSF2T, modeler=modeler, limits=[eh.Bounds(-0.25, 0.5)])
    model.minimize(model.levels[0] - model.levels[1])
    result = model.solve()
    assert result.solver == "highs"
    assert result.row_handicaps[:2].tolist() == [-0.25, 0.5]


def test_balance_is_certified_but_not_called_the_best():
    model = locked("cvxpy", "worst-case")
    model.minimize(model.imbalance + 0.1 * cp.norm1(model.levels))
    result = model.solve()
    assert (result.status, result.optimal, result.residual) == ("balanced", False, 0)


def test_the_imbalance_alone_is_the_models_own_objective():
    model = locked("cvxpy")
    model.minimize(cp.norm1(model.levels))
    model.minimize(model.imbalance)
    result = model.solve()
    assert (result.objective, result.status, result.optimal) == ("least-squares", "balanced", True)


@pytest.mark.parametrize(
    ("modeler", "objective"),
    [("cvxpy", 3), ("cvxpy", cp.Variable(2)), ("pyomo", cp.Variable()), ("cvxpy", pyo.Var())],
    ids=["number", "vector", "cvxpy in pyomo", "pyomo in cvxpy"],
)
def test_what_is_no_objective(modeler, objective):
    with pytest.raises(eh.InputError, match="expression of one number"):
        locked(modeler).minimize(objective)


@pytest.mark.parametrize(
    ("limits", "solver", "words"),
    [
        ([], "newton", "would drop your objective"),
        ([eh.Step(1)], "auto", "the objective can't be your own"),
    ],
)
def test_it_is_never_dropped(limits, solver, words):
    model = locked(None, limits=limits)
    model.minimize(model.levels[0] ** 2)
    with pytest.raises(eh.SolverError, match=words):
        model.solve(solver)


def test_an_unbounded_objective_is_an_error():
    model = eh.balance_model(GAME, "additive", modeler="cvxpy")
    model.minimize(model.levels[0] - model.levels[1])
    with pytest.raises(eh.SolverError, match="unbounded"):
        model.solve()
