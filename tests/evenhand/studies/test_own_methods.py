"""A user's methods for games, duel stages and limits, in studies and outside them."""

import numpy as np
import pytest
from scipy.optimize import LinearConstraint, approx_fprime, linprog, minimize

import evenhand as eh

pytestmark = pytest.mark.usefixtures("in_process")
GAME = eh.Game([[4, 1], [1, 2]])  # Both sides play 1/4 and 3/4, for a value of 7/4.


def by_linprog(chart):
    above_0 = chart - chart.min() + 1
    found = linprog(np.ones(len(chart)), A_ub=-above_0.T, b_ub=-np.ones(len(chart.T)))
    return found.x, -found.ineqlin.marginals, 7


def by_slsqp(problem, ftol=1e-16):
    limits = LinearConstraint(problem.matrix, ub=problem.bound)
    return minimize(
        problem.value, problem.start, jac=problem.gradient, constraints=limits, tol=ftol
    ).x


def test_a_nash_method_takes_games_and_duels():
    eh.register_solver("mine", nash_method=by_linprog)
    tasks = {"tasks": "nash,duel,balance", "hp": (2, 2)}
    nash, duel, balance = eh.compare("dense:4", solvers="mine", **tasks).runs
    assert (nash.status, nash.iterations, duel.status) == ("optimal", 7, "optimal")
    assert (max(nash.distance, duel.distance) < 1e-9, balance.status) == (True, "unsuited")
    result = eh.nash(GAME, solver="mine")
    assert (result.solver, result.value) == ("mine", pytest.approx(7 / 4))


def test_a_poor_nash_method_gets_no_credit():
    eh.register_solver("even", nash_method=lambda a: (np.ones(len(a)), np.ones(len(a.T))))
    (run,) = eh.compare(GAME, tasks="nash", solvers="even").runs
    assert (run.status, run.residual, run.iterations) == ("inaccurate", 1, None)
    with pytest.raises(eh.SolverError, match="too far"):
        eh.nash(GAME, solver="even")
    with pytest.raises(eh.SolverError, match="too far"):
        eh.solve_duel(eh.example("street-fight"), (2, 2), solver="even")


@pytest.mark.parametrize(
    ("kind", "answer", "reason"),
    [
        ("nash_method", ([1], [1, 0]), "shapes (1,) and (2,)"),
        ("nash_method", ([0, 0], [1, 0]), "plays nothing"),
        ("nash_method", None, "mine failed"),
        ("limited_method", [0], "shape (1,)"),
        ("limited_method", [np.nan] * 4, "not finite"),
    ],
)
def test_answers_that_are_none(kind, answer, reason):
    eh.register_solver("mine", **{kind: lambda _: answer})
    choices = {"tasks": "nash"} if kind == "nash_method" else {"limits": eh.Bounds(0.9, 1.1)}
    (run,) = eh.compare(GAME, solvers="mine", **choices).runs
    assert (run.status, reason in run.reason) == ("failed", True)


@pytest.mark.parametrize("limit", [eh.Bounds(-0.5, 0.5), eh.Budget(1)], ids=["bounds", "budget"])
def test_a_limited_method(limit):
    """The rows are 1.5 off the value, and either limit lets each move by 0.5."""
    eh.register_solver("mine", limited_method=by_slsqp)
    steep, choices = eh.Game([[1, 1], [4, 4]]), {"limits": limit, "solvers": "mine"}
    (run,) = eh.compare(steep, handicaps="additive", **choices).runs
    assert (run.status, run.residual) == ("closest", pytest.approx(1))
    assert eh.balance(steep, "additive", limits=limit, solver="mine").solver == "mine"


def test_the_gradient_is_that_of_the_value():
    def check(problem):
        x = problem.start + np.random.default_rng(0).uniform(-0.1, 0.1, len(problem.start))
        misses.append(np.abs(problem.gradient(x) - approx_fprime(x, problem.value)).max())
        return problem.start

    misses = []
    eh.register_solver("check", limited_method=check)
    objectives = "potential,least-squares,worst-case"
    eh.compare("dense:3", solvers="check", limits=eh.Budget(1.2), objectives=objectives)
    in_two_blocks = eh.Game([[0.2, 1], [1, 0.6]], out_of=1)
    games = {"symmetric": eh.example("ssf2t"), "apart": in_two_blocks}
    runs = eh.compare(games, solvers="check", handicaps="logistic", limits=eh.Bounds(-1, 1)).runs
    assert [run.status for run in runs] == ["inaccurate"] * 2
    assert len(misses) >= 5
    assert max(misses) < 1e-6
