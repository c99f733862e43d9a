"""Editing's task in a study."""

from typing import Any

from evenhand.problems.numeric import to_amount
from evenhand.trials.runs import Trial
from evenhand.trials.spec import Argument, TaskSpec, distinct
from evenhand.trials.task import Task


def _editing(trial: Trial) -> type[Task]:
    from evenhand.jobs.edit.trial import Editing, LevelEditing

    return LevelEditing if trial.is_integer else Editing


def _levels(given: Any) -> list[float]:
    return sorted(distinct(given, "level", lambda level: to_amount(level, "A level", None)))


_LEVELS = Argument(_levels, label=lambda levels: "to " + ",".join(f"{x:g}" for x in levels))
TASKS = (TaskSpec(name="edit", task_class=_editing, arguments={"levels": _LEVELS}),)
