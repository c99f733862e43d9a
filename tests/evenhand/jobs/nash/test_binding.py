"""The multipliers of constraints on play, against finite differences of the value."""

import json

import numpy as np
import pytest

import evenhand as eh

SSF2T = eh.example("ssf2t")
DIAGONAL = eh.Game([[3, 0], [0, 1]], ["A", "B"], ["X", "Y"])
STEP = 1e-5


def finite_differences(game, rates, **more):
    """By name and end, what loosening it gains its side. Ends at 0 or 1 can't be loosened."""
    value, gains = eh.nash(game, rates=rates, **more).value, {}
    for name, (low, high) in rates.items():
        for end, looser in (("lower", (low - STEP, high)), ("upper", (low, high + STEP))):
            if looser[0] >= 0 and looser[1] <= 1:
                rise = eh.nash(game, rates=rates | {name: looser}, **more).value - value
                if abs(rise) > 1e-9:
                    gains[name, end] = (rise if name.startswith("row:") else -rise) / STEP
    return gains


def multipliers(result):
    def name(limit):
        return next(word for word in limit.split() if ":" in word)

    return {(name(one.limit), one.bound): one.multiplier for one in result.binding}


@pytest.mark.parametrize(
    ("solver", "modeler"), [("highs", "cvxpy"), ("clarabel", "cvxpy"), ("highs", "pyomo")]
)
@pytest.mark.parametrize("is_degenerate", [False, True])
def test_caps_floors_bans_and_fixed_rates(rng, solver, modeler, is_degenerate):
    ends = [(0, 0), (0, 0.125), (0.25, 1), (0.25, 0.25), (0.125, 0.25)]
    for _ in range(4):
        cells = rng.integers(-2, 3, (5, 5)) if is_degenerate else 40 * rng.normal(size=(5, 5))
        game = eh.Game(cells, list("abcde"), list("vwxyz"))
        names = ["row:a", "row:b", "row:c", "col:v", "col:w"]
        rates = {name: ends[rng.integers(len(ends))] for name in names}
        result = eh.nash(game, rates=rates, solver=solver, modeler=modeler)
        assert multipliers(result) == pytest.approx(finite_differences(game, rates), rel=2e-3)


@pytest.mark.parametrize("solver", ["highs", "clarabel"])
def test_a_ban_binds_only_if_the_strategy_is_wanted(solver):
    game = eh.Game([[3, 0], [0, 1], [-5, -5], [2, 2]], list("ABCD"), ["X", "Y"])
    result = eh.nash(game, rates={"C": (0, 0), "D": (0, 0)}, solver=solver)
    assert multipliers(result) == pytest.approx({("row:D", "upper"): 2 - 0.75})


def test_a_banned_strategy_with_huge_cells():
    game = eh.Game([[3, 0], [0, 1], [1e8, 1e8]], list("ABC"), ["X", "Y"])
    (ban,) = eh.nash(game, rates={"C": (0, 0)}).binding
    assert ban.multiplier == pytest.approx(1e8 - 0.75)


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_added_constraints_keep_the_users_units(modeler):
    """With x on A the value is 1 − x. Here 10·x − 10·(1 − x) ≥ b, so x = ½ + b/20."""
    model = eh.nash_model(DIAGONAL, modeler=modeler)
    model.add(10 * model.row("A") - 10 * model.row("B") >= 2, model.col("X") <= 0.9)
    result = model.solve()
    (binding,) = result.binding
    assert binding.limit == result.constraints[0]
    assert binding.multiplier == pytest.approx(1 / 20)


def test_a_constraint_that_is_stated_twice_is_one():
    (binding,) = eh.nash(DIAGONAL, rates=[("A", 0.5, 1), ("A", 0.5, 1)]).binding
    assert binding.multiplier == pytest.approx(1)


@pytest.mark.parametrize("most", [0.1, 1 / 3])
def test_a_teams_own_caps_are_not_listed(most):
    rates = {"row:Boxer": (0, most)}
    expected = finite_differences(SSF2T, rates, team=3)
    assert multipliers(eh.nash(SSF2T, rates=rates, team=3)) == pytest.approx(expected, rel=1e-3)


def test_they_are_printed_and_in_the_json():
    result = eh.nash(DIAGONAL, rates={"A": (0.5, 1)})
    expected = {"limit": "row:A >= 0.5", "multiplier": pytest.approx(1), "bound": "lower"}
    assert json.loads(result.to_json())["binding"] == [expected]
    assert ["row:A", ">=", "0.5", "lower", "1"] in map(str.split, str(result).splitlines())
    assert eh.nash(np.eye(2)).to_dict()["binding"] == []
