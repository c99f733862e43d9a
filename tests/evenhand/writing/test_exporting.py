"""Files are read back by HiGHS and by AMPL's solver library, and solved without evenhand."""

import re
from pathlib import Path

import cvxpy as cp
import highspy
import numpy as np
import pytest
from numpy.testing import assert_allclose
from oracles import PUBLISHED
from pyomo.contrib.pynumero.interfaces.ampl_nlp import AslNLP
from pyomo.contrib.pynumero.interfaces.cyipopt_interface import CyIpoptNLP

import evenhand as eh

SSF2T, POKEMON, UNITS = map(eh.example, ("ssf2t", "pokemon", "hazard-units"))
every_format = pytest.mark.parametrize("suffix", [".lp", ".mps", ".nl"])


def solved(path):
    """The optimum, and a function from a variable's name and strategies to its entries there."""
    optimum, point = (by_ipopt if Path(path).suffix == ".nl" else by_highs)(str(path))

    def vector(name, strategies):
        words = (re.sub(r"\W+", "_", strategy) for strategy in strategies)
        return np.array([point[f"{name}({word})"] for word in words])

    return optimum, vector


def by_highs(path):
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    assert highs.readModel(path) == highspy.HighsStatus.kOk
    highs.run()
    assert highs.getModelStatus() == highspy.HighsModelStatus.kOptimal
    point = zip(highs.getLp().col_names_, highs.getSolution().col_value, strict=True)
    return highs.getObjectiveValue(), dict(point)


def by_ipopt(path):
    model = CyIpoptNLP(AslNLP(path))
    for name, setting in {"print_level": 0, "sb": "yes", "tol": 1e-11}.items():
        model.add_option(name, setting)
    x, info = model.solve(model.x_init())
    assert info["status"] == 0
    text = Path(path).read_text()
    names = Path(path).with_suffix(".col").read_text().splitlines()
    sign = -1 if re.search(r"^O0 1", text, re.M) else 1  # The library always minimizes.
    return sign * info["obj_val"], dict(zip(names, x, strict=True))


@every_format
def test_the_nash_lp(command, suffix):
    assert command("export", "pokemon", "--nash", "--out", f"nash{suffix}").returncode == 0
    value, vector = solved(f"nash{suffix}")
    assert value == pytest.approx(1.0449861774, abs=1e-7)
    assert (vector("row_x", POKEMON.rows) @ POKEMON.payoffs).min() == pytest.approx(value, abs=1e-7)
    suffixes = {".nl", ".col", ".row"} if suffix == ".nl" else {suffix}
    assert {path.name for path in Path().iterdir()} == {f"nash{one}" for one in suffixes}


def test_the_nash_lp_with_bounds_on_play_rates(command):
    Path("game.csv").write_text(",X,Y\nA,3,0\nB,0,1\n")
    assert (
        command("nash", "game.csv", "--rate", "A", "0.5", "1", "--export", "n.lp").returncode == 0
    )
    assert solved("n.lp")[0] == pytest.approx(0.5)  # B's half against Y. Unbounded, it is 0.75.


@every_format
def test_hazards_lp_gives_the_published_costs(tmp_path, suffix):
    eh.write_model(eh.balance_model(UNITS, "hazard"), path := tmp_path / f"units{suffix}")
    optimum, vector = solved(path)
    assert optimum == pytest.approx(0, abs=1e-7)
    assert "OBJSENSE" not in path.read_text()
    assert_allclose(
        vector("z", UNITS.rows) / 3, PUBLISHED["hazard_units"]["row_handicaps_over_sum"], atol=5e-4
    )


@pytest.mark.parametrize("objective", ["potential", "least-squares", "worst-case"])
def test_the_published_wound_table(command, objective):
    command("export", "wh40k-8", "--value", 1, "--objective", objective, "--out", "wounds.nl")
    r = np.exp(solved("wounds.nl")[1]("z", eh.example("wh40k-8").rows))
    assert_allclose(r / r[0], PUBLISHED["wh40k_8"]["row_handicaps_over_first"], atol=6e-5)


@pytest.mark.parametrize(
    ("handicap", "objective", "suffix"),
    [
        ("logistic", "potential", ".nl"),
        ("logistic", "least-squares", ".nl"),
        *(
            ("additive", objective, suffix)
            for objective in ("potential", "least-squares", "worst-case")
            for suffix in (".lp", ".mps")
        ),
    ],
)
def test_limits_and_added_constraints(tmp_path, handicap, objective, suffix):
    limits = [eh.Bounds(-0.3, 0.3), eh.Lock("Ryu"), eh.Budget(2)]
    model = eh.balance_model(SSF2T, handicap, limits=limits, objective=objective)
    model.add(model.handicap("Ken") >= model.handicap("Guile") + 0.05)
    eh.write_model(model, path := tmp_path / f"model{suffix}")
    optimum, vector = solved(path)
    result = model.solve("newton")
    assert result.status == "closest"
    unit = 4 if handicap == "additive" else 1  # The cells are up to 4.5 from the value.
    if objective == "worst-case":  # Its optimum is not unique.
        assert unit * optimum == pytest.approx(result.residual, abs=1e-6)
    else:
        assert_allclose(unit * vector("z", SSF2T.rows), result.row_handicaps, atol=2e-5)


@pytest.mark.parametrize(("objective", "name"), [("worst-case", "u.lp"), ("least-squares", "u.nl")])
def test_limited_costs_keep_their_scale(command, objective, name):
    flags = ["--handicap=hazard", f"--objective={objective}", "--tie", *UNITS.rows[:2]]
    command("export", "hazard-units", *flags, "--out", name)
    costs, tie = solved(name)[1]("z", UNITS.rows), eh.Tie(*UNITS.rows[:2])
    expected = eh.balance(UNITS, "hazard", limits=tie, objective=objective, solver="newton")
    assert (expected.status, costs.mean()) == ("closest", pytest.approx(1))
    assert_allclose(costs, expected.row_handicaps, atol=1e-5)


@pytest.mark.parametrize(
    ("suffix", "constraints"),
    [
        (".mps", lambda h: [cp.norm1(h) <= 1, cp.max(h) - cp.min(h) <= 0.6]),
        (".lp", lambda h: [cp.abs(h[:8] - h[8:]) <= 0.1, cp.Parameter(value=2) * h[0] == 0.1]),
        (".nl", lambda h: [cp.sum_squares(h) <= 0.5, cp.exp(h[0]) <= cp.log(2.5 + h[1])]),
        (".nl", lambda h: [cp.square(cp.reshape(h, (2, 8), "C").T @ [1, 2]) <= 0.1, h[0] == 0]),
    ],
)
def test_cvxpy_functions_in_added_constraints(tmp_path, suffix, constraints):
    model = eh.balance_model(SSF2T, "additive")
    model.add(constraints(cp.hstack([model.handicap(name) for name in SSF2T.rows])))
    eh.write_model(model, path := tmp_path / f"model{suffix}")
    assert solved(path)[0] == pytest.approx(model.native.solve(solver="CLARABEL"), abs=1e-6)
    assert model.native.value > eh.balance_model(SSF2T, "additive").native.solve() + 1e-3


def test_an_added_integer_variable_stays_whole(tmp_path):
    model = eh.balance_model(UNITS, "hazard")
    model.add(model.handicap(UNITS.rows[0]) == cp.Variable(integer=True, name="tenths") / 10)
    eh.write_model(model, path := tmp_path / "model.lp")
    assert solved(path)[0] == pytest.approx(model.native.solve(solver="HIGHS"))
    assert model.native.value > 1e-4


def test_a_function_that_no_file_can_hold(tmp_path):
    model = eh.balance_model(SSF2T)
    model.add(cp.huber(model.handicap("Ryu")) <= 1)
    with pytest.raises(eh.InputError, match="the function huber"):
        eh.write_model(model, tmp_path / "model.nl")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pokemon --out m.lp", "An LP file holds linear and quadratic .* Write it as .nl"),
        ("ssf2t --objective least-squares --out m.mps", "An MPS file"),
        ("ssf2t --step 0.1 --out m.nl", "Steps, whole costs"),
        ("ssf2t --nash --lock Ryu --out m.lp", "no part in the Nash LP"),
        ("ssf2t --out m.gms", ".lp, .mps or .nl"),
        ("ssf2t --out nowhere/m.nl", "folder that does not exist"),
        ("chart.lp --nash --out chart.lp", "also an input"),
    ],
)
def test_refusals(command, line, message):
    Path("chart.lp").write_text("1,2\n3,1\n")
    done = command("export", *line.split())
    assert done.returncode == 2
    assert re.search(message, done.stderr)
    assert {path.name: path.read_text() for path in Path().iterdir()} == {"chart.lp": "1,2\n3,1\n"}


@every_format
@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_an_edit_with_what_was_added(tmp_path, suffix, modeler):
    """The cell (a, y) must rise by 2, so (b, x) does too, at 3 times the price."""
    game = eh.Game([[1, 0], [0, 1]], ["a", "b"], ["x", "y"])
    model = eh.edit_model(game, prices={("b", "x"): 3}, keep=[("a", "x")], modeler=modeler)
    model.add(model.cell("a", "y") >= 2)
    eh.write_model(model, path := tmp_path / f"edit{suffix}")
    optimum, point = (by_ipopt if suffix == ".nl" else by_highs)(str(path))
    found = [optimum, point["value"], point["edited(a,y)"], point["raised(b,x)"]]
    assert found == pytest.approx([8, 1.5, 2, 2], abs=1e-6)


def test_a_file_cannot_make_an_edit_unique(tmp_path):
    with pytest.warns(UserWarning, match="perhaps not the only one"):
        eh.write_model(eh.edit_model(POKEMON, unique=True), tmp_path / "edit.lp")


def test_the_names_of_an_nl_file_overwrite_no_input(tmp_path):
    (chart := tmp_path / "chart.row").write_text("1,2\n3,1\n")
    with pytest.raises(eh.InputError, match="chart.row is also an input"):
        eh.write_model(eh.read_game(chart), tmp_path / "chart.nl")
    assert {path: path.read_text() for path in tmp_path.iterdir()} == {chart: "1,2\n3,1\n"}


def test_the_file_of_a_game_is_not_overwritten(tmp_path):
    (path := tmp_path / "chart.nl").write_text("1,2\n3,1\n")
    for model in (game := eh.read_game(path), eh.balance_model(game)):
        with pytest.raises(eh.InputError, match="also an input"):
            eh.write_model(model, path)
