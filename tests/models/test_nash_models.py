import numpy as np
import pytest
from numpy.testing import assert_allclose

import evenhand as eh
from evenhand.models.nash.catalog import declare_nash
from evenhand.solvers.backends import registry, selection
from evenhand.solvers.backends.settings import Settings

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
    backend = selection.nash_backend(registry.find("highs"), [language])
    backend.solve(
        "highs", "nash", model.native, Settings.checked("highs", None, None, False, False)
    )
    x, y = model.strategies()
    assert_allclose(x, [[3 / 7, 4 / 7], [3 / 4, 1 / 4]])
    assert_allclose(y, [[2 / 7, 5 / 7, 0], [0, 3 / 4, 1 / 4]], atol=1e-12)
