import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.problems.balance.build import build_problem
from evenhand.problems.handicaps.built_in import Multiplicative
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core import certificate
from evenhand.solvers.balance.core.linearization import Linearization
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


@pytest.mark.parametrize("solver", ["clarabel", "newton"])
def test_within_bounds_the_reference_solves_the_same_problem(solver, rng):
    chart = np.exp(rng.normal(size=(5, 7))) * (rng.random((5, 7)) > 0.1)
    limits = [eh.Bounds(0.8, 1.3), eh.Lock("R1", 1.1)]
    result = eh.balance(chart, limits=limits, row_weights=[1, 2, 3, 0, 1], solver=solver)
    assert result.status == "closest"
    assert result.sinkhorn_difference < 1e-8
    assert "within the same bounds" in result.notes[-1]


def test_clipped_sinkhorn_by_hand():
    # With c held at 1, each r is its row's mean, or the nearest bound.
    a, even = np.array([[4.0, 2], [1, 2], [0.5, 0.5]]), np.full(2, 0.5)
    bounds = np.array([[1, 1, 1, 1, 1], [2, 2, 2, 1, 1]], float)
    r, c, converged = sinkhorn.sinkhorn(a, np.ones(3) / 3, even, 1, 9, 0, Clock("", None), bounds)
    assert (r.tolist(), c.tolist(), converged) == ([2, 1.5, 1], [1, 1], True)


def test_other_limits_are_not_compared_with_an_answer_that_ignores_them():
    result = eh.balance(eh.example("pokemon"), limits=[eh.Budget(2)], solver="newton")
    assert (result.status, result.sinkhorn_difference) == ("closest", None)
    assert "No reference Sinkhorn solves this problem" in result.notes[-1]


@pytest.mark.parametrize("limits", [[], [eh.Bounds(0.9, 1.1)]])
def test_it_fails_an_answer_that_the_certificate_lets_through(limits, monkeypatch):
    """A fault in the handicap function fools the solver and the certificate, which share it."""
    real = Multiplicative.payoff
    monkeypatch.setattr(Multiplicative, "payoff", lambda self, a, r, c: real(self, a**1.01, r, c))
    monkeypatch.setattr(Linearization, "_measure_factors", lambda self: None)
    monkeypatch.setattr(certificate, "_step_and_noise", lambda _: (0.0, 0.0))
    question = {"limits": limits, "solver": "scipy" if not limits else "newton", "value": 1}
    raw = eh.balance(eh.example("pokemon"), **question, refine=False)
    assert (raw.status, raw.optimal) == ("inaccurate", False)
    assert raw.sinkhorn_difference > 1e-4
    monkeypatch.setattr("evenhand.solvers.balance.solve.refine", lambda _, solution: solution)
    with pytest.raises(eh.SolverError, match="differ from the reference Sinkhorn's by"):
        eh.balance(eh.example("pokemon"), **question)
