"""SCIP, GLPK and CBC in whole jobs, and every solver's options."""

import shutil
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

import evenhand as eh
from evenhand.solvers.backends import cvxpy_, registry
from evenhand.solvers.backends.pyomo_ import PyomoBackend

GAME = eh.Game([[3, -1], [-2, 1]])  # Its value is 1/7.
ROUTES = [(name, modeler) for name in ("scip", "glpk") for modeler in ("cvxpy", "pyomo")]
every_route = pytest.mark.parametrize(("solver", "modeler"), [*ROUTES, ("cbc", "pyomo")])


@every_route
def test_nash_duels_and_costs(solver, modeler, capfd):
    run = {"solver": solver, "modeler": modeler}
    result = eh.nash(GAME, ranges=True, time_limit=60, **run)
    assert (result.solver, result.value) == (solver, pytest.approx(1 / 7))
    assert eh.solve_duel(eh.example("street-fight"), (2, 2), **run).value == pytest.approx(0.5)
    assert eh.balance(eh.example("hazard-units"), "hazard", **run).status == "balanced"
    assert capfd.readouterr() == ("", "")


@every_route
def test_in_threads_and_without_standard_streams(solver, modeler, capfd, monkeypatch):
    def value(_):
        return eh.nash(GAME, solver=solver, modeler=modeler).value

    for name in ("stdin", "stdout", "stderr"):
        monkeypatch.setattr(sys, name, None)
    with ThreadPoolExecutor(3) as threads:
        assert [*threads.map(value, range(4))] == pytest.approx([1 / 7] * 4)
    assert (sys.stdout, capfd.readouterr()) == (None, ("", ""))


@every_route
def test_an_unknown_option_is_an_error(solver, modeler):
    with pytest.raises(eh.SolverError, match="nonsense"):
        eh.nash(GAME, solver=solver, modeler=modeler, options={"nonsense": 1})


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
@pytest.mark.parametrize(
    ("solver", "options"),
    [
        ("highs", {"solver": "ipm", "time_limit": 10, "ipm_iteration_limit": 1e3}),
        ("ipopt", {"max_cpu_time": 10, "max_iter": 1e3, "acceptable_iter": 5}),
        ("scip", {"limits/time": 10, "limits/nodes": 1e3}),
    ],
)
def test_options_of_any_type_of_number(solver, options, modeler):
    result = eh.nash(GAME, solver=solver, modeler=modeler, options=options, time_limit=60)
    assert result.value == pytest.approx(1 / 7)


def test_highs_takes_a_quadratic_objective_through_pyomo():
    run = {"solver": "highs", "modeler": "pyomo", "refine": False}
    result = eh.balance([[0, 4], [-4, 0]], "additive", **run)
    assert result.row_handicaps == pytest.approx([2, -2], abs=1e-5)


def test_a_program_beside_python(tmp_path, monkeypatch):
    (tmp_path / "cbc").symlink_to(shutil.which("cbc"))
    monkeypatch.setenv("PATH", str(tmp_path / "nowhere"))
    monkeypatch.setattr(sys, "executable", str(tmp_path / "python"))
    assert registry.find("cbc").backends[-1]._solver().executable() == str(tmp_path / "cbc")
    assert eh.nash(GAME, solver="cbc", modeler="pyomo").value == pytest.approx(1 / 7)


@pytest.mark.parametrize(
    ("solver", "package"), [("scip", "pyscipopt"), ("glpk", "glpk-utils"), ("cbc", "coinor-cbc")]
)
def test_they_are_optional(solver, package, monkeypatch):
    assert solver not in [one.name for one in registry.registered()]
    monkeypatch.setattr(cvxpy_, "installed", list)
    monkeypatch.setattr(PyomoBackend, "obstacle", lambda _: "it is missing")
    with pytest.raises(eh.SolverError, match=f"{solver} is not installed.*{package}"):
        eh.nash(GAME, solver=solver)
