"""What evenhand adds to a model, to fix a free scale, never overrides what the user states."""

import cvxpy as cp
import pytest

import evenhand as eh

GAME = eh.Game(
    [[0.3, 0.6, 0.8, 0.5], [0.2, 0.5, 0.4, 0.7], [0.75, 0.65, 0.6, 0.8]],
    list("abc"),
    list("wxyz"),
    out_of=1,
)


@pytest.mark.parametrize("cost", [0.5, 2])
def test_an_objective_sets_the_scale_of_costs(cost):
    model = eh.balance_model(GAME, "hazard", modeler="cvxpy")
    model.minimize(model.imbalance + cp.abs(model.handicap("a") - cost))
    result = model.solve()
    assert result.residual < 1e-7
    assert result.row_handicaps[0] == pytest.approx(cost)


def test_a_convex_constraint_sets_the_scale_of_costs():
    model = eh.balance_model(GAME, "hazard", modeler="cvxpy")
    model.add(cp.abs(model.handicap("a") - 2) <= 0.01)
    result = model.solve()
    assert result.status == "balanced"
    assert result.row_handicaps[0] == pytest.approx(2, abs=0.0101)


def test_costs_that_would_collapse_keep_their_mean():
    model = eh.balance_model(eh.example("hazard-units"), "hazard", modeler="cvxpy")
    model.minimize(model.imbalance + 1e-3 * cp.sum(model.levels))
    result = model.solve()
    assert result.row_handicaps.mean() == pytest.approx(1)


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_handicaps_can_be_sent_far_away(modeler):
    def declared():
        return eh.balance_model(GAME, "additive", objective="worst-case", modeler=modeler)

    wished, required = declared(), declared()
    wished.minimize(wished.imbalance + (wished.handicap("a") - 40) ** 2)
    required.add(required.handicap("a") >= 40)
    for result in (wished.solve(), required.solve("highs")):
        assert result.residual < 1e-6
        assert result.row_handicaps[0] > 39.99


def test_an_unbounded_objective_has_no_answer():
    model = eh.balance_model(GAME, "additive", objective="worst-case", modeler="cvxpy")
    model.minimize(cp.sum(model.levels))
    with pytest.raises(eh.SolverError, match="unbounded"):
        model.solve()


def test_limits_bind_an_objective_too():
    model = eh.balance_model(GAME, "additive", modeler="cvxpy", limits=[eh.Bounds(-0.05, 0.05)])
    model.minimize(model.imbalance - 100 * model.handicap("a"))
    assert "a at most 0.05" in [one.limit for one in model.solve("highs").binding]
