"""Tuning's task in a study."""

from evenhand.problems.tune.stats import StatSheet
from evenhand.reading.stats import read_stats
from evenhand.trials.runs import Trial
from evenhand.trials.spec import Loaded, SourceReader, TaskSpec
from evenhand.trials.task import Task


def _stepping(_: Trial) -> type[Task]:
    from evenhand.jobs.tune.trial import TuningStepping

    return TuningStepping


def _read(path: str, *_: object) -> Loaded:
    sheet = read_stats(path, None, None)
    return Loaded(sheet, sheet.notes)


TASKS = (
    TaskSpec(
        name="tune",
        task_class=_stepping,
        source=StatSheet,
        reader=SourceReader("a stat sheet", _read),
        choices=("modelers", "limits"),
    ),
)
