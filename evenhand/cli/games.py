"""The commands on matrix games: balance and nash."""

from typing import Annotated

import typer

import evenhand as eh
from evenhand import writing
from evenhand.cli.arguments import (
    AsJson,
    GameName,
    NoRefine,
    Options,
    Out,
    SolverName,
    TimeLimit,
    Verbose,
    load_game,
    load_weights,
    option,
    solver_options,
)
from evenhand.cli.output import output_to_stderr, report
from evenhand.problems.numeric import to_number


def balance(
    game: GameName,
    handicap: Annotated[
        str | None,
        option(
            "NAME",
            "multiplicative, logistic, additive, lanchester or hazard. Default: by the chart.",
        ),
    ] = None,
    exponent: Annotated[str | None, option("K", "Lanchester's exponent. Default: 2.")] = None,
    value: Annotated[
        str | None, option("V", "What every strategy should earn. Default: today's mean.")
    ] = None,
    row_weights: Annotated[
        str | None, option("W,W,...|FILE", "How often each row should be played. Default: evenly.")
    ] = None,
    col_weights: Annotated[str | None, option("W,W,...|FILE", "The same for the columns.")] = None,
    out_of: Annotated[
        float | None, option("MAX", "The top of a scale of win rates. Default: by the chart.")
    ] = None,
    symmetric: Annotated[
        bool | None,
        typer.Option(help="Whether the sides share handicaps. Default: by the chart."),
    ] = None,
    objective: Annotated[
        str | None,
        option("NAME", "The model: potential, least-squares or, for hazard, worst-case."),
    ] = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
) -> None:
    """Find the nerfs and buffs that make every strategy worth playing."""
    if out:
        writing.check_target(out, [game, row_weights, col_weights])
    with output_to_stderr():
        result = eh.balance(
            load_game(game, out_of),
            handicap,
            value=None if value is None else to_number(value, "--value"),
            row_weights=load_weights(row_weights, "--row-weights"),
            col_weights=load_weights(col_weights, "--col-weights"),
            exponent=None if exponent is None else to_number(exponent, "--exponent"),
            symmetric=symmetric,
            objective=objective,
            solver=solver,
            refine=not no_refine,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
        )
    report(result, as_json, out)


def nash(
    game: GameName,
    modeler: Annotated[str | None, option("NAME", "The LP's language: cvxpy or pyomo.")] = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
) -> None:
    """Find the value of a game, and what optimal players choose."""
    if out:
        writing.check_target(out, [game])
    with output_to_stderr():
        result = eh.nash(
            load_game(game),
            solver=solver,
            modeler=modeler,
            refine=not no_refine,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
        )
    report(result, as_json, out)
