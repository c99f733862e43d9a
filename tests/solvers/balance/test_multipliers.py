"""A binding limit's multiplier is the slope of the objective as the limit is loosened."""

import numpy as np
import pytest
from oracles import random_chart

import evenhand as eh

LIMITS = {
    "bound": lambda more: eh.Bounds(None, -6 + more, "S1"),
    "difference": lambda more: eh.Difference("S1", "S2", None, -6 + more),
    "budget": lambda more: eh.Budget(0.2 + more),
}


@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
@pytest.mark.parametrize("limit", LIMITS)
@pytest.mark.parametrize("handicap", ["additive", "logistic"])
def test_against_a_finite_difference(handicap, limit, objective):
    chart = random_chart(np.random.default_rng(1), handicap, (5, 5), symmetric=True)
    chart = chart * (8 if handicap == "additive" else 1)  # So that a level is no handicap.

    def solved(more):
        limits = [LIMITS[limit](more), eh.Lock("S3")]
        return eh.balance(chart, handicap, limits=limits, objective=objective, solver="newton")

    key = "rms" if objective == "least-squares" else "residual"
    slope = (getattr(solved(-1e-4), key) - getattr(solved(1e-4), key)) / 2e-4
    assert slope > 1e-4
    (found,) = (one for one in solved(0).binding if "locked" not in one.limit)
    assert found.multiplier == pytest.approx(slope, rel=1e-3)


@pytest.mark.parametrize("solver", ["clarabel", "newton"])
def test_the_potentials_slope_is_a_weight_times_a_lead(solver):
    game = eh.example("pokemon")
    result = eh.balance(game, value=1, limits=[eh.Bounds(0.9, 1.1)], solver=solver)
    leads = dict(zip((f"row:{name}" for name in game.rows), result.row_after - 1, strict=True))
    leads |= dict(zip((f"col:{name}" for name in game.cols), result.col_after - 1, strict=True))
    assert len(result.binding) > 3
    for one in result.binding:
        assert one.multiplier == pytest.approx(abs(leads[one.limit.split()[0]]) / 18, rel=1e-6)


def test_integer_limits_have_none():
    result = eh.balance([[0, 4], [-4, 0]], limits=[eh.Step(1), eh.Bounds(-1, 1)])
    assert {one.multiplier for one in result.binding} == {None}
