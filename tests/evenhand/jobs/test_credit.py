"""`solver` and `stages`, held against the calls that really reach each solver."""

import sys
from collections import Counter

import numpy as np
import pytest
from cvxpy.reductions.solvers import defines
from highspy import Highs
from pyomo.contrib.pynumero.algorithms.solvers.cyipopt_solver import PyomoCyIpoptSolver
from pyomo.contrib.solver.common.base import LegacySolverWrapper
from pyomo.opt.base.solvers import OptSolver

import evenhand as eh

SSF2T, UNITS, FIGHT = map(eh.example, ("ssf2t", "hazard-units", "street-fight"))
SMALL = eh.Game(SSF2T.payoffs[:4, :4], SSF2T.rows[:4], out_of=10)
RPS = [[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, 0], [-1, 1, 0, 0]]  # With two scissors.
COUNTED = eh.Game([[0.5, 0.75], [0.25, 0.5]], counts=[[[0] * 3, [3, 1, 0]], [[1, 3, 0], [0] * 3]])
ROSTER = eh.Roster(
    {"A": (2, 1, 5), "B": (4, 1, 5)}, {("A", "B"): {("hit", "hit"): [(0.4, 0, 1), (0.6, 1, 0)]}}
)
BOUNDS, STEPS = [eh.Bounds(-0.1, 0.1)], [eh.Bounds(-0.5, 0.5), eh.Step(0.25)]
# The functions in which each direct method does its work.
DIRECT = {
    "newton": ("direct.newton:refine", "direct.sqp:descend", "max_entropy:_refined"),
    "equalize": (":equalized",),
    "scipy": ("direct.scipy_:levenberg_marquardt", "direct.scipy_:slsqp"),
    "sinkhorn": ("direct.sinkhorn:solve",),
    "search": ("discrete.local_search:local_search", "discrete.subset_search:_descend"),
    "simplex": ("nash.batch_simplex:solve", "nash.exact_simplex:exact_equilibrium"),
}


@pytest.fixture
def watch(monkeypatch):
    """Run a job. Returns its result, each solver's calls, and the direct methods that ran."""
    calls, functions = Counter(), set()

    def counted(owner, method, name_of):
        def call(self, *arguments, real=getattr(owner, method), **keywords):  # noqa: B008
            calls[name_of(self).lower().removesuffix("_mi").removesuffix("_direct")] += 1
            return real(self, *arguments, **keywords)

        monkeypatch.setattr(owner, method, call)

    tables = (defines.SOLVER_MAP_CONIC, defines.SOLVER_MAP_QP, defines.SOLVER_MAP_NLP)
    for kind in {type(solver) for table in tables for solver in table.values()}:
        if "solve_via_data" in vars(kind) and kind.__name__ != "HIGHS":
            counted(kind, "solve_via_data", lambda solver: solver.name())
    counted(Highs, "run", lambda _: "highs")  # A duel runs it again without CVXPY.
    counted(OptSolver, "solve", lambda solver: solver.name)
    counted(LegacySolverWrapper, "solve", lambda solver: solver.name)
    counted(PyomoCyIpoptSolver, "solve", lambda _: "ipopt")

    def note(frame, event, _):
        functions.add(f"{frame.f_globals.get('__name__')}:{frame.f_code.co_name}")

    def run(job):
        tracer = sys.gettrace()
        sys.settrace(note)
        try:
            result = job()
        finally:
            sys.settrace(tracer)
        ran = {name for name, own in DIRECT.items() if any(x.endswith(own) for x in functions)}
        return result, calls, ran

    return run


def constrained_nash():
    model = eh.nash_model(SMALL)
    model.add(model.row("Ryu") <= 0.2)
    return model.solve()


def own_objective():
    model = eh.balance_model(SMALL)
    model.minimize(model.imbalance + model.levels[0] ** 2)
    return model.solve("scs")


JOBS = {
    "balance": ("clarabel", lambda: eh.balance(SMALL)),
    "by newton": ("newton", lambda: eh.balance(SMALL, solver="newton")),
    "by scipy": ("scipy", lambda: eh.balance(SMALL, limits=BOUNDS, solver="scipy")),
    "by sinkhorn": ("sinkhorn", lambda: eh.balance(UNITS, solver="sinkhorn")),
    "in pyomo": ("ipopt", lambda: eh.balance(SMALL, modeler="pyomo")),
    "by cbc": ("cbc", lambda: eh.balance(SMALL, "additive", limits=BOUNDS, solver="cbc")),
    "many starts": ("ipopt", lambda: eh.balance(SMALL, limits=BOUNDS, objective="worst-case")),
    "costs": ("scs", lambda: eh.balance(UNITS, "hazard", limits=[eh.Lock("Spear")], solver="scs")),
    "own objective": ("scs", own_objective),
    "steps": ("search", lambda: eh.balance(SMALL, limits=STEPS)),
    "raw steps": ("scip", lambda: eh.balance(SMALL, limits=STEPS, solver="scip", refine=False)),
    "few changes": ("search", lambda: eh.balance(SMALL, limits=[eh.MaxChanges(1)])),
    "nash": ("highs", lambda: eh.nash(SMALL)),
    "exact nash": ("simplex", lambda: eh.nash(SMALL, solver="simplex")),
    "all equilibria": ("highs+clarabel", lambda: eh.nash(RPS, ranges=True, maxent=True)),
    "constrained": ("highs", constrained_nash),
    "duel": ("highs", lambda: eh.solve_duel(FIGHT, (3, 3))),
    "duel in pyomo": ("glpk", lambda: eh.solve_duel(FIGHT, (2, 2), solver="glpk", modeler="pyomo")),
    "large duel": ("simplex", lambda: eh.solve_duel(FIGHT, (13, 13))),
    "roster": ("search", lambda: eh.balance_roster(ROSTER, duel_solver="highs", jobs=1)),
    "raw roster": ("cbc", lambda: eh.balance_roster(ROSTER, solver="cbc", refine=False, jobs=1)),
    "uncertainty": ("newton+simplex", lambda: eh.uncertainty(COUNTED, samples=3)),
}


@pytest.mark.parametrize(("finder", "job"), JOBS.values(), ids=JOBS)
def test_stages_are_the_calls_that_were_made(finder, job, watch):
    result, calls, direct = watch(job)
    declared = Counter()
    for stage in result.stages:
        declared[stage.solver] += stage.calls * (stage.model is not None)
    assert +declared == calls
    assert {stage.solver for stage in result.stages if stage.model is None} <= direct
    assert result.solver == finder
    assert set(finder.split("+")) <= {stage.solver for stage in result.stages}


def test_stages_come_in_order_with_their_models():
    found, refined = eh.balance(SMALL).to_dict()["stages"]
    assert (found["solver"], found["model"], found["status"]) == (
        "clarabel",
        "potential",
        "optimal",
    )
    assert (refined["solver"], refined["model"], refined["status"]) == ("newton", None, "finished")
    assert min(found["seconds"], refined["seconds"]) > 0


@pytest.mark.parametrize("objective", ["least-squares", "worst-case"])
@pytest.mark.parametrize("modeler", ["cvxpy", "pyomo"])
def test_a_solver_that_takes_no_step_balances_nothing(objective, modeler, watch):
    question = {"limits": [eh.Lock("Ryu")], "objective": objective, "modeler": modeler}
    idle = {"solver": "ipopt", "options": {"max_iter": 0}}
    raw, _, direct = watch(lambda: eh.balance(SSF2T, "logistic", **question, **idle, refine=False))
    assert (raw.status, raw.solver) == ("inaccurate", "ipopt")
    assert ([stage.solver for stage in raw.stages], direct) == (["ipopt"], set())
    with pytest.raises(eh.SolverError, match="only from where Newton's method had found them"):
        eh.balance(SSF2T, "logistic", **question, **idle)


def test_a_study_lists_what_ran():
    result = eh.compare("ssf2t", solvers=["newton", "ipopt", "highs"], seeds=2)
    stages = [(stage.solver, stage.model, stage.calls) for stage in result.stages]
    assert stages == [("newton", None, 2), ("ipopt", "potential", 2)]


@pytest.mark.parametrize("is_limited", [False, True])
@pytest.mark.parametrize("handicap", ["multiplicative", "additive"])
@pytest.mark.parametrize("spread", [0.5, 0.002])
def test_a_method_that_returns_its_start_balances_nothing(handicap, is_limited, spread):
    """Our first guess is within 1e-3 of balance here, and exact for additive handicaps."""
    eh.register_solver("idle", method=lambda given: given.start, limited_method=lambda p: p.start)
    chart = 1 + np.random.default_rng(0).uniform(-spread, spread, (100, 100))
    limits = eh.Bounds(high=9) if is_limited else None
    with pytest.raises(eh.SolverError, match="^idle (did not|stopped far|barely moved)"):
        eh.balance(chart, handicap, solver="idle", limits=limits)
    raw = eh.balance(chart, handicap, solver="idle", limits=limits, refine=False)
    assert raw.status == "inaccurate"


def test_a_method_that_works_keeps_its_credit_where_our_guess_is_exact():
    starts = []

    def gauss_newton(given):
        starts.append(abs(given.residuals(given.start)).max())
        step = np.linalg.lstsq(given.jacobian(given.start), given.residuals(given.start))[0]
        return given.start - step

    eh.register_solver("own", method=gauss_newton)
    result = eh.balance(SSF2T, "additive", solver="own")
    assert (result.status, result.solver, starts[-1] > 0.01) == ("balanced", "own", True)
