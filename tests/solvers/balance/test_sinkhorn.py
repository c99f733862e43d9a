import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.problems.balance.build import build_problem
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.direct import sinkhorn


def test_weighted_scaling():
    a, wr, wc = np.array([[1.0, 1], [0, 1]]), np.array([0.75, 0.25]), np.array([0.25, 0.75])
    r, c, converged = sinkhorn.sinkhorn(a, wr, wc, 3.0, 1000, 1e-12, Clock("", None))
    assert converged
    assert_allclose(a * c / r[:, None], [[4, 8 / 3], [0, 4]], rtol=1e-11)


def test_slow_progress_is_not_convergence():
    a, w = np.array([[1, 1e-12], [1e-14, 1]]), np.full(2, 0.5)
    assert not sinkhorn.sinkhorn(a, w, w, 1.0, 1000, 1e-11, Clock("", None))[2]


def test_the_difference_ignores_the_offset_and_nothing_else():
    problem = build_problem(eh.Game([[4, 1], [1, 1]]), "multiplicative", value=3)
    exact = np.log([1, 0.5, 1, 2])
    assert sinkhorn.difference(problem, exact + 3) < 1e-10
    off = exact + np.log([1.01, 1 / 1.01, 1, 1])
    assert sinkhorn.difference(problem, off) == pytest.approx(0.01)
