"""Limits on variables that belong to no game: a card's cost, attack and health."""

import cvxpy as cp
import numpy as np
import pytest

import evenhand as eh
from evenhand.models.limits_cvxpy import limit_constraints
from evenhand.problems.limits.base import feasible_set
from evenhand.problems.limits.knobs import Knobs
from evenhand.problems.units import Units
from evenhand.solvers.backends.stages import StageLog
from evenhand.solvers.limits.conflicts import check_consistent
from evenhand.solvers.limits.grid import Grid
from evenhand.solvers.limits.projection import projected


class Points(Units):
    name = "points"


STATS = Knobs(("cost", "attack", "health"), ("both",) * 3, Points(), noun="stat")


def test_a_declared_model_and_the_projection_meet_them():
    feasible = feasible_set(STATS, [eh.Tie("attack", "health"), eh.Lock("cost", 1), eh.Budget(4)])
    wanted, z = np.array([0.0, 3, 1]), cp.Variable(3)
    cp.Problem(cp.Minimize(cp.sum_squares(z - wanted)), limit_constraints(feasible, z)).solve()
    # The tied pair would meet at 2, but the budget leaves them 3 in all.
    assert z.value == pytest.approx([1, 1.5, 1.5], abs=1e-6)
    assert feasible.violation(projected(feasible, wanted)) < 1e-12
    assert feasible.violation(wanted) == 2


def test_steps_make_a_grid():
    feasible = feasible_set(STATS, [eh.Step(1), eh.Bounds(-1, 2), eh.NerfsOnly("cost")])
    allowed = Grid.around(feasible, np.zeros(3)).allowed
    assert [levels.tolist() for levels in allowed] == [[0, 1, 2], [-1, 0, 1, 2], [-1, 0, 1, 2]]


def test_a_conflict_is_named():
    limits = [eh.Bounds(-9, 9), eh.Order("cost", "attack"), eh.Lock("cost", 2), eh.Lock("attack")]
    words = "cost at most attack, cost locked at 2 and attack locked at 0"
    with pytest.raises(eh.NoSolutionError, match=f"can't all hold: {words}. Loosen"):
        check_consistent(feasible_set(STATS, limits), StageLog())


@pytest.mark.parametrize(
    ("limit", "words"),
    [
        (eh.Lock("cots"), "no stat called 'cots'. Did you mean 'cost'"),
        (eh.MatchupRange(0, 1), "affect no chart"),
        (eh.Elements({"cost": ["mana"]}), "not made of elements"),
    ],
)
def test_a_limit_that_does_not_apply_is_never_dropped(limit, words):
    with pytest.raises(eh.InputError, match=words):
        feasible_set(STATS, [limit])
