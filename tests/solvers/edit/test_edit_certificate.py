"""Each check of the edit certificate, on a chart that fails that check alone."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.edit.program import EditProgram
from evenhand.solvers.edit.certificate import certify, lower_bound, violated

PENNIES = np.array([[1.0, -1], [-1, 1]])
CYCLE = np.array([[0.0, 1, -1], [-1, 0, 1], [1, -1, 0]])
FIRST_TWO_ROWS = {"row_weights": [1, 1, 0]}


def posed(chart, **rules):
    return eh.edit_model(chart, **rules)._problem


def with_row(payoff):
    return np.vstack([PENNIES, [payoff, payoff]])


@pytest.mark.parametrize(
    ("check", "chart", "rules", "edited"),
    [
        ("played", PENNIES, {}, [[1, 0], [-1, 0]]),  # The columns are even, and the rows are not.
        ("played", PENNIES, {}, [[1, -1], [0, 0]]),
        ("played", PENNIES, {"value": 1}, PENNIES),
        ("unplayed", with_row(0), FIRST_TWO_ROWS, with_row(0.1)),
        ("unplayed", with_row(0).T, {"col_weights": [1, 1, 0]}, with_row(-0.1).T),
        ("unplayed", with_row(0), {**FIRST_TWO_ROWS, "margin": 0.5}, with_row(-0.4)),
        ("lower bound", PENNIES, {"bounds": (-1.5, None)}, 2 * PENNIES),
        ("upper bound", PENNIES, {"bounds": (None, 1.5)}, 2 * PENNIES),
        ("lower bound", PENNIES, {"keep": [("S1", "S1")]}, PENNIES / 2),
        ("upper bound", PENNIES, {"keep": [("S1", "S1")]}, 2 * PENNIES),
        ("symmetry", CYCLE, {"row_weights": [1, 0, 0]}, [[0, 1, 1], [-1, 0, 1], [-2, -1, 0]]),
        ("levels", PENNIES, {"levels": [-1, 1]}, 2 * PENNIES),
    ],
)
def test_a_chart_that_violates_one_constraint_does_not_hold(check, chart, rules, edited):
    problem, edited = posed(chart, **rules), np.array(edited, float)
    found = certify(problem, edited)
    assert (violated(problem, edited), found.holds, found.unique) == ([check], False, False)


def test_a_chart_that_is_not_a_number_does_not_hold():
    assert not certify(posed(PENNIES), np.full((2, 2), np.nan)).holds


@pytest.mark.parametrize(
    ("chart", "rules", "unique"),
    [
        (with_row(-0.1), FIRST_TWO_ROWS, True),
        (with_row(0), FIRST_TWO_ROWS, False),  # The third row is as good.
        (np.array([[1.0, -1], [-2, 2], [1, -1]]), {}, False),  # More rows are played than columns.
        (np.zeros((2, 2)), {"symmetric": False}, False),  # Any mix will do.
    ],
)
def test_uniqueness(chart, rules, unique):
    found = certify(posed(chart, **rules), chart)
    assert (found.holds, found.unique) == (True, unique)


@pytest.mark.parametrize(
    ("chart", "rules", "cost", "multipliers"),
    [
        ([[3, -1], [-1, 1]], {}, 2, [1, -1, -1, 1]),  # The first cell falls by 2.
        ([[3, -1], [-1, 1]], {"value": 1}, 2, [0, -2, 0, 0]),  # The last cell rises by 2.
        (with_row(0), {**FIRST_TWO_ROWS, "margin": 0.5}, 1, [-1, -1, 2, 0, 0]),
        (with_row(-1), FIRST_TWO_ROWS, 0, [0, 0, 0, 0, 0]),
        ([[0, 3], [-3, 0]], {}, 6, [1, -1, 1, -1]),
    ],
)
def test_no_multipliers_prove_more_than_the_least_cost(chart, rules, cost, multipliers, rng):
    program = EditProgram.of(posed(chart, **rules))
    assert lower_bound(program, np.array(multipliers, float), cost) == pytest.approx(cost)
    for size in np.geomspace(0.01, 10, 300):
        wrong = multipliers + size * rng.normal(size=len(multipliers))
        assert lower_bound(program, wrong, cost + 0.01) <= cost + 1e-9


def test_the_bound_allows_for_a_change_of_the_value():
    """To keep today's value of 1 would cost 8, as these multipliers prove. At 0 it costs 4."""
    problem = posed([[0, 0], [0, 4]], prices=[("*", "*", 3), ("S2", "S2", 1)])
    program, multipliers = EditProgram.of(problem), np.array([-6.0, 2, 0, 0])
    assert lower_bound(replace(program, value=1), multipliers, 8) == pytest.approx(8)
    assert lower_bound(program, multipliers, 8) <= 4


def test_the_bound_uses_the_cells_bounds():
    """The row must rise by 4 in all, and only 1 of that can come from its cheap cell."""
    problem = posed([[0, 0]], value=2, col_weights=[1, 1], prices={("R1", "C2"): 3})
    program = replace(EditProgram.of(problem), high=np.array([[1, np.inf]]))
    assert lower_bound(program, np.array([-6.0, 0, 0]), 10) == pytest.approx(1 + 3 * 3)
