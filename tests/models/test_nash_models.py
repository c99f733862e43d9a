from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.models.nash.specs import NASH, declare_nash
from evenhand.models.nash.stacked_cvxpy import ReusedNashLP
from evenhand.solvers.backends.highs_ import ResumingHighs
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.solve import choose

SETTINGS = Settings.checked("highs", None, None, False, False)
ROUTES = [
    *((solver, "cvxpy") for solver in ("highs", "clarabel", "scs", "ipopt")),
    *((solver, "pyomo") for solver in ("highs", "ipopt")),
]


@pytest.mark.parametrize(("solver", "modeler"), ROUTES)
def test_unrefined_answers_are_optimal(solver, modeler, capfd):
    game = eh.example("pokemon")
    result = eh.nash(game, solver=solver, modeler=modeler, refine=False)
    assert (result.solver, result.modeler, result.refined) == (solver, modeler, False)
    assert (result.row_strategy @ game.payoffs).min() == pytest.approx(1.0449861774, abs=1e-6)
    assert (game.payoffs @ result.col_strategy).max() == pytest.approx(1.0449861774, abs=1e-6)
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize("with_dual", [False, True])
@pytest.mark.parametrize("language", ["cvxpy", "pyomo"])
def test_a_stack_of_games(language, with_dual):
    games = np.array([[[3, -1, 9], [-2, 1, 9]], [[5, 1, 0], [5, 0, 3]]], float)
    model = declare_nash(games, language, with_dual)
    choose(NASH, "highs", [language]).solve(model.native, SETTINGS)
    x, y = model.strategies()
    assert_allclose(x, [[3 / 7, 4 / 7], [3 / 4, 1 / 4]])
    assert_allclose(y, [[2 / 7, 5 / 7, 0], [0, 3 / 4, 1 / 4]], atol=1e-12)


def test_the_stacked_forms_agree_with_the_plain_lp(rng):
    """`ResumingHighs` reads CVXPY's internals, so it is held to CVXPY's public route too."""
    route = choose(NASH, "highs", ["cvxpy"])
    resuming = replace(route, backend=ResumingHighs.of(route.backend))
    reused, resumed = ReusedNashLP(6, 4, 5), ReusedNashLP(6, 4, 5)
    for count in (3, 6, 1):
        games = rng.normal(size=(count, 4, 5))  # Each has one equilibrium.
        expected = []
        for game in games:
            plain = declare_nash(game, "cvxpy", with_dual=False)
            route.solve(plain.native, SETTINGS)
            expected.append(np.concatenate(plain.strategies()))
        reused.load(games)
        resumed.load(games)
        stacked = declare_nash(games, "cvxpy", with_dual=False)
        for model, way in ((stacked, route), (reused, route), (resumed, resuming)):
            way.solve(model.native, SETTINGS)
            assert_allclose(np.hstack(model.strategies()), expected, atol=1e-9)
