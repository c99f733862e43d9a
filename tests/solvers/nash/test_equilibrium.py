import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import exact_bounds

import evenhand as eh
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.nash.exact_simplex import exact_equilibrium


@pytest.mark.parametrize("solver", ["highs", "clarabel"])
@pytest.mark.parametrize(
    ("factor", "offset"), [(1e-300, 0), (1e-9, 0), (1, 1e12), (1, -1e15), (1e306, 0)]
)
def test_any_scale_and_offset(rng, solver, factor, offset):
    a = rng.integers(-99, 100, (5, 7)).astype(float)
    result = eh.nash(factor * a + offset, solver=solver)
    low, high = exact_bounds(a, result.row_strategy, result.col_strategy)
    assert high - low < 1e-7
    assert result.value == pytest.approx(factor * float(low) + offset, rel=1e-9, abs=1e-7 * factor)


def test_dominated_outliers(rng):
    a = rng.normal(size=(7, 7))
    a[-1], a[:, -1] = a[0] - 1, a[:, 0] + 1
    a[-1, 1], a[1, -1] = -1e12, 1e15
    result = eh.nash(a)
    low, high = exact_bounds(a, result.row_strategy, result.col_strategy)
    assert high - low < 1e-12


def test_cells_of_every_size(rng):
    for _ in range(10):
        a = rng.uniform(1, 2, (5, 5)) * 10.0 ** rng.integers(-40, 40, (5, 5))
        result = eh.nash(a)
        low, high = exact_bounds(a, result.row_strategy, result.col_strategy)
        assert high - low < 1e-8 * low
        assert result.value == pytest.approx(float(low), rel=1e-8, abs=0)


def test_a_probability_below_the_solvers_tolerance():
    raw = eh.nash([[1e20, 0], [0, 1]], refine=False)
    assert (raw.status, raw.refined) == ("inaccurate", False)
    result = eh.nash([[1e20, 0], [0, 1]])
    assert_allclose(result.row_strategy, [1e-20, 1], rtol=1e-9)
    assert result.refined
    assert "The answer of highs had a gap" in result.notes[0]


def test_exact_arithmetic_on_degenerate_games(rng):
    for _ in range(10):
        a = rng.integers(-1, 2, (6, 7)).astype(float)
        x, y = exact_equilibrium(a, np.eye(6)[0], np.eye(7)[0], Clock("exact", None))
        low, high = exact_bounds(a, x, y)
        assert high - low < 1e-15


@pytest.mark.parametrize(("a", "value"), [([[5]], 5), ([[3, 1, 2]], 1), ([[3], [7]], 7)])
def test_one_row_or_column(a, value):
    assert eh.nash(a).value == value


def test_a_symmetric_game_is_worth_exactly_nothing(rng):
    scores = rng.normal(size=(9, 9))
    assert eh.nash(scores - scores.T).value == 0
