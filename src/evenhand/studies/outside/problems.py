"""The families' problems as plain data with their planted answers, and their JSON files."""

import json
import math
import os
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.duel.duel import hit_points
from evenhand.problems.duel.fight import check_states
from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import FAMILIES, HANDICAPS, Family
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats, to_number, whole_number
from evenhand.reading.formats.documents import from_json
from evenhand.reading.formats.load import decode, stored
from evenhand.reading.options import Options
from evenhand.reading.sizes import PROBLEMS, limited_to
from evenhand.studies.choices import StudyChoices
from evenhand.studies.plan import check_needs, posed_trials
from evenhand.studies.sources import Entry, families_of
from evenhand.studies.tasks import DEFAULT_TASK, PLANTINGS, TASKS
from evenhand.trials.planted import PlantedProblem
from evenhand.trials.runs import Trial
from evenhand.writing.files import check_output, save

_MOST_CELLS = 10_000_000
FORMAT = 1


def planted_problems(
    families: str | Iterable[str],
    *,
    tasks: Iterable[str] | None = None,
    handicaps: Iterable[str] | None = None,
    seeds: int | str | Iterable[int] | None = None,
    hp: tuple[int, int] | None = None,
) -> list[PlantedProblem]:
    """Draw the very problems that `compare` gives its solvers.

    Args:
        families: One or several, such as "sparse:10,30:2".
        tasks: Of "balance", "nash" and "duel". The default is "balance".
        handicaps: Of "multiplicative", which is the default, "logistic" and "additive".
        seeds: How many, or which. The default is seed 0.
        hp: The hit points in duels. The default is (10, 10).

    Returns:
        A list with a `PlantedProblem` for each family, size, difficulty, task, handicap and seed.

    Raises:
        InputError: An argument is wrong, or the charts have over 10 million cells in all.

    Example:
        >>> import evenhand as eh
        >>> (game,) = eh.planted_problems("dense:3", tasks="nash")
        >>> game.id, round(float(game.planted_rows @ game.chart @ game.planted_cols), 9)
        ('dense:3:1/nash/0', 1.0)
    """
    asked = {"tasks": tasks, "handicaps": handicaps, "seeds": seeds, "hp": hp}
    given = {key: item for key, item in asked.items() if item is not None}
    choices = StudyChoices().overridden(given)
    for task in choices.tasks:
        position(task, list(PLANTINGS), "task with a planted answer")
    check_needs(set(choices.tasks or [DEFAULT_TASK]), given)
    wanted = [
        (family, replace(trial, seed=seed))
        for family in dict.fromkeys(_families(families))
        for trial in posed_trials(Entry(str(family), family, choices))
        for seed in choices.seeds
    ]
    if (cells := sum(math.prod(family.shape) for family, _ in wanted)) > _MOST_CELLS:
        raise InputError(
            f"These charts have {cells:,} cells in all. Ask for at most {_MOST_CELLS:,} at a time."
        )
    return [_drawn(family, trial) for family, trial in wanted]


def _families(texts: str | Iterable[str]) -> Iterator[Family]:
    for text in texts if isinstance(texts, Iterable) and not isinstance(texts, str) else [texts]:
        position(str(text).partition(":")[0], list(FAMILIES), "family")
        yield from families_of(text)


def _drawn(family: Family, trial: Trial) -> PlantedProblem:
    return PlantedProblem(
        id=f"{family}/{trial.handicap or trial.task}/{trial.seed}",
        family=family.name,
        difficulty=family.difficulty,
        seed=trial.seed,
        task=trial.task,
        **PLANTINGS[trial.task].draw(family, trial),
    )


def write_problems(problems: Iterable[PlantedProblem], path: str | os.PathLike[str]) -> None:
    """Write planted problems for another tool, with every digit.

    Args:
        problems: From `planted_problems`.
        path: A .json file. Its `problems` have the attributes of a `PlantedProblem` as keys.

    Raises:
        InputError: The name does not end in .json, or the file can't be written.

    Example:
        >>> import json, pathlib
        >>> import evenhand as eh
        >>> eh.write_problems(eh.planted_problems("sparse:4"), "problems.json")
        >>> json.loads(pathlib.Path("problems.json").read_text())["problems"][0]["id"]
        'sparse:4:1/multiplicative/0'
    """
    check_output(path := Path(path), [".json"], [])
    document = {"format": FORMAT, "problems": [vars(problem) for problem in problems]}
    save(json.dumps(document, default=np.ndarray.tolist) + "\n", path, str(path))


def read_problems(path: Path) -> list[PlantedProblem]:
    listed = read_list(path, "problems")
    try:
        return [_problem(item) for item in listed]
    except (KeyError, TypeError, ValueError, InputError):
        raise InputError(
            f"{path} does not hold planted problems, or is damaged. Give the file that `evenhand "
            "planted` wrote, before the answers."
        ) from None


def read_list(path: Path, key: str) -> list[Any]:
    """Return the file's objects: in a list, one a line, or under this key beside a `format`."""
    guesses: list[str] = []
    try:
        with limited_to(PROBLEMS):
            document = from_json(decode(stored(path), Options(offered=()), guesses))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(
            " ".join([f"{path} is not JSON: {error}. Correct it.", *guesses])
        ) from None
    if isinstance(document, dict) and key in document:
        if (found := document.get("format", FORMAT)) != FORMAT:
            raise InputError(
                f"{path} has the format {found!r}, and not {FORMAT}. Correct it, or upgrade "
                "evenhand."
            )
        document = document[key]
    return document if isinstance(document, list) else [document]


def _problem(item: Mapping[str, Any]) -> PlantedProblem:
    chart = np.array(item["chart"], float)
    height, width = chart.shape
    position(task := item["task"], list(PLANTINGS), "task")
    more: dict[str, Any] = {}
    if "handicaps" in TASKS[task].choices:
        more = {
            "handicap": HANDICAPS[HANDICAPS.index(item["handicap"])],
            "value": to_number(item["value"], "The value"),
            "row_weights": _vector(item["row_weights"], height),
            "col_weights": _vector(item["col_weights"], width),
        }
    elif "hp" in TASKS[task].arguments:
        more = {"hp": (hp := hit_points(item["hp"]))}
        check_states(hp[0] * hp[1], height + width)
    return PlantedProblem(
        id=str(item["id"]),
        family=str(item["family"]),
        difficulty=to_number(item["difficulty"], "The difficulty"),
        seed=whole_number(item["seed"], "The seed"),
        task=task,
        chart=np.asarray_chkfinite(chart),
        planted_rows=_vector(item["planted_rows"], height),
        planted_cols=_vector(item["planted_cols"], width),
        **more,
    )


def _vector(numbers: Any, length: int) -> Floats:
    return np.asarray_chkfinite(numbers, float).reshape(length)
