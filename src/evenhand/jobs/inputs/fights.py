"""A duel or a roster, from a move table and what its further columns mean."""

from typing import Annotated, Any, TypeAlias

from evenhand.jobs.statement import Group, Option
from evenhand.problems.duel.duel import Duel, one_hit_duel, with_caps
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import DUELS, ROSTERS
from evenhand.problems.messages import suggestion
from evenhand.problems.numeric import whole_number
from evenhand.problems.options import option_name
from evenhand.reading import is_file
from evenhand.reading.moves import read_duel, read_roster
from evenhand.solvers.progress import activity


def parse_by_name(items: list[str], name: str, form: str) -> dict[str, str]:
    """Split items such as meter=3. `form` shows in errors how to write them."""
    found = {}
    for item in items:
        key, _, text = (part.strip() for part in item.rpartition("="))
        if not key:
            raise InputError(f"{name} has {item!r}. Write {form}.")
        if key in found:
            raise InputError(f"{name} names {key} twice. Keep one.")
        found[key] = text
    return found


def _parse_caps(items: list[str], name: str) -> dict[str, int]:
    caps = parse_by_name(items, name, "NAME=CAP, such as meter=3")
    return {key: whole_number(cap, f"The cap of {key}", least=1) for key, cap in caps.items()}


_TOPIC = "Reading the input"
# The keywords that `read_duel` and `read_roster` share.
COLUMNS = {
    "resources": Option(
        "NAME=CAP",
        "A resource, in the columns NAME and opponent_NAME.",
        _parse_caps,
        name="resource",
        repeats=True,
        topic=_TOPIC,
    ),
    "drain": Option(
        "NAME",
        "A resource whose losses stop at 0, and make no move illegal.",
        repeats=True,
        topic=_TOPIC,
    ),
    "ignore": Option(
        "COLUMN", "A column of numbers that is no rule of the fight.", repeats=True, topic=_TOPIC
    ),
}
DUEL = {
    "moves": Option(
        "MOVES",
        "A move table or a log: a file, - for standard input, street-fight or situations.",
        is_positional=True,
    ),
    "hit_chance": Option(
        "P", "Instead of MOVES: the simple fight, in which the row hits with chance P."
    ),
    "sheet": Option("NAME", "The sheet of a workbook.", topic=_TOPIC),
    **COLUMNS,
}
_ROSTER = {
    "moves": Option(
        "MOVES", "Every pair's move table, or made-up-roster.", is_positional=True, is_required=True
    ),
    "fighters": Option("FIGHTERS", "A table of fighter, hp, min_hp, max_hp.", is_positional=True),
    **COLUMNS,
}


def load_duel(moves: str | None = None, hit_chance: str | None = None, **reading: Any) -> Duel:
    """Read the file of this name, or else find the example, or make the simple fight."""
    if (moves is None) == (hit_chance is None):
        raise InputError(
            f"Give either MOVES, such as street-fight, or {option_name('hit_chance')}."
        )
    if moves is not None and (moves == "-" or is_file(moves)):
        with activity("Reading the moves"):
            return read_duel(moves, **reading)
    if moves is not None and moves not in DUELS:
        raise InputError(
            f"There is no file and no example duel called {moves!r}.{suggestion(moves, DUELS)} "
            "`evenhand examples` lists the examples."
        )
    caps = reading.pop("resources", {})
    _refuse_without_a_file(reading)
    return with_caps(one_hit_duel(hit_chance) if moves is None else DUELS[moves].build(), caps)


def load_roster(moves: str, fighters: str | None = None, **reading: Any) -> Roster:
    """Read the two files, or else find the example."""
    if fighters is not None:
        with activity("Reading the roster"):
            return read_roster(moves, fighters, **reading)
    if moves not in ROSTERS:
        raise InputError(f"Give a FIGHTERS table after {moves}, or try the example made-up-roster.")
    _refuse_without_a_file(reading)
    return ROSTERS[moves].build()


def _refuse_without_a_file(reading: dict[str, Any]) -> None:
    if reading:
        name = option_name(next(iter(reading)))
        raise InputError(f"{name} is for a move table's file, and there is none. Leave it out.")


MoveTable: TypeAlias = Annotated[Duel, Group(DUEL, load_duel)]
RosterTables: TypeAlias = Annotated[Roster, Group(_ROSTER, load_roster)]
