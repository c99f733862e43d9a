"""Changing single matchups.

function.py   `edit` and `edit_model`, which problems/edit poses
model.py      the open model, and the call of solvers/edit
result.py     the changed cells, and how they print
view.py       their advice, table and figure
tasks.py      its task in studies
trial.py      how a study poses, runs and scores that
"""

from evenhand.jobs.edit.function import edit, edit_model
from evenhand.jobs.edit.result import EditResult
from evenhand.jobs.edit.tasks import TASKS
from evenhand.jobs.statement import Data, Job, Offer, ViewType


def _view() -> ViewType:
    from evenhand.jobs.edit.view import EditView

    return EditView


JOB = Job(
    name="edit",
    summary="Change matchups as little as possible, to make every strategy worth playing.",
    doing="Editing",
    functions=(edit,),
    result=EditResult,
    view=_view,
    figures=("charts",),
    model=edit_model,
    tasks=TASKS,
    offer=Offer(
        "Change matchups",
        Data.CHART,
        ("levels", "bounds", "keep", "keep_immunities"),
        table="The patched chart",
    ),
)
