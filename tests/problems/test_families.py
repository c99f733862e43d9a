"""The planted answers are checked by arithmetic and by SciPy, never by evenhand's solvers."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.optimize import linprog
from scipy.sparse.csgraph import connected_components
from scipy.special import expit, logit

from evenhand.problems.examples.planted import FAMILIES, Family

every_family = pytest.mark.parametrize("name", FAMILIES)
PAYOFFS = {
    "multiplicative": lambda a, r, c: a * c / r,
    "logistic": lambda a, r, c: expit(c - r + logit(a)),
    "additive": lambda a, r, c: a + c - r,
}


@every_family
@pytest.mark.parametrize("handicap", PAYOFFS)
@pytest.mark.parametrize(("size", "difficulty"), [(2, 0), (7, 1), (30, 8)])
def test_the_planted_handicaps_balance_the_chart(name, handicap, size, difficulty):
    problem, planted = Family(name, size, difficulty).balancing(handicap, seed=size)
    chart, x, y = problem.game.payoffs, problem.row_weights, problem.col_weights
    payoffs = PAYOFFS[handicap](chart, planted[:size, None], planted[size:])
    assert_allclose(np.concatenate([payoffs @ y, x @ payoffs]), problem.value, rtol=1e-9)
    assert np.allclose(chart @ y, problem.value) == (difficulty == 0)
    # In one piece, only a common offset is left open.
    assert connected_components(chart @ chart.T != 0)[0] == 1


@every_family
@pytest.mark.parametrize(("size", "difficulty"), [(2, 0), (3, 1), (9, 1), (24, 3)])
def test_the_planted_mixes_are_the_only_equilibrium(name, size, difficulty):
    chart, x, y = Family(name, size, difficulty).nash(seed=size)
    assert_allclose([x.sum(), y.sum(), *(chart @ y)[x > 0], *(x @ chart)[y > 0]], 1, rtol=1e-13)
    margin = 0.999 * 0.1 ** (difficulty + 1)
    assert (chart @ y)[x == 0].max() < 1 - margin < 1 + margin < (x @ chart)[y == 0].min()
    assert np.linalg.matrix_rank(chart[np.ix_(x > 0, y > 0)]) == (size + 1) // 2
    found = linprog(np.ones(size), A_ub=-chart.T, b_ub=-np.ones(len(y)))
    assert_allclose(found.x, x, atol=1e-6)


def test_each_family_is_what_its_name_says():
    def balanced(name):
        problem, planted = Family(name, 60, 4).balancing("multiplicative", seed=0)
        return problem, problem.game.payoffs * planted[60:] / planted[:60, None]

    assert balanced("dense")[1].min() > 0.1
    assert np.count_nonzero(balanced("sparse")[1]) < 7 * 60
    assert connected_components(balanced("decomposable")[1] > 1e-3)[0] == 2
    problem, chart = balanced("lopsided")
    assert chart.shape == (60, 240)
    assert problem.row_weights.max() > 1000 * problem.row_weights.min()


@every_family
def test_a_seed_picks_the_problem(name):
    first, again, other = (Family(name, 6, 1).nash(seed)[0] for seed in (1, 1, 2))
    assert_array_equal(first, again)
    assert not np.allclose(first, other)
