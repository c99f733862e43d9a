import numpy as np
import pytest

import evenhand as eh
from evenhand.problems.balance.build import build_problem
from evenhand.solvers.balance.core.certificate import certificate_of
from evenhand.solvers.nash import certificate as nash_certificate


def test_a_small_error_fails():
    problem = build_problem(eh.Game([[4, 1], [1, 1]]), "multiplicative", value=3)
    assert certificate_of(problem, np.array([1, 0.5, 1, 2])).holds
    assert not certificate_of(problem, np.array([1 + 1e-8, 0.5, 1, 2])).holds
    with np.errstate(all="ignore"):
        assert not certificate_of(problem, -np.array([1, 0.5, 1, 2])).holds


def test_a_tiny_residual_is_not_enough():
    game = eh.Game([[1, 1e-10], [1e-12, 1]])
    certificate = certificate_of(build_problem(game, "multiplicative", value=0.5), np.ones(4))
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


@pytest.mark.parametrize("link", [1, 1e-9])
def test_large_games_recover_planted_handicaps_across_a_weak_link(link):
    rng = np.random.default_rng(0)
    line = rng.uniform(1, 2, 150)
    block = np.array([np.roll(line, shift) for shift in range(150)])
    h = np.exp(rng.normal(size=600))
    game = np.block([[block, link * block], [link * block, block]]) * h[:300, None] / h[300:]
    found = eh.balance(game, value=line.mean() * (1 + link) / 2)
    ratios = np.append(found.row_handicaps, found.col_handicaps) / h
    assert ratios / ratios[0] == pytest.approx(1, rel=1e-5)


def test_large_symmetric_games_recover_planted_handicaps():
    strength = np.random.default_rng(0).normal(size=250)
    found = eh.balance(1 / (1 + np.exp(strength - strength[:, None])))
    assert found.row_handicaps == pytest.approx(strength - strength.mean(), abs=1e-10)
