import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import best_reply_values, random_moves

import evenhand as eh
from evenhand.problems.examples.planted import Family
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.settings import Ending, SolverRun
from evenhand.solvers.duel.simulation import wilson_interval
from evenhand.solvers.nash import batch_simplex

STREET_FIGHT = eh.example("street-fight")


@pytest.mark.parametrize("draw_value", [0, 0.3, 1])
@pytest.mark.parametrize("stall", [0, 0.2, 0.5])
def test_neither_strategy_can_be_exploited(rng, stall, draw_value):
    rows = random_moves(rng, *rng.integers(2, 5, 2), stall)
    fight = eh.solve_duel(eh.Duel(rows), (6, 7), draw_value=draw_value, solver="simplex")
    for side in (0, 1):
        exploited = best_reply_values(rows, (6, 7), draw_value, fight.strategies, side)
        assert_allclose(exploited, fight.values, atol=1e-8)


def test_tails_with_repeats_keep_their_digits(rng):
    rows = [row for row in random_moves(rng, 3, 3) if row[0][1] != row[1][1]]
    rows = [(a, b, p / 2, *hurt) for a, b, p, *rest in rows for hurt in (rest, (1, 1))]
    rows += [(f"r{i}", f"c{i}", 1, 0, 0) for i in range(3)]
    fight = eh.solve_duel(eh.Duel(rows), (40, 90), draw_value=0)
    assert fight.values[1, 90] < 1e-15
    for side in (0, 1):
        exploited = best_reply_values(rows, (40, 90), 0, fight.strategies, side)
        assert_allclose(exploited, fight.values, rtol=1e-7)


def test_the_languages_agree(rng):
    duel = eh.Duel(random_moves(rng, 3, 4, stall=0.1))
    cvxpy, pyomo = (eh.solve_duel(duel, (4, 3), modeler=name) for name in ("cvxpy", "pyomo"))
    assert_allclose(cvxpy.table, pyomo.table, atol=1e-9)


def test_the_batched_simplex_by_itself(rng):
    games = rng.integers(-3, 4, (5, 4, 200)).astype(float)
    games -= games.min(axis=1).max(axis=0)
    with np.errstate(all="ignore"):
        x, y = batch_simplex.solve(games)
    secured = np.einsum("ijg,ig->jg", games, x / x.sum(axis=0)).min(axis=0)
    assert_allclose(
        np.einsum("ijg,jg->ig", games, y / y.sum(axis=0)).max(axis=0), secured, atol=1e-12
    )


def test_simulation_agrees_with_the_solved_chances(rng):
    fight = eh.solve_duel(eh.Duel(random_moves(rng, 3, 3, 0.3)), (7, 6), solver="simplex")
    seen = fight.simulate(30_000, seed=1)
    assert_allclose([seen.win, seen.draw, seen.loss], fight.chances(7, 6), atol=0.012)
    assert seen.to_dict() == fight.simulate(30_000, seed=1).to_dict()


def test_the_interval_covers_the_value():
    fight = eh.solve_duel(STREET_FIGHT, (3, 6))
    intervals = [fight.simulate(200, seed=seed).interval for seed in range(300)]
    assert 0.91 < np.mean([low <= 0.25197358 <= high for low, high in intervals]) < 0.99
    assert wilson_interval(0, 10) == pytest.approx((0, 0.2775), abs=1e-4)


def test_a_false_claim_of_success_is_caught(monkeypatch):
    def lie(self, native, options, settings):
        for variable in native.variables():
            variable.value = np.ones(variable.shape)
        for constraint in native.constraints:
            constraint.save_dual_value(np.ones(constraint.shape))
        return SolverRun("optimal", Ending.OPTIMAL, has_point=True)

    monkeypatch.setattr(CvxpyBackend, "run", lie)
    assert eh.solve_duel(STREET_FIGHT, (1, 1), refine=False).status == "inaccurate"
    with pytest.raises(eh.SolverError, match="no equilibrium"):
        eh.solve_duel(STREET_FIGHT, (1, 1), solver="highs")


@pytest.mark.parametrize("moves", [4, 20, 45])
def test_highs_solves_hard_stage_games_with_or_without_a_reused_model(moves):
    duel = Family("sparse", moves, 8).duel(0)[0]
    by_highs, directly = (eh.solve_duel(duel, (3, 3), solver=name) for name in ("highs", "simplex"))
    assert by_highs.values == pytest.approx(directly.values, abs=1e-9)
