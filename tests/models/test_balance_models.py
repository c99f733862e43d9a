"""Every model on every solver that can take it, unrefined, so that Newton can hide no mistake."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HANDICAPS, random_chart, residual

import evenhand as eh
from evenhand.models.catalog import formulations
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.solvers.backends import registry, selection

ACCURACY = {"clarabel": 5e-4, "scs": 1e-6, "highs": 1e-6}


def pairings():
    """From what the solvers declare, not from what is installed: a missing one must fail."""
    for handicap in HANDICAPS:
        function = BUILT_IN[handicap]()
        for solver in registry._BUILT_IN:
            if selection.has_method(solver, function):
                yield handicap, None, solver.name
            for model in formulations(function):
                if solver.backends_for(model.language, model.kind):
                    yield handicap, model.objective, solver.name


def charts(handicap):
    rng = np.random.default_rng(7)
    wr, wc = rng.uniform(1, 3, 4), rng.uniform(1, 3, 6)
    value = {"lanchester": 0.2, "hazard": 0.05}.get(handicap, 0.4)
    yield (
        random_chart(rng, handicap, (4, 6)),
        {"row_weights": wr, "col_weights": wc, "value": value},
    )
    yield random_chart(rng, handicap, (6, 6), symmetric=True), {"row_weights": wc}
    with_fixed_cells = random_chart(rng, handicap, (6, 5))
    with_fixed_cells[0, 1], with_fixed_cells[2, 3] = 0, 1
    yield with_fixed_cells, {"row_weights": [2, 1, 1, 0, 1, 3]}


@pytest.mark.parametrize(("handicap", "objective", "solver"), list(pairings()))
def test_unrefined_answers_meet_the_balance_equations(handicap, objective, solver, capfd):
    accuracy = ACCURACY.get(solver, 1e-9)
    for chart, targets in charts(handicap):
        result = eh.balance(
            chart, handicap, **targets, objective=objective, solver=solver, refine=False
        )
        assert (result.solver, result.objective, result.refined) == (solver, objective, False)
        assert residual(chart, result) < accuracy
        assert result.residual == pytest.approx(residual(chart, result), abs=1e-13)
        if handicap == "multiplicative":
            assert result.sinkhorn_difference < accuracy
    assert capfd.readouterr() == ("", "")


def test_the_pairings_cover_what_is_promised():
    assert set(pairings()) >= {
        *(("logistic", "potential", solver) for solver in ("clarabel", "scs", "ipopt")),
        *((handicap, "least-squares", "ipopt") for handicap in HANDICAPS),
        ("hazard", "worst-case", "highs"),
    }


def test_least_squares_does_not_rest_on_a_plateau():
    rng = np.random.default_rng(0)
    strength = 2 * rng.normal(size=100)
    z = rng.normal(size=(100, 100))
    chart = 1 / (1 + np.exp(strength - strength[:, None] + z - z.T))
    result = eh.balance(chart, objective="least-squares", solver="ipopt", refine=False)
    assert_allclose(result.payoffs.mean(axis=1), 0.5, atol=1e-9)
