"""Tuning a game's own stats.

function.py   `tune`, which problems/tune poses and solvers/tune solves
options.py    how its options are given as text
findings.py   from a finished run to its result
result.py     the patch, and how it prints
history.py    `tune` from past patches, in place of a simulator
prediction.py its result
view.py       its advice, tables and figures
tasks.py      one tuning step, as a task in studies
trial.py      how a study poses, runs and scores that
"""

from evenhand.jobs.statement import Data, Job, Offer, ViewType
from evenhand.jobs.tune.function import tune
from evenhand.jobs.tune.history import tune_from_history
from evenhand.jobs.tune.result import TuneResult
from evenhand.jobs.tune.tasks import TASKS


def _view() -> ViewType:
    from evenhand.jobs.tune.view import TuneView

    return TuneView


JOB = Job(
    name="tune",
    summary="Patch a game's own stats, from a simulator or past patches. Limits are in stats.",
    doing="Tuning",
    functions=(tune, tune_from_history),
    result=TuneResult,
    view=_view,
    figures=("win-rates", "changes", "charts"),
    tasks=TASKS,
    offer=Offer(
        "Tune the stats",
        Data.STATS,
        ("formula", "history", "vary", "within", "games", "lock", "max_changes"),
        starts={"formula": ("lanchester",)},
        table="The patched sheet",
        alternatives=("formula", "roster", "history"),
    ),
)
