"""The choices of `auto`, as docs/reference/solvers.md states them."""

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.balance.catalog import formulations
from evenhand.models.nash.specs import NASH
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import balance_limits
from evenhand.problems.errors import TimeLimitError
from evenhand.problems.examples.real_games import elo
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.solvers import auto
from evenhand.solvers.auto import Choice
from evenhand.solvers.backends import registry
from evenhand.solvers.fit.solve import FIT

BOTH = ("cvxpy", "pyomo")


def for_balance(handicap, cells, name="auto", **case):
    models = formulations(BUILT_IN[handicap]())
    case = {"asks_for_model": False} | case
    return auto.for_balance(name, models, cells, **case)


@pytest.mark.parametrize(
    ("handicap", "cells", "case", "expected"),
    [
        ("logistic", 500, {}, Choice("clarabel", "newton")),
        ("logistic", 501, {}, Choice("ipopt", "newton")),
        ("logistic", 10_000, {}, Choice("ipopt", "newton")),
        ("additive", 10_000, {}, Choice("clarabel", "newton")),
        ("hazard", 9, {}, Choice("highs", "newton")),
        ("lanchester", 9, {}, Choice("ipopt", "newton")),
        ("logistic", 10_001, {}, Choice("newton")),
        ("logistic", 10_001, {"asks_for_model": True}, Choice("ipopt", "newton")),
        ("logistic", 10_001, {"needs_model": True}, Choice("clarabel")),
    ],
)
def test_balancing(handicap, cells, case, expected):
    assert for_balance(handicap, cells, **case) == expected


@pytest.mark.parametrize(
    ("limit", "solver"), [(eh.Bounds(-0.3, 0.3), "ipopt"), (eh.Budget(3), "clarabel")]
)
def test_bounds_alone_go_to_ipopt_and_other_limits_to_clarabel(limit, solver):
    game = eh.Game(elo(24, 0.5, seed=0), out_of=1)
    result = eh.balance(game, limits=[limit], objective="potential")
    assert (result.solver, result.status) == (solver, "closest")


def test_overlapping_elements_need_no_fallback(rng):
    rows, cols = ([f"{side}{k}" for k in range(40)] for side in "rc")
    game = eh.Game(np.exp(rng.normal(size=(40, 40))), rows, cols)
    parts = eh.Elements({name: [f"e{k % 7}", f"f{k % 5}"] for k, name in enumerate(rows)})
    assert eh.balance(game, limits=[parts]).solver == "clarabel"


def test_without_ipopt_the_cones_go_to_clarabel(monkeypatch):
    assert auto.for_skill("auto", FIT, ["cvxpy"]) == Choice("ipopt")
    for kind in {type(backend) for backend in registry.find("ipopt").backends}:
        monkeypatch.setattr(
            kind, "obstacle", lambda one: "No." if "ipopt" in one.name.lower() else None
        )
    assert for_balance("logistic", 10_000) == Choice("clarabel", "newton")
    assert auto.for_skill("auto", FIT, ["cvxpy"]) == Choice("clarabel")


@pytest.mark.parametrize(
    ("handicap", "limit", "seconds", "expected"),
    [
        ("additive", eh.Step(0.25), None, "highs"),
        ("additive", eh.Step(0.25), 60, "highs"),
        ("additive", eh.Step(0.25), 1, "search"),
        ("additive", eh.MaxChanges(3), None, "search"),
        ("logistic", eh.Step(0.25), None, "search"),
    ],
)
def test_an_exact_milp_in_steps_goes_to_highs(handicap, limit, seconds, expected):
    feasible = balance_limits(build_problem(eh.example("ssf2t"), handicap), [limit])
    assert auto.for_integer("auto", BOTH, feasible, seconds).solver == expected


def test_integer_limits_go_to_the_search_unless_a_modeler_is_named():
    assert auto.for_integer("auto", BOTH).solver == "search"
    assert auto.for_integer("auto", ["pyomo"]).solver == "highs"


@pytest.mark.parametrize(
    ("limits", "objective", "seconds"),
    [
        ([eh.Step(0.25), eh.Bounds(-1, 1)], "worst-case", 0),
        ([eh.MaxChanges(3)], "least-squares", 0),
        ([eh.MaxChanges(3)], "worst-case", 1.5),
        ([eh.Step(0.25), eh.Order("Ryu", "Ken")], "least-squares", 1.5),
    ],
)
def test_the_milp_gets_time_only_where_local_moves_get_stuck(limits, objective, seconds):
    feasible = balance_limits(build_problem(eh.example("ssf2t")), limits)
    assert auto.milp_seconds("auto", feasible, objective, 60) == seconds


def test_duels():
    assert auto.for_duel("auto", BOTH, (12, 12)).solver == "highs"
    assert auto.for_duel("auto", BOTH, (12, 13)).solver == "simplex"
    assert auto.for_duel("auto", ["pyomo"], (12, 13)).solver == "highs"


def test_a_named_solver_has_no_fallback():
    choices = [
        for_balance("logistic", 10**6, "scs"),
        auto.for_integer("scs", BOTH),
        auto.for_model("scs", NASH, BOTH, "simplex"),
        auto.for_duel("scs", BOTH, (99, 99)),
    ]
    assert set(choices) == {Choice("scs")}
    with pytest.raises(eh.SolverError, match="scs failed"):
        choices[0].after(eh.SolverError("scs failed."))


def test_a_fallback_is_noted_and_gets_no_second_time_limit():
    choice = auto.for_model("auto", NASH, BOTH, "simplex")
    noted = choice.after(eh.SolverError("highs failed. Try another."))
    assert noted == Choice("simplex", notes=("Used simplex, after this: highs failed.",))
    with pytest.raises(TimeLimitError):
        choice.after(TimeLimitError("Too late."))
