"""What a job is: its function, whose annotated keywords are its options, and its result.

A front end, such as the command line, asks a `Job` for its options. It hands back what the user
gave for each as text: a word, a list of words if the option takes several, a list of those if it
repeats, or a bool for a switch. `Job.run` turns them into the function's arguments.
"""

import inspect
import re
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import KW_ONLY, dataclass, field, replace
from enum import StrEnum
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.messages import listing
from evenhand.problems.options import Flags, option_name
from evenhand.results.base import Result
from evenhand.solvers.progress import activity
from evenhand.trials.spec import TaskSpec

if TYPE_CHECKING:
    from evenhand.reports.view import View

Given: TypeAlias = Mapping[str, Any]  # By keyword, for the options that the user gave.
ViewType: TypeAlias = "type[View[Any]]"


class Noted(NamedTuple):
    """A parsed value, with notes on how its file was read."""

    value: Any
    notes: list[str]


@dataclass(frozen=True)
class Option:
    """How a keyword is given as text.

    Attributes:
        words: What is typed for it, such as "LO HI". A switch has none.
        help: The default is taken from the keyword's entry in its function's docstring.
        parse: Turns what was given, and the option's name for errors, into the keyword's value.
        name: What front ends call it, if that is not its keyword.
        has_opposite: For a switch, whether it can be turned off as well as on.
        turns_off: For a switch that is on by default, that giving it turns it off.
        is_output: Whether it names a file that is written.
        is_trusted: Whether it can start programs or reach other files or hosts. A page never takes
            it from the browser.
        label: What a page calls it, if its name is no designer's word.
        choices: The words that it takes, if there are few.
        topic: The heading under which it is shown.
        files: Lists the files that it reads. By default those are its words, if one may be a FILE.
    """

    words: str = ""
    help: str = ""
    parse: Callable[[Any, str], Any] | None = None
    _: KW_ONLY
    name: str | None = None
    repeats: bool = False
    is_positional: bool = False
    is_required: bool = False
    has_opposite: bool = False
    turns_off: bool = False
    is_output: bool = False
    is_trusted: bool = False
    label: str | None = None
    choices: tuple[str, ...] = ()
    topic: str = "Options"
    files: Callable[[Any], Iterable[Any]] | None = None

    @property
    def word_count(self) -> int:
        """Words between quotation marks are typed as one."""
        return len(shlex.split(self.words))

    def value(self, keyword: str, given: Any, notes: list[str]) -> Any:
        if self.turns_off:
            return not given
        found = self.parse(given, option_name(keyword)) if self.parse else given
        if isinstance(found, Noted):
            notes += found.notes
            return found.value
        return found

    @property
    def takes_file(self) -> bool:
        is_input = self.is_positional or ("FILE" in self.words and not self.is_output)
        return is_input or self.files is not None

    def files_in(self, given: Any) -> Iterable[Any]:
        if self.files:
            return self.files(given)
        if self.takes_file:
            return given if self.repeats else [given]
        return ()


@dataclass(frozen=True)
class Group:
    """Options that together make one argument, as a file and the way to read it make a chart.

    `make` takes the parsed values of those that were given, as keywords.
    """

    options: Mapping[str, Option]
    make: Callable[..., Any] = dict

    def parsed(self, given: Given, notes: list[str]) -> dict[str, Any]:
        chosen = [(key, one) for key, one in self.options.items() if key in given]
        return {key: one.value(key, given[key], notes) for key, one in chosen}

    def value(self, given: Given, notes: list[str]) -> Any:
        return self.make(**self.parsed(given, notes))


@dataclass(frozen=True)
class Statement:
    """A function whose keywords are annotated with an `Option` or a `Group`."""

    function: Callable[..., Any]

    @cached_property
    def options(self) -> dict[str, Option]:
        """By keyword. Two arguments may share an option."""
        found: dict[str, Option] = {}
        for parameter, stated in self.parameters():
            if isinstance(stated, Group):
                found = {**found, **stated.options}
            else:
                found[parameter.name] = replace(
                    stated,
                    help=stated.help or _help_from_docstring(self.function, parameter.name),
                    is_required=parameter.default is parameter.empty,
                )
        return found

    def arguments(self, given: Given, notes: list[str]) -> dict[str, Any]:
        """Make the function's arguments. Notes on the files that are read go to `notes`."""
        arguments = {}
        for parameter, stated in self.parameters():
            key = parameter.name
            if isinstance(stated, Option):
                if key in given:
                    arguments[key] = stated.value(key, given[key], notes)
            elif parameter.kind is parameter.VAR_KEYWORD:
                arguments |= stated.value(given, notes)
            else:
                arguments[key] = stated.value(given, notes)
        return arguments

    def parameters(self) -> Iterator[tuple[inspect.Parameter, Option | Group]]:
        for parameter in inspect.signature(self.function).parameters.values():
            for stated in getattr(parameter.annotation, "__metadata__", ()):
                yield parameter, stated


class ChartOutput(NamedTuple):
    """A further chart that a job's result can be asked to write."""

    help: str
    chart_of: Callable[[Any], Game]


class Data(StrEnum):
    """What a job's first file holds."""

    CHART = "A chart, or a log of games"
    MOVES = "A move table"
    ROSTER = "Move tables for a cast"
    STATS = "A sheet of stats"


@dataclass(frozen=True)
class Offer:
    """How a page offers a job.

    Attributes:
        title: What a designer would call it.
        usual: The options that are shown first.
        starts: What is filled in at first, as one use of each option.
        table: What its CSV file holds.
        alternatives: Options of which only one can be given. Giving one clears the others.
        omitted: Options that have no use on a page.
    """

    title: str
    data: Data
    usual: tuple[str, ...]
    starts: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    table: str = "The main table"
    alternatives: tuple[str, ...] = ()
    omitted: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True)
class Job:
    """All that front ends and studies know of a job.

    Attributes:
        summary: One sentence on what it is for.
        doing: What is shown while it runs.
        functions: The public function. Any other is run instead once its own required options
            are given, as `balance_moves` is for a duel with `min_usage`.
        view: Returns the class that shows the result. It imports that, which loads Matplotlib.
        figures: The names of the view's figures. The first is the default.
        model: The public function that returns its open model, if it has one.
        tasks: What studies can compare solvers on.
        offer: How the page in the browser offers it, if it does.
    """

    name: str
    summary: str
    doing: str
    functions: tuple[Callable[..., Result], ...]
    result: type[Result]
    view: Callable[[], ViewType]
    figures: tuple[str, ...]
    model: Callable[..., Any] | None = None
    charts: Mapping[str, ChartOutput] = field(default_factory=dict)
    tasks: tuple[TaskSpec, ...] = ()
    offer: Offer | None = None

    @cached_property
    def options(self) -> dict[str, Option]:
        usual, *others = self._statements
        found = dict(usual.options)
        for other in others:
            for key, one in other.options.items():
                found.setdefault(key, replace(one, is_required=False))
        return found

    def run(self, given: Given) -> Result:
        notes: list[str] = []
        with activity(self.doing):
            statement = self.statement_for(given)
            result: Result = statement.function(**statement.arguments(given, notes))
        return result._with_notes((*notes, *result.notes)) if notes else result

    @cached_property
    def _statements(self) -> list[Statement]:
        return [Statement(function) for function in self.functions]

    def statement_for(self, given: Given) -> Statement:
        """Choose among the functions, and refuse an option that the chosen one would drop."""
        usual, *others = self._statements
        chosen = usual
        for other in others:
            needed = [
                key
                for key, one in other.options.items()
                if one.is_required and key not in usual.options
            ]
            names = listing(map(option_name, needed))
            if all(key in given for key in needed):
                chosen = other
                check_taken(given, other.options, f"can't go with {names}. Leave one out.")
            else:
                check_taken(given, usual.options, f"needs {names}. Add that, or leave it out.")
        return chosen


def check_taken(given: Given, options: Mapping[str, Option], why_not: str) -> None:
    """Refuse the first of the given options that is not among these."""
    for key in given:
        if key not in options:
            raise InputError(f"{option_name(key)} {why_not}")


def flags_of(options: Mapping[str, Option]) -> Flags:
    """How the command line spells these options."""
    return Flags({key: one.name for key, one in options.items() if one.name})


def files_read(options: Mapping[str, Option], given: Given) -> list[Any]:
    """The files that these options name, over which no output may be written."""
    return [name for key in given.keys() & options for name in options[key].files_in(given[key])]


def _help_from_docstring(function: Callable[..., Any], keyword: str) -> str:
    """The first sentence of a keyword's entry under Args, and any that gives its default."""
    entries = re.findall(r"^ {4}([\w, ]+): (.*(?:\n {8}.*)*)", inspect.getdoc(function) or "", re.M)
    text = next((text for keys, text in entries if keyword in keys.split(", ")), "")
    first, *rest = re.split(r"(?<=\.) (?=[A-Z`\"])", " ".join(text.split()))
    return " ".join(
        [first, *(one for one in rest if one.startswith(("The default", "By default")))]
    )
