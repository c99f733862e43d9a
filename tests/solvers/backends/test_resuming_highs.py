"""HiGHS, going on from its last basis, still solves the model as it is declared now."""

from dataclasses import replace

import pytest
from cvxpy.reductions.solvers.conic_solvers.highs_conif import HIGHS
from numpy.testing import assert_allclose
from oracles import best_reply_values, exact_bounds, random_moves

import evenhand as eh
from evenhand.models.nash.stacked_cvxpy import ReusedNashLP
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Settings

BACKEND = ResumingHighs.of(registry.find("highs").backends[0])


@pytest.fixture
def full_solves(monkeypatch):
    solves, real = [], HIGHS.solve_via_data
    monkeypatch.setattr(HIGHS, "solve_via_data", lambda *all_: solves.append(1) or real(*all_))
    return solves


def solve(model, games, verbose=False, **options):
    settings = replace(Settings.checked("highs", options, None, verbose, False), runs=[])
    model.load(games)
    run = BACKEND.solve("highs", "nash", model.native, settings)
    assert settings.runs == [run]
    return run


@pytest.mark.parametrize(
    ("options", "expected"),
    [({}, 1), ({"solver": "ipm"}, 1), ({"warm_start": False}, 4), ({"time_limit": 60}, 4)],
)
def test_each_stack_gets_its_own_equilibria(rng, full_solves, options, expected):
    model = ReusedNashLP(5, 3, 4)
    for count in (2, 5, 1, 4):
        games = rng.integers(-2, 3, (count, 3, 4)).astype(float)  # Zeros come and go.
        run = solve(model, games, **options)
        assert run.status == "optimal"
        assert run.options.items() >= options.items()
        for game, x, y in zip(games, *model.strategies(), strict=True):
            assert (x.sum(), y.sum()) == pytest.approx((1, 1))
            low, high = exact_bounds(game, x, y)
            assert high - low < 1e-8
    assert len(full_solves) == expected


def test_the_same_games_again_take_no_pivot(rng):
    model, games = ReusedNashLP(5, 3, 3), rng.normal(size=(5, 3, 3))
    assert solve(model, games, presolve="off").iterations > 0
    assert solve(model, games, presolve="off").iterations == 0


def test_a_run_that_stops_short_is_not_called_optimal(rng):
    model, options = ReusedNashLP(5, 3, 3), {"presolve": "off", "simplex_iteration_limit": 1}
    for _ in range(2):
        assert solve(model, rng.normal(size=(5, 3, 3)), **options).status == "user_limit"


@pytest.mark.parametrize("verbose", [False, True])
def test_a_resumed_run_logs_only_when_asked(rng, capfd, verbose):
    model = ReusedNashLP(5, 3, 3)
    for _ in range(2):
        capfd.readouterr()
        solve(model, rng.normal(size=(5, 3, 3)), verbose)
    assert bool(capfd.readouterr().out) == verbose


def test_a_wave_that_is_too_large_for_one_model_is_solved_in_parts(rng):
    rows = random_moves(rng, 24, 24)
    fight = eh.solve_duel(eh.Duel(rows), (5, 5), solver="highs", refine=False)
    (stage,) = fight.stages
    assert (stage.solver, stage.calls) == ("highs", 9 + 3)  # Three waves have over three states.
    for side in (0, 1):
        exploited = best_reply_values(rows, (5, 5), 0.5, fight.strategies, side)
        assert_allclose(exploited, fight.values, atol=1e-8)
