"""The options that a duel shares with a change of its damages, and with playing it."""

from collections.abc import Iterable, Mapping
from typing import Annotated, Any, TypeAlias

from evenhand.jobs.inputs.fights import parse_by_name
from evenhand.jobs.options import number, parse_weights, whole
from evenhand.jobs.statement import Option
from evenhand.problems.duel.choices import FixedMix
from evenhand.problems.errors import InputError
from evenhand.problems.numeric import whole_number
from evenhand.reading import is_file


def _parse_have(uses: list[list[str]], name: str) -> dict[str, tuple[int, ...]]:
    have = {}
    for resource, *amounts in uses:
        if resource in have:
            raise InputError(f"{name} names {resource} twice. Keep one.")
        have[resource] = tuple(whole_number(x, f"An amount of {name} {resource}") for x in amounts)
    return have


def _parse_mix(text: str, name: str) -> Any:
    if "=" not in text or is_file(text):
        return parse_weights(text, name)
    mixes = parse_by_name(text.strip("; ").split(";"), name, "SITUATION=P,P;SITUATION=P,P")
    return {situation: mix.split(",") for situation, mix in mixes.items()}


def _mix_of(fighter: str) -> Option:
    help = f"A mix that the {fighter} always plays. Or one for each situation, as oki=1,2;down=1,0."
    return Option("P,P,...|FILE", help, _parse_mix, label=f"Fixed mix of the {fighter}")


Names: TypeAlias = Iterable[str] | str | None

HitPoints: TypeAlias = Annotated[
    tuple[int, int],
    Option("H1 H2", "The row fighter's hit points and the column fighter's.", label="Hit points"),
]
DrawValue: TypeAlias = Annotated[
    float, number("D", "What a draw is worth, from 0 to 1. Default: 1/2.")
]
Start: TypeAlias = Annotated[
    str | None, Option("NAME", "Where to start. Default: the table's first.")
]
Have: TypeAlias = Annotated[
    Mapping[str, tuple[int, int]] | None,
    Option("NAME A B", "What both hold of a resource at the start.", _parse_have, repeats=True),
]
Rounds: TypeAlias = Annotated[
    int, whole("TO_WIN", "The rounds that a fighter must win. Default: 1.", label="Rounds to win")
]
Carry: TypeAlias = Annotated[
    Names, Option("NAME", "A resource that lasts from round to round.", repeats=True)
]
RowMix: TypeAlias = Annotated[FixedMix | None, _mix_of("row fighter")]
ColMix: TypeAlias = Annotated[FixedMix | None, _mix_of("column fighter")]
LogSamples: TypeAlias = Annotated[
    int | None, whole("N", "For a log: tables to draw for the interval. 0 turns it off.")
]
ShowTable: TypeAlias = Annotated[bool, Option(help="Show the value of every state.")]
ShowStage: TypeAlias = Annotated[
    tuple[int, int] | None, Option("H1 H2", "Show this state's stage game.")
]
Fights: TypeAlias = Annotated[int | None, whole("N", "Also play N random fights.")]
FightsSeed: TypeAlias = Annotated[int, whole("N", "The seed of those fights. Default: 0.")]
