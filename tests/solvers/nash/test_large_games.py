"""Large and degenerate games: who solves them, and what rounding does to them."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import LinearConstraint, linprog, milp
from scipy.special import entr

import evenhand as eh
from evenhand.problems.examples.real_games import blotto, disc, kuhn
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash import batch, exact_simplex, solve
from evenhand.solvers.nash.certificate import certify
from evenhand.solvers.nash.equilibria import analysis, ranges
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver

DENSE = np.random.default_rng(0).normal(size=(100, 110))


def stages(result):
    return [stage.solver for stage in result.stages]


def gap(a, result):
    return (a @ result.col_strategy).max() - (result.row_strategy @ a).min()


def test_piqp_solves_a_dense_game_and_leaves_the_unplayed_exactly_nothing():
    shifted = DENSE - DENSE.min() + 1
    vertex = linprog(np.ones(100), -shifted.T, -np.ones(110)).x
    result = eh.nash(DENSE)
    assert (result.solver, result.refined, stages(result)) == ("piqp", False, ["piqp", "equalize"])
    assert np.array_equal(result.row_strategy > 0, vertex > 0)
    assert_allclose(result.row_strategy, vertex / vertex.sum(), atol=1e-10)
    assert gap(DENSE, result) < 1e-14
    assert (eh.nash(DENSE, refine=False).row_strategy > 0).sum() > (vertex > 0).sum()


@pytest.mark.parametrize(
    ("a", "how"),
    [
        (DENSE[:99], {}),
        (np.eye(100), {}),
        (np.add.outer(np.arange(100.0), np.arange(100.0)), {}),
        (np.tile(DENSE, (4, 1)), {}),
        (DENSE, {"modeler": "pyomo"}),
    ],
    ids=["small", "sparse", "saddle point", "tall", "pyomo"],
)
def test_other_games_go_to_highs(a, how):
    assert eh.nash(a, **how).solver == "highs"


def test_a_short_time_limit_goes_to_a_solver_that_can_be_stopped():
    with pytest.raises(eh.SolverError, match="^highs had no certified answer"):
        eh.nash(DENSE, time_limit=1e-6)


def test_a_game_rounded_to_the_solvers_tolerance_is_solved_without_exact_arithmetic():
    a = disc(120, 0).round(8)
    result = eh.nash(a)
    assert result.status == "optimal"
    assert gap(a, result) < 1e-9
    assert "simplex" not in stages(result)


def test_when_piqp_stalls_the_method_that_takes_over_is_credited(monkeypatch):
    monkeypatch.setattr(solve, "_MOST_PIQP_ITERATIONS", 1)
    result = eh.nash(DENSE)
    assert result.solver == "interior"
    assert result.notes[0].startswith("Used interior, after this: piqp stopped")
    assert gap(DENSE, result) < 1e-12
    with pytest.raises(eh.SolverError, match="piqp stopped"):
        eh.nash(DENSE, solver="piqp")


@pytest.mark.parametrize("noise", [0, 1e-16])
def test_last_digits_do_not_move_the_most_even_mix_of_blotto(noise):
    whole = blotto(5, 5)
    a = 2 * ((whole + 3) / 6) - 1  # Its thirds differ in the last digit.
    a += noise * np.random.default_rng(0).integers(-1, 2, a.shape)
    result = eh.nash(a, maxent=True)
    assert "simplex" not in stages(result)
    assert_allclose(result.row_strategy, eh.nash(whole, maxent=True).row_strategy, atol=1e-8)


def test_exact_arithmetic_is_bounded_unless_the_user_asks_for_it(monkeypatch):
    monkeypatch.setattr(exact_simplex, "DEFAULT_SECONDS", 1e-9)
    monkeypatch.setattr(solve, "equalized", lambda *_: None)
    a = [[1e20, 0], [0, 1]]
    with pytest.raises(eh.SolverError, match="exact arithmetic had none after 1e-09 s"):
        eh.nash(a)
    assert eh.nash(a, time_limit=60).status == "optimal"
    assert eh.nash(a, solver="simplex").status == "optimal"


def test_the_range_lps_share_the_bound_on_exact_arithmetic(monkeypatch):
    monkeypatch.setattr(exact_simplex, "DEFAULT_SECONDS", 1e-9)
    monkeypatch.setattr(ranges, "_LEAST_SHARES", ())  # So no range LP is certified.
    with pytest.raises(eh.SolverError, match="exact arithmetic had none after"):
        eh.nash(blotto(3, 3), ranges=True)


def test_exact_arithmetic_is_bounded_in_a_duel_too(monkeypatch):
    monkeypatch.setattr(exact_simplex, "DEFAULT_SECONDS", 1e-9)
    monkeypatch.setattr(batch, "is_equilibrium", lambda games, *_: np.zeros(games.shape[2], bool))
    with pytest.raises(eh.SolverError, match="exact arithmetic had none after"):
        eh.solve_duel(eh.example("street-fight"), (2, 2), solver="simplex")


def test_a_time_out_names_the_stage(monkeypatch):
    monkeypatch.setattr("evenhand.solvers.backends.settings.Clock.has_run_out", True)
    with pytest.raises(eh.SolverError, match=r"60 s \(stage: Finding the ranges\)"):
        eh.nash(blotto(3, 3), ranges=True, time_limit=60)


@pytest.mark.parametrize("is_mirror", [True, False])
def test_a_budget_on_a_large_chart_against_a_milp_on_all_of_it(is_mirror):
    rng = np.random.default_rng(0)
    strength, costs = rng.normal(size=400), rng.integers(1, 9, 400)
    noise = 0.5 * rng.normal(size=(400, 400))
    a = strength[:, None] - strength + noise - is_mirror * noise.T
    game = eh.Game(a, *[[f"S{i}" for i in range(400)]] * 2)
    result = eh.nash(game, team=3, costs=costs.tolist(), points=9)
    assert result.status == "optimal"
    rules = LinearConstraint([np.ones(400), costs], [3, 0], [3, 9])
    secured, conceded = (
        sign * milp(sign * payoffs / 3, constraints=rules, integrality=1, bounds=(0, 1)).fun
        for sign, payoffs in ((1, result.row_strategy @ a), (-1, a @ result.col_strategy))
    )
    assert conceded - secured < 1e-8
    for team in (*result.row_teams, *result.col_teams):
        assert sum(team.members.values()) == len(team.members) == 3
        assert sum(costs[int(name[1:])] for name in team.members) <= 9


def badly_scaled(kind):
    rng = np.random.default_rng(0)
    if kind == "diagonal":
        return np.diag(10 ** rng.uniform(0, 6, 100)) + rng.random((100, 100))
    return rng.normal(size=(100, 100)) * 10 ** rng.uniform(-4, 4, (100, 1))


@pytest.mark.parametrize(("kind", "solver"), [("diagonal", "auto"), ("rows", "piqp")])
def test_an_interior_answer_to_a_badly_scaled_game_has_no_dust(kind, solver):
    a = badly_scaled(kind)
    result, vertex = eh.nash(a, solver=solver), eh.nash(a, solver="highs")
    assert np.array_equal(result.row_strategy > 0, vertex.row_strategy > 0)
    assert np.array_equal(result.col_strategy > 0, vertex.col_strategy > 0)


def test_a_time_limit_that_auto_keeps_needs_no_note():
    assert eh.nash(DENSE, time_limit=60).notes == ()
    assert "without a time limit" in eh.nash(DENSE, solver="piqp", time_limit=60).notes[0]


def test_a_rounded_game_within_constraints_needs_no_exact_arithmetic(monkeypatch):
    monkeypatch.setattr(solve, "_MOST_PIVOTS_A_STRATEGY", 0)  # As if HiGHS had stalled.
    a, bounds = disc(60, 0).round(8), [(0.02, 0.3), (0, 0), (0.1, 0.1), *[(0, 1)] * 57]
    game = eh.Game(a, *[[f"S{i}" for i in range(60)]] * 2)
    result = eh.nash(game, rates={f"S{i}": bounds[i] for i in range(3)})
    assert (result.status, result.solver) == ("optimal", "interior")
    assert result.row_strategy[1] == result.col_strategy[1] == 0
    secured, conceded = (
        sign * linprog(sign * 1e9 * payoffs, A_eq=np.ones((1, 60)), b_eq=1, bounds=bounds).fun / 1e9
        for sign, payoffs in ((1, result.row_strategy @ a), (-1, a @ result.col_strategy))
    )
    assert abs(conceded - secured) < 1e-9


def test_a_range_lp_on_which_highs_fails_needs_no_exact_arithmetic(monkeypatch):
    def fail(*_):
        raise eh.SolverError("highs failed.")

    whole = blotto(7, 3)
    expected = eh.nash(whole, ranges=True).row_ranges
    monkeypatch.setattr(ranges.RangeSolver, "_by_lp", fail)
    monkeypatch.setattr("evenhand.solvers.auto._MOST_EXACT_STRATEGIES", 0)
    result = eh.nash((whole / 7).round(10), ranges=True)
    assert "interior" in result.solver.split("+")
    assert_allclose(result.row_ranges, expected, atol=1e-6)


def test_near_copies_are_judged_for_dominance_without_exact_arithmetic():
    rng = np.random.default_rng(0)
    a = rng.normal(size=(32, 40))
    a = np.r_[a, a[:1], a[1:2] - 1e-6, a[2:6] + 1e-9 * rng.normal(size=(4, 40))]
    result = eh.nash(a, ranges=True)
    assert "simplex" not in stages(result)
    assert list(result.dominated_rows) == [result.rows[33]]


@pytest.mark.parametrize("origin", [0, 2])
def test_the_most_even_mix_of_rounded_kuhn_poker(origin):
    a = ((kuhn(4) + origin) / (1 + 1.5 * origin)).round(7)
    result = eh.nash(a, maxent=True)
    assert result.status == "optimal"
    assert gap(a, result) < 1e-8
    assert entr(result.row_strategy).sum() > entr(eh.nash(a).row_strategy).sum()


def test_a_named_solver_that_ends_without_an_answer_says_so_plainly(monkeypatch):
    def unpack(*_):
        raise ValueError("Cannot unpack invalid solution: Solution(status=UNKNOWN)")

    monkeypatch.setattr("cvxpy.Problem.unpack", unpack)
    with pytest.raises(eh.SolverError, match="^highs failed: it ended without an answer. Try"):
        eh.nash([[1, 0], [0, 1]], solver="highs")


def test_a_symmetric_game_is_known_as_such_though_its_value_has_an_error(monkeypatch):
    a = 0.5 + disc(12, 0).round(8)
    x = eh.nash(a).row_strategy
    shifted = certify(a, x + 1e-5 * np.arange(12), x + 1e-5 * np.arange(12) ** 2)
    assert abs(shifted.value - 0.5) > 1e-13
    monkeypatch.setattr(analysis, "equalized", lambda *_: None)
    shared = SharedSolver(["cvxpy"], Settings("auto", {}, None, verbose=False, refine=True))
    assert analysis.Analysis(a, shifted, shared)._is_symmetric
