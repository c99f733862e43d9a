"""Solving a duel.

function.py     `solve_duel`, which problems/duel poses and solvers/duel solves
moves.py        `balance_moves`, which changes damages until every move is used
options.py      the options of both
result.py       a solved duel, with moves_result.py for one with new damages
usage.py        what its moves, situations and resources are worth
simulation.py   random fights
playing.py      a fight that a person plays
view.py         its advice, tables and figures
tasks.py        its task in studies
trial.py        how a study poses, runs and scores that
"""

from evenhand.jobs.duel.function import solve_duel
from evenhand.jobs.duel.moves import balance_moves
from evenhand.jobs.duel.result import DuelResult
from evenhand.jobs.duel.tasks import TASKS
from evenhand.jobs.statement import Data, Job, Offer, ViewType


def _view() -> ViewType:
    from evenhand.jobs.duel.view import DuelView

    return DuelView


JOB = Job(
    name="duel",
    summary="Find the winning chances and the best moves in a fight with hit points.",
    doing="Solving",
    functions=(solve_duel, balance_moves),
    result=DuelResult,
    view=_view,
    figures=("wins", "moves", "flow"),
    tasks=TASKS,
    offer=Offer(
        "Solve the fight",
        Data.MOVES,
        ("hp", "col_mix", "rounds", "min_usage"),
        starts={"hp": ("6", "6")},
        omitted=("hit_chance", "table", "stage", "simulate"),
    ),
)
