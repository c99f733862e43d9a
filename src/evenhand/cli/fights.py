"""The flags that state a duel, for the commands that take one."""

from typing import Annotated, Any, TypeAlias

import typer

import evenhand as eh
from evenhand.cli.arguments import load_weights, option
from evenhand.cli.flag_groups import flag_group, words_of
from evenhand.cli.output import working
from evenhand.problems.duel.duel import one_hit_duel, with_caps
from evenhand.problems.examples.built_in import DUELS
from evenhand.problems.messages import suggestion
from evenhand.problems.numeric import whole_number
from evenhand.writing.files import is_file

Moves = Annotated[
    str | None,
    typer.Argument(
        metavar="MOVES",
        help="A move table or a log: a file, - for standard input, street-fight or situations.",
    ),
]
HitPoints = Annotated[
    tuple[int, int], option("H1 H2", "The row fighter's hit points and the column fighter's.")
]
HitChance = Annotated[
    str | None,
    option("P", "Instead of MOVES: the simple fight, in which the row hits with chance P."),
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.")]
DrawValue = Annotated[str, option("D", "What a draw is worth, from 0 to 1. Default: 1/2.")]
_BY_SITUATION = " Or one for each situation, as oki=1,1,2;down=1,0,0,1."
RowMix = Annotated[
    str | None, option("P,P,...|FILE", "A mix that the row fighter always plays." + _BY_SITUATION)
]
ColMix = Annotated[
    str | None,
    option("P,P,...|FILE", "A mix that the column fighter always plays." + _BY_SITUATION),
]
Have = Annotated[
    list[str] | None,
    option("NAME A B", "What the two fighters hold of a resource at the start. Repeatable."),
]
Situation = Annotated[str | None, option("NAME", "Where to start. Default: the table's first.")]
Carry = Annotated[
    list[str] | None, option("NAME", "A resource that lasts from round to round. Repeatable.")
]

# The flags that were given, of those that explain a move table's further columns.
Extras: TypeAlias = dict[str, list[str]]
_Resources = Annotated[
    list[str] | None,
    option("NAME=CAP", "A resource, in the columns NAME and opponent_NAME. Repeatable."),
]
_Drain = Annotated[
    list[str] | None,
    option("NAME", "A resource whose losses stop at 0, and make no move illegal. Repeatable."),
]
_Ignore = Annotated[
    list[str] | None,
    option("COLUMN", "A column of numbers that is no rule of the fight. Repeatable."),
]
reads_moves = flag_group("extras", {"resource": _Resources, "drain": _Drain, "ignore": _Ignore})


def load_duel(
    name: str | None, hit_chance: str | None, sheet: str | None, extras: Extras
) -> eh.Duel:
    if (name is None) == (hit_chance is None):
        raise eh.InputError("Give either MOVES, such as street-fight, or --hit-chance.")
    keywords = column_keywords(extras)
    if name is not None and (name == "-" or is_file(name)):
        with working("Reading the moves"):
            return eh.read_duel(name, sheet=sheet, **keywords)
    if name is not None and name not in DUELS:
        raise eh.InputError(
            f"There is no file and no example duel called {name!r}.{suggestion(name, DUELS)} "
            "`evenhand examples` lists the examples."
        )
    if keywords["drain"] or keywords["ignore"]:
        raise eh.InputError("--drain and --ignore are for a move table's file. Leave them out.")
    duel = one_hit_duel(hit_chance) if name is None else DUELS[name].build()
    return with_caps(duel, keywords["resources"] or {})


def column_keywords(extras: Extras) -> dict[str, Any]:
    """These flags as keyword arguments of `read_duel` and `read_roster`."""
    caps = _by_name(extras.get("resource", []), "--resource", "NAME=CAP, such as meter=3")
    resources = {
        name: whole_number(cap, f"The cap of {name}", least=1) for name, cap in caps.items()
    }
    return {
        "resources": resources or None,
        "drain": extras.get("drain"),
        "ignore": extras.get("ignore"),
    }


def load_have(given: list[str] | None) -> dict[str, tuple[int, int]]:
    have = {}
    for name, *words in (words_of(use, "--have", "NAME A B") for use in given or []):
        if name in have:
            raise eh.InputError(f"--have names {name} twice. Keep one.")
        row, col = (whole_number(word, f"An amount of --have {name}") for word in words)
        have[name] = row, col
    return have


def load_mix(text: str | None, flag: str) -> Any:
    if text is None or "=" not in text or is_file(text):
        return load_weights(text, flag)
    mixes = _by_name(text.strip("; ").split(";"), flag, "SITUATION=P,P;SITUATION=P,P")
    return {situation: mix.split(",") for situation, mix in mixes.items()}


def _by_name(items: list[str], flag: str, form: str) -> dict[str, str]:
    found = {}
    for item in items:
        name, _, text = (part.strip() for part in item.rpartition("="))
        if not name:
            raise eh.InputError(f"{flag} has {item!r}. Write {form}.")
        if name in found:
            raise eh.InputError(f"{flag} names {name} twice. Keep one.")
        found[name] = text
    return found
