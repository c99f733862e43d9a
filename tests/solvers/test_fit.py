"""Newton's method and the declared model, against the objective written out game by game."""

import numpy as np
import pytest
from ranked import Season
from scipy.optimize import minimize
from scipy.special import expit
from scipy.stats import norm

import evenhand as eh
from evenhand.models.fit import FitModel
from evenhand.problems.fit.priors import Prior, common_spread
from evenhand.problems.fit.regression import regression
from evenhand.problems.matches import Matches
from evenhand.solvers.backends.settings import Ending, Settings, SolverRun
from evenhand.solvers.fit import solve
from evenhand.solvers.fit.errors import Curvature
from evenhand.solvers.fit.newton import Newton
from evenhand.solvers.fit.solve import FIT, solve_fit
from evenhand.solvers.fit.unseen import scored
from evenhand.solvers.solve import Route, choose

FRAME = Season.made_up(0, 2, 3, loyalty=0.3, edge=0.3).log(150)
A, B = (FRAME[f"character{k}"].str[-1].astype(int).to_numpy() - 1 for k in "12")
P, Q, WON = (FRAME[key].to_numpy() for key in ("player1", "player2", "result"))
LEADS = (FRAME.rating1 - FRAME.rating2).to_numpy(float)
PICKS = np.histogram2d(np.r_[P, Q], np.r_[A, B], (3, 2))[0]
IS_MAIN = 1.0 * (PICKS.max(axis=1, keepdims=True) == PICKS)
USES = np.c_[2 * P + A, 2 * Q + B]
SETS = np.unique(np.sort(USES), axis=0, return_inverse=True)[1].ravel()
SIZE = 18 + SETS.max() + 1
PROBLEM = regression(
    Matches(
        names=("A", "B"),
        members=np.c_[A, B][:, :, None],
        results=np.c_[WON, 1 - WON, 0 * WON].astype(float),
        ratings=FRAME[["rating1", "rating2"]].to_numpy(float)[:, :, None],
        players=np.c_[P, Q][:, :, None],
    )
)


def objective(theta):
    strengths, edge, slopes, main, followings, skills, knacks, sets, matchup = np.split(
        theta, [2, 3, 5, 6, 8, 11, 17, SIZE - 1]
    )
    power = skills[:, None] + knacks.reshape(3, 2) + main * IS_MAIN
    odds = matchup * (B - A) + power[P, A] - power[Q, B] + edge
    odds += slopes[0] * LEADS / np.abs(LEADS).mean() + sets[SETS] * np.sign(USES @ [-1, 1])
    scores = [
        (matchup - strengths[0] + strengths[1]) / 0.25,
        (skills - PICKS @ followings / PICKS.sum(axis=1)) / 0.7,
        *(knacks / 0.15, sets / 0.3, slopes / 5, main / 0.5, edge, strengths, followings),
    ]
    return (np.concatenate(scores) ** 2).sum() / 2 - np.log(expit((2 * WON - 1) * odds)).sum()


@pytest.fixture(scope="module")
def best():
    return minimize(objective, np.zeros(SIZE), method="BFGS", tol=1e-6)


def test_newton(best):
    newton = Newton(PROBLEM)
    newton.converge()
    assert objective(newton.theta) == pytest.approx(best.fun, abs=1e-4)


@pytest.mark.parametrize(
    ("solver", "language"), [("clarabel", "cvxpy"), ("ipopt", "cvxpy"), ("ipopt", "pyomo")]
)
def test_declared_model_with_no_refinement(best, solver, language):
    model = FitModel(PROBLEM)
    choose(FIT, solver, [language]).solve(model.native, Settings(solver, {}, None, False, False))
    assert model.theta() == pytest.approx(best.x, abs=1e-3)


def fit_by(solver):
    return solve_fit(PROBLEM, Settings(solver, {}, None, False, True), ["cvxpy", "pyomo"])


def test_a_fit_that_has_not_converged_is_refused(monkeypatch):
    monkeypatch.setattr(solve, "learn_priors", lambda *_: None)
    monkeypatch.setattr(Newton, "converge", lambda _: None)
    with pytest.raises(eh.SolverError, match="newton found no certified fit"):
        fit_by("newton")


@pytest.mark.parametrize(("error", "has_point"), [(0.1, True), (np.nan, True), (0, False)])
def test_a_solver_with_no_answer_of_its_own_is_refused(monkeypatch, best, error, has_point):
    monkeypatch.setattr(solve, "learn_priors", lambda *_: None)
    monkeypatch.setattr(Route, "solve", lambda *_: SolverRun("done", Ending.OPTIMAL, has_point))
    monkeypatch.setattr(FitModel, "theta", lambda _: best.x + error)
    converge = Newton.converge

    def from_numbers_only(newton):
        assert np.isfinite(newton.theta).all()
        converge(newton)

    monkeypatch.setattr(Newton, "converge", from_numbers_only)
    with pytest.raises(eh.SolverError, match="clarabel found no certified fit"):
        fit_by("clarabel")


def test_gap_bounds_the_distance_from_the_best(best, rng):
    theta = best.x + rng.normal(size=SIZE) * 10 ** rng.uniform(-2, 0)
    gap = PROBLEM.gap(PROBLEM.gradient(theta, PROBLEM.chances(theta)))
    assert 0 < objective(theta) - best.fun <= gap


def test_the_error_of_a_matchup_is_near_that_of_the_whole_hessian(best):
    steps, x = 1e-3 * np.eye(SIZE), best.x

    def curvature(u, v):
        return sum(s * t * objective(x + s * u + t * v) for s in (1, -1) for t in (1, -1)) / 4e-6

    whole = np.linalg.inv([[curvature(u, v) for u in steps] for v in steps])
    newton, rng = Newton(PROBLEM), np.random.default_rng(0)
    newton.converge()
    estimate = Curvature(newton).estimate(PROBLEM, newton.theta)
    drawn = [estimate.draw(rng)[0, 1] for _ in range(2000)]
    assert 1 <= np.std(drawn) / np.sqrt(whole[-1, -1]) <= 1.25


def test_a_team_match_sums_its_members_and_their_pairs(rng):
    members = np.array([[[0, 1], [2, 3]], [[3, 0], [1, -1]], [[2, 2], [2, 1]]])
    results = np.array([[1.0, 0, 0], [0, 1, 0], [1, 0, 0]])
    problem = regression(Matches(names=tuple("ABCD"), members=members, results=results))
    theta = rng.normal(size=17)
    s, edge, (c, y) = theta[:4], theta[4], np.zeros((2, 4, 4))
    c[np.triu_indices(4, 1)], y[np.triu_indices(4, 1)] = theta[5:11], theta[11:]
    odds = [
        s[0] + s[1] - s[2] - s[3] + c[0, 2] + c[0, 3] + c[1, 2] + c[1, 3] + y[0, 1] - y[2, 3],
        s[3] + s[0] - s[1] - c[1, 3] + c[0, 1] + y[0, 3],
        s[2] - s[1] - 2 * c[1, 2] - y[1, 2],
    ]
    assert problem.chances(theta) == pytest.approx(expit(odds + edge))


def test_the_learned_variances_give_the_posterior_means():
    """One spread is on the grid, so the mean of each value is a sum over a fine grid of values."""
    estimates, errors = np.array([0.05, -0.2, 0.9]), np.array([0.1, 0.3, 0.2])
    variances = Prior(0.1, 0.11, 0.6, (0.03,)).variances(estimates, errors**-2)
    x = np.linspace(-4, 4, 4001)[:, None]
    prior = 0.97 * norm.pdf(x, 0, 0.1) + 0.03 * norm.pdf(x, 0, np.hypot(0.1, 0.6))
    density = prior * norm.pdf(estimates, x, errors)
    means = (x * density).sum(axis=0) / density.sum(axis=0)
    assert estimates * variances / (variances + errors**2) == pytest.approx(means)


def test_a_common_spread_is_that_of_the_estimates_less_their_noise():
    estimates = norm.ppf((np.arange(2000) + 0.5) / 2000) * np.hypot(1 / 1.4**3, 0.2)
    assert common_spread(estimates, np.full(2000, 25.0), 0.02, 1) == pytest.approx(1 / 1.4**3, 0.01)


def test_unseen_games_have_no_part_in_the_fit_that_they_score():
    members, results = np.array([[[0], [1]]]), np.array([[8000.0, 3000, 0]])
    matches = Matches(names=("A", "B"), members=members, results=results)
    found = scored(matches, np.array([[0.0, 1000, 0]]))
    assert (found.fitted_games, found.games, found.accuracy) == (10_000, 1000, 0)
    assert (found.log_loss, found.baseline_log_loss) == pytest.approx(-np.log([0.2, 0.5]), abs=0.01)


def test_a_large_log_of_teams_has_the_same_fit_with_its_pairs_apart(monkeypatch):
    rng = np.random.default_rng(0)
    members = np.argsort(rng.random((300, 9)))[:, :6].reshape(-1, 2, 3)
    members[::7, 1, 2] = -1
    results = np.eye(3)[rng.integers(2, size=300)]
    matches = Matches(names=tuple("ABCDEFGHI"), members=members, results=results)
    merged = regression(matches)
    monkeypatch.setattr("evenhand.problems.fit.regression._MOST_MERGED_TERMS", 0)
    monkeypatch.setattr("evenhand.problems.fit.pair_terms._TERMS_IN_A_STRIP", 1000)
    apart, design = regression(matches), merged.design().toarray()
    assert apart.pair_terms is not None
    assert merged.pair_terms is None
    assert (apart.design().toarray() == design).all()
    newton = Newton(apart)
    newton.converge()
    assert merged.gap(merged.gradient(newton.theta, merged.chances(newton.theta))) < 1e-4
    hessian = design.T @ (newton.weights[:, None] * design)
    assert apart.information(newton.weights) == pytest.approx(hessian.diagonal())
    precision = hessian[:10, :10] + np.diag(apart.spreads[:10] ** -2)
    assert np.linalg.inv(Curvature(newton).covariance(apart)) == pytest.approx(precision)
