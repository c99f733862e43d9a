"""The tasks by name. Each is imported only when it is asked for, since some load CVXPY."""

from pkgutil import resolve_name
from typing import cast

from evenhand.trials.runs import Run, Trial, contest
from evenhand.trials.task import Task

# Of the choices that only some tasks read, each task's own.
TASKS = {
    "balance": ("handicaps", "objectives", "limits", "start"),
    "nash": ("modelers",),
    "duel": ("modelers", "hp", "resources", "drain", "ignore"),
    "band": ("modelers", "handicaps", "limits", "start", "play_range"),
    "edit": ("modelers", "levels"),
    "teams": ("modelers", "team", "copies", "costs", "points"),
    "skill": ("modelers", "ratings", "players"),
    "tune": ("modelers", "limits"),
}
PLANTED_TASKS = ("balance", "nash", "duel")  # Those to which a family knows the answer.
_CLASSES = {
    "balance": "balance.trial:Balancing",
    "balance, limited": "balance.trial_limited:LimitedBalancing",
    "balance, integer": "balance.trial_integer:IntegerBalancing",
    "nash": "nash.trial:Nash",
    "duel": "duel.trial:Dueling",
    "band": "balance.trial_band:Banding",
    "edit": "edit.trial:Editing",
    "edit, integer": "edit.trial:LevelEditing",
    "teams": "nash.trial_teams:Teams",
    "skill": "read.trial:SkillFitting",
    "tune": "tune.trial:TuningStepping",
}


def task_kind(trial: Trial | Run) -> type[Task]:
    name = _CLASSES.get(contest(trial), _CLASSES[trial.task])
    return cast(type[Task], resolve_name(f"evenhand.jobs.{name}"))
