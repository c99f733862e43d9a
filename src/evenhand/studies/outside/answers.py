"""The public way to certify other tools' answers."""

import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

import numpy as np

from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import Family
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats, to_number, whole_number
from evenhand.studies.choices import StudyChoices
from evenhand.studies.measuring import scored, within_limit
from evenhand.studies.outside.problems import read_list, read_problems
from evenhand.studies.results import StudyResult
from evenhand.studies.tasks import PLANTINGS
from evenhand.trials.planted import PlantedProblem
from evenhand.trials.runs import Run

Answers: TypeAlias = str | os.PathLike[str] | Mapping[str, Any]

_NEEDED = ("id", "solver", "rows", "cols")
_KEYS = [*_NEEDED, "seconds", "iterations"]


@dataclass(frozen=True, eq=False)
class _Answer:
    id: str
    solver: str
    rows: Floats
    cols: Floats
    seconds: float | None
    iterations: int | None


def certify_answers(
    problems: str | os.PathLike[str] | Iterable[PlantedProblem],
    answers: Answers | Iterable[Answers],
    *,
    accuracies: float | str | Iterable[float] | None = None,
    time_limit: float | None = None,
) -> StudyResult:
    """Score other tools' answers to planted problems, as `compare` scores its own solvers'.

    Args:
        problems: From `planted_problems`, or the file that `write_problems` wrote.
        answers: Dicts, or JSON files of them. Each has the problem's `id`, a name for the `solver`,
            and the handicaps or play rates of the `rows` and the `cols`. It may have `seconds` and
            `iterations`. In a duel, `rows[i][j]` is the mix at i + 1 and j + 1 hit points, unless
            one mix is given for all states.
        accuracies: One or several, from 1e-12 to 1e-2. The default is 1e-9.
        time_limit: The seconds beyond which an answer is a timeout, and that one without a
            certificate counts as. The default is 60.

    Returns:
        A `StudyResult`. A problem to which a solver gave no answer is a run that failed.

    Raises:
        InputError: A file can't be read, or an answer does not fit its problem.

    Example:
        >>> import evenhand as eh
        >>> (game,) = problems = eh.planted_problems("dense:3", tasks="nash")
        >>> even = {"id": game.id, "solver": "even", "rows": [1 / 3] * 3, "cols": [1 / 3] * 3}
        >>> [run.status for run in eh.certify_answers(problems, [even]).runs]
        ['inaccurate']
    """
    asked = {"accuracies": accuracies, "time_limit": time_limit}
    given = {key: item for key, item in asked.items() if item is not None}
    choices = StudyChoices().overridden(given)
    is_one = isinstance(answers, str | Mapping) or not isinstance(answers, Iterable)
    sources: list[Any] = [answers] if is_one else list(answers)  # type: ignore[arg-type]
    files = [Path(one) for one in (problems, *sources) if isinstance(one, str | os.PathLike)]
    by_id = _by_id(problems)
    found = _by_solver_and_id(sources, by_id)
    solvers = list(dict.fromkeys(solver for solver, _ in found))
    runs = [
        _run(problem, solver, found.get((solver, problem.id)), accuracy, choices.time_limit)
        for problem, accuracy, solver in product(by_id.values(), choices.accuracies, solvers)
    ]
    notes = ["The times and iterations are those that came with the answers."]
    if untimed := sum(answer.seconds is None for answer in found.values()):
        notes.append(f"{untimed} of the {len(found)} answers have no seconds, which count as 0.")
    return StudyResult(
        runs=tuple(runs),
        solver=", ".join(sorted(solvers)),
        notes=tuple(notes),
        _inputs=tuple(path.resolve() for path in files),
    )


def _by_id(problems: Any) -> dict[str, PlantedProblem]:
    if isinstance(problems, str | os.PathLike):
        problems = read_problems(Path(problems))
    listed = list(problems) if isinstance(problems, Iterable) else [problems]
    if not listed or not all(isinstance(problem, PlantedProblem) for problem in listed):
        raise InputError("There are no planted problems. Give those of planted_problems.")
    if len(by_id := {problem.id: problem for problem in listed}) < len(listed):
        raise InputError("Two of the problems have one id. Certify them apart.")
    return by_id


def _by_solver_and_id(
    sources: list[Any], problems: Mapping[str, PlantedProblem]
) -> dict[tuple[str, str], _Answer]:
    found: dict[tuple[str, str], _Answer] = {}
    for count, source in enumerate(sources, 1):
        is_file = isinstance(source, str | os.PathLike)
        for number, item in enumerate(read_list(Path(source), "answers") if is_file else [source]):
            try:
                answer = _answer(item, problems)
                if found.setdefault((answer.solver, answer.id), answer) is not answer:
                    raise InputError(f"{answer.solver} has already answered {answer.id}. Keep one.")
            except InputError as error:
                place = f"{source}, answer {number + 1}" if is_file else f"Answer {count}"
                raise InputError(f"{place}: {error}") from None
    if not found:
        raise InputError("There are no answers to certify. Give at least one.")
    return found


def _answer(item: Any, problems: Mapping[str, PlantedProblem]) -> _Answer:
    if not isinstance(item, Mapping):
        raise InputError("It has no keys. Give an object with id, solver, rows and cols.")
    for key in item:
        if key not in _KEYS:
            position(key, _KEYS, "key")
    if lacking := next((key for key in _NEEDED if item.get(key) is None), None):
        raise InputError(f"It has no {lacking}. Give its id, solver, rows and cols.")
    name = str(item["id"])
    if name not in problems:
        name = list(problems)[position(name, list(problems), "problem")]
    seconds, iterations = item.get("seconds"), item.get("iterations")
    if seconds is not None and (seconds := to_number(seconds, "Its time")) < 0:
        raise InputError(f"Its time is {seconds:g}. Give the seconds that it took.")
    return _Answer(
        name,
        str(item["solver"]),
        _numbers(item, "rows", problems[name]),
        _numbers(item, "cols", problems[name]),
        seconds,
        None if iterations is None else whole_number(iterations, "Its count of iterations"),
    )


def _numbers(item: Mapping[str, Any], side: str, problem: PlantedProblem) -> Floats:
    length = problem.chart.shape[0 if side == "rows" else 1]
    per_state = ", or one for each state" if problem.hp else ""
    wanted = f"Give a list of {length} numbers{per_state}."
    try:
        numbers = np.array(item[side], float)
    except (TypeError, ValueError, OverflowError):
        raise InputError(f"Its {side} are not all numbers. {wanted}") from None
    if numbers.shape not in ((length,), (*(problem.hp or ()), length)):
        raise InputError(f"Its {side} have the shape {numbers.shape}. {wanted}")
    return numbers


@np.errstate(all="ignore")
def _run(
    problem: PlantedProblem, solver: str, answer: _Answer | None, accuracy: float, limit: float
) -> Run:
    height, width = problem.chart.shape
    run = Run(
        problem=str(Family(problem.family, height, problem.difficulty)),
        task=problem.task,
        handicap=problem.handicap,
        shape=(height, width),
        hp=problem.hp,
        family=problem.family,
        difficulty=problem.difficulty,
        seed=problem.seed,
        solver=solver,
        objective=None,
        modeler=None,
        status="failed",
        time_limit=limit,
        options={},
        accuracy=accuracy,
    )
    if answer is None:
        return replace(run, reason="It gave no answer.")
    if not (np.isfinite(answer.rows).all() and np.isfinite(answer.cols).all()):
        return replace(run, reason="Its answer is not finite.")
    run = replace(run, solve_seconds=answer.seconds, iterations=answer.iterations)
    scoring = partial(PLANTINGS[problem.task].score, problem, answer.rows, answer.cols, accuracy)
    return scored(within_limit(run, run.seconds), scoring)
