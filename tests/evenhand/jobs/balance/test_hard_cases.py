"""Small inputs with verified answers, on which simpler codes go wrong."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HARD_CASES, floats, residual
from scipy.optimize import nnls

import evenhand as eh

ANY_HANDICAP = ["auto", "ipopt", "scipy", "newton"]
CONVEX = [*ANY_HANDICAP, "clarabel", "scs"]


def case(name):
    return HARD_CASES[name]["input"], HARD_CASES[name]["expected"]


def balance_case(name, **arguments):
    given = case(name)[0]
    handicap = given["model"].split()[0].lower()
    targets = {key: given[key] for key in ("row_weights", "col_weights", "value") if key in given}
    return eh.balance(floats(given["A"]), handicap, **targets, **arguments)


@pytest.mark.parametrize("solver", CONVEX)
@pytest.mark.parametrize(
    "name",
    ["row_scale_1e12", "slow_sinkhorn", "triangular_weighted_feasible", "disconnected_feasible"],
)
def test_multiplicative(name, solver):
    assert_allclose(
        balance_case(name, solver=solver).payoffs, floats(case(name)[1]["F"]), rtol=1e-9
    )


def test_says_when_sinkhorn_is_too_slow():
    result = balance_case("slow_sinkhorn")
    assert result.row_handicaps[0] / result.row_handicaps[1] == pytest.approx(10, rel=1e-9)
    assert result.sinkhorn_difference is None
    assert "Sinkhorn did not converge within 10,000 sweeps" in result.notes[-1]


@pytest.mark.parametrize("solver", CONVEX)
@pytest.mark.parametrize(
    "name",
    ["triangular_limit_only", "zero_row", "total_support_infeasible", "logistic_100pct_limit_only"],
)
def test_no_solution(name, solver):
    with pytest.raises(eh.NoSolutionError) as raised:
        balance_case(name, solver=solver)
    assert ("infinite" in str(raised.value)) == name.endswith("limit_only")


@pytest.mark.parametrize("solver", CONVEX)
@pytest.mark.parametrize("name", ["logistic_false_success", "logistic_100pct_solvable"])
def test_logistic(name, solver):
    result, expected = balance_case(name, solver=solver), case(name)[1]
    assert_allclose(result.row_handicaps, expected["handicaps_sum_zero"], atol=1e-10)
    assert_allclose(result.payoffs, expected["win_rates"], atol=1e-10)


@pytest.mark.parametrize("solver", CONVEX)
def test_sure_wins_that_are_already_balanced(solver):
    result = balance_case("logistic_rps", solver=solver)
    assert (result.status, result.row_handicaps.tolist()) == ("balanced", [0, 0, 0])


def test_rejected_inputs():
    with pytest.raises(eh.InputError, match=r"S1–S2 \(0.6 against 0.5\)"):
        balance_case("logistic_non_complementary")
    with pytest.raises(eh.InputError, match="row S1, column S2 is nan"):
        eh.balance(floats(case("nan_cell")[0]["A"]))


@pytest.mark.parametrize("solver", ANY_HANDICAP)
def test_lanchester_at_its_kink(solver):
    result = balance_case("lanchester_square", exponent=2, solver=solver)
    assert result.row_handicaps[0] / result.row_handicaps[1] == pytest.approx(2, rel=1e-12)
    assert_allclose(result.payoffs, 0, atol=1e-6)


@pytest.mark.parametrize("solver", [*CONVEX, "highs"])
def test_hazard_on_integers(solver):
    given, expected = case("hazard_integer_dtype")
    result = eh.balance(np.array(given["A"], int), "hazard", value=0, solver=solver)
    scale = expected["h_row"][0] / result.row_handicaps[0]
    assert_allclose(scale * result.row_handicaps, expected["h_row"])
    assert_allclose(scale * result.col_handicaps, expected["h_col"])
    assert_allclose(scale * result.payoffs, expected["F"])


@pytest.mark.parametrize("solver", ANY_HANDICAP)
def test_start_with_no_slope(solver):
    result = eh.balance([[0, 1], [-1, 0]], eh.OneParameter(lambda a, d: a + d**3), solver=solver)
    expected = case("theorem_1_4_counterexample")[1]["h0_minus_h1"]
    assert result.row_handicaps[0] - result.row_handicaps[1] == pytest.approx(expected)


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
@pytest.mark.parametrize("name", [name for name in HARD_CASES if "matrix" in case(name)[0]])
def test_matrix_games(name, modeler):
    given, expected = case(name)
    result = eh.nash(floats(given["matrix"]), modeler=modeler)
    assert result.value == pytest.approx(floats(expected["value"]), rel=1e-14, abs=1e-24)
    for mix, key in ((result.row_strategy, "row_vertices"), (result.col_strategy, "col_vertices")):
        vertices = floats(expected.get(key) or expected["optimal_vertices"])
        assert nnls(vertices.T, mix)[1] < 1e-12
        assert mix.sum() == pytest.approx(1)


@pytest.mark.parametrize("solver", ["auto", "newton", "scipy"])
def test_all_729_lopsided_charts(solver):
    upper = np.triu_indices(4, 1)
    for rates in itertools.product([0.01, 0.5, 0.99], repeat=6):
        chart = np.full((4, 4), 0.5)
        chart[upper], chart.T[upper] = rates, 1 - np.array(rates)
        result = eh.balance(chart, solver=solver)
        assert result.status == "balanced"
        assert residual(chart, result) < 1e-12, rates
