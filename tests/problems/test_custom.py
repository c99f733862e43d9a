import math

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import PUBLISHED
from scipy.special import expit, logit

import evenhand as eh

every_solver = pytest.mark.parametrize("solver", ["ipopt", "scipy", "newton"])


@every_solver
@pytest.mark.parametrize("points", [1e-3, 1, 400])
def test_logistic_by_hand_in_any_unit(solver, points):
    elo = eh.OneParameter(lambda a, d: 10 * expit(logit(a / 10) + d / points), name="elo")
    result = eh.balance(eh.example("ssf2t"), elo, solver=solver, refine=False)
    assert (result.status, result.symmetric, result.handicap) == ("balanced", True, "elo")
    assert_allclose(result.payoffs, PUBLISHED["ssf2t"]["payoffs"], atol=5.01e-5)


@every_solver
@pytest.mark.parametrize(
    "function",
    [
        eh.OneParameter(lambda a, d: a * np.exp(d)),
        eh.OneParameter(lambda a, d: a * d, ratio=True),
        eh.TwoParameter(lambda a, r, c: a * c / r, ratio=True),
        eh.TwoParameter(lambda a, r, c: a * np.exp(c - 2 * r)),
    ],
)
def test_multiplicative_by_hand(function, solver):
    result = eh.balance(eh.example("wh40k-7"), function, value=1, solver=solver)
    assert_allclose(result.payoffs, PUBLISHED["wh40k_7"]["payoffs"], atol=5.01e-5)


@every_solver
def test_hazard_by_hand_with_a_branch(solver):
    costs = eh.TwoParameter(lambda a, r, c: c - r / a if a > 1 else c * a - r, unchanged=1)
    result = eh.balance([[1, 2], [3, 1]], costs, value=0, solver=solver)
    assert_allclose(
        [*result.row_handicaps, *result.col_handicaps], np.array([16, 18, 11, 13]) / 14.5
    )


def test_a_function_that_pyomo_cannot_take():
    function, game = eh.OneParameter(lambda a, d: a * math.exp(d)), eh.example("wh40k-8")
    with pytest.raises(eh.SolverError, match="can't be declared in Pyomo.*newton"):
        eh.balance(game, function, solver="ipopt")
    result = eh.balance(game, function, value=1)
    assert result.solver == "newton"
    assert "can't be declared in Pyomo" in " ".join(result.notes)
    assert_allclose(result.payoffs, PUBLISHED["wh40k_8"]["payoffs"], atol=5.01e-5)


@every_solver
def test_warns_where_it_is_not_monotone(solver):
    wavy = eh.OneParameter(lambda a, d: a + np.where(a > 2.5, -0.1 * d, d))
    with pytest.warns(eh.MonotonicityWarning, match="at the cell 3") as caught:
        result = eh.balance([[1, 2, 0], [1, 0, 3], [2, 2, 2]], wavy, solver=solver)
    assert "not monotone" in result.notes[-1]
    assert caught[0].filename == __file__


def test_warns_even_when_the_solve_fails():
    bump = eh.OneParameter(lambda a, d: a + np.sin(d + 2))
    with pytest.warns(eh.MonotonicityWarning), pytest.raises(eh.SolverError, match="monotone"):
        eh.balance([[0, 9, 0]], bump, solver="newton")


def test_impossible_targets_are_recognised():
    with pytest.raises(eh.InputError, match="above -1 and below 1"):
        eh.balance([[1, 2]], eh.OneParameter(lambda a, d: np.tanh(a + d)), value=2)
    with pytest.raises(eh.NoSolutionError, match="infinite"):
        eh.balance([[1, 1], [0, 1]], eh.OneParameter(lambda a, d: a * np.exp(d)))
    with pytest.raises(eh.NoSolutionError, match="C2 stays too weak"):
        eh.balance([[0, 9]], eh.OneParameter(lambda a, d: a + np.tanh(d)))


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: eh.OneParameter(lambda a, r, c: a), r"f\(a, d\)"),
        (lambda: eh.TwoParameter(3), r"f\(a, r, c\)"),
        (lambda: eh.TwoParameter(lambda a, r, c: a, ratio=True, unchanged=0), "above 0"),
        (lambda: eh.OneParameter(lambda a, d: np.log(a) + d), "column C1 is 0.*-inf"),
        (lambda: eh.OneParameter(lambda a, d: a.missing), "fails with no handicap"),
    ],
)
def test_bad_functions(make, message):
    with pytest.raises(eh.InputError, match=message):
        eh.balance([[0, 1]], make())
