"""Every model on every solver that can take it, unrefined, so that Newton can hide no mistake."""

import json
from itertools import product

import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import HANDICAPS, random_chart, residual

import evenhand as eh
from evenhand.models.balance.catalog import formulations
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.solvers.backends import built_in, selection
from evenhand.solvers.backends.pyomo_ import PyomoBackend

ACCURACY = {"clarabel": 5e-4, "scs": 1e-6, "highs": 1e-6, "cbc": 1e-6, "scip": 1e-3}


def pairings():
    """From what the solvers declare, not from what is installed: a missing one must fail."""
    for handicap in HANDICAPS:
        function = BUILT_IN[handicap]()
        for solver in built_in.SOLVERS:
            if selection.has_method(solver, function):
                yield handicap, None, None, solver.name
            for model in formulations(function):
                # CBC needs CyLP for CVXPY.
                if (solver.name, model.language) == ("cbc", "cvxpy"):
                    continue
                if selection.backends_for(solver, model):
                    yield handicap, model.objective, model.language, solver.name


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


@pytest.mark.parametrize(("handicap", "objective", "modeler", "solver"), list(pairings()))
def test_unrefined_answers_meet_the_balance_equations(handicap, objective, modeler, solver, capfd):
    accuracy = ACCURACY.get(solver, 1e-9)
    for chart, targets in charts(handicap):
        result = eh.balance(
            chart,
            handicap,
            **targets,
            objective=objective,
            modeler=modeler,
            solver=solver,
            refine=False,
        )
        assert (result.solver, result.objective, result.refined) == (solver, objective, False)
        assert result.modeler == modeler
        assert residual(chart, result) < accuracy
        assert result.residual == pytest.approx(residual(chart, result), abs=1e-13)
        if handicap == "multiplicative":
            assert result.sinkhorn_difference < accuracy
    assert capfd.readouterr() == ("", "")


def test_the_pairings_cover_what_is_promised():
    assert set(pairings()) >= {
        *(("logistic", "potential", "cvxpy", solver) for solver in ("clarabel", "scs", "ipopt")),
        ("logistic", "potential", "pyomo", "ipopt"),
        *product(HANDICAPS, ["least-squares", "worst-case"], ["cvxpy", "pyomo"], ["ipopt"]),
        *product(["additive", "hazard"], ["worst-case"], ["cvxpy", "pyomo"], ["highs"]),
        *product(["additive", "hazard"], ["least-squares"], ["cvxpy"], ["highs", "clarabel"]),
    }


def test_least_squares_does_not_rest_on_a_plateau():
    rng = np.random.default_rng(0)
    strength = 2 * rng.normal(size=100)
    z = rng.normal(size=(100, 100))
    chart = 1 / (1 + np.exp(strength - strength[:, None] + z - z.T))
    result = eh.balance(chart, objective="least-squares", solver="ipopt", refine=False)
    assert_allclose(result.payoffs.mean(axis=1), 0.5, atol=1e-9)


@pytest.mark.parametrize("handicap", HANDICAPS)
@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
def test_both_languages_declare_the_same_problem_within_limits(handicap, objective):
    chart = random_chart(np.random.default_rng(3), handicap, (4, 5))
    limits = [eh.Lock("R1"), eh.Lock("R2"), eh.Lock("C1")]
    question = {"limits": limits, "objective": objective, "row_weights": [1, 2, 3, 1]}
    key = "rms" if objective == "least-squares" else "residual"
    direct = eh.balance(chart, handicap, **question, solver="newton")
    assert direct.status == "closest"
    for modeler in ("cvxpy", "pyomo"):
        raw = eh.balance(chart, handicap, **question, solver="ipopt", modeler=modeler, refine=False)
        assert getattr(raw, key) == pytest.approx(getattr(direct, key), abs=1e-6), modeler


@pytest.fixture
def cyipopt_alone(monkeypatch):
    monkeypatch.setattr(PyomoBackend, "obstacle", lambda _: "no program and no ASL library")


@pytest.mark.parametrize(
    "handicap",
    [*HANDICAPS, eh.OneParameter(lambda a, d: a + np.tanh(d) + d / 2**a, name="mine")],
    ids=[*HANDICAPS, "custom"],
)
@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
def test_with_cyipopt_alone(handicap, objective, cyipopt_alone):
    game = eh.example("hazard-units")
    for result in (
        eh.balance(game, handicap, objective=objective, solver="ipopt"),
        eh.balance_model(game, handicap, objective=objective).solve("ipopt"),
    ):
        assert (result.status, result.solver, result.modeler) == ("balanced", "ipopt", "cvxpy")


def test_a_function_that_cvxpy_cannot_state():
    kinked = eh.OneParameter(lambda a, d: a + np.maximum(d, d / 2))
    with pytest.raises(eh.SolverError, match="can't be declared in CVXPY: CVXPY has no maximum"):
        eh.balance([[1, 2], [0, 3]], kinked, solver="ipopt", modeler="cvxpy")


def test_a_modeler_is_never_ignored(command):
    with pytest.raises(eh.InputError, match="newton solves no declared model. Leave out modeler="):
        eh.balance([[1, 2], [1, 3]], solver="newton", modeler="pyomo")
    with pytest.raises(eh.SolverError, match="clarabel can't solve .* in pyomo"):
        eh.balance_model([[1, 2], [1, 3]], modeler="pyomo").solve("clarabel")
    shown = json.loads(command("balance", "ssf2t", "--modeler", "pyomo", "--json").stdout)
    assert (shown["solver"], shown["modeler"], shown["objective"]) == (
        "ipopt",
        "pyomo",
        "potential",
    )


@pytest.mark.parametrize(
    ("handicap", "objective", "modeler"),
    [
        ("logistic", None, "cvxpy"),
        ("additive", "least-squares", "pyomo"),
        ("additive", "worst-case", "pyomo"),
        ("lanchester", None, "pyomo"),
        ("hazard", None, "cvxpy"),
    ],
)
def test_the_default_language_is_the_released_one(handicap, objective, modeler):
    game = eh.example("ssf2t" if handicap == "logistic" else "hazard-units")
    assert eh.balance_model(game, handicap, objective=objective).modeler == modeler
