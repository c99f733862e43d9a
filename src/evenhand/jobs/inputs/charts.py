"""A chart, from the name of a file or an example and the options that say how to read it."""

from dataclasses import replace
from typing import Annotated, Any, TypeAlias

from numpy.typing import ArrayLike

from evenhand.jobs.memory import kept_chart
from evenhand.jobs.options import number
from evenhand.jobs.statement import Group, Option
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import DUELS, EXAMPLES, ROSTERS, example
from evenhand.problems.game import Game
from evenhand.problems.messages import suggestion
from evenhand.reading import is_file, read_game
from evenhand.reading.games import as_given
from evenhand.reading.options import CHOICES, Options
from evenhand.solvers.progress import activity


def _parse_renames(pairs: list[str], name: str) -> dict[str, str]:
    renames = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not old.strip() or not new.strip():
            raise InputError(f'{name} {pair} is not OLD=NEW. Write it like "Claw=Vega".')
        renames[old] = new.strip()
    return renames


def _parse_roles(pairs: list[str], name: str) -> dict[str, str]:
    if malformed := [pair for pair in pairs if "=" not in pair]:
        raise InputError(
            f"{name} {malformed[0]} is not ROLE=COLUMN. Write it like row=hero1,hero2."
        )
    roles = [pair.split("=", 1) for pair in pairs]
    return {role: ",".join(x for own, x in roles if own == role) for role, _ in roles}


_READING = {
    "out_of": number("MAX", "The top of a scale of win rates. Default: by the chart."),
    "symmetric": Option(
        help="Whether one roster plays itself, and so shares its handicaps. Default: by the chart.",
        has_opposite=True,
    ),
    "average": Option(help="Average opposite cells that contradict each other."),
    "gaps": Option(
        "HOW",
        "For missing matchups: even, estimate or drop. Default: stop.",
        choices=CHOICES["gaps"],
    ),
    "min_games": number("N", "A matchup with fewer games counts as missing."),
    "prior": number("GAMES", "Even games added to each matchup's counts. Default: 2."),
    "cells": Option(
        "KIND",
        "ratios, counts or points for scores like 6-4; pairs for 3,7; signed, wins, results, "
        "sides, multipliers or payoffs for numbers.",
        choices=CHOICES["cells"],
    ),
    "rename": Option("OLD=NEW", "Rename a strategy, or merge two.", _parse_renames, repeats=True),
    "transpose": Option(help="The cells are the payoffs of the columns' strategies."),
    "layout": Option(
        "KIND",
        "wide for a column an opponent, long for a line a matchup, or a file that read saved.",
        choices=("wide", "long"),
        files=lambda name: [name],
    ),
    "names": Option(
        "SIDES", "Which sides have names: both, rows, columns or none.", choices=CHOICES["names"]
    ),
    "columns": Option(
        "A,B,...", "A long table's WINNER,LOSER or ROW,COL,VALUE or ROW,COL,WON,LOST."
    ),
    "roles": Option(
        "ROLE=A,B,...",
        "A log's columns for one role, as read shows them.",
        _parse_roles,
        name="role",
        repeats=True,
    ),
    "where": Option(
        "COLUMN=VALUE", "Keep a log's lines with a value, with A,B or in LO..HI.", repeats=True
    ),
    "ratings": Option("A,B", "A log's two columns of ratings, for win rates at equal skill."),
    "players": Option("A,B", "A log's two columns of players, for win rates at equal skill."),
    "totals": Option(help="Whether the chart has rows or columns of totals.", has_opposite=True),
    "sheet": Option("NAME", "A workbook's sheet or a page's table, by name or by number from 1."),
    "range": Option("A1:D9", "The part of a sheet or a CSV file to read."),
    "separator": Option("CHAR", "What stands between cells: a character, tab or space."),
    "decimal": Option(
        "MARK", "The decimal mark: a full stop or a comma.", choices=CHOICES["decimal"]
    ),
    "encoding": Option("NAME", "The text's encoding, such as cp1252 or shift-jis."),
}
# The keywords of `read_game`.
READING = {key: replace(one, topic="Reading the input") for key, one in _READING.items()}
# Two more of them, for the jobs whose only model is the fit.
FITTING = {
    "solver": Option(
        "NAME",
        "Who fits the games: auto, newton, clarabel, scs or ipopt.",
        topic="Solving",
    ),
    "modeler": Option(
        "NAME",
        "That model's language: cvxpy or pyomo.",
        choices=CHOICES["modeler"],
        topic="Solving",
    ),
}
GAME = Option(
    "GAME",
    "A chart's file, - for standard input, or an example's name.",
    is_positional=True,
    is_required=True,
)


def load_game(game: str, **reading: Any) -> Game:
    """Read the file of this name, or else find the example."""
    if game == "-" or is_file(game):
        with activity("Reading the chart"):
            return kept_chart((game, repr(reading)), lambda: read_game(game, **reading))
    if game in DUELS or game in ROSTERS:
        command = "duel" if game in DUELS else "roster"
        raise InputError(f"{game} is not a chart. Give it to `evenhand {command}`.")
    if game not in EXAMPLES:
        raise InputError(
            f"There is no file and no example called {game!r}.{suggestion(game, EXAMPLES)} "
            "`evenhand examples` lists the examples."
        )
    return as_given(example(game), f"{game} is a built-in example, and", Options(**reading))


Chart: TypeAlias = Annotated[Game | ArrayLike, Group({"game": GAME, **READING}, load_game)]
Symmetric: TypeAlias = Annotated[bool | None, READING["symmetric"]]
