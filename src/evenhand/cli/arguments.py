"""Arguments that several commands take, and how their text becomes objects."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

import evenhand as eh
from evenhand.cli.flag_groups import words_of
from evenhand.cli.output import print_notes
from evenhand.problems.numeric import number_or_none, to_amount, to_number
from evenhand.reading import read_weights
from evenhand.writing.files import is_file


def option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


def switch(flags: str, text: str) -> Any:
    return Annotated[bool | None, typer.Option(flags, help=text, show_default=False)]


GameName = Annotated[
    str,
    typer.Argument(
        metavar="GAME", help="A chart's file, - for standard input, or an example's name."
    ),
]
RowWeights = Annotated[
    str | None, option("W,W,...|FILE", "How often each row should be played. Default: evenly.")
]
ColWeights = Annotated[str | None, option("W,W,...|FILE", "The same for the columns.")]
SolverName = Annotated[str, option("NAME", "auto, or one that `evenhand solvers` lists.")]
Modeler = Annotated[str | None, option("NAME", "The model's language: cvxpy or pyomo.")]
Copies = Annotated[
    int | None, option("C", "The most copies of one strategy in a team. Default: 1.")
]
Costs = Annotated[
    str | None, option("C,C,...|FILE", "For teams, with --points: each strategy's cost.")
]
Points = Annotated[str | None, option("P", "With --costs: the most that a team may cost.")]
Options = Annotated[
    list[str] | None,
    option("NAME=VALUE", "An option for the named solver. Repeatable.", "--option"),
]
TimeLimit = Annotated[float | None, option("SECONDS", "The time that the solver may take.")]
NoRefine = Annotated[bool, typer.Option("--no-refine", help="Give the solver's raw answer.")]
Verbose = Annotated[
    bool, typer.Option("--verbose", help="Show the solver's log on standard error.")
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]
Out = Annotated[
    list[Path] | None,
    option("FILE", "Also write the result: .html, .xlsx, .png, .svg, .csv or .json. Repeatable."),
]
ChartOut = Annotated[
    list[Path] | None,
    option(
        "FILE", "Also write the result: .html, .xlsx, .png, .svg, .csv, .json or .nfg. Repeatable."
    ),
]


def figure_flag(names: str) -> Any:
    return option("NAME", f"What a .png or .svg file shows: {names}. Default: the first.")


def load_weights(
    text: str | None, flag: str, noun: str = "weight"
) -> list[str] | dict[str, str] | None:
    if text is None:
        return None
    if text == "-" or is_file(text):
        notes: list[str] = []
        weights = read_weights(text, notes=notes, noun=noun)
        print_notes(notes)
        return weights
    if "," not in text and number_or_none(text) is None:
        raise eh.InputError(f"{flag} {text} is no file. Give one, or numbers such as 2,1,1.")
    return text.split(",")


def load_targets(
    value: str | None, row_weights: str | None, col_weights: str | None, exponent: str | None
) -> dict[str, Any]:
    """These flags as keyword arguments of `balance`."""
    return {
        "value": None if value is None else to_number(value, "--value"),
        "row_weights": load_weights(row_weights, "--row-weights"),
        "col_weights": load_weights(col_weights, "--col-weights"),
        "exponent": None if exponent is None else to_number(exponent, "--exponent"),
    }


def load_rates(uses: list[str] | None) -> list[tuple[str, float, float]]:
    return [_rate(words) for words in uses or ()]


def _rate(joined: str) -> tuple[str, float, float]:
    name, *ends = words_of(joined, "--rate", "NAME LO HI")
    low, high = (to_amount(end, f"A bound of --rate {name}") for end in ends)
    return name, low, high


def solver_options(pairs: list[str] | None) -> dict[str, Any]:
    options = {}
    for pair in pairs or ():
        name, equals, text = pair.partition("=")
        if not name or not equals:
            raise eh.InputError(f"--option {pair} is not NAME=VALUE. Write it like max_iter=50.")
        try:
            options[name] = json.loads(text)
        except ValueError:
            options[name] = text
    return options
