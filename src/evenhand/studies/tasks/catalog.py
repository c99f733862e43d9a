"""The tasks by name."""

from evenhand.studies.runs import LimitSet
from evenhand.studies.tasks.balance import Balancing
from evenhand.studies.tasks.base import Task
from evenhand.studies.tasks.duel import Dueling
from evenhand.studies.tasks.integer import IntegerBalancing
from evenhand.studies.tasks.limited import LimitedBalancing
from evenhand.studies.tasks.nash import Nash

TASKS: dict[str, type[Task]] = {"balance": Balancing, "nash": Nash, "duel": Dueling}


def task_kind(task: str, limits: LimitSet | None) -> type[Task]:
    if limits:
        return IntegerBalancing if limits.is_integer else LimitedBalancing
    return TASKS[task]
