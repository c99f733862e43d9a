"""Model files are solved by the programs that they are meant for."""

import re
import subprocess
from pathlib import Path

import cvxpy as cp
import highspy
import numpy as np
import pyomo.environ as pyo
import pyscipopt
import pytest

import evenhand as eh

GAME = eh.Game([[3, -1], [-2, 1]])  # Its value is 1/7.
# Each name, with its spelling in a file.
ODD_NAMES = {
    "a b": "a_b_2",
    "a_b": "a_b",
    "a,b": "a_b_3",
    "É. Honda": "E_Honda",
    "龍": "u9f8d",
    "🔥": "_",
    "+3 <= x: [*] \\ @1@": "_3_x_1_",
    "-1.5e3": "minus1.5e3",
    "N" * 300: "N" * 32,
    "N" * 301: "N" * 32 + "_2",
}


def by_highs(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(path))
    highs.run()
    return highs.getObjectiveValue()


def by_scip(path):
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))
    scip.setParams({"limits/absgap": 1e-6, "limits/time": 10})
    scip.optimize()
    return scip.getObjVal()


def by_cbc(path, *flags):
    answer = Path(f"{path}.txt")
    subprocess.run(["cbc", path, *flags, "-solve", "-solu", answer], check=True)
    return float(re.match(r"Optimal - objective value (\S+)", answer.read_text())[1])


def by_glpk(path):
    answer, flag = Path(f"{path}.txt"), "--lp" if path.suffix == ".lp" else "--freemps"
    subprocess.run(["glpsol", flag, path, "-o", answer], check=True)
    return float(re.search(r"OPTIMAL\nObjective: .* = (\S+)", answer.read_text())[1])


@pytest.mark.parametrize("solved", [by_highs, by_scip, by_cbc, by_glpk])
def test_the_nash_lp(tmp_path, solved):
    eh.write_model(GAME, path := tmp_path / "nash.lp")
    assert solved(path) == pytest.approx(1 / 7)


def test_a_file_that_maximizes_says_how_to_solve_it(tmp_path):
    with pytest.warns(UserWarning, match="cbc FILE -max -solve"):
        eh.write_model(GAME, path := tmp_path / "nash.mps")
    assert [by_highs(path), by_scip(path), by_cbc(path, "-max")] == pytest.approx([1 / 7] * 3)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("solved", [by_highs, by_scip, by_cbc, by_glpk])
def test_a_linear_balancing_model(tmp_path, solved, suffix):
    # Handicaps of ±0.25 take 0.25 off a lead of 0.5 against the even mix, on a scale of 1.
    limits = [eh.Bounds(-0.25, 0.25)]
    model = eh.balance_model([[0, 1], [-1, 0]], "additive", limits=limits, objective="worst-case")
    eh.write_model(model, path := tmp_path / f"model{suffix}")
    assert solved(path) == pytest.approx(0.25)


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("solved", [by_highs, by_scip])
def test_a_quadratic_model(tmp_path, solved, suffix):
    model = eh.balance_model([[0, 1], [-1, 0]], "additive", limits=[eh.Bounds(-0.25, 0.25)])
    eh.write_model(model, path := tmp_path / f"model{suffix}")
    assert solved(path) == pytest.approx(model.native.solve(solver="CLARABEL"), abs=1e-5)


def test_names_that_gambit_refuses_are_listed_and_kept(tmp_path):
    game = eh.Game(np.eye(2), ["Ryu", "É. Honda"], ["x", "y"])
    with pytest.warns(UserWarning, match="not ASCII: É. Honda"):
        eh.write_game(game, path := tmp_path / "game.nfg")
    assert eh.read_game(path).rows == game.rows


def test_glpk_reads_steps_without_bounds(tmp_path):
    limits = [eh.Step(0.5), eh.Lock("S3")]
    ladder = [[0, 1.3, 2.1], [-1.3, 0, 0.4], [-2.1, -0.4, 0]]
    model = eh.balance_model(ladder, "additive", objective="worst-case", limits=limits)
    eh.write_model(model, tmp_path / "m.mps")
    subprocess.run(["glpsol", "--freemps", "m.mps", "-o", "m.txt"], cwd=tmp_path, check=True)
    # With the handicaps 2, 0.5 and 0, the rows' means are −1/30, 1/30 and 0.
    assert "= 0.0333333" in (tmp_path / "m.txt").read_text()


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_an_added_constraint_can_send_handicaps_far_away(tmp_path, modeler):
    chart = [[0, 0.1], [-0.1, 0]]
    model = eh.balance_model(chart, "additive", objective="worst-case", modeler=modeler)
    model.add(model.handicap("S1") >= 40)
    eh.write_model(model, path := tmp_path / "far.lp")
    assert by_glpk(path) == pytest.approx(0, abs=1e-9)


def odd_game():
    """Row k earns k + 1 against its own column and else 0, so it is played at 1/(k + 1)."""
    return eh.Game(np.diag(np.arange(1.0, len(ODD_NAMES) + 1)), list(ODD_NAMES))


@pytest.mark.parametrize("suffix", [".lp", ".mps"])
@pytest.mark.parametrize("solved", [by_highs, by_scip, by_cbc, by_glpk])
def test_odd_names_upset_no_reader(tmp_path, solved, suffix):
    model = eh.edit_model(odd_game(), levels=[0, 1])  # The cells from 2 to 10 must become 1.
    for name in ("free", "2nd", "infinite", "e1", "value", "龍", "V" * 300):
        model.add((cp.Variable(name=name, nonneg=True) == model.value).set_label(name))
    eh.write_model(model, path := tmp_path / f"edit{suffix}")
    assert path.read_bytes().isascii()
    assert solved(path) == pytest.approx(9)


@pytest.mark.filterwarnings("ignore:This MPS file maximizes")
@pytest.mark.parametrize("suffix", [".lp", ".mps", ".nl"])
@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_each_name_leads_to_its_own_strategy(tmp_path, suffix, modeler):
    eh.write_model(eh.nash_model(odd_game(), modeler), path := tmp_path / f"nash{suffix}")
    scip = pyscipopt.Model()
    scip.hideOutput()
    scip.readProblem(str(path))  # It reads the .col and the .row beside an NL file.
    variables, constraints = scip.getVars(), {one.name: one for one in scip.getConss()}
    secures = "secures" if modeler == "cvxpy" else "game_secures"
    for word in ODD_NAMES.values():
        assert f"x({word})" in scip.getValsLinear(constraints[f"{secures}({word})"])
    scip.optimize()
    rates = {one.name: scip.getVal(one) for one in variables}
    expected = 1 / np.arange(1, len(ODD_NAMES) + 1)
    assert [rates[f"x({word})"] for word in ODD_NAMES.values()] == pytest.approx(
        expected / expected.sum()
    )


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
@pytest.mark.parametrize(
    ("declare", "rules"),
    [
        (eh.edit_model, {"row_weights": [1, 1, 0], "bounds": (-1, 3), "levels": [-2, -1, 1, 2]}),
        (eh.edit_model, {"symmetric": False, "keep": [("Ax", "Bow")]}),
        (eh.balance_model, {"handicap": "additive", "limits": [eh.Bounds(-1, 1), eh.Lock("Ax")]}),
        (eh.balance_model, {"handicap": "additive", "objective": "least-squares"}),
        (eh.balance_model, {"handicap": "additive", "play_range": (0.2, 0.5)}),
        (
            eh.balance_model,
            {
                "handicap": "additive",
                "objective": "worst-case",
                "limits": [eh.Bounds(-1, 1), eh.Step(0.5), eh.MaxChanges(1)],
            },
        ),
    ],
)
def test_entries_are_named_after_strategies_and_not_numbered(tmp_path, declare, rules, modeler):
    game = eh.Game([[0, 1, 2], [-1, 0, 1], [-2, -1, 0]], ["Ax", "Bow", "Club"])
    eh.write_model(declare(game, modeler=modeler, **rules), tmp_path / "model.nl")
    names = [(tmp_path / f"model.{kind}").read_text().split() for kind in ("col", "row")]
    # Only Pyomo's potential has helpers, one for each cell.
    entries = [x for x in names[0] + names[1] if "(" in x and not re.match("squared|defin", x)]
    assert len(entries) >= 9
    assert [name for name in entries if not re.search(r"\(((row|col)_)?(Ax|Bow|Club)", name)] == []


def test_a_range_is_written_as_two_named_constraints(tmp_path):
    model = eh.edit_model(GAME, modeler="pyomo")
    model.native.near_even = pyo.Constraint(expr=pyo.inequality(-1, model.value, 1))
    eh.write_model(model, path := tmp_path / "edit.lp")
    assert {"near_even_low:", "near_even_high:", "played_row(S1):"} <= set(path.read_text().split())
