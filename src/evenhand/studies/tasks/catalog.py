"""The tasks by name. Each is imported only when it is asked for, since some load CVXPY."""

from pkgutil import resolve_name
from typing import cast

from evenhand.studies.runs import Run, Trial, contest
from evenhand.studies.tasks.base import Task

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
    "balance": "balance:Balancing",
    "balance, limited": "limited:LimitedBalancing",
    "balance, integer": "integer:IntegerBalancing",
    "nash": "nash:Nash",
    "duel": "duel:Dueling",
    "band": "band:Banding",
    "edit": "edit:Editing",
    "edit, integer": "edit:LevelEditing",
    "teams": "teams:Teams",
    "skill": "skill:SkillFitting",
    "tune": "tune:TuningStepping",
}


def task_kind(trial: Trial | Run) -> type[Task]:
    name = _CLASSES.get(contest(trial), _CLASSES[trial.task])
    return cast(type[Task], resolve_name(f"evenhand.studies.tasks.{name}"))
