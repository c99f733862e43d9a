"""The command that solves a game."""

from dataclasses import replace
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    Copies,
    Costs,
    GameName,
    NoRefine,
    Options,
    Out,
    Points,
    SolverName,
    TimeLimit,
    Verbose,
    figure_flag,
    load_rates,
    load_weights,
    option,
    solver_options,
)
from evenhand.cli.charts import Reading, load_game, reads_chart
from evenhand.cli.output import check_out, report, working
from evenhand.cli.uncertainty import Confidence, Samples, Sampling, Seed
from evenhand.problems.numeric import to_number
from evenhand.results.base import Result


@reads_chart
def nash(
    game: GameName,
    reading: Reading,
    ranges: Annotated[
        bool,
        typer.Option(
            "--ranges", help="Show the play rates of all equilibria, and dominated strategies."
        ),
    ] = False,
    floor: Annotated[
        str | None, option("X", "Show the ranges of all mixes that guarantee this payoff.")
    ] = None,
    maxent: Annotated[
        bool,
        typer.Option("--maxent", help="Find the most even equilibrium, and payoffs against it."),
    ] = False,
    rate: Annotated[
        list[str] | None,
        option(
            "NAME LO HI",
            "Bound a play rate, from 0 to 1, on each side that has NAME. row:NAME or col:NAME "
            "bounds one side. Repeatable.",
        ),
    ] = None,
    team: Annotated[
        int | None, option("K", "Play teams of K, which earn the mean of their members' matchups.")
    ] = None,
    copies: Copies = None,
    costs: Costs = None,
    points: Points = None,
    modeler: Annotated[str | None, option("NAME", "The models' language: cvxpy or pyomo.")] = None,
    samples: Samples = None,
    seed: Seed = None,
    confidence: Confidence = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
    figure: Annotated[str | None, figure_flag("play-rates or chart")] = None,
) -> None:
    """Find the value of a game, and what optimal players choose."""
    check_out(out, figure, eh.NashResult, [game, costs])
    sampling = Sampling(samples, seed, confidence)
    chart = load_game(game, reading)
    with working("Solving"):
        result = eh.nash(
            chart,
            ranges=ranges,
            floor=None if floor is None else to_number(floor, "--floor"),
            maxent=maxent,
            rates=load_rates(rate),
            team=team,
            copies=copies,
            costs=load_weights(costs, "--costs", "cost"),
            points=None if points is None else to_number(points, "--points"),
            solver=solver,
            modeler=modeler,
            refine=not no_refine,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
        )
    shown: Result = result
    if not result._within:
        shown = sampling.added_to(
            result, chart, symmetric=reading.get("symmetric"), time_limit=time_limit
        )
    elif sampling.is_wanted(chart):
        note = (
            f"Left out the intervals. They are for play without {'--team' if team else '--rate'}."
        )
        shown = replace(result, notes=(*result.notes, note))
    report(shown, as_json, out, figure)
