"""The command that tunes a game's stats."""

from pathlib import Path
from typing import Annotated, Any

import typer

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    Modeler,
    Options,
    SolverName,
    Verbose,
    figure_flag,
    load_weights,
    option,
    solver_options,
)
from evenhand.cli.fights import Extras, column_keywords, reads_moves
from evenhand.cli.flag_groups import JOINT
from evenhand.cli.limits import Limiting, files_of, load_limits, takes_stat_limits
from evenhand.cli.output import check_apart, check_out, progress_bar, report, working
from evenhand.problems.examples.built_in import ROSTERS
from evenhand.solvers.tune.simulators import FileFunction, Program
from evenhand.writing.files import check_place


@reads_moves
@takes_stat_limits
def tune(
    stats: Annotated[
        str,
        typer.Argument(
            metavar="STATS",
            help="A table of name, stat, value, min, max, step, or a sheet with a column a stat.",
        ),
    ],
    limiting: Limiting,
    extras: Extras,
    simulator: Annotated[
        str | None, option("FILE.py:FUNCTION", "A function of (stats, a, b, games, rng).")
    ] = None,
    command: Annotated[
        str | None, option('"PROGRAM ARGS"', "A program that answers lines of JSON.")
    ] = None,
    formula: Annotated[
        str | None, option("NAME", "lanchester, on hit points, damage, armour and cost.")
    ] = None,
    roster: Annotated[
        str | None, option("MOVES", "A roster's move tables, or made-up-roster.")
    ] = None,
    fighters: Annotated[
        str | None, option("FILE", "With --roster: its fighters, if STATS is not that table.")
    ] = None,
    vary: Annotated[
        list[str] | None,
        option("STAT LO,HI[,STEP]", "A range, such as 300,900 or 50%,200% or -2,+2. Repeatable."),
    ] = None,
    sheet: Annotated[str | None, option("NAME", "The sheet of a workbook.")] = None,
    weights: Annotated[
        str | None, option("W,W,...|FILE", "How often each strategy should be played.")
    ] = None,
    games: Annotated[int, option("N", "The most games to play. Default: 100000.")] = 100_000,
    seed: Annotated[int, option("N", "One seed gives one result. Default: 0.")] = 0,
    jobs: Annotated[int | None, option("N", "How many processes play. Default: 1.")] = None,
    scheduler: Annotated[str | None, option("ADDRESS", "Play on this Dask scheduler.")] = None,
    timeout: Annotated[
        float | None, option("SECONDS", "For one call. Default: 60, and 0.1 for each game.")
    ] = None,
    save: Annotated[
        Path | None,
        option("FILE", "Keep the games here as they end, and repeat none that is here."),
    ] = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    options: Options = None,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Annotated[
        list[Path] | None,
        option(
            "FILE",
            "Also write the patched stats (.csv) or .html, .xlsx, .png, .svg or .json. Repeatable.",
        ),
    ] = None,
    figure: Annotated[str | None, figure_flag("win-rates, changes or charts")] = None,
) -> None:
    """Patch a game's own stats, by playing it in its simulator. Limits are in the stats' units."""
    if sum(one is not None for one in (simulator, command, formula, roster)) != 1:
        raise eh.InputError("Name one simulator: --simulator, --command, --formula or --roster.")
    if fighters and not roster:
        raise eh.InputError("--fighters belongs to a roster. Give its moves with --roster.")
    if extras and (not roster or (roster in ROSTERS and not fighters)):
        flag = next(iter(extras))
        raise eh.InputError(f"--{flag} belongs to a roster's file. Give its moves with --roster.")
    simulate: Any = formula
    inputs: list[Any] = [stats, weights, roster, fighters, *files_of(limiting)]
    if simulator is not None:
        simulate = FileFunction.named(simulator)
        inputs.append(simulate.path)
    elif command is not None:
        simulate = Program.named(command, runs_here=scheduler is None)
        inputs += simulate.files
    elif roster is not None:
        is_example = roster in ROSTERS and not fighters
        simulate = (
            ROSTERS[roster].build()
            if is_example
            else eh.read_roster(roster, fighters or stats, **column_keywords(extras))
        )
    check_out(out, figure, eh.TuneResult, inputs)
    check_apart(out, save, "--save")
    if save:
        check_place(save, inputs, f"--save {save}")
    with working("Tuning"), progress_bar("Games") as progress:
        result = eh.tune(
            stats,
            simulate,
            games,
            seed,
            limits=load_limits(limiting),
            vary=_ranges(vary or []),
            sheet=sheet,
            weights=load_weights(weights, "--weights"),
            solver=solver,
            modeler=modeler,
            options=solver_options(options),
            verbose=verbose,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            save=save,
            progress=progress,
        )
    report(result, as_json, out, figure)


def _ranges(uses: list[str]) -> dict[str, str]:
    pairs = [use.partition(JOINT) for use in uses]
    if not all(ends for _, _, ends in pairs):
        raise eh.InputError("--vary lacks a word. Write it like --vary hp 300,900.")
    return {stat: ends for stat, _, ends in pairs}
