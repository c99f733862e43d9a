"""Cell edits, against SciPy's LP and against listing every chart."""

import itertools
import json
import re
from pathlib import Path

import numpy as np
import openpyxl
import pytest
from scipy.optimize import linprog

import evenhand as eh
from evenhand.jobs.edit.result import CellChange
from evenhand.jobs.edit.view import EditView
from evenhand.models.edit.compact import CompactEdit, CompactGentlestEdit

TYPES = eh.Game([[0.5, 0.5, 2], [2, 0.5, 0.5], [0, 2, 0.5]], ["Fire", "Water", "Grass"])
RATES = eh.Game([[5, 8, 9], [2, 5, 7], [1, 3, 5]], ["Ax", "Bow", "Club"], out_of=10)
either_modeler = pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])


def mixes(result):
    return result.row_weights, result.col_weights


def assert_equilibrium(result):
    x, y = mixes(result)
    assert (result.payoffs @ y).max() == pytest.approx(result.value, abs=1e-9)
    assert (x @ result.payoffs).min() == pytest.approx(result.value, abs=1e-9)


def least_cost(
    cells, x, y, value=None, prices=1, bounds=(None, None), kept=(), total=None, largest=None
):
    """Over the new cells, their distances and the value. A mix secures it, and the other too."""
    (n, m), size = cells.shape, cells.size
    one, none = np.eye(size), np.zeros((size, 1))
    lines = np.block(
        [
            [one, -one, none],
            [-one, -one, none],
            [np.kron(np.eye(n), y), np.zeros((n, size)), -np.ones((n, 1))],
            [-np.kron(x, np.eye(m)), np.zeros((m, size)), np.ones((m, 1))],
        ]
    )
    ends = [(cell, cell) if at in kept else bounds for at, cell in np.ndenumerate(cells)]
    pairs = {}
    if total is not None:
        sums = one + one[np.arange(size).reshape(n, n).T.ravel()]
        pairs = {"A_eq": np.c_[sums, 0 * one, none], "b_eq": np.full(size, total)}
    costs = np.r_[np.zeros(size), (prices * np.ones((n, m))).ravel(), 0]
    limits = np.r_[cells.ravel(), -cells.ravel(), np.zeros(n + m)]
    ends += [(0, largest)] * size + [(value, value)]
    return linprog(costs, lines, limits, bounds=ends, **pairs).fun


def is_only_equilibrium(cells, x, y):
    """No optimal mix of either side gets away from its target, in a random direction or back."""
    for game, mix in ((cells - x @ cells @ y, x), (x @ cells @ y - cells.T, y)):
        direction = np.random.default_rng(1).normal(size=len(mix))
        for costs in (direction, -direction):
            found = linprog(costs, -game.T, np.zeros(game.shape[1]), [np.ones(len(mix))], [1])
            if np.abs(found.x - mix).max() > 1e-5:
                return False
    return True


def fewest_by_listing(cells, x, y, levels, prices=1, unique=False):
    charts = np.array(list(itertools.product(levels, repeat=cells.size))).reshape(-1, *cells.shape)
    charts = charts[(charts @ y).max(axis=1) <= (x @ charts).min(axis=1) + 1e-12]
    costs = (prices * (charts != cells)).sum(axis=(1, 2))
    return next(
        costs[k] for k in np.argsort(costs) if not unique or is_only_equilibrium(charts[k], x, y)
    )


def test_pokemon_needs_22_and_a_half():
    result = eh.edit(eh.example("pokemon"))
    assert result.total_change == pytest.approx(22.5)
    assert result.optimal
    assert (result.payoffs.min(), result.payoffs.max()) == (0, 2)
    assert_equilibrium(result)


@either_modeler
def test_least_change_agrees_with_scipy(rng, modeler):
    cells, prices = rng.normal(size=(4, 3)), rng.uniform(0.5, 3, (4, 3))
    game, value = eh.Game(cells), rng.choice([None, 0.2])
    by_name = {(game.rows[i], game.cols[j]): price for (i, j), price in np.ndenumerate(prices)}
    result = eh.edit(
        game,
        value,
        keep=[("R4", "C1")],
        bounds=(-1, 1),
        prices=by_name,
        row_weights=[3, 2, 0, 1],
        col_weights=[1, 4, rng.integers(3)],
        modeler=modeler,
    )
    least = least_cost(cells, *mixes(result), value, prices, (-1, 1), [(3, 0)])
    assert (result.cost, result.optimal) == (pytest.approx(least), True)
    assert result.payoffs[3, 0] == cells[3, 0]
    assert result.unique == is_only_equilibrium(result.payoffs, *mixes(result))
    assert_equilibrium(result)


def test_win_rates_stay_symmetric_and_on_their_scale(rng):
    upper = np.triu(rng.integers(-5, 6, (5, 5)), 1)
    cells, order = 5.0 + upper - upper.T, rng.permutation(5)
    names = np.array(list("ABCDE"))
    result = eh.edit(eh.Game(cells[:, order], names, names[order]), row_weights=[9, 1, 0, 2, 1])
    x, edited = result.row_weights, result.payoffs[:, np.argsort(order)]
    assert result.total_change == pytest.approx(least_cost(cells, x, x, 5, 1, (0, 10), total=10))
    np.testing.assert_allclose(edited + edited.T, 10, atol=1e-12)
    assert (result.symmetric, result.optimal, edited.min() >= 0) == (True, True, True)
    assert_equilibrium(result)


@pytest.mark.parametrize(("scale", "offset"), [(1e-9, 0), (1e9, 0), (1, 1e9)])
def test_any_scale_or_offset(scale, offset):
    result = eh.edit(TYPES.payoffs * scale + offset)
    assert (result.total_change, result.optimal) == (pytest.approx(0.5 * scale), True)


@either_modeler
def test_fewest_cells_agree_with_listing(rng, modeler):
    cells, prices = rng.choice([0, 0.5, 2], (2, 4)), rng.choice([1, 1.3], (2, 4))
    game = eh.Game(cells)
    by_name = {(game.rows[i], game.cols[j]): price for (i, j), price in np.ndenumerate(prices)}
    result = eh.edit(
        game, levels=[0, "1/2", 2], prices=by_name, col_weights=[1, 2, 0, 1], modeler=modeler
    )
    least = fewest_by_listing(cells, *mixes(result), [0, 0.5, 2], prices)
    assert (result.cost, result.optimal) == (pytest.approx(least), True)
    assert_equilibrium(result)


@pytest.mark.parametrize(("modeler", "weights"), [("cvxpy", [1, 1, 1]), ("pyomo", [1, 1, 0])])
def test_fewest_cells_for_a_unique_target(modeler, weights):
    cells, target = (
        np.outer([1, -1, 0], [1, -1, 0]),
        {"row_weights": weights, "col_weights": weights},
    )
    result = eh.edit(
        cells, levels=[-1, 0, 1], unique=True, symmetric=False, modeler=modeler, **target
    )
    assert len(result.changes) == fewest_by_listing(cells, *mixes(result), [-1, 0, 1], unique=True)
    assert result.optimal
    assert is_only_equilibrium(result.payoffs, *mixes(result))


def test_levels_in_a_symmetric_game():
    result = eh.edit(RATES, levels=[1, 2, 5, 8, 9])  # Only a cycle is even, and 8 or 9 can stay.
    assert (len(result.changes), result.optimal) == (4, True)
    assert (result.payoffs + result.payoffs.T == 10).all()
    assert "2 had to change, being on no level" in " ".join(result.notes)
    assert_equilibrium(result)


def test_weights_with_too_many_possible_values():
    cells, weights = np.ones((2, 12)), np.sqrt([2, 3, 5, 7, 11, 13, 17, 19, 23, 29, 31, 37])
    cells[0, 3] = 0
    for game, side in ((cells, "col_weights"), (cells.T, "row_weights")):
        assert [one.after for one in eh.edit(game, levels=[0, 1], **{side: weights}).changes] == [1]


@pytest.mark.parametrize(
    ("cells", "rules"),
    [
        (np.ones((4, 4)), {"symmetric": False}),
        (np.ones((23, 23)), {}),
        (np.full((5, 5), 5), {"keep": [("S1", "S2")], "modeler": "pyomo"}),
        (np.ones((3, 4)), {"row_weights": [1, 2, 0], "col_weights": [0, 1, 0, 3]}),
        (RATES, {"row_weights": [0, 0, 1]}),
    ],
)
def test_unique(cells, rules):
    plain, result = eh.edit(cells, **rules), eh.edit(cells, unique=True, **rules)
    assert (plain.unique, result.unique) == (False, True)
    assert is_only_equilibrium(result.payoffs, *mixes(result))
    assert result.bound <= result.cost <= plain.cost + 0.02 * result.payoffs.size
    assert result.symmetric == plain.symmetric
    assert_equilibrium(result)


def test_nudges_make_no_first_negative():
    assert eh.edit(np.outer([0, 0, 1], [0, 0, 1]), unique=True).payoffs.min() >= 0


def test_rounding_is_no_change():
    result = eh.edit([[0.5, 0.6666667, 0.3333333], [0.3333334, 0.5, 0.9], [0.6666667, 0.1, 0.5]])
    assert result.total_change == pytest.approx(2 * (0.9 - 2 / 3), abs=1e-6)
    assert "were averaged" in result.notes[0]
    assert_equilibrium(result)
    assert not eh.edit(
        [[0.5, 0.7, 0.3], [0.3, 0.5, 0.7], [0.7, 0.3, 0.5]], bounds=(0.3, 0.7)
    ).changes


def test_a_margin_keeps_a_strategy_out():
    result = eh.edit(RATES, row_weights=[0, 0, 1], margin=1)
    assert result.payoffs[2].tolist() == [6, 6, 5]


def test_kept_and_bounded_cells():
    assert str(*eh.edit(TYPES).changes) == "Grass against Fire: 0 → ½"
    assert eh.edit(TYPES, keep_immunities=True, bounds=(0.25, None)).payoffs[2, 0] == 0
    assert eh.edit(TYPES, keep=[("Grass", "*")]).value == pytest.approx(2.5 / 3)
    assert eh.edit(TYPES, cell_bounds={("Fire", "Grass"): (3, 4)}).payoffs[0, 2] == 3
    assert eh.edit(RATES, cell_bounds=[("Bow", "Ax", 0, 1)]).payoffs[0, 1] == 9


def test_an_interior_point_is_cleaned():
    result = eh.edit(TYPES, solver="scs")
    assert [(one.row, one.after) for one in result.changes] == [("Grass", pytest.approx(0.5))]
    assert (result.optimal, result.residual < 1e-12) == (True, True)


def test_a_wrong_or_wasteful_answer_is_not_believed(monkeypatch):
    unit = eh.edit_model(TYPES)._problem.unit
    for model in (CompactEdit, CompactGentlestEdit):
        monkeypatch.setattr(model, "changes", lambda _: (1 - TYPES.payoffs) / unit)
    result = eh.edit(TYPES)
    assert (result.optimal, result.bound) == (False, pytest.approx(0.5))
    monkeypatch.setattr(CompactEdit, "changes", lambda _: np.zeros((3, 3)))
    with pytest.raises(eh.SolverError, match="passes the certificate"):
        eh.edit(TYPES)


@pytest.mark.parametrize(
    ("game", "rules", "cause"),
    [
        (TYPES, {"levels": [0, 0.5, 2], "value": 3}, "the row Fire has a payoff of at most 2"),
        (TYPES, {"levels": [0, 0.5, 2], "value": 0.9}, "With the levels, no edit"),
        (TYPES, {"keep": [("Fire", "*"), ("Grass", "*")]}, "Fire has a payoff of at least 1 and"),
        (TYPES, {"keep_immunities": True, "cell_bounds": [("*", "*", 1, 2)]}, "it is kept"),
        (TYPES, {"levels": [0, 2], "bounds": (0.5, 1)}, "has no level"),
        (TYPES, {"unique": True, "row_weights": [1, 1, 0]}, "2 of the rows and 3 of the columns"),
        (RATES, {"unique": True, "row_weights": [1, 1, 0]}, "an odd number"),
        (RATES, {"unique": True, "row_weights": [1, 1, 1], "col_weights": [1, 2, 1]}, "swap"),
        (RATES, {"value": 6}, "always has the value 5"),
        (RATES, {"value": 11, "symmetric": False}, "at most 10"),
        (np.ones((3, 3)), {"unique": True, "keep": [("S1", "S2")]}, "every edit lets play shift"),
        (np.ones((2, 2)), {"unique": True, "levels": [1], "symmetric": False}, "only equilibrium"),
    ],
)
def test_impossible_requests(game, rules, cause):
    with pytest.raises(eh.NoSolutionError, match=cause):
        eh.edit(game, **rules)


@pytest.mark.parametrize(
    ("rules", "cause"),
    [
        ({"keep": [("Fir", "Water")]}, "Did you mean 'Fire'"),
        ({"keep": ("Fire", "Water")}, "a row and a column"),
        ({"levels": []}, "Give a list of payoffs"),
        ({"levels": [1, "x"]}, "A level is 'x'"),
        ({"bounds": (2, 1)}, "lower one first"),
        ({"bounds": 2}, "the lowest and the highest"),
        ({"prices": {("Fire", "Fire"): 0}}, "above 0"),
        ({"margin": -1}, "above 0"),
        ({"symmetric": True}, "opposite cells"),
    ],
)
def test_bad_input(rules, cause):
    with pytest.raises(eh.InputError, match=cause):
        eh.edit(TYPES, **rules)


def test_payoffs_as_people_write_them():
    assert eh.edit(TYPES, levels=["0", "½", "2"]).levels.tolist() == [0, 0.5, 2]
    result = eh.edit(RATES, "50%", ["44.9%", "50%", "55.1%"], bounds=("40%", "60%"))
    assert result.levels.tolist() == [4.49, 5, 5.51]
    with pytest.raises(eh.InputError, match="A level is '50%'"):  # Of what, it does not say.
        eh.edit(TYPES, levels=["50%"])


@pytest.mark.parametrize("rule", ["levels", "bounds"])
def test_numbers_on_another_scale(rule):
    with pytest.raises(eh.InputError, match="from 40 to 60, but the cells are win rates from 0 to"):
        eh.edit(RATES, **{rule: (40, 60)})


def test_crossed_bounds_are_quoted_as_given():
    with pytest.raises(eh.NoSolutionError, match="at least 9 and at most 6,"):
        eh.edit(RATES, bounds=(3, 6), cell_bounds={("Ax", "Bow"): (9, 10)})


def test_a_change_reads_the_same_with_noise():
    assert str(CellChange("A", "B", 2.0, 0.75 + 1e-13)) == "A against B: 2 → ¾"


def test_the_workbook_frames_the_changes(tmp_path):
    eh.write_result(eh.edit(TYPES), tmp_path / "edit.xlsx")
    book = openpyxl.load_workbook(tmp_path / "edit.xlsx")
    for sheet in (book["Before"], book["After"]):
        cells = itertools.chain(*sheet.rows)
        assert [cell.coordinate for cell in cells if cell.border.top.style] == ["B4"]


def test_size_and_time_limits():
    with pytest.raises(eh.InputError, match="10,000 with levels"):
        eh.edit(np.ones((101, 100)), levels=[1])
    with pytest.raises(eh.SolverError, match="time limit"):
        eh.edit(TYPES, levels=[0, 0.5, 2], time_limit=1e-6)


def test_the_command(command):
    eh.write_game(TYPES, "types.csv")
    flags = "--keep Water * --bounds -inf 2 --bound Fire Fire 0 1 --price Grass Fire 9"
    done = command("edit", "types.csv", *flags.split(), "--json", "--out", "new.csv")
    document, patched = json.loads(done.stdout), TYPES.payoffs.copy()
    for change in document["changes"]:
        at = TYPES.rows.index(change["row"]), TYPES.cols.index(change["col"])
        assert patched[at] == change["before"]
        patched[at] = change["after"]
    assert patched.tolist() == document["payoffs"] == eh.read_game("new.csv").payoffs.tolist()
    assert (document["status"], document["cost"], patched[2, 0]) == ("balanced", 1.5, 0)
    assert command("edit", "ssf2t", "--unique").returncode == 3
    assert re.search("lacks a word", command("edit", "ssf2t", "--keep", "Ryu").stderr)


def test_the_heat_map_frames_the_changes():
    result = eh.edit(TYPES)
    for ax in eh.plot(result).axes:
        (frame,) = ax.collections[-1].get_paths()
        assert frame.vertices[:4].mean(axis=0).tolist() == [1, 3]  # Column 1, row 3.
    assert EditView(result).tables()["Changes"].lines() == [("Grass", "Fire", "0.0000", "0.5000")]


def least_largest_change(cells, x, y, cost, **rules):
    """By bisection on the bound of each cell's change."""
    low, high = 0, np.ptp(cells) + cost
    for _ in range(30):
        middle = (low + high) / 2
        found = least_cost(cells, x, y, largest=middle, **rules)
        low, high = (low, middle) if found is not None and found <= cost + 1e-8 else (middle, high)
    return high


@pytest.mark.parametrize(
    "how",
    [{"solver": name} for name in ("highs", "clarabel", "scs", "ipopt", "glpk", "cbc", "scip")]
    + [{"modeler": "pyomo"}],
    ids=str,
)
def test_street_fighter_gets_the_gentlest_of_its_least_edits(how):
    game = eh.example("ssf2t")
    result = eh.edit(game, **how)
    assert (result.cost, result.optimal) == (pytest.approx(213), True)
    assert np.abs(result.payoffs - game.payoffs).max() == pytest.approx(45 / 14, abs=1e-4)
    assert (result.payoffs >= 9).sum() <= 1


def test_ipopt_takes_a_chart_with_more_equations_than_cells_to_change():
    result = eh.edit(eh.Game([[5, 8], [2, 5]], ["Ax", "Bow"], out_of=10), solver="ipopt")
    np.testing.assert_allclose(result.payoffs, 5)
    assert not any("did not get" in note for note in result.notes)


def test_ipopt_minimizes_where_there_are_as_many_equations_as_ways_to_change():
    # B is even already, and C against A must rise from -2 to 1.
    chart = eh.Game([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]])
    result = eh.edit(chart, solver="ipopt", modeler="pyomo")
    assert (len(result.changes), result.cost) == (2, pytest.approx(6, abs=1e-9))


@pytest.mark.parametrize(
    "chart", [[[0, 2], [0, 1]], [[2, 1, 0, 1], [2, 1, 2, 1], [2, 0, 1, 0], [0, 2, 2, 0]]]
)
def test_breaking_a_tie_keeps_the_largest_change_least(chart):
    cells, even = np.array(chart, float), np.full(len(chart), 1 / len(chart))
    result = eh.edit(cells, unique=True, symmetric=False)
    assert (result.unique, result.cost) == (True, pytest.approx(least_cost(cells, even, even)))
    assert (least_cost(cells, even, even, largest=0.999) or np.inf) > result.cost + 1e-6
    assert np.abs(result.payoffs - cells).max() == pytest.approx(1)


def test_the_largest_change_agrees_with_scipy(rng):
    cells = rng.normal(size=(4, 5))
    result = eh.edit(cells, row_weights=[1, 1, 2, 2])
    least = least_cost(cells, *mixes(result))
    assert result.cost == pytest.approx(least)
    largest = least_largest_change(cells, *mixes(result), least)
    assert np.abs(result.payoffs - cells).max() == pytest.approx(largest, abs=1e-5)


def test_a_chart_gets_no_first_negative_even_where_that_is_cheaper():
    cells, targets = np.array([[1.0, 30], [1, 1]]), {"value": 1, "col_weights": [9, 1]}
    targets["row_weights"] = [0, 1]
    result, free = eh.edit(cells, **targets), eh.edit(cells, bounds=(None, None), **targets)
    assert free.payoffs.min() < 0 <= result.payoffs.min()
    assert result.cost == pytest.approx(least_cost(cells, *mixes(result), 1, bounds=(0, None)))
    assert "no edit reaches the target otherwise" in eh.edit(cells, value=-1).notes[-1]


def test_only_a_margin_that_the_user_names_can_be_proved_least():
    cells, target = [[2, 1], [2, 1]], {"row_weights": [0, 1], "col_weights": [0, 1], "unique": True}
    result = eh.edit(cells, **target)
    assert (result.unique, result.optimal, result.bound) == (True, False, 0)
    assert "proved" not in str(result)
    named = eh.edit(cells, **target, margin=0.001)
    assert (named.cost, named.optimal) == (pytest.approx(0.001), True)


def test_the_default_margin_gives_way_to_bounds():
    rules = {"row_weights": [0, 1], "col_weights": [0, 1], "unique": True, "bounds": (1, 1.001)}
    assert eh.edit([[2, 1], [2, 1]], **rules).unique
    with pytest.raises(eh.NoSolutionError, match="the margin of 0.01"):
        eh.edit([[2, 1], [2, 1]], **rules, margin=0.01)


@pytest.mark.parametrize(
    "flags", ["--bounds 0 1 --value 1", "--bounds 0 1 --keep a *", "--bounds 1 1"]
)
def test_bounds_that_hold_a_tie_make_the_request_impossible(command, flags):
    """In each, every cell of a played row and so the value must be 1, the highest payoff."""
    Path("chart.csv").write_text(",x,y\na,1,1\nb,0,0.5\n")
    assert command("edit", "chart.csv", "--unique", *flags.split()).returncode == 3
