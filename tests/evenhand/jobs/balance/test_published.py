"""The results of Liu and Marschner (2017), to their printed digits."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import PUBLISHED

import evenhand as eh

FOUR_DECIMALS = {"atol": 5.01e-5, "rtol": 0}


@pytest.mark.parametrize("solver", ["auto", "scs", "ipopt", "scipy", "newton", "sinkhorn"])
@pytest.mark.parametrize("edition", ["7", "8"])
def test_wound_tables(edition, solver):
    expected = PUBLISHED[f"wh40k_{edition}"]
    result = eh.balance(eh.example(f"wh40k-{edition}"), value=1, solver=solver)
    r, c = result.row_handicaps, result.col_handicaps
    assert (result.status, result.handicap) == ("balanced", "multiplicative")
    assert_allclose(r / r[0], expected["row_handicaps_over_first"], **FOUR_DECIMALS)
    assert_allclose(c / c[0], expected["col_handicaps_over_first"], **FOUR_DECIMALS)
    assert_allclose(result.payoffs, expected["payoffs"], **FOUR_DECIMALS)


@pytest.mark.parametrize("solver", ["auto", "scs", "ipopt", "scipy", "newton"])
def test_street_fighter(solver):
    result = eh.balance(eh.example("ssf2t"), solver=solver)
    assert (result.handicap, result.symmetric, result.value) == ("logistic", True, 5)
    assert_allclose(result.payoffs, PUBLISHED["ssf2t"]["payoffs"], **FOUR_DECIMALS)


@pytest.mark.parametrize("solver", ["auto", "clarabel", "ipopt", "scipy", "newton"])
def test_hazard_units(solver):
    costs = eh.balance(eh.example("hazard-units"), "hazard", solver=solver).row_handicaps
    assert_allclose(costs / 3, PUBLISHED["hazard_units"]["row_handicaps_over_sum"], atol=5e-4)


@pytest.mark.parametrize(
    ("name", "shape", "ground", "steel"),
    [("pokemon", (18, 18), 1.3535, 1.2347), ("pokemon-dual", (18, 171), 1.7468, 1.2662)],
)
def test_pokemon(name, shape, ground, steel):
    result = eh.balance(eh.example(name), value=1)
    r = dict(zip(result.rows, result.row_handicaps, strict=True))
    c = dict(zip(result.cols, result.col_handicaps, strict=True))
    assert result.payoffs.shape == shape
    ratios = [r["Ground"] / r["Normal"], c["Steel"] / c["Normal"]]
    assert_allclose(ratios, [ground, steel], **FOUR_DECIMALS)
    assert np.log([*r.values(), *c.values()]).mean() == pytest.approx(0, abs=1e-12)
    assert result.sinkhorn_difference < 1e-9


def test_nash_value_of_pokemon():
    assert eh.nash(eh.example("pokemon")).value == pytest.approx(1.0449861774, abs=5e-11)
