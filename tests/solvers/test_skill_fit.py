"""Newton's method and the declared model, against the objective written out game by game."""

import numpy as np
import pytest
from ranked import Season
from scipy.optimize import minimize
from scipy.special import expit

import evenhand as eh
from evenhand.models.skill import EqualSkillFit
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.problems.uncertainty.skill_problem import skill_problem
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun
from evenhand.solvers.skill.errors import strength_errors
from evenhand.solvers.skill.newton import Newton
from evenhand.solvers.skill.solve import SKILL, solve_skill
from evenhand.solvers.solve import Route, choose

FRAME = Season.made_up(0, 3, 6, edge=0.3).log(150)
A, B = (FRAME[f"character{k}"].str[-1].astype(int).to_numpy() - 1 for k in "12")
P, Q, WON = (FRAME[key].to_numpy() for key in ("player1", "player2", "result"))
LEADS = (FRAME.rating1 - FRAME.rating2).to_numpy(float)
PICKS = np.histogram2d(np.r_[P, Q], np.r_[A, B], (6, 3))[0]
PROBLEM = skill_problem(
    MatchLog(
        names=("A", "B", "C"),
        first=A,
        second=B,
        wins=1.0 * WON,
        games=np.ones(len(WON)),
        ratings=FRAME[["rating1", "rating2"]].to_numpy(float),
        players=np.c_[P, Q],
    )
)


def objective(theta):
    matchups, skills, slope, edge, strengths, followings = np.split(theta, [3, 9, 10, 11, 14])
    chart, (i, j) = np.zeros((3, 3)), np.triu_indices(3, 1)
    chart[i, j], chart[j, i] = matchups, -matchups
    odds = chart[A, B] + skills[P] - skills[Q] + slope * LEADS / np.abs(LEADS).mean() + edge
    scores = [
        (matchups - strengths[i] + strengths[j]) / 0.25,
        skills - PICKS @ followings / PICKS.sum(axis=1),
        *(slope / 5, edge, strengths / 2, followings),
    ]
    return (np.concatenate(scores) ** 2).sum() / 2 - np.log(expit((2 * WON - 1) * odds)).sum()


@pytest.fixture(scope="module")
def best():
    return minimize(objective, np.zeros(17), method="BFGS", tol=1e-6)


def test_newton(best):
    newton = Newton(PROBLEM)
    newton.converge()
    assert objective(newton.theta) == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("solver", "language"), [("clarabel", "cvxpy"), ("ipopt", "cvxpy"), ("ipopt", "pyomo")]
)
def test_declared_model_with_no_refinement(best, solver, language):
    model = EqualSkillFit(PROBLEM)
    choose(SKILL, solver, [language]).solve(model.native, Settings(solver, {}, None, False, False))
    assert model.theta() == pytest.approx(best.x, abs=1e-3)


def fit_by(solver):
    return solve_skill(PROBLEM, [], Settings(solver, {}, None, False, True), ["cvxpy", "pyomo"])


def test_a_fit_that_has_not_converged_is_refused(monkeypatch):
    monkeypatch.setattr(Newton, "converge", lambda _: None)
    with pytest.raises(eh.SolverError, match="newton found no certified fit"):
        fit_by("newton")


@pytest.mark.parametrize(("error", "has_point"), [(0.1, True), (np.nan, True), (0, False)])
def test_a_solver_with_no_answer_of_its_own_is_refused(monkeypatch, best, error, has_point):
    monkeypatch.setattr(Route, "solve", lambda *_: SolverRun("done", Ending.OPTIMAL, has_point))
    monkeypatch.setattr(EqualSkillFit, "theta", lambda _: best.x + error)
    converge = Newton.converge

    def from_numbers_only(newton):
        assert np.isfinite(newton.theta).all()
        converge(newton)

    monkeypatch.setattr(Newton, "converge", from_numbers_only)
    with pytest.raises(eh.SolverError, match="clarabel found no certified fit"):
        fit_by("clarabel")


def test_gap_bounds_the_distance_from_the_best(best, rng):
    theta = best.x + rng.normal(size=17) * 10 ** rng.uniform(-2, 0)
    gap = PROBLEM.gap(PROBLEM.gradient(theta, PROBLEM.chances(theta)))
    assert 0 < objective(theta) - best.fun <= gap


def test_errors_are_near_those_of_the_whole_hessian(best):
    steps, x = 1e-3 * np.eye(17), best.x

    def curvature(u, v):
        return sum(s * t * objective(x + s * u + t * v) for s in (1, -1) for t in (1, -1)) / 4e-6

    hessian = np.array([[curvature(u, v) for u in steps] for v in steps])
    strengths, with_matchups = np.r_[11:14], np.r_[11:14, 0:3]
    whole = np.linalg.inv(hessian)[np.ix_(strengths, strengths)]
    skill_known = np.linalg.inv(hessian[np.ix_(with_matchups, with_matchups)])[:3, :3]
    centring = np.eye(3) - 1 / 3
    expected = np.sqrt(np.diag(centring @ (whole - skill_known) @ centring))
    root = strength_errors(PROBLEM, PROBLEM.weights(PROBLEM.chances(x)))
    assert np.linalg.norm(root, axis=1) == pytest.approx(expected, rel=0.25)
