"""The options that several jobs share, each as the type of its keyword."""

import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path
from typing import Annotated, Any, TypeAlias

from evenhand.jobs.statement import Noted, Option
from evenhand.problems.errors import InputError
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.handicaps.custom import OneParameter, TwoParameter
from evenhand.problems.handicaps.tabulated import Tabulated
from evenhand.problems.messages import listing
from evenhand.problems.numeric import number_or_none, to_amount, to_number, whole_number
from evenhand.problems.play_constraints import Rates
from evenhand.problems.weights import Weights
from evenhand.reading import is_file, read_weights


def number(words: str, help: str = "", **more: Any) -> Option:
    return Option(words, help, to_number, **more)


def whole(words: str = "N", help: str = "", **more: Any) -> Option:
    return Option(words, help, whole_number, **more)


def weights_option(help: str = "", words: str = "W,W,...|FILE", noun: str = "weight") -> Option:
    return Option(words, help, partial(parse_weights, noun=noun))


def parse_weights(text: str, name: str, noun: str = "weight") -> Any:
    """Read numbers with commas between them, or a file of them."""
    if text == "-" or is_file(text):
        notes: list[str] = []
        return Noted(read_weights(text, notes=notes, noun=noun), notes)
    if "," not in text and number_or_none(text) is None:
        raise InputError(f"{name} {text} is no file. Give one, or numbers such as 2,1,1.")
    return text.split(",")


def parse_path(name: str, _: str) -> Path:
    return Path(name)


def parse_list(text: str, _: str) -> list[str]:
    return text.split(",")


def parse_solver_options(pairs: list[str], name: str) -> dict[str, Any]:
    options = {}
    for pair in pairs:
        key, equals, text = pair.partition("=")
        if not key or not equals:
            raise InputError(f"{name} {pair} is not NAME=VALUE. Write it like max_iter=50.")
        try:
            options[key] = json.loads(text)
        except ValueError:
            options[key] = text
    return options


def _parse_rates(uses: list[list[str]], name: str) -> list[tuple[Any, ...]]:
    return [
        (strategy, *(to_amount(end, f"A bound of {name} {strategy}") for end in ends))
        for strategy, *ends in uses
    ]


Switch: TypeAlias = Annotated[bool, Option()]

# What is asked of a chart.
AsObserved: TypeAlias = Annotated[
    bool, Option(help="Take the observed chart as exact, instead of fitting one to its games.")
]
HandicapName: TypeAlias = Annotated[
    str | OneParameter | TwoParameter | Tabulated | None,
    Option(
        "NAME",
        f"{listing(BUILT_IN, len(BUILT_IN), 'or')}. The default is by the chart.",
        label="Kind of handicap",
        choices=tuple(BUILT_IN),
    ),
]
Exponent: TypeAlias = Annotated[float | None, number("K", "Lanchester's exponent. Default: 2.")]
Value: TypeAlias = Annotated[
    float | None, number("V", "What every strategy should earn. Default: today's mean.")
]
RowWeights: TypeAlias = Annotated[
    Weights | None, weights_option("How often each row should be played. Default: evenly.")
]
ColWeights: TypeAlias = Annotated[Weights | None, weights_option("The same for the columns.")]
Within: TypeAlias = Annotated[
    float | str | None,
    Option(
        "X",
        "The least patch that brings everyone this near the value, as 2% or in payoffs.",
        label="Tolerance",
    ),
]
PlayRange: TypeAlias = Annotated[
    tuple[float, float] | None,
    Option("LO HI", "In place of weights: any mix with play rates in this band, as 0.02 or 2%."),
]
RatesByName: TypeAlias = Annotated[
    Rates | None,
    Option(
        "NAME LO HI",
        "Bound one play rate, on each side that has NAME. row:NAME or col:NAME bounds one side.",
        _parse_rates,
        name="rate",
        label="Play rate",
        repeats=True,
    ),
]

# Intervals for a chart with counts.
Samples: TypeAlias = Annotated[
    int | None, whole("N", "With counts: charts to draw. 0 turns that off.", topic="Intervals")
]
SamplesSeed: TypeAlias = Annotated[
    int | None, whole("N", "With counts: the seed of those draws. Default: 0.", topic="Intervals")
]
Confidence: TypeAlias = Annotated[
    float | None, number("P", "With counts: their confidence. Default: 0.95.", topic="Intervals")
]

# Solving.
Objective: TypeAlias = Annotated[
    str | None,
    Option(
        "NAME",
        "What to minimize within limits: potential, least-squares or worst-case.",
        choices=("potential", "least-squares", "worst-case"),
        topic="Solving",
    ),
]
SolverName: TypeAlias = Annotated[
    str, Option("NAME", "auto, the default, or one that `evenhand solvers` lists.", topic="Solving")
]
Modeler: TypeAlias = Annotated[
    str | None,
    Option(
        "NAME", "The model's language: cvxpy or pyomo.", choices=("cvxpy", "pyomo"), topic="Solving"
    ),
]
Refine: TypeAlias = Annotated[
    bool,
    Option(
        help="Give the solver's raw answer.", label="Raw answer", turns_off=True, topic="Solving"
    ),
]
SolverOptions: TypeAlias = Annotated[
    Mapping[str, Any] | None,
    Option(
        "NAME=VALUE",
        "An option for the named solver.",
        parse_solver_options,
        name="option",
        is_trusted=True,
        repeats=True,
        topic="Solving",
    ),
]
TimeLimit: TypeAlias = Annotated[float | None, number("SECONDS", topic="Solving")]
Verbose: TypeAlias = Annotated[
    bool, Option(help="Show the whole result, every note and the solver's log.", topic="Output")
]

# Running in parallel.
Processes: TypeAlias = Annotated[int | None, whole(is_trusted=True, topic="Running in parallel")]
Scheduler: TypeAlias = Annotated[
    str | None, Option("ADDRESS", is_trusted=True, topic="Running in parallel")
]
