"""How the options of `tune` are given as text."""

import os
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, TypeAlias

from evenhand.jobs.inputs.fights import COLUMNS, load_roster
from evenhand.jobs.options import (
    weights_option,
    whole,
)
from evenhand.jobs.statement import Group, Option
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import ROSTERS
from evenhand.problems.messages import listing
from evenhand.problems.options import option_name
from evenhand.problems.weights import Weights
from evenhand.solvers.tune.games.simulators import (
    FileFunction,
    Program,
    Simulate,
    Simulator,
)

_STATS = Option(
    "STATS",
    "A table of name, stat, value, min, max, step, or a sheet with a column a stat.",
    is_positional=True,
    is_required=True,
)
_SIMULATORS = {
    "simulator": Option(
        "FILE.py:FUNCTION",
        "A function of (stats, a, b, games, rng).",
        lambda text, _: FileFunction.named(text),
        files=lambda text: [text.rpartition(":")[0]],
        is_trusted=True,
    ),
    "command": Option(
        '"PROGRAM ARGS"',
        "A program that answers lines of JSON.",
        files=lambda text: Program.named(text, runs_here=False).files,
        is_trusted=True,
    ),
    "formula": Option("NAME", 'lanchester, or a strength such as "hp * damage / cost^2".'),
    "roster": Option(
        "MOVES", "A roster's move tables, or made-up-roster.", files=lambda name: [name]
    ),
}
_FIGHTERS = Option("FILE", "With `roster`: its fighters, if the stats are not that table.")


def _named_simulator(stats: str, **given: Any) -> Any:
    """Return the simulator that was named, or None for a command, which has its own keyword."""
    named = {key: given.pop(key) for key in _SIMULATORS if key in given}
    if len(named) != 1:
        raise InputError(
            f"Name one simulator: {listing(map(option_name, _SIMULATORS), last='or')}. Or give "
            f"the games of past patches as {option_name('history')}."
        )
    if moves := named.get("roster"):
        fighters = given.pop("fighters", None if moves in ROSTERS else stats)
        return load_roster(moves, fighters, **given)
    if given:
        raise InputError(
            f"{option_name(next(iter(given)))} belongs to a roster. Give its moves with "
            f"{option_name('roster')}."
        )
    return named.get("simulator") or named.get("formula")


StatsGiven: TypeAlias = Annotated[Any, _STATS]
SimulatorGiven: TypeAlias = Annotated[
    Simulate | Roster | str | Simulator | None,
    Group({"stats": _STATS, **_SIMULATORS, "fighters": _FIGHTERS, **COLUMNS}, _named_simulator),
]
Command: TypeAlias = Annotated[
    str | Sequence[str | os.PathLike[str]] | None, _SIMULATORS["command"]
]
Ranges: TypeAlias = Annotated[
    Mapping[str, Any] | None,
    Option(
        "STAT LO,HI[,STEP]",
        "A range, such as 300,900 or 50%,200% or -2,+2.",
        lambda uses, _: dict(uses),
        repeats=True,
    ),
]
Seed: TypeAlias = Annotated[int, whole()]
Sheet: TypeAlias = Annotated[str | None, Option("NAME", topic="Reading the input")]
StatWeights: TypeAlias = Annotated[Weights | None, weights_option()]
Within: TypeAlias = Annotated[
    float | str | None,
    Option(
        "X",
        "The least patch that brings every win rate this near 50%, as 2% or 0.02.",
        label="Tolerance",
    ),
]
Challengers: TypeAlias = Annotated[
    Any, Option("FILE", "Strategies outside the field that must not beat it, written as elements.")
]
