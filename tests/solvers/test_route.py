"""The route to a solver, and CVXPY models through Pyomo. Expected values are worked by hand."""

import cvxpy as cp
import numpy as np
import pytest

from evenhand.models.base import ModelSpec
from evenhand.problems.errors import SolverError, TimeLimitError
from evenhand.solvers.auto import Choice
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import failure
from evenhand.solvers.backends.settings import Ending, Settings
from evenhand.solvers.solve import choose, find_route, with_fallback

LP = ModelSpec("toy", "the toy LP")
MILP = ModelSpec("toy", "the toy MILP", is_integer=True)
ROUTES = [("highs", "cvxpy"), ("highs", "pyomo"), ("glpk", "pyomo"), ("cbc", "pyomo")]
on_each_route = pytest.mark.parametrize(("solver", "language"), ROUTES)


def solve(problem, solver, language, spec=LP):
    route = find_route([spec], registry.find(solver), [language])
    if route is None:
        pytest.skip(f"{solver} is not installed for {language}")
    return route.solve(problem, Settings.checked(solver, None, None, False, True))


@on_each_route
@pytest.mark.parametrize("sign", [1, -1])
def test_values_and_multipliers_come_back(solver, language, sign):
    x = cp.Variable((2, 2), bounds=[0, 10])
    caps, total = x <= np.array([[1, 2], [3, 4]]), cp.sum(x) == 6
    gain = cp.sum(cp.multiply(np.array([[5, 4], [1, 2]]), x))
    problem = cp.Problem(cp.Maximize(gain) if sign > 0 else cp.Minimize(-gain), [caps, total])
    assert solve(problem, solver, language).ending is Ending.OPTIMAL
    assert x.value == pytest.approx(np.array([[1, 2], [0, 3]]))
    assert caps.dual_value == pytest.approx(np.array([[3, 2], [0, 0]]))
    assert total.dual_value == pytest.approx(2)
    assert problem.value == pytest.approx(sign * 19)


@on_each_route
def test_a_model_is_solved_again_with_new_parameters(solver, language):
    gains, total, most = cp.Parameter(2), cp.Parameter(), cp.Parameter()
    x = cp.Variable(2, bounds=[0, most])
    problem = cp.Problem(cp.Maximize(gains @ x), [cp.sum(x) <= total])
    for *values, best in [([2, 1], 3, 2, [2, 1]), ([1, 2], 5, 4, [1, 4])]:
        gains.value, total.value, most.value = values
        solve(problem, solver, language)
        assert x.value == pytest.approx(best)


@on_each_route
def test_only_the_marked_entries_are_whole(solver, language):
    x, pick = cp.Variable((2, 2), integer=([0], [1])), cp.Variable(boolean=True)
    problem = cp.Problem(cp.Maximize(cp.sum(x) + pick), [x <= 1.5])
    assert solve(problem, solver, language, MILP).bound is None
    assert x.value == pytest.approx(np.array([[1.5, 1], [1.5, 1.5]]))
    assert pick.value == pytest.approx(1)


@on_each_route
def test_piecewise_linear_functions_keep_their_multipliers(solver, language):
    x = cp.Variable(2)
    budget = cp.norm1(x) <= 1
    solve(cp.Problem(cp.Maximize(3 * x[0] - cp.abs(x[1])), [budget]), solver, language)
    assert (*x.value, budget.dual_value) == pytest.approx((1, 0, 3))


@on_each_route
@pytest.mark.parametrize("slope", [1, 0])
def test_infeasible_is_one_ending_in_every_solvers_words(solver, language, slope):
    x = cp.Variable(nonneg=True)
    run = solve(cp.Problem(cp.Minimize(x), [slope * x <= -1]), solver, language)
    assert (run.ending, run.has_point) == (Ending.INFEASIBLE, False)


def test_entropy_reaches_pyomo():
    x = cp.Variable(3, nonneg=True, value=np.full(3, 1 / 3))
    problem = cp.Problem(cp.Maximize(cp.sum(cp.entr(x))), [cp.sum(x) == 1, x[0] == 0.5])
    solve(problem, "ipopt", "pyomo", ModelSpec("toy", "the toy", "exponential"))
    assert x.value == pytest.approx([0.5, 0.25, 0.25])


def test_a_refusal_names_the_solvers_that_can():
    with pytest.raises(SolverError, match=r"clarabel can't solve the toy MILP\. .*: highs"):
        choose(MILP, "clarabel")


def test_the_fallback_takes_over_unless_time_is_up():
    def failing(error):
        def attempt(solver):
            if solver == "highs":
                raise error
            return solver

        return attempt

    choice = Choice("highs", fallback="simplex")
    answer, used = with_fallback(choice, failing(SolverError("It broke. Try another.")))
    assert (answer, used.notes) == ("simplex", ("Used simplex, after this: It broke.",))
    with pytest.raises(TimeLimitError):
        with_fallback(choice, failing(TimeLimitError("Late.")))


def test_a_failure_gives_its_advice_once():
    error = cp.SolverError("Solver 'X' failed. Try another solver, or solve with verbose=True.")
    settings = Settings.checked("x", None, None, verbose=False, refine=True)
    assert str(failure("x", error, settings)).count("Try another solver") == 1
