"""From the way a problem is named to the charts, duels and families that it stands for."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, TypeAlias

from evenhand.problems.duel.duel import with_caps
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import DUELS, EXAMPLES, ROSTERS, example
from evenhand.problems.examples.planted import FAMILIES, MOST_DIFFICULTY, Family
from evenhand.problems.game import Game
from evenhand.problems.messages import listing, suggestion
from evenhand.problems.numeric import to_number, whole_number
from evenhand.problems.options import as_typed, option
from evenhand.problems.provenance import inputs_of
from evenhand.problems.uncertainty.match_log import MatchLog
from evenhand.reading import is_file, read_game, read_lines
from evenhand.reading.games import read_log
from evenhand.reading.moves import read_duel
from evenhand.reading.options import Options
from evenhand.reading.stats import read_stats
from evenhand.studies.choices import Choices
from evenhand.trials.runs import Source

_SIZES, _DIFFICULTY = "10,30,100", "1"
_MOST_SIZE = 5_000
_DAMAGE_HEADING = re.compile(r"damage[\W_]*(taken|dealt)", re.IGNORECASE)
_FILE_KINDS = {"skill": "a log of games", "tune": "a stat sheet"}
_OPTION = re.compile(r" --\w| [a-z_]+=")

Reading: TypeAlias = Mapping[str, Any]


@dataclass(frozen=True, eq=False)
class Entry:
    """One problem of a study."""

    name: str
    source: Source
    choices: Choices
    files: tuple[Path, ...] = ()  # Those that it was read from.
    log_notes: tuple[str, ...] = ()

    @property
    def notes(self) -> tuple[str, ...]:
        """What was guessed in reading it."""
        return self.log_notes if isinstance(self.source, Family | MatchLog) else self.source.notes

    @property
    def inputs(self) -> tuple[Path, ...]:
        limits = self.choices.limits
        return (*self.files, *inputs_of(self.source), *(limits.files if limits else ()))


def entries_of(
    text: str, choices: Choices, folder: Path = Path(), reading: Reading | None = None
) -> list[Entry]:
    """`reading` has the keywords for a chart's file. It is None if the caller can give none."""
    if not _FILE_KINDS.keys().isdisjoint(choices.tasks):
        return [_log_or_sheet(text, choices, folder, reading or {})]
    moves = partial(
        read_duel, resources=choices.resources, drain=choices.drain, ignore=choices.ignore
    )
    if text == "-":  # It can be read only once, so the task says what it holds.
        source = moves(text) if choices.tasks == ("duel",) else _chart(text, reading)
        return [Entry("standard input", source, choices)]
    if is_file(path := str(folder / text)):
        source = moves(path) if _is_move_table(path) else _chart(path, reading)
        return [Entry(text, source, choices, (Path(path),))]
    if text in DUELS:
        return [Entry(text, with_caps(example(text), choices.resources), choices)]
    if text in EXAMPLES:
        return [Entry(text, example(text), choices)]
    if text in ROSTERS:
        raise InputError(f"{text} is a roster. A study takes charts, duels and families.")
    if (name := text.partition(":")[0]) in FAMILIES:
        return [Entry(str(family), family, choices) for family in families_of(text)]
    hint = suggestion(name, [*EXAMPLES, *DUELS, *FAMILIES]) or (
        f" `evenhand examples` lists the examples, and the families are {listing(FAMILIES)}."
    )
    raise InputError(f"There is no file, example or family called {text!r}.{hint}")


def _log_or_sheet(text: str, choices: Choices, folder: Path, reading: Reading) -> Entry:
    task = next(task for task in choices.tasks if task in _FILE_KINDS)
    path = text if text == "-" else str(folder / text)
    if len(choices.tasks) > 1:
        raise InputError(
            f"The task {task} takes {_FILE_KINDS[task]}, which no other task does. Give it alone, "
            "or in a study file to its own problems."
        )
    if text != "-" and not is_file(path):
        raise InputError(f"The task {task} takes {_FILE_KINDS[task]}, but {text} is no file.")
    name, files = ("standard input", ()) if text == "-" else (text, (Path(path),))
    if task == "tune":
        return Entry(name, read_stats(path, None, None), choices, files)
    columns = {key: x for key, x in choices.arguments.items() if key in ("ratings", "players")}
    options = Options(**{**columns, **reading})
    if not (options.ratings or options.players):
        raise InputError(
            f"The task skill needs the log's columns of skill. Name them with {option('ratings')} "
            f"or {option('players')}."
        )
    options.refuse("The task skill learns its priors from the log", ["prior"])
    log, notes = read_log(path, options)
    named = {key: x for key in ("ratings", "players") if (x := getattr(options, key))}
    return Entry(name, log, choices.overridden(named), files, tuple(notes))


def _chart(path: str, reading: Reading | None) -> Game:
    try:
        return read_game(path, **reading or {})
    except InputError as error:
        if reading is not None or not _OPTION.search(str(error)):
            raise
        way = as_typed(
            "Give them to read_game, and compare the game that it returns.",
            "Give them to `evenhand read FILE --out chart.json`, and list chart.json instead.",
        )
        raise InputError(f"{error} A study takes no reading options. {way}") from None


def _is_move_table(path: str) -> bool:
    with suppress(InputError):  # Then it is no table of text, and `read_game` takes it or says why.
        rows = read_lines(path).rows[:100]
        return any(_DAMAGE_HEADING.search(cell) for _, cells in rows for cell in cells)
    return False


def families_of(text: str) -> list[Family]:
    name, *parts = text.split(":")
    if len(parts) > 2:
        raise InputError(f"{text} is not FAMILY:SIZES:DIFFICULTIES. Write it like {name}:10,30:2.")
    sizes, difficulties = (
        part.split(",") for part in (*parts, *(_SIZES, _DIFFICULTY)[len(parts) :])
    )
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
        if family.size > _MOST_SIZE or not 0 <= family.difficulty <= MOST_DIFFICULTY:
            raise InputError(
                f"{family} is out of range. Give sizes up to {_MOST_SIZE}, and difficulties from "
                f"0 to {MOST_DIFFICULTY}."
            )
    return families
