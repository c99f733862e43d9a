"""The built-in games, as Liu and Marschner (2017) use them, two duels and a roster."""

import csv
from collections.abc import Callable
from dataclasses import dataclass
from importlib.resources import files
from itertools import combinations
from typing import Any, Generic, Literal, TypeVar, overload

import numpy as np

from evenhand.problems.duel.duel import Duel
from evenhand.problems.duel.roster import Roster
from evenhand.problems.game import Game
from evenhand.problems.messages import position
from evenhand.problems.provenance import named

_Built = TypeVar("_Built", Game, Duel, Roster)


@dataclass(frozen=True)
class Example(Generic[_Built]):
    about: str
    credit: str
    build: Callable[[], _Built]


def _lines(stem: str) -> list[list[str]]:
    text = (files(__package__) / "data" / f"{stem}.csv").read_text(encoding="utf-8")
    return list(csv.reader(text.splitlines()))


def _chart(stem: str, out_of: float | None = None) -> Game:
    header, *lines = _lines(stem)
    rows, cells = [line[0] for line in lines], [line[1:] for line in lines]
    return Game(cells, rows, header[1:], out_of=out_of)


def _dual_types() -> Game:
    """Add the defenders of two types, whose multiplier is the product of the two types'."""
    single = _chart("pokemon")
    pairs = list(combinations(range(len(single.cols)), 2))
    return Game(
        np.hstack([single.payoffs, single.payoffs[:, pairs].prod(axis=2)]),
        single.rows,
        [*single.cols, *(f"{single.cols[a]}/{single.cols[b]}" for a, b in pairs)],
    )


def _situations() -> Duel:
    header, *lines = _lines("situations")
    return Duel([dict(zip(header, line, strict=True)) for line in lines], resources={"meter": 3})


def _made_up_roster() -> Roster:
    duels: dict[tuple[str, str], list[list[str]]] = {}
    for fighter, opponent, *outcome in _lines("roster_moves")[1:]:
        duels.setdefault((fighter, opponent), []).append(outcome)
    fighters = {name: [int(one) for one in hp] for name, *hp in _lines("roster_fighters")[1:]}
    return Roster(fighters, duels)


EXAMPLES = {
    "ssf2t": Example(
        "Super Street Fighter 2 Turbo, wins out of 10",
        "Arcadia's chart, posted by nohoho, 2008",
        lambda: _chart("ssf2t", out_of=10),
    ),
    "pokemon": Example(
        "Pokémon generation VI, damage multipliers", "Bulbapedia", lambda: _chart("pokemon")
    ),
    "pokemon-dual": Example("The same, with dual-type defenders", "Bulbapedia", _dual_types),
    "wh40k-7": Example(
        "Warhammer 40,000, 7th edition, wounds out of 6",
        "Games Workshop's rules",
        lambda: _chart("wh40k_7", out_of=6),
    ),
    "wh40k-8": Example(
        "Warhammer 40,000, 8th edition, wounds out of 6",
        "Games Workshop's rules",
        lambda: _chart("wh40k_8", out_of=6),
    ),
    "hazard-units": Example(
        "Relative strengths of three units",
        "C. J. Hazard, Triangle Game Conference 2010",
        lambda: _chart("hazard_units"),
    ),
}

DUELS = {
    "street-fight": Example(
        "A duel of head, chest and block",
        "The Maple worksheet Street-Fighting Maple",
        lambda: Duel(_lines("street_fight")[1:]),
    ),
    "situations": Example(
        "A fight with knock-downs, corners and a meter of 3", "Made up", _situations
    ),
}

ROSTERS = {
    "made-up-roster": Example(
        "Six fighters with three moves each", "Made up, from seeded random numbers", _made_up_roster
    )
}


# A name that is known only at run time may be of any kind.
@overload
def example(name: Literal["street-fight", "situations"]) -> Duel: ...
@overload
def example(name: Literal["made-up-roster"]) -> Roster: ...
@overload
def example(
    name: Literal["ssf2t", "pokemon", "pokemon-dual", "wh40k-7", "wh40k-8", "hazard-units"],
) -> Game: ...
@overload
def example(name: str) -> Any: ...
def example(name: str) -> Any:
    """Load a built-in game, duel or roster. `evenhand examples` lists them with their sources.

    Args:
        name: One of the games "ssf2t", "pokemon", "pokemon-dual", "wh40k-7", "wh40k-8" and
            "hazard-units", the duels "street-fight" and "situations", or the roster
            "made-up-roster".

    Returns:
        A `Game`, a `Duel` or a `Roster`.

    Raises:
        InputError: No example has that name.

    Example:
        >>> import evenhand as eh
        >>> eh.example("hazard-units").rows
        ('Hammer', 'Spear', 'Curse')
        >>> eh.example("street-fight")
        <Duel: head, chest and block against head, chest and block>
    """
    every: dict[str, Example[Any]] = {**EXAMPLES, **DUELS, **ROSTERS}
    position(name, list(every), "example")
    return named(every[name].build(), f"the example {name}")
