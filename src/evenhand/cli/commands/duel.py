"""The command that solves a duel."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Annotated, Any

import typer

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    NoRefine,
    Options,
    Out,
    SolverName,
    TimeLimit,
    Verbose,
    figure_flag,
    option,
    solver_options,
)
from evenhand.cli.fights import (
    Carry,
    ColMix,
    DrawValue,
    Extras,
    Have,
    HitChance,
    HitPoints,
    Moves,
    RowMix,
    Sheet,
    Situation,
    load_duel,
    load_have,
    load_mix,
    reads_moves,
)
from evenhand.cli.output import check_out, progress_bar, report, working
from evenhand.jobs.duel.result import DuelResult
from evenhand.problems.numeric import to_number
from evenhand.results.base import Extended
from evenhand.results.tables import Table, grid


@reads_moves
def duel(
    extras: Extras,
    hp: HitPoints,
    moves: Moves = None,
    hit_chance: HitChance = None,
    have: Have = None,
    situation: Situation = None,
    rounds: Annotated[int, option("TO_WIN", "The rounds that a fighter must win. Default: 1.")] = 1,
    carry: Carry = None,
    table: Annotated[bool, typer.Option("--table", help="Show the value of every state.")] = False,
    stage: Annotated[
        tuple[int, int] | None, option("H1 H2", "Show this state's stage game.")
    ] = None,
    row_mix: RowMix = None,
    col_mix: ColMix = None,
    draw_value: DrawValue = "1/2",
    ban: Annotated[
        list[str] | None,
        option("MOVE", "Take a move, or SITUATION:MOVE, from the row fighter. Repeatable."),
    ] = None,
    min_usage: Annotated[
        str | None, option("SHARE", "Change damages so that every move earns this share of use.")
    ] = None,
    max_change: Annotated[
        int | None, option("N", "With --min-usage: the most points by which a damage may change.")
    ] = None,
    step: Annotated[int | None, option("N", "With --min-usage: change by multiples of N.")] = None,
    keep: Annotated[
        list[str] | None, option("MOVE", "With --min-usage: leave its damage alone. Repeatable.")
    ] = None,
    trials: Annotated[
        int | None, option("N", "With --min-usage: how many patches to try. Default: 120.")
    ] = None,
    simulate: Annotated[int | None, option("N", "Also play N random fights.")] = None,
    seed: Annotated[int, option("N", "The seed of --simulate. Default: 0.")] = 0,
    samples: Annotated[
        int | None, option("N", "For a log: tables to draw for the interval. 0 turns it off.")
    ] = None,
    sheet: Sheet = None,
    modeler: Annotated[str | None, option("NAME", "The LP's language: cvxpy or pyomo.")] = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
    figure: Annotated[str | None, figure_flag("wins, moves or flow")] = None,
) -> None:
    """Find the winning chances and the best moves in a fight with hit points."""
    check_out(out, figure, DuelResult, [moves, row_mix, col_mix])
    terms: dict[str, Any] = {
        "draw_value": to_number(draw_value, "--draw-value"),
        "situation": situation,
        "have": load_have(have),
        "rounds": rounds,
        "carry": carry,
        "samples": samples,
        "solver": solver,
        "modeler": modeler,
        "refine": not no_refine,
        "options": solver_options(options),
        "time_limit": time_limit,
        "verbose": verbose,
    }
    solve: Callable[..., DuelResult]
    if min_usage is None:
        limits = {"--max-change": max_change, "--step": step, "--keep": keep, "--trials": trials}
        _refuse(limits, "limits a change of damages. Ask for one with --min-usage.")
        mixes = load_mix(row_mix, "--row-mix"), load_mix(col_mix, "--col-mix")
        solve = partial(eh.solve_duel, row_mix=mixes[0], col_mix=mixes[1], ban=ban)
    else:
        styles = {"--row-mix": row_mix, "--col-mix": col_mix, "--ban": ban}
        _refuse(styles, "can't go with --min-usage, which is for optimal play. Leave one out.")
        terms |= {"max_change": max_change, "step": step, "keep": keep}
        terms |= {} if trials is None else {"trials": trials}
        solve = partial(eh.balance_moves, min_usage=to_number(min_usage, "--min-usage"))
    with working("Solving"), progress_bar("Trials" if min_usage else "States") as progress:
        result = solve(load_duel(moves, hit_chance, sheet, extras), hp, progress=progress, **terms)
    keys: dict[str, Any] = {}
    parts: list[str | Table] = []
    if table:
        keys["table"] = result.table
        parts.append(_value_table(result))
    if stage:
        game, (x, y) = result.stage_game(*stage), result.strategies(*stage)
        keys["stage"] = {
            "hp": stage,
            "rows": game.rows,
            "cols": game.cols,
            "payoffs": game.payoffs,
            "row_strategy": x[list(map(result.row_moves.index, game.rows))],
            "col_strategy": y[list(map(result.col_moves.index, game.cols))],
        }
        caption = (
            f"The value after each pair of moves, at {stage[0]} against {stage[1]} hit points:"
        )
        parts.append(grid(game.payoffs, game.rows, game.cols, caption, digits=10))
    if simulate is not None:
        with working("Simulating"):
            fights = result.simulate(simulate, seed=seed)
        keys["simulation"] = fights.to_dict()
        parts.append(str(fights))
    report(Extended.of(result, keys, parts), as_json, out, figure)


def _refuse(flags: Mapping[str, object], why: str) -> None:
    if given := [flag for flag, value in flags.items() if value is not None]:
        raise eh.InputError(f"{given[0]} {why}")


def _value_table(result: DuelResult) -> Table:
    h1, h2 = ([str(points) for points in range(1, most + 1)] for most in result.hp)
    caption = "Values, by the row fighter's hit points (down) and the column fighter's (across):"
    return grid(result.table, h1, h2, caption, digits=4)
