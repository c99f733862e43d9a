import numpy as np
import pytest

import evenhand as eh
from evenhand.problems.posing import pose
from evenhand.solvers import nash_certificate
from evenhand.solvers.certificate import certify


def test_a_small_error_fails():
    problem = pose(eh.Game([[4, 1], [1, 1]]), "multiplicative", value=3)
    assert certify(problem, np.array([1, 0.5, 1, 2])).holds
    assert not certify(problem, np.array([1 + 1e-8, 0.5, 1, 2])).holds
    with np.errstate(all="ignore"):
        assert not certify(problem, -np.array([1, 0.5, 1, 2])).holds


def test_a_tiny_residual_is_not_enough():
    game = eh.Game([[1, 1e-10], [1e-12, 1]])
    certificate = certify(pose(game, "multiplicative", value=0.5), np.ones(4))
    assert certificate.residual < certificate.tolerance
    assert not certificate.holds
    r = eh.balance(game).row_handicaps
    assert r[0] / r[1] == pytest.approx(10, rel=1e-4)


def test_says_when_rounding_leaves_the_handicaps_open():
    assert "barely depend" in " ".join(eh.balance([[1, 1e-20], [1e-30, 1]]).notes)
    assert "barely depend" not in " ".join(eh.balance([[1, 1e-4], [1e-6, 1]]).notes)


def test_a_huge_unplayed_cell_does_not_loosen_the_gap():
    a = np.array([[3, -1], [-2, 1], [-1e12, -2]])
    y = np.array([2, 5]) / 7
    assert nash_certificate.certify(a, np.array([3, 4, 0]) / 7, y).holds
    wrong = nash_certificate.certify(a, np.array([0.5, 0.5, 0]), y)
    assert not wrong.holds
    assert wrong.gap == pytest.approx(1 / 7)
