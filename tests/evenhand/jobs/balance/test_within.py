"""The least patch within a tolerance. SciPy solves each case again, from the formula."""

from dataclasses import replace

import cvxpy as cp
import highspy
import numpy as np
import pytest
from scipy.optimize import minimize
from scipy.special import expit, logit

import evenhand as eh
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import balance_limits
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.within import fault_of, pose_within

# A leads by 3 on average, B trails by 1 and C by 2.
LEADS = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], list("ABC"))
FORMULAS = {
    "multiplicative": lambda a, r, c: a * np.exp(c - r),
    "additive": lambda a, r, c: a + c - r,
    "logistic": lambda a, r, c: expit(logit(a) + c - r),
}


def least_total_change(chart, handicap, value, within, reach):
    m, size = len(chart), sum(chart.shape)

    def slacks(x):
        z = x[:size] - x[size:]
        leads = FORMULAS[handicap](chart, z[:m, None], z[None, m:]) - value
        means = np.append(leads.mean(axis=1), leads.mean(axis=0))
        return np.append(within - means, within + means)

    found = minimize(
        np.sum,
        np.full(2 * size, 0.01),
        method="SLSQP",
        bounds=[(0, reach)] * size + [(0, None)] * size,
        constraints={"type": "ineq", "fun": slacks},
        options={"ftol": 1e-12, "maxiter": 500},
    )
    assert slacks(found.x).min() > -1e-8
    return found.fun


@pytest.mark.parametrize("solver", ["auto", "scipy"])
@pytest.mark.parametrize(("within", "total"), [("2%", 4.380525), ("5%", 2.785408), (1.0, 0.790895)])
def test_ssf2t_takes_the_total_change_of_an_independent_solve(within, total, solver):
    result = eh.balance(eh.example("ssf2t"), within=within, solver=solver)
    assert (result.status, result.objective, result.optimal) == ("balanced", "total-change", False)
    assert np.abs(result.row_handicaps).sum() == pytest.approx(total, abs=1e-6)
    assert result.to_dict()["total_change"] == pytest.approx(total, abs=1e-6)
    assert np.abs(result.payoffs.mean(axis=1) - 5).max() <= result.within + 1e-8


@pytest.mark.parametrize("solver", ["auto", "scipy", "ipopt", "clarabel"])
def test_only_those_outside_the_tolerance_change(solver):
    # A nerf of A takes 2/3 of itself off its lead, and a buff of another 1/3. So 2.25 leaves
    # 1.5, −0.25 and −1.25.
    result = eh.balance(LEADS, within=1.5, solver=solver)
    assert result.row_handicaps[0] == pytest.approx(2.25)
    assert result.row_handicaps[1:].tolist() == [0, 0]
    assert result.optimal
    assert "every strategy earns 0, give or take 1.5" in str(result)


@pytest.mark.parametrize("modeler", [None, "cvxpy", "pyomo"])
@pytest.mark.parametrize("handicap", FORMULAS)
@pytest.mark.parametrize("is_bounded", [False, True])
def test_two_sides_match_the_formula(handicap, is_bounded, modeler):
    chart = np.random.default_rng(3).uniform(0.2, 0.8, (4, 5))
    game, targets = eh.Game(chart, out_of=1), {"value": 0.5, "within": 0.02, "modeler": modeler}
    result, reach = eh.balance(game, handicap, **targets), None
    if is_bounded:  # A little below the largest nerf, so that the bound binds.
        highest = 0.95 * np.append(result.row_handicaps, result.col_handicaps).max()
        reach = np.log(highest) if handicap == "multiplicative" else highest
        result = eh.balance(game, handicap, limits=eh.Bounds(high=highest), **targets)
    assert result.status == "balanced"
    expected = least_total_change(chart, handicap, 0.5, 0.02, reach)
    assert result.total_change == pytest.approx(expected, abs=1e-6)


@pytest.mark.parametrize(
    "handicap",
    [
        "lanchester",
        "hazard",
        eh.OneParameter(lambda a, d: a + d + np.tanh(d)),
        eh.TwoParameter(lambda a, r, c: a * np.exp(c - r) + 0.1 * (c - 2 * r)),
    ],
)
def test_the_model_and_the_direct_method_agree_for_other_handicaps(handicap):
    game = eh.Game([[1, 2, 1.25], [0.5, 1, 0.8], [0.8, 1.25, 1]], list("ABC"))
    declared, direct = (
        eh.balance(game, handicap, within=0.05, solver=s) for s in ("ipopt", "scipy")
    )
    assert declared.total_change == pytest.approx(direct.total_change, abs=1e-7)
    assert np.abs(declared.payoffs.mean(axis=1) - declared.value).max() <= 0.05 + 1e-8
    assert declared.residual == pytest.approx(0.05)


def test_a_game_that_is_within_the_tolerance_is_left_alone():
    result = eh.balance(eh.example("ssf2t"), within="20%")
    assert (result.total_change, result.optimal, result.unique) == (0, True, None)


def test_a_game_that_has_no_exact_balance_may_have_one_within_a_tolerance():
    game = eh.Game([[0.5, 1], [0, 0.5]], list("AB"))
    assert eh.balance(game, within="30%").status == "balanced"
    with pytest.raises(eh.NoSolutionError):
        eh.balance(game, within="10%")


def test_a_tolerance_out_of_reach_gives_the_usual_closest_patch():
    limits = eh.Bounds(-0.5, 0.5)  # At best A gets 0.5 and the others −0.5: A leads by 3 − 2/3.
    result = eh.balance(LEADS, within=1, limits=limits)
    assert result.status == "closest"
    assert result.row_handicaps == pytest.approx(eh.balance(LEADS, limits=limits).row_handicaps)
    assert list(result.too_strong) == ["A"]
    assert list(result.too_weak) == ["C"]  # B trails by less than the tolerance.
    assert "within reach is about 2.3333" in str(result.notes)
    assert "No balance to 1 was found" in str(result)


def test_slsqp_is_not_told_that_its_own_option_is_unknown():
    with pytest.raises(eh.SolverError, match="not certified"):
        eh.balance(eh.example("ssf2t"), within="5%", solver="scipy", options={"maxiter": 1})


def test_hazard_does_not_meet_the_tolerance_by_cutting_every_cost():
    game = eh.Game([[1, 2], [0.5, 1]], list("AB"))
    result = eh.balance(game, "hazard", within=0.05, limits=eh.Tie("A", "B"))
    assert result.status == "closest"
    assert result.row_handicaps.tolist() == pytest.approx([1, 1])


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_the_open_model_takes_constraints_and_is_exported(modeler, tmp_path):
    model = eh.balance_model(LEADS, within=1.5, modeler=modeler)
    model.add(model.handicap("A") <= 1.5)  # Then the others must be buffed by 1.5 in all.
    assert model.solve().total_change == pytest.approx(3)
    eh.write_model(model, tmp_path / "within.lp")
    highs = highspy.Highs()
    highs.setOptionValue("output_flag", False)
    highs.readModel(str(tmp_path / "within.lp"))
    highs.run()
    unit = build_problem(LEADS).function.unit
    assert highs.getObjectiveValue() * unit == pytest.approx(3)


def test_a_constraint_that_only_the_model_can_read_holds():
    model = eh.balance_model(LEADS, within=1.5)
    model.add(cp.square(model.handicap("A")) <= 1.5**2)
    result = model.solve()
    assert (result.total_change, result.optimal) == (pytest.approx(3, abs=1e-6), False)
    with pytest.raises(eh.SolverError, match="scipy can't solve"):
        model.solve("scipy")


def test_a_study_compares_solvers_on_it():
    runs = eh.compare([LEADS], solvers=["highs", "scipy", "newton"], within=1.5, jobs=1).runs
    assert [run.status for run in runs] == ["balanced", "balanced", "unsuited"]
    assert [run.objective_value for run in runs[:2]] == pytest.approx([2.25, 2.25])


def test_a_study_calls_no_solver_missing_for_another_objective():
    study = eh.compare([LEADS], solvers=["highs"], objectives=["worst-case"], within=1.5, jobs=1)
    assert [run.status for run in study.runs] == ["unsuited"]


@pytest.mark.parametrize(
    ("handicaps", "fault"),
    [
        ([2.25, 0, 0], None),
        ([2.2, 0, 0], "misses the tolerance"),
        ([2.4, 0, 0], "a smaller patch"),
        ([2.15, -0.1, -0.1], "a smaller patch"),
        ([3, 0, 0], "breaks a limit"),
        ([np.nan, 0, 0], "not all finite"),
    ],
)
def test_each_check_of_the_certificate_can_fail(handicaps, fault):
    problem = replace(build_problem(LEADS), within=1.5)
    limits = balance_limits(problem, [eh.Bounds(high=2.5)])
    posed = pose_within(limits, Settings.checked("auto", None, None, False, True))
    levels = problem.function.to_levels(np.array(handicaps))
    found = fault_of(posed, Solution(limits.knobs, levels, "test", None))
    assert found is None if fault is None else fault in found


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"within": "5%"}, "not win rates"),
        ({"within": 0}, "above 0"),
        ({"within": 1, "objective": "potential"}, "minimizes the total change"),
        ({"within": 1, "play_range": (0.1, 0.5)}, "only one"),
        ({"within": 1, "limits": eh.Step(0.5)}, "takes no steps"),
        ({"within": 1, "solver": "scipy", "modeler": "pyomo"}, "Leave out modeler"),
        ({"objective": "total-change"}, "objective"),
    ],
)
def test_what_does_not_go_with_it_is_refused(arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.balance(LEADS, **arguments)
