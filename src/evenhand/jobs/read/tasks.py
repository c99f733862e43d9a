"""The fit of a log at equal skill, as a task in a study."""

from collections.abc import Mapping
from typing import Any

from evenhand.problems.errors import InputError
from evenhand.problems.matches import Matches
from evenhand.problems.options import option
from evenhand.reading.games import read_log
from evenhand.reading.options import Options
from evenhand.trials.runs import Trial
from evenhand.trials.spec import Argument, Loaded, SourceReader, TaskSpec
from evenhand.trials.task import Task

_COLUMNS = {
    "ratings": Argument(
        lambda given: list(map(str, Options(ratings=given).ratings or ())), lambda _: "by ratings"
    ),
    "players": Argument(
        lambda given: list(map(str, Options(players=given).players or ())), lambda _: "by players"
    ),
}


def _fitting(_: Trial) -> type[Task]:
    from evenhand.jobs.read.trial import SkillFitting

    return SkillFitting


def _read(path: str, arguments: Mapping[str, Any], reading: Mapping[str, Any]) -> Loaded:
    options = Options(**{**arguments, **reading})
    columns = {key: named for key in _COLUMNS if (named := getattr(options, key))}
    if not columns:
        raise InputError(
            f"The task skill needs the log's columns of skill. Name them with {option('ratings')} "
            f"or {option('players')}."
        )
    options.refuse("The task skill learns its priors from the log", ["prior"])
    log, notes = read_log(path, options)
    return Loaded(log, tuple(notes), columns)


TASKS = (
    TaskSpec(
        name="skill",
        task_class=_fitting,
        source=Matches,
        reader=SourceReader("a log of games", _read, _COLUMNS, takes_chart_options=True),
        arguments=_COLUMNS,
    ),
)
