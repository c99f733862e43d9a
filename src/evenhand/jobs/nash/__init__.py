"""Solving a game.

function.py     `nash` and `nash_model`, which solvers/nash solves
model.py        the Nash LP, for a user to constrain
result.py       the result, and how it prints, with teams.py for its teams
view.py         its advice, tables and figures
play_rates.py   the figures of play rates, which other jobs show too
tasks.py        its tasks in studies: plain, and between teams
trial*.py       how a study poses, runs and scores them
"""

from evenhand.jobs.nash.function import nash, nash_model
from evenhand.jobs.nash.result import NashResult
from evenhand.jobs.nash.tasks import TASKS
from evenhand.jobs.statement import Data, Job, Offer, ViewType


def _view() -> ViewType:
    from evenhand.jobs.nash.view import NashView

    return NashView


JOB = Job(
    name="nash",
    summary="Find the value of a game, and what optimal players choose.",
    doing="Solving",
    functions=(nash,),
    result=NashResult,
    view=_view,
    figures=("play-rates", "chart"),
    model=nash_model,
    tasks=TASKS,
    offer=Offer("What players pick", Data.CHART, ("ranges", "maxent", "rates", "team")),
)
