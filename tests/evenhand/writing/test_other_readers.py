"""Model files are solved by the programs that they are meant for."""

import re
import subprocess
from pathlib import Path

import highspy
import numpy as np
import pyscipopt
import pytest

import evenhand as eh

GAME = eh.Game([[3, -1], [-2, 1]])  # Its value is 1/7.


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
