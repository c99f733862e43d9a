"""Equilibria within constraints on the mixes."""

import json
from itertools import combinations
from pathlib import Path

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.optimize import linprog

import evenhand as eh
from evenhand.models.nash.base import PrimalDual
from evenhand.problems.play_constraints import PlayConstraint, both_sides
from evenhand.solvers.nash.certificate import certify_within

SSF2T = eh.example("ssf2t")
RPS = eh.Game([[0, -1, 1], [1, 0, -1], [-1, 1, 0]], ["R", "P", "S"])
ROUTES = [("cvxpy", name) for name in ("highs", "clarabel", "scs", "ipopt")] + [("pyomo", "highs")]
in_both = pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])


def vertices(lines, bounds):
    """Of the mixes with lines·mix ≤ bounds, by trying every basis."""
    size = lines.shape[1]
    lines, bounds = np.vstack([lines, -np.eye(size)]), np.r_[bounds, np.zeros(size)]
    for tight in map(list, combinations(range(len(lines)), size - 1)):
        basis = np.vstack([lines[tight], np.ones(size)])
        if abs(np.linalg.det(basis)) > 1e-9:
            mix = np.linalg.solve(basis, np.r_[bounds[tight], 1])
            if (lines @ mix <= bounds + 1e-10).all():
                yield mix


def value_of(a):
    height, width = a.shape
    return -linprog(
        np.r_[np.zeros(height), -1],
        np.c_[-a.T, np.ones(width)],
        np.zeros(width),
        [[1] * height + [0]],
        [1],
        [(0, None)] * height + [(None, None)],
    ).fun


def constrain_at_random(rng, model, game):
    """Returns each side's vertices."""
    corners = []
    for rate, names in ((model.row, game.rows), (model.col, game.cols)):
        lines = rng.integers(-2, 3, (3, len(names))).astype(float)
        lines[:, 0] = rng.choice([-1, 1], 3)
        bounds = lines @ rng.dirichlet(np.ones(len(names))) + [0, 0.1, 0.2]
        totals = [
            sum(g * rate(name) for g, name in zip(line.tolist(), names, strict=True))
            for line in lines
        ]
        model.add([total <= bound for total, bound in zip(totals, bounds.tolist(), strict=True)])
        if rng.random() < 0.4:
            model.add(totals[0] == float(bounds[0]))
            lines, bounds = np.vstack([lines, -lines[0]]), np.r_[bounds, -bounds[0]]
        corners.append(np.array(list(vertices(lines, bounds))))
    return corners


def solve_natively(model):
    if model.modeler == "cvxpy":
        return model.native.solve(solver="HIGHS")
    pyo.SolverFactory("highs").solve(model.native)
    return pyo.value(model.native.objective)


@pytest.mark.parametrize(("modeler", "solver"), ROUTES)
def test_street_fighter(modeler, solver):
    model = eh.nash_model(SSF2T, modeler=modeler)
    assert model.solve(solver).value == pytest.approx(5)
    model.add(model.row("Boxer") <= 0.2)
    assert model.solve(solver).value == pytest.approx(4.85, abs=1e-8)
    model.add(model.col("Claw") <= 0.1)
    result = model.solve(solver)
    assert result.value == pytest.approx(5.1375, abs=1e-8)
    assert (result.status, result.solver, result.modeler) == ("optimal", solver, modeler)
    assert (result.stages[0].solver, result.stages[0].model) == (solver, "constrained-nash")
    assert result.constraints == ("row:Boxer <= 0.2", "col:Claw <= 0.1")
    assert [model.col(name).value for name in SSF2T.cols] == result.col_strategy.tolist()
    assert solve_natively(model) == pytest.approx(5.1375)


@pytest.mark.parametrize(("modeler", "solver"), ROUTES)
def test_against_the_game_of_vertices(rng, modeler, solver):
    for _ in range(3):
        game = eh.Game(rng.integers(-4, 5, rng.integers(2, 6, 2)))
        model = eh.nash_model(game, modeler)
        rows, cols = constrain_at_random(rng, model, game)
        result, value = model.solve(solver), value_of(rows @ game.payoffs @ cols.T)
        assert (result.status, result.value) == ("optimal", pytest.approx(value, abs=1e-7))
        assert (rows @ game.payoffs @ result.col_strategy).max() == pytest.approx(value, abs=1e-7)
        assert (result.row_strategy @ game.payoffs @ cols.T).min() == pytest.approx(value, abs=1e-7)
        assert solve_natively(model) == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize("solver", ["highs", "clarabel"])
@pytest.mark.parametrize(("scale", "offset"), [(1e-200, 0), (1e300, 0), (2, 1e12)])
def test_any_scale_and_offset(solver, scale, offset):
    game = eh.Game(SSF2T.payoffs * scale + offset, SSF2T.rows)
    result = eh.nash(game, rates={"row:Boxer": (0, 0.2), "col:Claw": (None, 0.1)}, solver=solver)
    assert result.status == "optimal"
    assert result.row_strategy @ SSF2T.payoffs @ result.col_strategy == pytest.approx(5.1375)


@pytest.mark.parametrize("solver", ["auto", "highs"])
@pytest.mark.parametrize(
    ("huge", "rate", "value"),
    [(1e18, (0, 0), 0.75), (-1e18, (0, 0.5), 0.75), (-1e18, (0.5, 1), -5e17)],
)
def test_a_huge_row(solver, huge, rate, value):
    game = eh.Game([[3, 0], [0, 1], [huge, huge]], ["A", "B", "C"], ["X", "Y"])
    assert eh.nash(game, rates={"C": rate}, solver=solver).value == pytest.approx(value)


@pytest.mark.parametrize("solver", ["highs", "clarabel"])
def test_rates_that_sum_to_1_only_as_decimals(solver):
    rates = {"row:R": (0.1, 0.1), "row:P": (0.2, 0.2), "row:S": (0.7, 0.7)}
    assert eh.nash(RPS, rates=rates, solver=solver).value == pytest.approx(-0.5)


def test_vectors_and_parameters():
    model, cap = eh.nash_model(RPS), cp.Parameter()
    model.add(cp.hstack([model.row("R"), model.col("R") / 2]) <= cp.hstack([cap, 1]))
    with pytest.raises(eh.InputError, match="parameter with no value"):
        model.solve()
    for cap.value in (0.0, 0.2):
        assert model.solve().value == pytest.approx(cap.value - 1 / 3)
        assert solve_natively(model) == pytest.approx(cap.value - 1 / 3)


@pytest.mark.parametrize(
    "put",
    [
        lambda native, rate: native.add_component("cap", pyo.Constraint(expr=rate <= 0.2)),
        lambda _, rate: rate.setub(0.2),
        lambda _, rate: rate.fix(0.2),
    ],
)
def test_constraints_put_on_the_pyomo_model(put):
    model = eh.nash_model(SSF2T, "pyomo")
    put(model.native, model.col("Boxer"))
    assert model.solve().value == pytest.approx(5.15)
    assert solve_natively(model) == pytest.approx(5.15)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda m: m.add_component("c", pyo.Constraint(expr=m.x[0] <= m.y[0])), "joins"),
        (lambda m: m.add_component("c", pyo.Constraint(expr=m.v <= 0)), "no play rate"),
        (lambda m: m.add_component("c", pyo.SOSConstraint(var=m.x, sos=1)), "not a linear"),
        (lambda m: setattr(m.x[0], "domain", pyo.Binary), "integer"),
        (lambda m: m.objective.set_value(m.x[0]), "has been changed"),
        (lambda m: m.v.setub(-1), "has been changed"),
    ],
)
def test_other_changes_to_the_pyomo_model_are_refused(change, cause):
    model = eh.nash_model(RPS, "pyomo")
    change(model.native)
    with pytest.raises(eh.InputError, match=cause):
        model.solve()


@in_both
@pytest.mark.parametrize(
    ("constraint", "cause"),
    [
        (lambda m: m.row("R") + m.col("R") <= 1, "joins the row's mix and the column's"),
        (lambda m: m.row("R") ** 2 <= 0.1, "not a linear"),
        (lambda m: eh.nash_model(RPS, m.modeler).row("R") <= 0.1, "no play rate of this model"),
        (lambda m: m.row("R"), "is no .* constraint"),
        (lambda m: m.row("Lizard") <= 1, "no row called 'Lizard'"),
    ],
)
def test_refusals_add_nothing(modeler, constraint, cause):
    model = eh.nash_model(RPS, modeler)
    with pytest.raises(eh.InputError, match=cause):
        model.add(model.row("P") <= 0, constraint(model))
    assert model.solve().constraints == ()


@pytest.mark.parametrize(("modeler", "solver"), ROUTES)
@pytest.mark.parametrize("excess", [0.1, 1e-7])
def test_constraints_that_leave_no_mix(modeler, solver, excess):
    model = eh.nash_model(RPS, modeler)
    model.add(model.row("S") <= 0.5, model.col("R") >= 0.5, model.col("P") >= 0.5 + excess)
    with pytest.raises(
        eh.NoSolutionError, match=r"column player meets col:R >= 0.5 and col:P"
    ) as e:
        model.solve(solver)
    assert (e.value.rows, e.value.cols) == ((), ("R", "P"))


def test_a_raw_answer_is_judged_and_a_near_one_refined():
    rough = {
        "rates": {"row:Boxer": (0, 0.2)},
        "solver": "scs",
        "options": {"eps_abs": 1e-5, "eps_rel": 1e-5},
    }
    raw, refined = eh.nash(SSF2T, refine=False, **rough), eh.nash(SSF2T, **rough)
    assert (raw.status, [stage.solver for stage in raw.stages]) == ("inaccurate", ["scs"])
    assert (refined.status, refined.refined, refined.solver) == ("optimal", True, "scs")
    assert refined.stages[1].solver == "equalize"
    assert refined.value == pytest.approx(4.85, abs=1e-12)


@pytest.mark.parametrize("price", [0, 1, 1e20])
@pytest.mark.parametrize("x", [[1 / 3] * 3, [0, 0, 1]], ids=["not allowed", "not the best"])
def test_no_multiplier_certifies_a_wrong_mix(x, price):
    cap = PlayConstraint("row", (("R", 1.0), ("P", 1.0)), -np.inf, 0.2)
    sides = both_sides({"row": RPS.rows, "col": RPS.cols}, [cap])
    answer = PrimalDual(np.array(x), np.ones(3) / 3, np.full(1, price), np.zeros(1))
    assert not certify_within(RPS.payoffs, *sides, answer).holds


def test_exact_arithmetic_takes_over_from_auto(rng, monkeypatch):
    def fail(*_):
        raise eh.SolverError("highs failed")

    monkeypatch.setattr("evenhand.solvers.nash.constrained._solve_lp", fail)
    for _ in range(8):
        game = eh.Game(rng.integers(-2, 3, rng.integers(2, 6, 2)))
        model = eh.nash_model(game)
        rows, cols = constrain_at_random(rng, model, game)
        result = model.solve()
        assert (result.status, result.solver) == ("optimal", "exact")
        assert result.value == pytest.approx(value_of(rows @ game.payoffs @ cols.T), abs=1e-8)


def test_simplex_is_refused():
    with pytest.raises(eh.SolverError, match="simplex can't take constraints"):
        eh.nash(RPS, rates={"R": (0, 0.2)}, solver="simplex")


def test_a_bare_name_bounds_each_side():
    assert eh.nash(RPS, rates={"R": (0, 0.2)}).constraints == ("row:R <= 0.2", "col:R <= 0.2")


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"rates": {"R": (0, 20)}}, "0.2 is 20%"),
        ({"rates": {"R": 0.2}}, "lowest and highest"),
        ({"rates": {"col:Q": (0, 1)}}, "no column called"),
        ({"rates": {"R": (0, 0.2)}, "ranges": True}, "ranges= describes"),
        ({"rates": {"R": (0, 0.2)}, "floor": -1}, "floor= describes"),
        ({"rates": {"R": (0, 0.2)}, "maxent": True}, "maxent= describes"),
    ],
)
def test_wrong_rates(arguments, cause):
    with pytest.raises(eh.InputError, match=cause):
        eh.nash(RPS, **arguments)


def test_the_command(command):
    rates = ["--rate", "row:Boxer", "0", "0.2", "--rate", "col:Claw", "0", "1/10"]
    command("nash", "ssf2t", *rates, "--samples", "9", "--out", "within.json")
    result = json.loads(Path("within.json").read_text())
    assert result["value"] == pytest.approx(5.1375)
    assert "Left out the intervals" in result["notes"][-1]
    command("nash", "ssf2t", *rates, "--out", "within.html")
    page = Path("within.html").read_text()
    assert "Within the constraints, the row player earns 5.1375" in page
    assert "equilibri" not in page.lower()


def test_stages_of_ranges_and_maxent():
    result = eh.nash(
        [[0, 0, -1, 1], [0, 0, -1, 1], [1, 1, 0, -1], [-1, -1, 1, 0]], True, maxent=True
    )
    assert result.solver == "highs+clarabel"
    assert {(stage.solver, stage.model) for stage in result.stages} == {
        *(("highs", "nash"), ("equalize", None), ("highs", "range")),
        *(("clarabel", "entropy"), ("newton", None)),
    }
    assert eh.nash(RPS, maxent=True).solver == "highs"  # One equilibrium needs no entropy model.


def test_a_solver_in_the_other_language_says_so():
    model = eh.nash_model([[3, -1], [-2, 1]])
    model.add(model.row("S1") <= 0.1)
    with pytest.raises(eh.SolverError, match="cbc is installed only for pyomo"):
        model.solve("cbc")
