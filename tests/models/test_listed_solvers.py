"""`evenhand solvers` promises only what runs, and leaves out only what is refused."""

import numpy as np
import pytest

import evenhand as eh
from evenhand.problems.handicaps.built_in import BUILT_IN

RATES = [[0.5, 0.7], [0.3, 0.5]]
STRENGTHS = [[1, 2], [0.5, 1]]


def runs(solver, job):
    how = {"solver": solver, "time_limit": 30}
    if job == "nash":
        result = eh.nash([[3, -1], [-2, 1]], **how)
        assert result.value == pytest.approx(1 / 7)
    elif job == "duel":
        result = eh.solve_duel(eh.example("street-fight"), (2, 2), **how)
        assert result.value == pytest.approx(0.5)
    else:
        handicap = eh.OneParameter(lambda a, d: a + np.tanh(d)) if job == "custom" else job
        chart = STRENGTHS if job in ("hazard", "lanchester") else RATES
        result = eh.balance(eh.Game(chart), handicap, **how)
        assert result.status == "balanced"
    return result.solver == solver


@pytest.mark.parametrize("job", ["nash", "duel", *BUILT_IN, "custom"])
def test_the_solvers_that_are_listed_for_a_job_are_those_that_run_it(job):
    for solver in eh.list_solvers():
        if job in solver.solves:
            assert runs(solver.name, job), solver.name
        else:
            with pytest.raises(eh.SolverError, match="can't solve|is not installed"):
                runs(solver.name, job)


@pytest.mark.parametrize("more", [{}, {"play_range": (0.1, 0.5)}, {"limits": [eh.Bounds(0.5, 2)]}])
def test_scip_is_refused_lanchester_with_the_names_of_solvers_that_take_it(more):
    with pytest.raises(eh.SolverError, match="scip can't solve .* can do this: ipopt"):
        eh.balance(eh.example("hazard-units"), "lanchester", solver="scip", **more)
