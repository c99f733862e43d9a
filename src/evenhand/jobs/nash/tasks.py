"""The equilibrium's tasks in a study."""

from collections.abc import Iterable, Mapping
from typing import Any

from evenhand.jobs.nash.trial import PLANTING, Nash
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import to_number, to_positive, whole_number
from evenhand.trials.runs import Trial
from evenhand.trials.spec import Argument, TaskSpec
from evenhand.trials.task import Task


def _teams(_: Trial) -> type[Task]:
    from evenhand.jobs.nash.trial_teams import Teams

    return Teams


def _costs(given: Any) -> dict[str, float] | list[float]:
    if isinstance(given, Mapping):
        return {str(name): to_number(cost, f"The cost of {name}") for name, cost in given.items()}
    if isinstance(given, str) or not isinstance(given, Iterable):
        raise InputError(
            f"The costs are {given!r}. Give the numbers themselves, as a list or by name."
        )
    return [to_number(cost, "A cost") for cost in given]


TASKS = (
    TaskSpec(name="nash", task_class=lambda _: Nash, planting=PLANTING),
    TaskSpec(
        name="teams",
        task_class=_teams,
        arguments={
            "team": Argument(
                lambda given: whole_number(given, "The size of a team", least=1),
                label="of {}".format,
                help="The size of a team. Default: 3.",
            ),
            "copies": Argument(
                lambda given: whole_number(given, "The limit on copies", least=1), "x{}".format
            ),
            "costs": Argument(_costs, label=lambda _: ""),
            "points": Argument(
                lambda given: to_positive(given, "The budget of points"),
                label="within {:g} points".format,
            ),
        },
    ),
)
