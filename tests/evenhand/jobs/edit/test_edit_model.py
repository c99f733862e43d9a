"""The open edit model, against SciPy's LP, listing every chart, and arithmetic."""

import itertools

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest
from scipy.optimize import linprog

import evenhand as eh
from evenhand.models.edit.least_edit import LeastEdit
from evenhand.models.edit.open import AddedConstraints

TYPES = eh.Game([[0.5, 0.5, 2], [2, 0.5, 0.5], [0, 2, 0.5]], ["Fire", "Water", "Grass"])
ONES = eh.Game(np.ones((2, 2)), ["a", "b"], ["x", "y"])
either_modeler = pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])


def least_cost(cells, prices, slopes, ceiling):
    """For an even target and slopes·R ≤ ceiling, over the rises, the falls and the value."""
    n, m = cells.shape
    means = np.vstack([np.kron(np.eye(n), np.ones(m) / m), np.kron(np.ones(n) / n, np.eye(m))])
    return linprog(
        np.r_[prices.ravel(), prices.ravel(), 0],
        [np.r_[slopes.ravel(), -slopes.ravel(), 0]],
        [ceiling - (slopes * cells).sum()],
        np.c_[means, -means, -np.ones(n + m)],
        -means @ cells.ravel(),
        [(0, None)] * (2 * cells.size) + [(None, None)],
    ).fun


def without_seconds(result):
    return result.to_dict() | {"stages": [(s.solver, s.model, s.calls) for s in result.stages]}


@pytest.mark.parametrize("modeler", [None, "pyomo"])
@pytest.mark.parametrize(
    "rules", [{}, {"levels": [0, 1, 2]}, {"unique": True, "row_weights": [1, 2, 3], "value": 1}]
)
def test_with_nothing_added_it_is_edit(modeler, rules):
    solved = eh.edit_model(TYPES, modeler=modeler, **rules).solve()
    assert without_seconds(solved) == without_seconds(eh.edit(TYPES, modeler=modeler, **rules))


@pytest.mark.parametrize(("name", "cost"), [("pokemon", 22.5), ("wh40k-7", 117), ("ssf2t", 213)])
def test_the_native_model_has_the_cost_as_its_optimum(name, cost):
    assert eh.edit_model(eh.example(name)).native.solve("HIGHS") == pytest.approx(cost)


@pytest.mark.parametrize(
    ("modeler", "solver"),
    [("cvxpy", "auto"), ("pyomo", "auto"), (None, "cbc"), (None, "clarabel"), (None, "ipopt")],
)
def test_prices_and_a_linear_constraint(rng, modeler, solver):
    (cells, slopes), prices = rng.normal(size=(2, 4, 3)), rng.uniform(0.5, 3, (4, 3))
    game, ceiling = eh.Game(cells), (slopes * cells).sum() - 8
    by_name = {(game.rows[i], game.cols[j]): price for (i, j), price in np.ndenumerate(prices)}
    model = eh.edit_model(game, prices=by_name, modeler=modeler)
    model.add(sum(s * model.cells[at] for at, s in np.ndenumerate(slopes)) <= ceiling)
    result = model.solve(solver)
    assert (result.cost, result.optimal) == (
        pytest.approx(least_cost(cells, prices, slopes, ceiling)),
        True,
    )
    assert (slopes * result.payoffs).sum() <= ceiling + 1e-6
    held = model.cell("R2", "C3").value, model.value.value
    assert held == pytest.approx((result.payoffs[1, 2], result.value))


@either_modeler
@pytest.mark.parametrize(("seed", "scale"), [(0, 1), (1, 1), (2, 1e-7)])
def test_ipopt_meets_constraints_far_from_the_chart(modeler, seed, scale):
    cells = np.random.default_rng(seed).normal(size=(3, 4))
    model = eh.edit_model(scale * cells, modeler=modeler)
    model.add(model.cells[0, 1] >= model.cells[1, 2] + 2 * scale, model.value <= -scale / 2)
    assert model.solve("ipopt").cost / scale == pytest.approx(model.solve("highs").cost / scale)


@either_modeler
@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e6)])
def test_a_constraint_holds_at_any_scale(modeler, scale, offset):
    """One cell rises by 1, and so must the one across from it."""
    model = eh.edit_model(np.array([[1, 0], [0, 1]]) * scale + offset, modeler=modeler)
    model.add(model.cell("S1", "S1") >= 2 * scale + offset)
    result = model.solve()
    assert (result.cost / scale, result.optimal) == (pytest.approx(2), True)


@either_modeler
def test_levels_agree_with_listing(modeler):
    levels = [0, 0.5, 2]
    model = eh.edit_model(TYPES, levels=levels, modeler=modeler)
    model.add([model.cell("Fire", "Fire") >= model.cell("Grass", "Water"), model.value <= 0.9])
    charts = np.array(list(itertools.product(levels, repeat=9))).reshape(-1, 3, 3)
    sums = np.hstack([charts.sum(axis=1), charts.sum(axis=2)])
    is_valid = (np.ptp(sums, axis=1) == 0) & (sums[:, 0] <= 2.7)
    is_valid &= charts[:, 0, 0] >= charts[:, 2, 1]
    result = model.solve()
    assert result.cost == (charts[is_valid] != TYPES.payoffs).sum(axis=(1, 2)).min()
    assert result.optimal
    assert (charts[is_valid] == result.payoffs).all(axis=(1, 2)).any()


@either_modeler
def test_a_variable_of_the_users_own(modeler):
    """The value must be a whole multiple of 0.7. At 0.7, four cells fall by 0.3."""
    model = eh.edit_model(ONES, modeler=modeler)
    if modeler == "cvxpy":
        count = cp.Variable(integer=True)
    else:
        count = model.native.count = pyo.Var(domain=pyo.Integers)
    model.add(model.value == 0.7 * count)
    result = model.solve()
    assert (result.cost, result.optimal, count.value) == (pytest.approx(1.2), True, 1)


def test_a_convex_constraint_goes_to_a_solver_that_takes_it():
    model = eh.edit_model(ONES)
    model.add(cp.sum_squares(model.cells - 3) <= 4)  # Each cell must reach 2.
    result = model.solve()
    assert (result.cost, result.optimal, result.solver) == (pytest.approx(4), True, "clarabel")
    with pytest.raises(eh.SolverError, match="highs can't solve .* nonlinear constraints"):
        model.solve("highs")


@either_modeler
def test_the_gentlest_and_the_unique_edit_keep_to_it(modeler):
    model = eh.edit_model(ONES, unique=True, modeler=modeler)
    model.add(model.cell("a", "x") == 1, model.cell("a", "y") <= 1)
    result = model.solve()
    assert (result.unique, result.optimal, result.payoffs[0, 0]) == (True, False, 1)
    assert result.payoffs[0, 1] < 1

    model = eh.edit_model(ONES, value=2, row_weights=[1, 0], col_weights=[1, 0], modeler=modeler)
    model.add(model.cell("b", "x") + model.cell("b", "y") >= 5, model.cell("b", "x") <= 1.5)
    assert model.solve().payoffs.tolist() == [[2, 2], [1.5, 3.5]]


@either_modeler
def test_a_budget_on_the_objective(modeler):
    model = eh.edit_model(TYPES, modeler=modeler)
    model.add(model.native.objective.expr <= 0.5)
    assert model.solve().cost == pytest.approx(0.5)
    model.add(model.native.objective.expr <= 0.4)
    with pytest.raises(eh.NoSolutionError, match="With the added constraints, no edit"):
        model.solve()


def test_a_parameter_counts_with_its_present_value():
    model, least = eh.edit_model(ONES), cp.Parameter()
    model.add(model.value >= least)
    with pytest.raises(eh.InputError, match="parameter with no value"):
        model.solve()
    for least.value in (2, 3):
        assert model.solve().cost == pytest.approx(4 * (least.value - 1))


@pytest.mark.parametrize("levels", [None, [1, 2]])
def test_an_answer_that_violates_one_is_refused(monkeypatch, levels):
    monkeypatch.setattr(AddedConstraints, "restated_on", lambda *_: [])
    model = eh.edit_model(ONES, levels=levels)
    model.add(model.value >= 2)
    with pytest.raises(eh.SolverError, match="passes the certificate"):
        model.solve()


def test_a_solver_that_stops_early_proves_nothing(monkeypatch):
    monkeypatch.setattr(
        LeastEdit, "changes", lambda model: 2 / model.program.unit + 0 * ONES.payoffs
    )
    model = eh.edit_model(ONES)
    model.add(model.value >= 2)
    result = model.solve()
    assert (result.cost, result.bound, result.optimal) == (8, pytest.approx(4), False)


def constrain(model):
    model.native.mine = pyo.Constraint(expr=pyo.inequality(2, model.value, 3))


@pytest.mark.parametrize(
    ("change", "cost"),
    [
        (constrain, 4),
        (lambda model: model.value.fix(0.5), 2),
        (lambda model: model.cell("a", "x").setlb(2), 2),
    ],
)
def test_what_is_stated_on_pyomos_model_counts_too(change, cost):
    change(model := eh.edit_model(ONES, modeler="pyomo"))
    assert model.solve().cost == pytest.approx(cost)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda native: native.played_row.deactivate(), "has been changed"),
        (lambda native: native.objective.set_value(native.edited[0]), "has been changed"),
        (lambda native: native.objective.set_sense(pyo.maximize), "has been changed"),
        (lambda native: native.added.add(native.edited[0] ** 2 <= 1), "not linear"),
        (
            lambda native: native.add_component("s", pyo.SOSConstraint(var=native.raised, sos=1)),
            "s is no linear constraint",
        ),
    ],
)
def test_what_could_only_be_dropped_is_refused(change, message):
    change((model := eh.edit_model(ONES, modeler="pyomo")).native)
    with pytest.raises(eh.InputError, match=message):
        model.solve()


@pytest.mark.parametrize(
    ("modeler", "constraint", "message"),
    [
        ("cvxpy", lambda _: True, "no CVXPY constraint"),
        ("pyomo", lambda _: cp.Variable() >= 0, "no Pyomo constraint"),
        ("cvxpy", lambda model: cp.abs(model.value) >= 2, "not convex"),
        ("pyomo", lambda model: model.value**2 <= 2, "not linear"),
        ("pyomo", lambda model: model.value < 2, "Use <="),
        ("cvxpy", lambda model: model.cell("x", "a") <= 2, "no row called 'x'"),
    ],
)
def test_a_bad_constraint_adds_nothing(modeler, constraint, message):
    model = eh.edit_model(ONES, modeler=modeler)
    with pytest.raises(eh.InputError, match=message):
        model.add(model.value >= 2, constraint(model))
    assert model.solve().cost == 0
