"""The command that solves a duel."""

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
    load_weights,
    option,
    solver_options,
)
from evenhand.cli.output import check_out, progress_bar, report, working
from evenhand.problems.duel.duel import one_hit_duel
from evenhand.problems.examples.built_in import DUELS
from evenhand.problems.messages import suggestion
from evenhand.problems.numeric import to_number
from evenhand.results.base import Extended
from evenhand.results.duel import DuelResult
from evenhand.results.tables import Table, grid
from evenhand.writing.files import is_file

Moves = Annotated[
    str | None,
    typer.Argument(
        metavar="MOVES",
        help="A move table or a log: a file, - for standard input, or street-fight.",
    ),
]
HitPoints = Annotated[
    tuple[int, int], option("H1 H2", "The row fighter's hit points and the column fighter's.")
]
HitChance = Annotated[
    str | None,
    option("P", "Instead of MOVES: the simple fight, in which the row hits with chance P."),
]
Sheet = Annotated[str | None, option("NAME", "The sheet of a workbook.")]
DrawValue = Annotated[str, option("D", "What a draw is worth, from 0 to 1. Default: 1/2.")]
ColMix = Annotated[
    str | None, option("P,P,...|FILE", "A mix that the column fighter always plays.")
]


def duel(
    hp: HitPoints,
    moves: Moves = None,
    hit_chance: HitChance = None,
    table: Annotated[bool, typer.Option("--table", help="Show the value of every state.")] = False,
    stage: Annotated[
        tuple[int, int] | None, option("H1 H2", "Show this state's stage game.")
    ] = None,
    row_mix: Annotated[
        str | None, option("P,P,...|FILE", "A mix that the row fighter always plays.")
    ] = None,
    col_mix: ColMix = None,
    draw_value: DrawValue = "1/2",
    ban: Annotated[
        list[str] | None, option("MOVE", "Take a move from the row fighter. Repeatable.")
    ] = None,
    simulate: Annotated[int | None, option("N", "Also play N random fights.")] = None,
    seed: Annotated[int, option("N", "The seed of --simulate. Default: 0.")] = 0,
    sheet: Sheet = None,
    modeler: Annotated[str | None, option("NAME", "The LP's language: cvxpy or pyomo.")] = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: Out = None,
    figure: Annotated[str | None, figure_flag("wins or moves")] = None,
) -> None:
    """Find the winning chances and the best moves in a fight with hit points."""
    check_out(out, figure, DuelResult, [moves, row_mix, col_mix])
    with working("Solving"), progress_bar("States") as progress:
        result = eh.solve_duel(
            load_duel(moves, hit_chance, sheet),
            hp,
            draw_value=to_number(draw_value, "--draw-value"),
            row_mix=load_weights(row_mix, "--row-mix"),
            col_mix=load_weights(col_mix, "--col-mix"),
            ban=ban or (),
            solver=solver,
            modeler=modeler,
            refine=not no_refine,
            options=solver_options(options),
            time_limit=time_limit,
            verbose=verbose,
            progress=progress,
        )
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
            "row_strategy": x[[move in game.rows for move in result.row_moves]],
            "col_strategy": y,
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


def load_duel(name: str | None, hit_chance: str | None, sheet: str | None) -> eh.Duel:
    if (name is None) == (hit_chance is None):
        raise eh.InputError("Give either MOVES, such as street-fight, or --hit-chance.")
    if name is None:
        return one_hit_duel(hit_chance)
    if name == "-" or is_file(name):
        with working("Reading the moves"):
            return eh.read_duel(name, sheet=sheet)
    if name not in DUELS:
        raise eh.InputError(
            f"There is no file and no example duel called {name!r}.{suggestion(name, DUELS)} "
            "`evenhand examples` lists the examples."
        )
    return DUELS[name].build()


def _value_table(result: DuelResult) -> Table:
    h1, h2 = ([str(points) for points in range(1, most + 1)] for most in result.hp)
    caption = "Values, by the row fighter's hit points (down) and the column fighter's (across):"
    return grid(result.table, h1, h2, caption, digits=4)
