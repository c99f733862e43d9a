"""The paths that only large charts take: strips, conjugate gradients, bounds without a matrix."""

import tracemalloc

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import random_chart, residual
from scipy.special import expit, logit

import evenhand as eh
from evenhand.problems.balance.build import build_problem
from evenhand.problems.examples.planted import Family
from evenhand.solvers.backends.settings import Clock
from evenhand.solvers.balance.core.certificate import certificate_of
from evenhand.solvers.balance.core.linearization import Linearization
from evenhand.solvers.balance.direct import newton, sqp


def win_rates(rng, size, spread=0.5):
    strength, noise = spread * rng.normal(size=size), spread * rng.normal(size=(size, size))
    return expit(strength[:, None] - strength + noise - noise.T)


def planted(rng, pattern):
    """A chart whose handicaps are known, from a sum of permutation matrices."""
    r, c = (np.exp(level - level.mean()) for level in rng.normal(size=(2, len(pattern))))
    return pattern * r[:, None] / c, r, c


def permutations(rng, size, count):
    return sum(rng.uniform(0.5, 2) * np.eye(size)[rng.permutation(size)] for _ in range(count))


@pytest.mark.parametrize("shape", [(230, 260), (260, 230), (3, 40_000)])
@pytest.mark.parametrize("handicap", ["multiplicative", "logistic", "additive", "lanchester"])
def test_every_one_parameter_function(handicap, shape):
    rng = np.random.default_rng(0)
    game = eh.Game(random_chart(rng, handicap, shape))
    weights = {"row_weights": rng.uniform(1, 9, shape[0])}
    result = eh.balance(game, handicap, **weights)
    assert (result.status, result.solver) == ("balanced", "newton")
    assert residual(game, result) < 1e-11


@pytest.mark.parametrize("count", [4, 60])
def test_a_sparse_chart_gives_back_its_planted_handicaps(count):
    rng = np.random.default_rng(0)
    pattern = permutations(rng, 250, count)
    a, r, c = planted(rng, pattern)
    result = eh.balance(a, value=pattern.mean())
    assert_allclose(result.row_handicaps, r, rtol=1e-10)
    assert_allclose(result.col_handicaps, c, rtol=1e-10)


@pytest.mark.parametrize("link", [1e-4, 1e-8])
def test_a_chart_that_nearly_falls_apart(link):
    rng = np.random.default_rng(0)
    pattern = np.kron(np.eye(2), permutations(rng, 120, 30)) + link
    a, r, c = planted(rng, pattern)
    result = eh.balance(a, value=pattern.mean())
    assert_allclose(result.row_handicaps, r, rtol=1e-5)
    apart = np.tile(np.repeat([1, 1.001], 120), 2) * np.concatenate([r, c])
    assert not certificate_of(build_problem(eh.Game(a), value=pattern.mean()), apart).holds


@pytest.mark.parametrize("step", [1, 120])
def test_a_large_staircase_balances_only_in_the_limit(step, monkeypatch):
    monkeypatch.delattr("evenhand.solvers.balance.diagnostics.max_flow.spare_capacity")
    stairs = np.arange(240) // step
    a = np.random.default_rng(0).uniform(1, 2, (240, 240)) * (stairs[:, None] <= stairs)
    with pytest.raises(eh.NoSolutionError, match="only in the limit"):
        eh.balance(a)


@pytest.mark.parametrize("handicap", ["multiplicative", "logistic"])
def test_a_stuck_group_of_a_large_chart_is_found_without_a_flow(handicap, monkeypatch):
    monkeypatch.delattr("evenhand.solvers.balance.diagnostics.max_flow.spare_capacity")
    a = win_rates(np.random.default_rng(0), 240)
    a[:4, 4:], a[4:, :4] = 1, 0
    with pytest.raises(eh.NoSolutionError) as raised:
        eh.balance(a, handicap)
    assert set() < set(raised.value.rows) <= {"S1", "S2", "S3", "S4"}


def test_a_shuffled_symmetric_chart_with_sure_wins():
    rng = np.random.default_rng(0)
    a, order, names = win_rates(rng, 250), rng.permutation(250), np.arange(250)
    a[0, 1:20], a[1:20, 0] = 1, 0
    game = eh.Game(a[:, order], names, names[order])
    result = eh.balance(game)
    assert result.symmetric
    assert residual(game, result) < 1e-13


def test_a_typo_or_a_rounding_in_the_last_strip_is_seen():
    a = win_rates(np.random.default_rng(0), 300)
    a[299, 298] += 1e-8
    result = eh.balance(a)
    assert "were averaged" in " ".join(result.notes)
    assert_allclose(result.payoffs + result.payoffs.T, 1, atol=1e-14)
    a[299, 298] += 0.01
    with pytest.raises(eh.InputError, match="S299–S300"):
        eh.balance(a)


@pytest.mark.parametrize("handicap", ["multiplicative", "logistic"])
def test_looseness_bounds_the_distance_from_balance(handicap, rng):
    problem = build_problem(eh.Game(random_chart(rng, handicap, rng.integers(1, 6, 2))), handicap)
    result = eh.balance(problem.game, handicap, solver="newton")
    levels = problem.function.to_levels(np.append(result.row_handicaps, result.col_handicaps))
    error = 1e-6 * rng.normal(size=len(levels))
    here = Linearization(problem, levels + error)
    assert np.ptp(error) <= np.abs(here.residuals).max() * here.sensitivity < np.inf


@pytest.mark.parametrize("size", [110, 230])
def test_bounds_meet_the_optimality_conditions_without_quadratic_programs(size, rng, monkeypatch):
    monkeypatch.delattr(sqp, "_TierDescent")
    a, bound = win_rates(rng, size, spread=rng.uniform(0.3, 3)), rng.uniform(0.05, 0.5)
    limits = [eh.Bounds(-bound, bound), eh.Lock("S1", 0.01)]
    monkeypatch.setattr("evenhand.solvers.balance.diagnostics.binding._MOST_TRIED", 0)
    result = eh.balance(a, limits=limits)
    h = result.row_handicaps
    lead = expit(logit(a) + h - h[:, None]).mean(axis=1) - 0.5
    assert (result.status, result.optimal, h[0]) == ("closest", True, 0.01)
    assert np.abs(h).max() <= bound
    assert lead[1:][h[1:] < bound].max() < 1e-12
    assert lead[1:][h[1:] > -bound].min() > -1e-12


def test_bounds_that_do_not_bind_change_nothing():
    a = random_chart(np.random.default_rng(0), "multiplicative", (120, 220))
    result = eh.balance(a, limits=eh.Bounds(0.01, 100))
    assert result.status == "balanced"
    assert result.sinkhorn_difference < 1e-9


@pytest.mark.parametrize(
    "arguments", [{}, {"handicap": "multiplicative"}, {"limits": eh.Bounds(-0.5, 0.5)}]
)
def test_memory_stays_within_a_few_charts(arguments):
    a = win_rates(np.random.default_rng(0), 1000)
    eh.balance(a[:250, :250], **arguments)  # Imports are not the chart's cost.
    tracemalloc.start()
    eh.balance(a, **arguments)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 3 * a.nbytes


@pytest.mark.parametrize(("handicap", "size"), [("multiplicative", 100), ("logistic", 300)])
def test_newton_stops_when_a_sparse_chart_is_balanced_to_rounding(handicap, size):
    for seed in range(5):
        problem, _ = Family("sparse", size, 2).balancing(handicap, seed)
        clock = Clock("newton", None)
        with np.errstate(all="ignore"):
            assert np.abs(problem.residuals(newton.solve(problem, clock))).max() < 1e-13
        assert clock.iterations <= 60
