"""The command that balances a roster."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    Modeler,
    NoRefine,
    Options,
    Out,
    SolverName,
    TimeLimit,
    Verbose,
    figure_flag,
    load_weights,
    option,
    solver_options,
)
from evenhand.cli.fights import Extras, column_keywords, reads_moves
from evenhand.cli.limits import Limiting, files_of, load_limits, takes_roster_limits
from evenhand.cli.output import check_apart, check_out, progress_bar, report, working, write_files
from evenhand.problems.examples.built_in import ROSTERS
from evenhand.writing import results as writing


@reads_moves
@takes_roster_limits
def roster(
    moves: Annotated[
        str, typer.Argument(metavar="MOVES", help="Every pair's move table, or made-up-roster.")
    ],
    limiting: Limiting,
    extras: Extras,
    fighters: Annotated[
        str | None,
        typer.Argument(metavar="FIGHTERS", help="A table of fighter, hp, min_hp, max_hp."),
    ] = None,
    weights: Annotated[
        str | None, option("W,W,...|FILE", "How often each fighter should be played.")
    ] = None,
    objective: Annotated[
        str | None, option("NAME", "least-squares (the default) or worst-case.")
    ] = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    no_refine: NoRefine = False,
    options: Options = None,
    time_limit: TimeLimit = None,
    duel_solver: Annotated[str, option("NAME", "The solver for the duels' stage games.")] = "auto",
    jobs: Annotated[int | None, option("N", "How many processes solve duels.")] = None,
    scheduler: Annotated[
        str | None, option("ADDRESS", "Solve the duels on this Dask scheduler's workers.")
    ] = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
    figure: Annotated[str | None, figure_flag("charts, hit-points or play-rates")] = None,
    chart_out: Annotated[
        Path | None, option("FILE", "Write today's chart as a game, in .csv, .xlsx or .nfg.")
    ] = None,
) -> None:
    """Choose the hit points that make a roster of fighters even. Limits are in hit points."""
    inputs = [moves, fighters, weights, *files_of(limiting)]
    check_out(out, figure, eh.RosterResult, inputs)
    if chart_out:
        writing.check_game_target(chart_out, inputs, flag="--chart-out")
    check_apart(out, chart_out, "--chart-out")
    with working("Balancing"), progress_bar("Duels") as progress:
        result = eh.balance_roster(
            _load(moves, fighters, extras),
            weights=load_weights(weights, "--weights"),
            limits=load_limits(limiting),
            objective=objective,
            solver=solver,
            modeler=modeler,
            refine=not no_refine,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
            duel_solver=duel_solver,
            jobs=jobs,
            scheduler=scheduler,
            progress=progress,
        )
    today = eh.Game(result.chart_before, result.fighters)
    try:
        write_files({chart_out: partial(eh.write_game, today)})
    finally:
        report(result, as_json, out, figure)


def _load(moves: str, fighters: str | None, extras: Extras) -> eh.Roster:
    if fighters is not None:
        with working("Reading the roster"):
            return eh.read_roster(moves, fighters, **column_keywords(extras))
    if moves not in ROSTERS:
        raise eh.InputError(
            f"Give a FIGHTERS table after {moves}, or try the example made-up-roster."
        )
    if extras:
        raise eh.InputError(f"{moves} has no further columns. Leave --{next(iter(extras))} out.")
    return ROSTERS[moves].build()
