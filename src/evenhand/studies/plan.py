"""From problems and choices to trials. Whatever is wrong with them is found here."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.balance.build import build_problem
from evenhand.problems.duel.duel import Duel
from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.examples import planted
from evenhand.problems.examples.generated import Generated
from evenhand.problems.examples.made_up import KnownGame
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.discrete import has_costs
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.reading.options import Options
from evenhand.solvers.backends import registry
from evenhand.studies.choices import StudyChoices
from evenhand.studies.sources import Entry, Reading, entries_of, read_study
from evenhand.studies.summaries import instance
from evenhand.studies.tasks import DEFAULT_TASK, READERS, TASKS, task_class, tasks_taking
from evenhand.trials.runs import ACCURACY, Trial

USUAL = "usual"  # Among the solvers: all that take part when none is named.


def read_problems(
    problems: Any, given: Mapping[str, Any], reading: Reading | None = None
) -> list[Entry]:
    choices, entries = StudyChoices().overridden(given), []
    is_reading_used = False
    is_one = isinstance(problems, str | Mapping) or not isinstance(problems, Iterable)
    for number, item in enumerate([problems] if is_one else problems, 1):
        if isinstance(item, str | os.PathLike):
            if (path := Path(item)).suffix.lower() == ".toml":
                entries += read_study(path, given)
            else:
                entries += entries_of(str(item), choices, reading=reading)
                is_reading_used |= entries[-1].took_chart_options
            continue
        named = item if isinstance(item, Mapping) else {f"problem {number}": item}
        for name, source in named.items():
            if not isinstance(source, Game | Duel):
                raise InputError(
                    f"{name} is a {type(source).__name__}. Give a Game or a Duel, or outside a "
                    "dict the name of a file, an example or a family."
                )
            entries.append(Entry(str(name), source, choices, notes=source.notes))
    if not entries:
        raise InputError("There are no problems to compare the solvers on. Name one.")
    if reading and not is_reading_used:
        Options(**reading).refuse("No problem is a chart's file or a log", reading)
    return entries


def plan(entries: list[Entry], given: Mapping[str, Any]) -> list[Trial]:
    trials: dict[tuple[object, ...], Trial] = {}
    for entry in entries:
        try:
            own = list(_trials(entry))
        except InputError as error:
            raise InputError(f"{entry.name}: {error}") from None
        for trial in own:
            row = instance(trial.record("failed"))
            way = (trial.task, trial.accuracy, trial.solver, trial.objective, trial.modeler)
            if trials.setdefault((*row, *way), trial) != trial:
                raise InputError(
                    f"{trial.problem} is in the study twice. Leave one out, or give each a name "
                    "of its own in a study file."
                )
    _check_all_is_used(list(trials.values()), given)
    return list(trials.values())


def _trials(entry: Entry) -> Iterator[Trial]:
    choices, source = entry.choices, entry.source
    if isinstance(source, Generated):  # The first seed's is checked here. Workers draw their own.
        entry = replace(entry, source=source.draw(choices.seeds[0]))
    for posed in posed_trials(entry):
        contenders = list(_contenders(posed, choices))
        accuracies = choices.accuracies if TASKS[posed.task].has_certificate else [ACCURACY]
        for accuracy, seed, trial in product(accuracies, choices.seeds, contenders):
            yield replace(trial, source=source, accuracy=accuracy, seed=seed)


def posed_trials(entry: Entry) -> Iterator[Trial]:
    """Yield a checked trial for each task and handicap function, with no solver chosen yet."""
    for task in _tasks_of(entry):
        for function in _handicaps_of(entry) if "handicaps" in TASKS[task].choices else [None]:
            yield _posed(entry, task, function)


@np.errstate(all="ignore")
def _posed(entry: Entry, task: str, function: HandicapFunction | None) -> Trial:
    choices, taken = entry.choices, TASKS[task].choices
    trial = Trial(
        problem=entry.name,
        source=entry.source,
        task=task,
        handicap=function.name if function else None,
        custom=function if isinstance(function, Custom) else None,
        seed=choices.seeds[0],
        time_limit=choices.time_limit,
        limits=choices.limits if "limits" in taken else None,
        accuracy=choices.accuracies[0],
        start=choices.start if "start" in taken else None,
        arguments=choices.values_of(TASKS[task].arguments),
    )
    with suppress(NoSolutionError):  # Its runs say so.
        return task_class(trial).checked(trial)
    return trial


def _tasks_of(entry: Entry) -> list[str]:
    """Return the tasks that take the problem. Only for a chart or a family is there a choice."""
    source, asked = entry.source, list(entry.choices.tasks or [DEFAULT_TASK])
    if not isinstance(source, Game | Family):
        return [name for name, spec in TASKS.items() if isinstance(source, spec.source)]
    for task in asked:
        if TASKS[task].source is KnownGame or (task in READERS and not READERS[task].recognizes):
            raise InputError(f"It is a chart, which the task {task} does not take. Leave one out.")
    if isinstance(source, Family):
        return asked
    if not (tasks := [task for task in asked if TASKS[task].source is Game]):
        raise InputError(
            f"A chart is no {asked[0]}. Add a task such as {DEFAULT_TASK}, or leave the chart out."
        )
    return tasks


def _handicaps_of(entry: Entry) -> list[HandicapFunction]:
    source, given, limits = entry.source, entry.choices.handicaps, entry.choices.limits
    functions = [BUILT_IN[one]() if isinstance(one, str) else one for one in given]
    if isinstance(source, Game):
        sets_prices = bool(limits and has_costs(limits.limits))
        asked: Sequence[HandicapFunction | None] = [*functions] or [None]
        with np.errstate(all="ignore"):  # Building a problem also checks that the function suits.
            built = [build_problem(source, x, sets_prices=sets_prices) for x in asked]
        return functions or [BUILT_IN[built[0].function.name]()]
    assert isinstance(source, Family)
    if others := [one.name for one in functions if one.name not in planted.HANDICAPS]:
        raise InputError(
            f"A family has no planted {listing(others)} handicaps. Choose "
            f"{listing(planted.HANDICAPS, last='or')}."
        )
    return functions or [BUILT_IN[planted.HANDICAPS[0]]()]


def _contenders(posed: Trial, choices: StudyChoices) -> Iterator[Trial]:
    """Yield each named solver with each formulation, and the usual ones with those they suit."""
    kind = task_class(posed)
    usual = {solver.name: solver for solver in kind.solvers()}
    shared = kind.shared_objective(posed)
    if "objectives" in TASKS[posed.task].choices:
        objectives = choices.objectives or ([shared] if shared else [])
        models = [replace(posed, objective=objective) for objective in objectives]
    else:
        models = [replace(posed, modeler=modeler) for modeler in choices.modelers]
    asked = choices.solvers or (USUAL,)
    for name in dict.fromkeys(x for one in asked for x in (usual if one == USUAL else [one])):
        is_direct = name in usual and not usual[name].backends
        for trial in models if models and (shared or not is_direct) else [posed]:
            if name in asked or kind.suits(usual[name], trial):
                options = choices.options.get(name, {})
                yield replace(trial, solver=name, added=registry.added(name), options=options)


def check_needs(tasks: set[str], given: Mapping[str, Any]) -> None:
    """Refuse a choice or an argument that none of these tasks would use."""
    for key in given:
        needed = tasks_taking(key)
        if needed and tasks.isdisjoint(needed):
            raise InputError(
                f"{option(key)} is for the task {listing(needed, last='or')}, which no problem "
                f"here has. Leave it out, or add the task with {option('tasks')}."
            )


def _check_all_is_used(trials: list[Trial], given: Mapping[str, Any]) -> None:
    if not trials:
        raise InputError("No solver suits these choices. Name the solvers, to see why of each.")
    tasks, solvers = {trial.task for trial in trials}, {trial.solver for trial in trials}
    asked = StudyChoices().overridden(given)
    if idle := [task for task in asked.tasks if task not in tasks]:
        raise InputError(f"No problem here has the task {listing(idle, last='or')}. Leave it out.")
    check_needs(tasks, given)
    if idle := [solver for solver in asked.options if solver not in solvers]:
        raise InputError(
            f"There are options for {listing(idle)}, but the solvers are "
            f"{listing(sorted(solvers))}. Correct the name, or leave them out."
        )
