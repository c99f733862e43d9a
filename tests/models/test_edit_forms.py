"""The compact forms of the edit model have the optima of the plain one."""

from dataclasses import replace

import numpy as np
import pytest

import evenhand as eh
from evenhand.models.edit.compact import CompactEdit, CompactGentlestEdit
from evenhand.models.edit.least_edit import LeastEdit
from evenhand.models.edit.program import EditProgram
from evenhand.solvers.edit.certificate import violated

RULES = {
    "none": {},
    "prices and kept cells": {"prices": {("S1", "*"): 2.5}, "keep": [("S2", "S3")]},
    "bounds that force changes": {"bounds": (3, 7), "cell_bounds": {("S1", "S2"): (6, 7)}},
    "a margin": {"row_weights": [3, 1, 2, 0], "col_weights": [3, 1, 2, 0], "margin": 0.5},
    "a value": {"value": 5},
}
every_rule = pytest.mark.parametrize("rules", RULES.values(), ids=RULES)
either_kind = pytest.mark.parametrize("symmetric", [True, False])


def posed(rng, symmetric, **rules):
    cells = rng.integers(-4, 5, (4, 4))
    cells = np.triu(cells, 1) - np.triu(cells, 1).T if symmetric else cells
    return eh.edit_model(5 + cells, symmetric=symmetric, **rules)._problem


def optimum(model):
    model.native.solve(solver="HIGHS")
    return model.changes()


@every_rule
@either_kind
def test_the_cost_and_the_largest_change(rng, symmetric, rules):
    problem = posed(rng, symmetric, **rules)
    program = EditProgram.of(problem)
    plain, compact = optimum(LeastEdit(program)), optimum(CompactEdit(program))
    assert program.cost(compact) == pytest.approx(program.cost(plain))

    gentlest = replace(program, minimizes_largest=True, cutoff=program.cost(plain) + 1e-9)
    largest = np.abs(optimum(LeastEdit(gentlest))).max()
    found = optimum(CompactGentlestEdit(gentlest, np.abs(compact).max()))
    assert (np.abs(found).max(), program.cost(found)) == pytest.approx((largest, gentlest.cutoff))
    assert not any(violated(problem, program.A + changes) for changes in (plain, compact, found))

    # A whole call also narrows the bounds to the optimal face first.
    result = eh.edit(problem.game, symmetric=symmetric, **{"bounds": (None, None), **rules})
    assert np.abs(result.payoffs - program.A).max() == pytest.approx(largest)


@every_rule
@either_kind
def test_the_cost_with_levels(rng, symmetric, rules):
    program = EditProgram.of(posed(rng, symmetric, levels=range(1, 10), **rules))
    for variant in (replace(program, is_relaxed=True), program):
        plain, compact = (form(variant).native.solve("HIGHS") for form in (LeastEdit, CompactEdit))
        assert compact == pytest.approx(plain)
