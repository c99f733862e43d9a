"""From problems and choices to trials. Whatever is wrong with them is found here."""

import os
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.models.catalog import formulations
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import balance_limits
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
from evenhand.reading.options import Options
from evenhand.solvers.backends import registry
from evenhand.studies.choices import Choices
from evenhand.studies.files import read_study
from evenhand.studies.runs import LimitSet, Trial
from evenhand.studies.sources import Entry, Reading, entries_of
from evenhand.studies.tasks.balance import balancing_problem
from evenhand.studies.tasks.catalog import task_kind

_NEEDED_TASKS = {
    "handicaps": ["balance"],
    "objectives": ["balance"],
    "limits": ["balance"],
    "start": ["balance"],
    "modelers": ["nash", "duel"],
    "hp": ["duel"],
    "resources": ["duel"],
}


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
                is_read |= bool(is_file) and isinstance(entries[-1].source, Game)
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
        Options(**reading).refuse("No problem is a chart's file", reading)
    return entries


def plan(entries: list[Entry], given: Mapping[str, Any]) -> list[Trial]:
    trials: dict[tuple[object, ...], Trial] = {}
    for entry in entries:
        try:
            own = list(_trials(entry))
        except InputError as error:
            raise InputError(f"{entry.name}: {error}") from None
        for trial in own:
            limits = trial.limits.name if trial.limits else None
            row = (trial.problem, trial.task, trial.handicap, limits, trial.hp, trial.seed)
            way = (trial.accuracy, trial.solver, trial.objective, trial.modeler)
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
        for function in handicaps_of(entry) if task == "balance" else [None]:
            limits = _limits_on(entry, function) if function else None
            for accuracy, seed, (solver, objective, modeler) in product(
                choices.accuracies, choices.seeds, _contenders(task, function, limits, choices)
            ):
                yield Trial(
                    problem=entry.name,
                    source=entry.source,
                    task=task,
                    handicap=function.name if function else None,
                    custom=function if isinstance(function, Custom) else None,
                    hp=choices.hp if task == "duel" else None,
                    seed=seed,
                    solver=solver,
                    added=registry.added(solver),
                    objective=objective,
                    modeler=modeler,
                    time_limit=choices.time_limit,
                    options=choices.options.get(solver, {}),
                    limits=limits,
                    accuracy=accuracy,
                    start=choices.start if task == "balance" else None,
                )


def tasks_of(entry: Entry) -> list[str]:
    source, hp, tasks = entry.source, entry.choices.hp, list(entry.choices.tasks or ["balance"])
    if isinstance(source, Duel):
        Fight.of(source, hp).check_size()
        return ["duel"]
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


@np.errstate(all="ignore")
def _limits_on(entry: Entry, function: HandicapFunction) -> LimitSet | None:
    choices = entry.choices
    if choices.limits:
        problem, _ = balancing_problem(entry.source, function, choices.seeds[0], choices.start)
        with suppress(NoSolutionError):  # Its runs say so.
            is_integer = balance_limits(problem, choices.limits.limits).is_integer
            return replace(choices.limits, is_integer=is_integer)
    return choices.limits


def _contenders(
    task: str, function: HandicapFunction | None, limits: LimitSet | None, choices: Choices
) -> Iterator[tuple[str, str | None, str | None]]:
    """Each named solver with each formulation, or else the registered ones with those they suit."""
    kind, objectives = task_kind(task, limits), choices.objectives
    registered = {solver.name: solver for solver in kind.solvers()}
    if function and limits and not objectives:  # Each has its own optimum, so all must share one.
        objectives = (
            "least-squares" if limits.is_integer else formulations(function)[0].objective,
        )
    models: list[tuple[str | None, str | None]] = (
        [(objective, None) for objective in objectives]
        if task == "balance"
        else [(None, modeler) for modeler in choices.modelers]
    )
    for name in choices.solvers or registered:
        is_direct = name in registered and not registered[name].backends
        for model in models if models and (limits or not is_direct) else [(None, None)]:
            if choices.solvers or kind.suits(registered[name], function, *model):
                yield name, *model


def check_needs(tasks: set[str], given: Mapping[str, Any]) -> None:
    for key, needed in _NEEDED_TASKS.items():
        if key in given and tasks.isdisjoint(needed):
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
