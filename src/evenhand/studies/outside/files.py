"""JSON files of planted problems, and of other tools' answers."""

import json
import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from evenhand.problems.duel.duel import hit_points
from evenhand.problems.duel.fight import check_states
from evenhand.problems.errors import InputError
from evenhand.problems.examples.planted import HANDICAPS
from evenhand.problems.messages import position
from evenhand.problems.numeric import Floats, to_number, whole_number
from evenhand.reading.formats.documents import from_json
from evenhand.reading.formats.load import decode, stored
from evenhand.reading.options import Options
from evenhand.reading.sizes import PROBLEMS, limited_to
from evenhand.studies.tasks import PLANTINGS, TASKS
from evenhand.trials.planted import PlantedProblem
from evenhand.writing.files import check_output, save

FORMAT = 1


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
    try:
        with limited_to(PROBLEMS):
            document = from_json(decode(stored(path), Options(offered=()), []))
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"{path} is not JSON: {error}. Correct it.") from None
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
