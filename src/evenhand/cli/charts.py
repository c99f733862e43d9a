"""The flags that say how to read a chart, declared once for every command that takes one."""

from typing import Annotated, Any, TypeAlias

import evenhand as eh
from evenhand.cli.arguments import option, switch
from evenhand.cli.flag_groups import flag_group
from evenhand.cli.output import working
from evenhand.problems.examples.built_in import DUELS, EXAMPLES, ROSTERS
from evenhand.problems.messages import suggestion
from evenhand.reading.games import as_given
from evenhand.reading.options import Options
from evenhand.writing.files import is_file

# The flags that were given, as keyword arguments of `read_game`.
Reading: TypeAlias = dict[str, Any]


def _text(metavar: str, text: str) -> Any:
    return Annotated[str | None, option(metavar, text)]


def _number(metavar: str, text: str) -> Any:
    return Annotated[float | None, option(metavar, text)]


_FLAGS = {
    "out_of": _number("MAX", "The top of a scale of win rates. Default: by the chart."),
    "symmetric": switch(
        "--symmetric/--no-symmetric",
        "Whether one roster plays itself, and so shares its handicaps. Default: by the chart.",
    ),
    "average": switch("--average", "Average opposite cells that contradict each other."),
    "gaps": _text("HOW", "For missing matchups: even, estimate or drop. Default: stop."),
    "min_games": _number("N", "A matchup with fewer games counts as missing."),
    "prior": _number("GAMES", "Even games added to each matchup's counts. Default: 2."),
    "cells": _text(
        "KIND",
        "ratios, counts or points for scores like 6-4; pairs for 3,7; signed, wins, results, "
        "sides or payoffs for numbers.",
    ),
    "rename": Annotated[
        list[str] | None, option("OLD=NEW", "Rename a strategy, or merge two. Repeatable.")
    ],
    "transpose": switch("--transpose", "The cells are the payoffs of the columns' strategies."),
    "layout": _text("KIND", "wide for a column an opponent, or long for a line a matchup."),
    "names": _text("SIDES", "Which sides have names: both, rows, columns or none."),
    "columns": _text(
        "A,B,...", "A long table's WINNER,LOSER or ROW,COL,VALUE or ROW,COL,WON,LOST."
    ),
    "where": Annotated[
        list[str] | None,
        option(
            "COLUMN=VALUE", "Keep a log's lines with a value, with A,B or in LO..HI. Repeatable."
        ),
    ],
    "ratings": _text("A,B", "A log's two columns of ratings, for win rates at equal skill."),
    "players": _text("A,B", "A log's two columns of players, for win rates at equal skill."),
    "totals": switch("--totals/--no-totals", "Whether the chart has rows or columns of totals."),
    "sheet": _text("NAME", "A workbook's sheet or a page's table, by name or by number from 1."),
    "range": _text("A1:D9", "The part of a sheet or a CSV file to read."),
    "separator": _text("CHAR", "What stands between cells: a character, tab or space."),
    "decimal": _text("MARK", "The decimal mark: a full stop or a comma."),
    "encoding": _text("NAME", "The text's encoding, such as cp1252 or shift-jis."),
}


reads_chart = flag_group("reading", _FLAGS)

# For the commands whose only model is that of skill.
FitSolver = Annotated[
    str, option("NAME", "Who fits --ratings or --players: auto, newton, clarabel, scs or ipopt.")
]
FitModeler = Annotated[str | None, option("NAME", "That model's language: cvxpy or pyomo.")]


def fit_keywords(solver: str, modeler: str | None) -> Reading:
    """Those that were given."""
    flags = {"solver": solver, "modeler": modeler}
    return {name: flag for name, flag in flags.items() if flag not in (None, "auto")}


def as_keywords(reading: Reading) -> Reading:
    return reading | {"rename": _renames(reading["rename"])} if "rename" in reading else reading


def load_game(name: str, reading: Reading) -> eh.Game:
    keywords = as_keywords(reading)
    if name == "-" or is_file(name):
        with working("Reading the chart"):
            return eh.read_game(name, **keywords)
    if name in DUELS or name in ROSTERS:
        command = "duel" if name in DUELS else "roster"
        raise eh.InputError(f"{name} is not a chart. Give it to `evenhand {command}`.")
    if name not in EXAMPLES:
        raise eh.InputError(
            f"There is no file and no example called {name!r}.{suggestion(name, EXAMPLES)} "
            "`evenhand examples` lists the examples."
        )
    return as_given(eh.example(name), f"{name} is a built-in example, and", Options(**keywords))


def _renames(pairs: list[str]) -> dict[str, str]:
    renames = {}
    for pair in pairs:
        old, _, new = pair.partition("=")
        if not old.strip() or not new.strip():
            raise eh.InputError(f'--rename {pair} is not OLD=NEW. Write it like "Claw=Vega".')
        renames[old] = new.strip()
    return renames
