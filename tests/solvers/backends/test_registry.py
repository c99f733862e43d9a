import numpy as np
import pytest
from scipy.optimize import least_squares

import evenhand as eh
from evenhand.solvers.backends import pyomo_
from evenhand.solvers.backends.cvxpy_ import CvxpyBackend
from evenhand.solvers.backends.settings import Ending, SolverRun

SSF2T, POKEMON = eh.example("ssf2t"), eh.example("pokemon")
RUNS = [
    *((solver, None) for solver in ("clarabel", "scs", "ipopt", "scipy", "newton", "sinkhorn")),
    ("ipopt", "least-squares"),
]


def installed(name):
    return next(info for info in eh.list_solvers() if info.name == name)


def test_ipopt_is_there_for_both_languages():
    assert installed("ipopt").modelers == ("cvxpy", "pyomo"), "Run scripts/get-ipopt."


@pytest.mark.usefixtures("without_ipopt")
def test_without_ipopt():
    assert not installed("ipopt").installed
    assert "conda-forge" in installed("ipopt").note
    with pytest.raises(eh.SolverError, match="ipopt is not installed.*conda-forge.*clarabel"):
        eh.balance(SSF2T, solver="ipopt")
    result = eh.balance(eh.example("hazard-units"), "lanchester")
    assert (result.status, result.solver) == ("balanced", "newton")


def test_auto_declares_small_games_and_not_large_ones():
    chart = np.random.default_rng(0).uniform(1, 2, (101, 100))
    assert eh.balance(chart[:4]).solver == "clarabel"
    assert eh.balance(chart[:9]).solver == "ipopt"
    assert eh.balance(chart[:9], "hazard").solver == "highs"
    assert eh.balance(chart[:9, :9], "lanchester").solver == "ipopt"
    assert eh.balance(chart).solver == "newton"


def test_any_solver_that_cvxpy_has():
    assert eh.nash(POKEMON, solver="OSQP").value == pytest.approx(1.0449861774)
    assert eh.balance(SSF2T, "additive", solver="osqp").solver == "osqp"


def test_any_solver_that_pyomo_has():
    result = eh.nash(POKEMON, solver="appsi_highs")
    assert (result.solver, result.modeler) == ("appsi_highs", "pyomo")
    assert result.value == pytest.approx(1.0449861774)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: eh.balance(SSF2T, solver="sinkhorn"), "sinkhorn can't solve.*logistic.*clarabel"),
        (lambda: eh.balance(SSF2T, solver="scs", objective="least-squares"), "scs can't solve"),
        (lambda: eh.nash(SSF2T, solver="newton"), "newton can't solve the Nash LP.*highs"),
        (lambda: eh.nash(SSF2T, solver="scs", modeler="pyomo"), "Nash LP in pyomo"),
        (lambda: eh.nash(SSF2T, solver="clarbel"), "Did you mean 'clarabel'"),
        (lambda: eh.balance(SSF2T, solver="cuopt"), "cuopt is not installed"),
    ],
)
def test_a_named_solver_is_never_swapped(call, message):
    with pytest.raises(eh.SolverError, match=message):
        call()


@pytest.mark.parametrize(("solver", "objective"), RUNS)
def test_options_reach_the_solver_and_refining_masks_no_failure(solver, objective):
    one_step = {{"scs": "max_iters", "scipy": "maxfev"}.get(solver, "max_iter"): 1}
    run = {"solver": solver, "objective": objective}
    wounds = eh.example("wh40k-7")
    assert eh.balance(wounds, **run, options=one_step, refine=False).status == "inaccurate"
    with pytest.raises(eh.SolverError, match=f"{solver} did not balance"):
        eh.balance(wounds, **run, options=one_step)
    with pytest.raises(eh.SolverError, match="nonsense"):
        eh.balance(POKEMON, **run, options={"nonsense": 1})


@pytest.mark.parametrize(("solver", "objective"), [*RUNS, ("auto", None)])
def test_time_limits(solver, objective):
    game = eh.example("pokemon-dual")
    with pytest.raises(eh.SolverError, match="time limit of 1e-09 s"):
        eh.balance(game, solver=solver, objective=objective, time_limit=1e-9)


@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_highs_takes_options_and_time_limits(modeler):
    game = np.random.default_rng(0).normal(size=(40, 40))
    with pytest.raises(eh.SolverError, match="time limit"):
        eh.nash(game, modeler=modeler, time_limit=1e-9)
    with pytest.raises(eh.SolverError, match="nonsense"):
        eh.nash(game, solver="highs", modeler=modeler, options={"nonsense": 1})


def test_a_false_claim_of_success_is_caught(monkeypatch):
    def lie(self, native, options, settings):
        for variable in native.variables():
            variable.value = np.full(variable.shape, 0.5)
        for constraint in native.constraints:
            constraint.save_dual_value(np.ones(constraint.shape))
        return SolverRun("optimal", Ending.OPTIMAL, has_point=True)

    monkeypatch.setattr(CvxpyBackend, "run", lie)
    with pytest.raises(eh.SolverError, match="Dhalsim misses the value by 1.69"):
        eh.balance(SSF2T, solver="clarabel")
    with pytest.raises(eh.SolverError, match="no equilibrium"):
        eh.nash(SSF2T, solver="highs")
    for result, solver in ((eh.balance(SSF2T), "newton"), (eh.nash(SSF2T), "simplex")):
        assert result.solver == solver
        assert "after this" in " ".join(result.notes)


def test_adding_a_direct_method():
    def trust_region(equations, gtol):
        return least_squares(equations.residuals, equations.start, equations.jacobian, gtol=gtol).x

    eh.register_solver("trf", method=trust_region, options={"gtol": 1e-14}, handicaps=["logistic"])
    assert installed("trf").solves == ("logistic",)
    result = eh.balance(SSF2T, solver="trf", refine=False)
    assert (result.solver, result.residual < 1e-7) == ("trf", True)


@pytest.mark.parametrize(
    ("method", "message"),
    [
        (lambda equations: equations.start, "did not balance"),
        (lambda equations: equations.start * np.nan, "not all finite"),
        (lambda equations: [1, 2], r"shape \(2,\)"),
        (lambda equations: 1 / 0, "division by zero"),
    ],
)
def test_a_bad_method_is_a_solver_error(method, message):
    eh.register_solver("bad", method=method)
    with pytest.raises(eh.SolverError, match=message):
        eh.balance(SSF2T, solver="bad")


def test_adding_a_backend(capfd):
    eh.register_solver("rough", cvxpy="SCS", options={"eps_abs": 1e-3, "eps_rel": 1e-3})
    assert eh.balance(SSF2T, solver="rough", refine=False).status == "inaccurate"
    eh.register_solver("untimed", cvxpy="SCIPY")
    assert eh.nash(POKEMON, solver="untimed", time_limit=5).value == pytest.approx(1.0449861774)
    eh.register_solver("mine", cvxpy="IPOPT")
    assert eh.balance(SSF2T, solver="mine", time_limit=60).status == "balanced"
    assert capfd.readouterr() == ("", "")
    eh.register_solver("lp", pyomo="highs", models=["linear"], time_limit_option="time_limit")
    assert eh.nash(POKEMON, solver="lp", time_limit=60).value == pytest.approx(1.0449861774)


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("highs", {"cvxpy": "SCS"}, "built-in"),
        ("new", {}, "either a backend"),
        ("new", {"cvxpy": "SCS", "models": ["conic"]}, "no kind of model"),
    ],
)
def test_bad_registrations(name, arguments, message):
    with pytest.raises(eh.InputError, match=message):
        eh.register_solver(name, **arguments)


@pytest.mark.parametrize(("name", "is_nonlinear"), [("cbc", False), ("appsi_ipopt", True)])
def test_what_a_solver_of_pyomo_is_taken_to_solve(name, is_nonlinear):
    assert ("nonlinear" in pyomo_.describe(name).kinds) == is_nonlinear
