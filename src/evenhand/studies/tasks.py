"""The jobs' tasks by name, and what follows from their statements."""

from dataclasses import replace
from typing import Any

from evenhand.jobs import JOBS
from evenhand.jobs.statement import Job, Option
from evenhand.trials.runs import Run, Trial
from evenhand.trials.spec import Argument, TaskSpec
from evenhand.trials.task import Task

_JOB_OF: dict[str, Job] = {spec.name: job for job in JOBS for spec in job.tasks}
_SPECS: list[TaskSpec] = [spec for job in JOBS for spec in job.tasks]
# Those with planted answers are listed first.
TASKS = {spec.name: spec for spec in sorted(_SPECS, key=lambda spec: spec.planting is None)}
DEFAULT_TASK = next(iter(TASKS))
PLANTINGS = {name: spec.planting for name, spec in TASKS.items() if spec.planting}
READERS = {name: spec.reader for name, spec in TASKS.items() if spec.reader}


def task_arguments() -> dict[str, Argument]:
    return {key: one for spec in TASKS.values() for key, one in spec.all_arguments.items()}


def task_options() -> dict[str, Option]:
    """Return the jobs' own options for the tasks' arguments, with help that suits a study."""
    options = {}
    for name, spec in TASKS.items():
        for key, argument in spec.all_arguments.items():
            own = _JOB_OF[name].options[key]
            text = argument.help or own.help
            help = f"For {name}: {text[0].lower()}{text[1:]}"
            options[key] = replace(own, help=help, is_required=False)
    return options


def task_class(trial: Trial) -> type[Task]:
    return TASKS[trial.task].task_class(trial)


def tasks_taking(key: str) -> list[str]:
    """Return the tasks that list this among their choices or arguments."""
    return [name for name, x in TASKS.items() if key in x.choices or key in x.all_arguments]


def contest(run: Run) -> str:
    """Name the kind of problem, by which runs are ranked. Each kind suits other solvers."""
    arguments = TASKS[run.task].arguments
    words = [run.task, *(key for key in run.arguments if arguments[key].ranks_apart)]
    if run.is_integer or run.limits:
        words.append("integer" if run.is_integer else "limited")
    if run.start == "warm":
        words.append("warm")
    return ", ".join(words)


def task_label(run: Run) -> str:
    """Say what was solved, apart from the problem, as in "teams of 2 within 4 points"."""
    spec = TASKS[run.task]
    words = [run.handicap, spec.name if spec.label is None else spec.label]
    given: dict[str, Any] = {**run.arguments, "hp": run.hp}
    for key, argument in spec.arguments.items():
        if (value := given.get(key)) is not None:
            words.append(argument.label(value) if argument.label else f"{key} {value}")
    if run.limits:  # Then the objective is part of the problem.
        words += [run.objective, f"within {run.limits}"]
    if run.start == "warm":
        words.append("from a warm start")
    return " ".join(filter(None, words))
