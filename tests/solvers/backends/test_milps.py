"""Every MILP solver in every language that reaches it, on models whose answers are known."""

import itertools
from dataclasses import replace

import cvxpy as cp
import numpy as np
import pyomo.environ as pyo
import pytest

from evenhand.models.integer.program import INTEGER_MODEL
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.solve import choose

ROUTES = [*itertools.product(("highs", "scip", "glpk"), ("cvxpy", "pyomo")), ("cbc", "pyomo")]
every_route = pytest.mark.parametrize(("solver", "language"), ROUTES)
CONSTANT = 7.5


class Split:
    """Pick columns whose sums come closest to half of each row's. With 5 rows it takes hours."""

    def __init__(self, language, rows, columns, exact=False):
        self.a = np.random.default_rng(0).integers(1, 100, (rows, columns))
        self.half = self.a.sum(axis=1) // 2
        self.native = getattr(self, f"_in_{language}")(0 if exact else 10_000)

    def _in_cvxpy(self, most):
        x, miss = cp.Variable(self.a.shape[1], boolean=True), cp.Variable(len(self.a))
        self.picks = lambda: x.value
        gap = self.a @ x - self.half
        lines = [gap <= miss, -gap <= miss, miss <= most]
        return cp.Problem(cp.Minimize(cp.sum(miss) + CONSTANT), lines)

    def _in_pyomo(self, most):
        model = pyo.ConcreteModel()
        model.x = pyo.Var(range(self.a.shape[1]), domain=pyo.Binary)
        model.miss = pyo.Var(range(len(self.a)), bounds=(0, most))
        self.picks = lambda: np.array([one.value for one in model.x.values()])
        model.lines = pyo.ConstraintList()
        for (i, row), sign in itertools.product(enumerate(self.a.tolist()), (1, -1)):
            gap = sum(cell * model.x[j] for j, cell in enumerate(row)) - int(self.half[i])
            model.lines.add(sign * gap <= model.miss[i])
        model.objective = pyo.Objective(expr=sum(model.miss.values()) + CONSTANT)
        return model

    def cost(self, picks):
        return np.abs(picks @ self.a.T - self.half).sum(axis=-1) + CONSTANT

    def least_cost(self):
        return self.cost(np.array([*itertools.product((0, 1), repeat=self.a.shape[1])])).min()


def solve(solver, language, model, time_limit=None, options=None):
    backend = choose(INTEGER_MODEL, solver, [language]).backend
    settings = Settings.checked(solver, options, time_limit, verbose=False, refine=False)
    return backend.solve(solver, "integer", model.native, settings)


@pytest.mark.parametrize(("solver", "language"), [*ROUTES, ("glpk_mi", "cvxpy")])
def test_the_optimum_and_its_bound(solver, language, capfd):
    model = Split(language, 3, 9)
    run = solve(solver, language, model, time_limit=60)
    assert (run.has_point, run.claims_optimal, run.is_infeasible) == (True, True, False)
    assert model.cost(model.picks()) == pytest.approx(model.least_cost())
    assert run.bound == pytest.approx(model.least_cost())
    assert run.notes == ()
    assert capfd.readouterr() == ("", "")


@every_route
def test_a_proof_that_there_is_no_point(solver, language, capfd):
    model = Split(language, 3, 9, exact=True)
    assert model.least_cost() > CONSTANT
    run = solve(solver, language, model, time_limit=60)
    assert (run.is_infeasible, "infeasible" in run.status) == (True, True)
    assert (run.has_point, run.bound) == (False, None)
    assert capfd.readouterr() == ("", "")


@every_route
def test_a_search_that_is_stopped_keeps_its_point(solver, language, capfd):
    model = Split(language, 6, 50)
    run = solve(solver, language, model, time_limit=0.5)
    assert (run.has_point, run.claims_optimal) == (True, False)
    assert model.picks() == pytest.approx(model.picks().round(), abs=1e-5)
    if (solver, language) == ("glpk", "cvxpy"):
        assert run.bound is None
    else:
        assert run.bound == pytest.approx(CONSTANT, rel=1e-4)
    assert capfd.readouterr() == ("", "")


@every_route
def test_a_search_that_is_stopped_with_no_point_has_none(solver, language, capfd):
    run = solve(solver, language, Split(language, 6, 50, exact=True), time_limit=0.05)
    assert (run.has_point, run.claims_optimal, "infeasible" in run.status) == (False,) * 3
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(("own", "sent"), [(None, 2500), (40, 40), (9000, 2500)])
def test_the_shorter_of_two_time_limits_holds(own, sent, monkeypatch):
    def run(self, native, options, settings, real=CvxpyBackend.run):
        limits.append(options["tm_lim"])
        return real(self, native, options, settings)

    limits = []
    monkeypatch.setattr(CvxpyBackend, "run", run)
    solve("glpk", "cvxpy", Split("cvxpy", 1, 3), 2.5, own and {"tm_lim": own})
    assert limits == [sent]


def test_a_solver_with_no_known_time_limit_runs_and_says_so():
    model, settings = Split("cvxpy", 2, 5), Settings.checked("ecos_bb", None, None, False, False)
    backend = choose(INTEGER_MODEL, "ecos_bb", ["cvxpy"]).backend
    assert backend.solve("ecos_bb", "integer", model.native, settings).notes == ()
    for _ in range(2):
        run = backend.solve("ecos_bb", "integer", model.native, replace(settings, time_limit=5))
    assert model.cost(model.picks().round()) == model.least_cost()
    (note,) = settings.notes
    assert (run.notes, "ecos_bb ran without a time limit" in note) == ((note,), True)


def test_who_takes_integers():
    def takers(kind):
        solvers = map(registry.find, ("highs", "ipopt", "clarabel", "scip", "glpk", "cbc"))
        return {
            (solver.name, backend.language)
            for solver in solvers
            for backend in solver.backends
            if backend.takes_integers(kind)
        }

    assert takers("linear") == {*ROUTES, ("cbc", "cvxpy")}
    assert takers("quadratic") == {("scip", "cvxpy"), ("scip", "pyomo")}
