"""How a job states a task for studies."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypeVar

from evenhand.problems.duel.duel import Duel
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.trials.planted import Planting
from evenhand.trials.runs import Source, Status, Trial
from evenhand.trials.task import Task

_Item = TypeVar("_Item")


@dataclass(frozen=True)
class Argument:
    """How a study takes one of a job's options: as a keyword, a flag and a key of a study file.

    Attributes:
        check: Checks a value, and returns it in the one form in which runs record it. Without
            it, any value that JSON can hold is passed on for `Task.checked` to judge.
        label: The words for a value in a study's tables. The default is the keyword and the value.
        help: For the flag, if the job's own help would be wrong in a study.
        default: The value that is recorded when none is given.
        ranks_apart: Whether giving it makes another kind of problem, with its own ranking.
    """

    check: Callable[[Any], Any] | None = None
    label: Callable[[Any], str] | None = None
    help: str = ""
    default: Any = None
    ranks_apart: bool = False


class Loaded(NamedTuple):
    source: Source
    notes: tuple[str, ...]  # What was guessed in reading it.
    arguments: Mapping[str, Any] = {}  # Those that the reading settled.


@dataclass(frozen=True)
class SourceReader:
    """How a task gets a source that is not a chart.

    Attributes:
        what: The source in words, such as "a stat sheet".
        read: Takes a file's name, the values that were given for `arguments`, and the options for
            reading a chart, which it follows if `takes_chart_options`.
        arguments: The job's options that say how to read a file.
        recognizes: Tells such a file from a chart. Without it, the task must be asked for alone.
        examples: The built-in ones by name. Each is built from the values of `arguments`.
    """

    what: str
    read: Callable[[str, Mapping[str, Any], Mapping[str, Any]], Loaded]
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    recognizes: Callable[[str], bool] | None = None
    examples: Mapping[str, Callable[[Mapping[str, Any]], Duel]] = field(default_factory=dict)
    takes_chart_options: bool = False


@dataclass(frozen=True, kw_only=True)
class TaskSpec:
    """All that a study knows of a task.

    Attributes:
        task_class: Picks the class for a trial. It imports that, which may load CVXPY or SciPy.
        source, reader: What it solves, and unless that is a chart, how it is read.
        choices: Those that it follows, of "modelers", "objectives", "handicaps", "limits" and
            "start". Every task follows a study's other choices.
        arguments: The job's options that pose it, by keyword.
        label: Its name in a study's tables, if that is not `name`.
        certified: The status of an answer that passes the certificate.
        planting: How its problems are written out for other tools, if a family knows the answer.
    """

    name: str
    task_class: Callable[[Trial], type[Task]]
    source: type[Source] = Game
    reader: SourceReader | None = None
    choices: tuple[str, ...] = ("modelers",)
    arguments: Mapping[str, Argument] = field(default_factory=dict)
    label: str | None = None
    certified: Status = "optimal"
    planting: Planting | None = None

    @property
    def has_certificate(self) -> bool:
        """Whether its answers pass or fail. Otherwise they are ranked by quality, not by time."""
        return self.certified != "scored"

    @property
    def all_arguments(self) -> dict[str, Argument]:
        """Those that pose it, and those that read its source."""
        return {**self.arguments, **(self.reader.arguments if self.reader else {})}


def distinct(given: Any, what: str, check: Callable[[Any], _Item]) -> tuple[_Item, ...]:
    """Check each item of a list, or of text with commas, and drop the repeats."""
    if isinstance(given, str):
        given = given.rstrip(", ").split(",")
    if isinstance(given, Mapping) or not isinstance(given, Iterable):
        raise InputError(f"The {what}s are {given!r}. Give a list.")
    if not (items := tuple(dict.fromkeys(map(check, given)))):
        raise InputError(f"The list of {what}s is empty. Name one, or leave the list out.")
    return items
