"""Reading a file.

function.py   `read`, on top of the package reading/
result.py     the chart and the notes on it, and how they print
view.py       their table and figure
tasks.py      the fit at equal skill, as a task in studies
trial.py      how a study poses, runs and scores that
"""

from evenhand.jobs.read.function import read
from evenhand.jobs.read.result import ReadResult
from evenhand.jobs.read.tasks import TASKS
from evenhand.jobs.statement import Job, ViewType


def _view() -> ViewType:
    from evenhand.jobs.read.view import ReadView

    return ReadView


JOB = Job(
    name="read",
    summary="Show how a file is understood, and the chart that it gives.",
    doing="Reading",
    functions=(read,),
    result=ReadResult,
    view=_view,
    figures=("chart",),
    tasks=TASKS,
)
