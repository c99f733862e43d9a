"""From problems and choices to trials. Whatever is wrong with them is found here."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.models.balance.catalog import formulations
from evenhand.problems.balance.build import build_problem
from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.fight import Fight, check_states
from evenhand.problems.errors import InputError, NoSolutionError
from evenhand.problems.examples import planted
from evenhand.problems.examples.planted import Family
from evenhand.problems.game import Game
from evenhand.problems.handicaps.base import HandicapFunction
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import Custom
from evenhand.problems.limits.discrete import has_costs
from evenhand.problems.messages import listing
from evenhand.problems.options import option
from evenhand.problems.tune.stats import StatSheet
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.reading.options import Options
from evenhand.solvers.backends import registry
from evenhand.studies.choices import Choices
from evenhand.studies.files import read_study
from evenhand.studies.sources import Entry, Reading, entries_of
from evenhand.studies.summaries import instance
from evenhand.studies.tasks import TASKS, task_kind
from evenhand.trials.runs import Trial

USUAL = "usual"  # Among the solvers: all that take part when none is named.


def read_problems(
    problems: Any, given: Mapping[str, Any], reading: Reading | None = None
) -> list[Entry]:
    choices, entries = Choices().overridden(given), []
    is_read = False
    is_one = isinstance(problems, str | Mapping) or not isinstance(problems, Iterable)
    for number, item in enumerate([problems] if is_one else problems, 1):
        if isinstance(item, str | os.PathLike):
            if (path := Path(item)).suffix.lower() == ".toml":
                entries += read_study(path, given)
            else:
                entries += entries_of(str(item), choices, reading=reading)
                is_file = entries[-1].files or item == "-"
                is_read |= bool(is_file) and isinstance(entries[-1].source, Game | MatchLog)
            continue
        named = item if isinstance(item, Mapping) else {f"problem {number}": item}
        for name, source in named.items():
            if not isinstance(source, Game | Duel):
                raise InputError(
                    f"{name} is a {type(source).__name__}. Give a Game or a Duel, or outside a "
                    "dict the name of a file, an example or a family."
                )
            entries.append(Entry(str(name), source, choices))
    if not entries:
        raise InputError("There are no problems to compare the solvers on. Name one.")
    if reading and not is_read:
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
    choices = entry.choices
    for task in tasks_of(entry):
        for function in handicaps_of(entry) if "handicaps" in TASKS[task] else [None]:
            contenders = list(_contenders(_posed(entry, task, function), choices))
            for accuracy, seed, trial in product(choices.accuracies, choices.seeds, contenders):
                yield replace(trial, accuracy=accuracy, seed=seed)


@np.errstate(all="ignore")
def _posed(entry: Entry, task: str, function: HandicapFunction | None) -> Trial:
    """The problem's first trial, with no solver yet."""
    choices, taken = entry.choices, TASKS[task]
    trial = Trial(
        problem=entry.name,
        source=entry.source,
        task=task,
        handicap=function.name if function else None,
        custom=function if isinstance(function, Custom) else None,
        hp=choices.hp if "hp" in taken else None,
        seed=choices.seeds[0],
        solver="auto",
        added=None,
        objective=None,
        modeler=None,
        time_limit=choices.time_limit,
        options={},
        limits=choices.limits if "limits" in taken else None,
        accuracy=choices.accuracies[0],
        start=choices.start if "start" in taken else None,
        arguments={key: item for key, item in choices.arguments.items() if key in taken},
    )
    with suppress(NoSolutionError):  # Its runs say so.
        return task_kind(trial).checked(trial)
    return trial


def tasks_of(entry: Entry) -> list[str]:
    source, hp, tasks = entry.source, entry.choices.hp, list(entry.choices.tasks or ["balance"])
    if isinstance(source, Duel):
        Fight.of(source, hp).check_size()
        return ["duel"]
    if isinstance(source, MatchLog | StatSheet):
        return ["skill" if isinstance(source, MatchLog) else "tune"]
    if others := [task for task in tasks if task in ("skill", "tune")]:
        raise InputError(f"It is a chart, which the task {others[0]} does not take. Leave one out.")
    if isinstance(source, Game):
        if tasks == ["duel"]:
            raise InputError("A chart is no duel. Add the task balance or nash, or leave it out.")
        return [task for task in tasks if task != "duel"]
    if "duel" in tasks:
        check_states(hp[0] * hp[1], sum(source.shape))
    return tasks


def handicaps_of(entry: Entry) -> list[HandicapFunction]:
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


def _contenders(posed: Trial, choices: Choices) -> Iterator[Trial]:
    """Each named solver with each formulation, and the usual ones with those that they suit."""
    kind, objectives = task_kind(posed), choices.objectives
    usual = {solver.name: solver for solver in kind.solvers()}
    shares_objective = posed.task == "balance" and posed.limits  # Each has its own optimum.
    if shares_objective and not objectives:
        first = "least-squares" if posed.is_integer else formulations(posed.function)[0].objective
        objectives = (first,)
    models = (
        [replace(posed, objective=objective) for objective in objectives]
        if posed.task == "balance"
        else [replace(posed, modeler=modeler) for modeler in choices.modelers]
    )
    asked = choices.solvers or (USUAL,)
    for name in dict.fromkeys(x for one in asked for x in (usual if one == USUAL else [one])):
        is_direct = name in usual and not usual[name].backends
        for trial in models if models and (shares_objective or not is_direct) else [posed]:
            if name in asked or kind.suits(usual[name], trial):
                options = choices.options.get(name, {})
                yield replace(trial, solver=name, added=registry.added(name), options=options)


def check_needs(tasks: set[str], given: Mapping[str, Any]) -> None:
    for key in given:
        needed = [task for task, taken in TASKS.items() if key in taken]
        if needed and tasks.isdisjoint(needed):
            raise InputError(
                f"{option(key)} is for the task {listing(needed, last='or')}, which no problem "
                f"here has. Leave it out, or add the task with {option('tasks')}."
            )


def _check_all_is_used(trials: list[Trial], given: Mapping[str, Any]) -> None:
    if not trials:
        raise InputError("No solver suits these choices. Name the solvers, to see why of each.")
    tasks, solvers = {trial.task for trial in trials}, {trial.solver for trial in trials}
    asked = Choices().overridden(given)
    if idle := [task for task in asked.tasks if task not in tasks]:
        raise InputError(f"No problem here has the task {listing(idle, last='or')}. Leave it out.")
    check_needs(tasks, given)
    if idle := [solver for solver in asked.options if solver not in solvers]:
        raise InputError(
            f"There are options for {listing(idle)}, but the solvers are "
            f"{listing(sorted(solvers))}. Correct the name, or leave them out."
        )
