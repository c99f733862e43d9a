"""Run every cell of the manual's table of models, solvers and languages."""

from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from ranked import PLAYERS, Season

import evenhand as eh

PAGE = Path(__file__).resolve().parents[2] / "docs" / "explanation" / "models.md"
SECTION = PAGE.read_text(encoding="utf-8").split("## Which solver takes which")[1].split("##")[0]
HEAD, _, *BODY = (
    [cell.strip() for cell in line.split("|")[1:-1]]
    for line in SECTION.splitlines()
    if line.startswith("|")
)
LANGUAGES = {"both": ["cvxpy", "pyomo"], "CVXPY": ["cvxpy"], "Pyomo": ["pyomo"], "no": []}

PENNIES = [[3, -1], [-2, 1]]
TWO_SCISSORS = [[0, -1, 1, 1], [1, 0, -1, -1], [-1, 1, 0, 0], [-1, 1, 0, 0]]
RATES = eh.Game([[0.5, 0.7, 0.4], [0.3, 0.5, 0.65], [0.6, 0.35, 0.5]])
STRENGTHS = eh.Game([[1, 2, 1 / 3], [1 / 2, 1, 1.5], [3, 1 / 1.5, 1]])
ROSTER = eh.Roster(
    {"A": (2, 1, 3), "B": (3, 1, 3)}, {("A", "B"): {("hit", "hit"): [(0.4, 0, 1), (0.6, 1, 0)]}}
)


def balanced(objective, limits=()):
    def job(handicap, **how):
        game = STRENGTHS if handicap in ("hazard", "lanchester") else RATES
        return eh.balance(game, handicap, objective=objective, limits=limits, **how)

    return job


def in_steps(handicap, **how):
    limits = [eh.Step(0.1), eh.Bounds(-0.1, 0.1)]
    return balanced("worst-case", limits)(handicap, refine=False, **how)


def edited(levels):
    def job(_, **how):
        result = eh.edit(PENNIES, None if levels is None else 1, levels, **how)
        assert result.optimal
        return SimpleNamespace(**vars(result) | {"residual": result.cost})

    return job


def at_equal_skill(_, time_limit, **how):
    result = eh.read(Season.made_up(0, 2, 4).log(30), **PLAYERS, **how)
    cell = result.payoffs[0, 1].round(3)  # The fit is certified to a small part of its error.
    return SimpleNamespace(solver=result.solver, stages=result.stages, value=cell)


# Each model's name in `stages`, and a job that needs it.
JOBS = {
    "Nash LP": ("nash", lambda _, **how: eh.nash(PENNIES, **how)),
    "Constrained Nash LP": (
        "constrained-nash",
        lambda _, **how: eh.nash(RATES, rates={"row:S1": (0, 0.2)}, **how),
    ),
    "Teams": ("constrained-nash", lambda _, **how: eh.nash(RATES, team=2, **how)),
    "Teams within a budget": (
        "best-team",
        lambda _, **how: eh.nash(RATES, team=2, costs=[3, 2, 1], points=4, **how),
    ),
    "Duel": ("nash", lambda _, **how: eh.solve_duel(eh.example("street-fight"), (2, 1), **how)),
    "Range LP": ("range", lambda _, **how: eh.nash(TWO_SCISSORS, ranges=True, **how)),
    "Maximum entropy": ("entropy", lambda _, **how: eh.nash(TWO_SCISSORS, maxent=True, **how)),
    "Potential": ("potential", balanced("potential")),
    "Least squares": ("least-squares", balanced("least-squares")),
    "Worst case": ("worst-case", balanced("worst-case")),
    "Play range": (
        "play-range",
        lambda handicap, **how: eh.balance(RATES, handicap, play_range=(0.32, 0.35), **how),
    ),
    "Integer": ("integer", in_steps),
    "Cell edits": ("edit", edited(None)),
    "Cell edits with levels": ("edit-levels", edited([-2, -1, 1, 3])),
    "Equal skill": ("equal-skill", at_equal_skill),
    "Roster": (
        "integer",
        lambda _, **how: eh.balance_roster(
            ROSTER, objective="worst-case", refine=False, jobs=1, **how
        ),
    ),
}
ROWS = {
    (model, handicap): dict(zip(HEAD[2:], cells, strict=True))
    for model, handicaps, *cells in BODY
    for handicap in handicaps.split(", ")
}


def test_every_model_has_a_row():
    assert {model for model, _ in ROWS} == set(JOBS)


@pytest.mark.parametrize(("model", "handicap"), ROWS)
def test_row(model, handicap):
    name, job = JOBS[model]
    taken, answers = {solver: [] for solver in HEAD[2:]}, []
    for solver in taken:
        for modeler in LANGUAGES["both"]:
            try:
                result = job(handicap, solver=solver, modeler=modeler, time_limit=30)
            except eh.SolverError:
                continue
            assert result.solver == solver
            assert getattr(result, "modeler", modeler) == modeler
            assert (solver, name) in [(stage.solver, stage.model) for stage in result.stages]
            taken[solver].append(modeler)
            answers.append(getattr(result, "residual" if "residual" in dir(result) else "value"))
    assert taken == {solver: LANGUAGES[cell] for solver, cell in ROWS[model, handicap].items()}
    assert np.ptp(answers) < 1e-6
