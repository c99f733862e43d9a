"""Figures show themselves in a notebook, and survive pickling."""

import io
import pickle

import matplotlib.image
import numpy as np
import pytest

import evenhand as eh

CHART = eh.Game([[0, 2, -1], [-2, 0, 3], [1, -3, 0]], ["A", "B", "C"])
DUEL = {("hit", "hit"): [(0.5, 1, 0), (0.5, 0, 1)]}


def assert_shows_and_pickles(figure):
    shown = matplotlib.image.imread(io.BytesIO(figure._repr_png_()), format="png")
    assert shown.shape[1::-1] == pytest.approx(figure.bbox.size, abs=1)
    assert len(np.unique(shown)) > 10
    assert pickle.loads(pickle.dumps(figure))._repr_png_() == figure._repr_png_()
    assert figure.canvas.manager is None  # Or the inline backend would show it a second time.


@pytest.mark.parametrize("figure", ["charts", "handicaps", "play-rates", "equilibrium"])
def test_a_balance(figure):
    assert_shows_and_pickles(eh.plot(eh.balance(CHART, solver="newton"), figure))


def test_an_equilibrium():
    assert_shows_and_pickles(eh.plot(eh.nash(CHART)))


@pytest.mark.parametrize("figure", ["wins", "moves"])
def test_a_duel(figure):
    assert_shows_and_pickles(eh.plot(eh.solve_duel(eh.Duel(DUEL), hp=(2, 2)), figure))


def test_a_roster(coin_roster):
    assert_shows_and_pickles(eh.plot(coin_roster, "hit-points"))
