"""From a problem's name or a study file to the charts, duels and families that it stands for."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import product
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import EXAMPLES, ROSTERS, example
from evenhand.problems.examples.generated import GENERATORS, MOST_SIZE, Generated, Number, form_of
from evenhand.problems.examples.planted import FAMILIES, MOST_DIFFICULTY, Family
from evenhand.problems.game import Game
from evenhand.problems.messages import listing, position, suggestion
from evenhand.problems.numeric import to_number, whole_number
from evenhand.problems.provenance import inputs_of
from evenhand.reading import is_file, read_game
from evenhand.reading.formats.toml import load_toml
from evenhand.solvers.backends import registry
from evenhand.studies.choices import StudyChoices, keys
from evenhand.studies.tasks import READERS
from evenhand.trials.runs import Source
from evenhand.trials.spec import SourceReader

_DEFAULT_SIZES, _DEFAULT_DIFFICULTY = "10,30,100", "1"
_NAMES_AN_OPTION = re.compile(r" --\w| [a-z_]+=")

Reading: TypeAlias = Mapping[str, Any]
_STUDY_FORMAT = 1


@dataclass(frozen=True, eq=False)
class Entry:
    """One problem of a study."""

    name: str
    source: Source
    choices: StudyChoices
    files: tuple[Path, ...] = ()  # Those that it was read from.
    notes: tuple[str, ...] = ()  # What was guessed in reading it.
    took_chart_options: bool = False

    @property
    def inputs(self) -> tuple[Path, ...]:
        limits = self.choices.limits
        return (*self.files, *inputs_of(self.source), *(limits.files if limits else ()))


def entries_of(
    text: str, choices: StudyChoices, folder: Path = Path(), reading: Reading | None = None
) -> list[Entry]:
    """Return the problems that a name stands for: a file, an example or a family.

    `reading` has the options for a chart's file. It is None if the caller can give none.
    """
    path = text if text == "-" else str(folder / text)
    if text.partition(":")[0] in GENERATORS and not is_file(path):
        return [Entry(str(one), one, choices) for one in _generated_of(text)]
    reader = _reader_for(text, path, choices.tasks)
    if text == "-" or is_file(path):
        name, files = ("standard input", ()) if text == "-" else (text, (Path(path),))
        if reader is None:
            chart = _chart(path, reading)
            return [Entry(name, chart, choices, files, chart.notes, took_chart_options=True)]
        source, notes, settled = reader.read(
            path, choices.values_of(reader.arguments), reading or {}
        )
        choices = choices.overridden(settled)
        return [Entry(name, source, choices, files, notes, reader.takes_chart_options)]
    examples = {name: one for one in READERS.values() for name in one.examples}
    if text in examples or text in EXAMPLES:
        own = examples.get(text)
        built = own.examples[text](choices.values_of(own.arguments)) if own else example(text)
        return [Entry(text, built, choices, notes=built.notes)]
    if text in ROSTERS:
        raise InputError(f"{text} is a roster. A study takes charts, duels and families.")
    if (name := text.partition(":")[0]) in FAMILIES:
        return [Entry(str(family), family, choices) for family in families_of(text)]
    families = [*FAMILIES, *GENERATORS]
    hint = suggestion(name, [*EXAMPLES, *examples, *families]) or (
        " `evenhand examples` lists the examples, and the families are "
        f"{listing(families, most=len(families))}."
    )
    raise InputError(f"There is no file, example or family called {text!r}.{hint}")


def _reader_for(text: str, path: str, tasks: tuple[str, ...]) -> SourceReader | None:
    """Choose how to read a file, by the tasks or else by its contents. None is for a chart."""
    for task in tasks:
        if task in READERS and READERS[task].recognizes is None:
            takes = f"The task {task} takes {READERS[task].what}"
            if len(tasks) > 1:
                raise InputError(
                    f"{takes}, which no other task does. Give it alone, or in a study file to its "
                    "own problems."
                )
            if text != "-" and not is_file(path):
                raise InputError(f"{takes}, but {text} is no file.")
            return READERS[task]
    if text == "-":  # It can be read only once, so the task says what it holds.
        return READERS.get(tasks[0]) if len(tasks) == 1 else None
    if not is_file(path):
        return None
    return next((one for one in READERS.values() if one.recognizes and one.recognizes(path)), None)


def _chart(path: str, reading: Reading | None) -> Game:
    try:
        return read_game(path, **reading or {})
    except InputError as error:
        if reading is not None or not _NAMES_AN_OPTION.search(str(error)):
            raise
        raise InputError(
            f"{error} A study takes no reading options. Give them to read_game or `evenhand read` "
            "first, and compare the game or the saved chart."
        ) from None


def families_of(text: str) -> list[Family]:
    name, *parts = text.split(":")
    if len(parts) > 2:
        raise InputError(f"{text} is not FAMILY:SIZES:DIFFICULTIES. Write it like {name}:10,30:2.")
    sizes = (parts[0] if parts else _DEFAULT_SIZES).split(",")
    difficulties = (parts[1] if len(parts) == 2 else _DEFAULT_DIFFICULTY).split(",")
    families = [
        Family(
            name,
            whole_number(size, f"A size in {text}", least=2),
            to_number(difficulty, f"A difficulty in {text}"),
        )
        for difficulty in difficulties
        for size in sizes
    ]
    for family in families:
        if family.size > MOST_SIZE or not 0 <= family.difficulty <= MOST_DIFFICULTY:
            raise InputError(
                f"{family} is out of range. Give sizes up to {MOST_SIZE}, and difficulties from "
                f"0 to {MOST_DIFFICULTY}."
            )
    return families


def _generated_of(text: str) -> list[Generated]:
    name, *parts = text.split(":")
    numbers = GENERATORS[name].numbers
    if len(parts) > len(numbers):
        like = Generated(name, tuple(number.default for number in numbers))
        raise InputError(f"{text} is not {form_of(name)}. Write it like {like}.")
    lists = [[number.default] for number in numbers]
    for place, part in enumerate(parts):
        lists[place] = [_number(one, numbers[place], text) for one in part.split(",")]
    # The size varies fastest, as a family's does.
    problems = [Generated(name, chosen[::-1]) for chosen in product(*reversed(lists))]
    if large := next((one for one in problems if one.shape[1] > MOST_SIZE), None):
        raise InputError(f"{large} has over {MOST_SIZE:,} strategies. Give smaller numbers.")
    return problems


def _number(given: str, number: Number, text: str) -> float:
    what, is_whole = f"{number.name} in {text}", isinstance(number.default, int)
    found, least = (whole_number(given, what), 2) if is_whole else (to_number(given, what), 0)
    if not least <= found <= number.most:
        raise InputError(f"{what} is out of range. Give one from {least} to {number.most:,}.")
    return found


def read_study(path: Path, overrides: Mapping[str, Any]) -> list[Entry]:
    """Return a TOML file's problems. Their own keys override the file's, and `overrides` both."""
    try:
        document = load_toml(path, _STUDY_FORMAT)
        _check_keys(document, ["format", "problems"])
        problems = document.pop("problems", None)
        if not isinstance(problems, list) or not problems:
            raise InputError(
                'It lists no problems. Put problems = ["pokemon"] above its first table, or add '
                "[[problems]] tables."
            )
        shared = StudyChoices().overridden(document, path.parent)
        # The overrides that say how to read a file can't wait until it has been read.
        for_reading = {key for reader in READERS.values() for key in reader.arguments}
        early = {key: item for key, item in overrides.items() if key in for_reading}
        entries = [one for item in problems for one in _entries(item, shared, path.parent, early)]
        _check_options(entries)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return [
        replace(entry, choices=entry.choices.overridden(overrides), files=(path, *entry.files))
        for entry in entries
    ]


def _check_keys(table: Mapping[str, Any], own: list[str]) -> None:
    for key, item in table.items():
        position(key, [*own, *keys()], "key")
        if isinstance(item, bool):
            raise InputError(f"{key} is {str(item).lower()}, but it is no switch. Give a value.")


def _entries(
    item: Any, shared: StudyChoices, folder: Path, early: Mapping[str, Any]
) -> list[Entry]:
    table = dict(item) if isinstance(item, dict) else {"source": item}
    _check_keys(table, ["source", "name"])
    source, name = table.pop("source", None), table.pop("name", None)
    if not isinstance(source, str):
        raise InputError(
            f'The problem {item!r} names no source. Give one, such as source = "pokemon".'
        )
    entries = entries_of(source, shared.overridden({**table, **early}, folder), folder)
    if name is None:
        return entries
    if not isinstance(name, str) or not name.strip() or len(entries) > 1:
        raise InputError(f"{name!r} can't name {source}. Give text, and to one problem only.")
    return [replace(entries[0], name=name)]


def _check_options(entries: list[Entry]) -> None:
    known = [solver.name for solver in registry.registered()]
    known += [name for entry in entries for name in entry.choices.solvers]
    for entry in entries:
        for solver in entry.choices.options:
            position(solver, known, "solver in this study")
