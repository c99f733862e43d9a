"""A handicap function with only the required members works everywhere."""

import numpy as np
import pytest

import evenhand as eh
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN

GAME = eh.Game([[4, 1], [1, 2]], ["a", "b"], ["x", "y"])


class Doubled(HandicapFunction):
    name = "doubled"

    def payoff(self, a, r, c):
        return a + 2 * (c - r)

    def slopes(self, a, r, c, payoff):
        return np.full(payoff.shape, 2.0), np.full(payoff.shape, 2.0)

    def reach(self, a):
        return np.full(a.shape, -np.inf), np.full(a.shape, np.inf)

    def scale(self, a, value):
        return 1.0


@pytest.fixture(autouse=True)
def _listed(monkeypatch):
    monkeypatch.setitem(BUILT_IN, "doubled", Doubled)


@pytest.mark.parametrize("solver", ["auto", "newton", "scipy", "ipopt"])
def test_solvers(solver):
    result = eh.balance(GAME, "doubled", solver=solver)
    # Each line's mean is 1/2 from the value, and a handicap counts twice.
    assert [*result.row_handicaps, *result.col_handicaps] == pytest.approx(
        [0.25, -0.25, -0.25, 0.25]
    )
    assert "nerf by 0.25" in str(result)


@pytest.mark.parametrize("limits", [[], [eh.Step(0.125)]])
def test_limits(limits):
    result = eh.balance(GAME, "doubled", limits=[eh.Bounds(-0.125, 0.125), *limits], time_limit=60)
    assert (result.status, result.residual) == ("closest", pytest.approx(0.25))
