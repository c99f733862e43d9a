"""The command that balances a game."""

from typing import Annotated, Any

import evenhand as eh
from evenhand.cli.arguments import (
    AsJson,
    ChartOut,
    ColWeights,
    GameName,
    Modeler,
    NoRefine,
    Options,
    RowWeights,
    SolverName,
    TimeLimit,
    Verbose,
    figure_flag,
    load_rates,
    load_targets,
    option,
    solver_options,
)
from evenhand.cli.charts import Reading, load_game, reads_chart
from evenhand.cli.limits import Limiting, files_of, load_limits, takes_limits
from evenhand.cli.output import check_out, report, working
from evenhand.cli.uncertainty import Confidence, Samples, Sampling, Seed
from evenhand.problems.handicaps.built_in import BUILT_IN
from evenhand.problems.messages import listing


@reads_chart
@takes_limits
def balance(
    game: GameName,
    reading: Reading,
    limiting: Limiting,
    handicap: Annotated[
        str | None,
        option(
            "NAME",
            f"{listing(BUILT_IN, len(BUILT_IN), 'or')}. Default: by the chart.",
        ),
    ] = None,
    exponent: Annotated[str | None, option("K", "Lanchester's exponent. Default: 2.")] = None,
    value: Annotated[
        str | None, option("V", "What every strategy should earn. Default: today's mean.")
    ] = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    play_range: Annotated[
        tuple[str, str] | None,
        option(
            "LO HI", "In place of weights: any mix with play rates in this band, as 0.02 or 2%."
        ),
    ] = None,
    rate: Annotated[
        list[str] | None, option("NAME LO HI", "Another band for one strategy. Repeatable.")
    ] = None,
    objective: Annotated[
        str | None,
        option("NAME", "What to minimize within limits: potential, least-squares or worst-case."),
    ] = None,
    modeler: Modeler = None,
    samples: Samples = None,
    seed: Seed = None,
    confidence: Confidence = None,
    solver: SolverName = "auto",
    options: Options = None,
    time_limit: TimeLimit = None,
    no_refine: NoRefine = False,
    verbose: Verbose = False,
    as_json: AsJson = False,
    out: ChartOut = None,
    figure: Annotated[
        str | None, figure_flag("charts, handicaps, play-rates or equilibrium")
    ] = None,
) -> None:
    """Find the nerfs and buffs that make every strategy worth playing."""
    check_out(out, figure, eh.BalanceResult, [game, row_weights, col_weights, *files_of(limiting)])
    sampling = Sampling(samples, seed, confidence)
    chart = load_game(game, reading)
    band: Any = play_range
    with working("Balancing"):
        question: dict[str, Any] = {
            "handicap": handicap,
            **load_targets(value, row_weights, col_weights, exponent),
            "symmetric": reading.get("symmetric"),
            "limits": load_limits(limiting),
            "objective": objective,
            "time_limit": time_limit,
        }
        result = eh.balance(
            chart,
            **question,
            play_range=band,
            rates=load_rates(rate),
            solver=solver,
            modeler=modeler,
            refine=not no_refine,
            options=solver_options(options),
            verbose=verbose,
        )
    if play_range or rate:  # The intervals are those for the mix that was chosen.
        question |= {"row_weights": result.row_weights, "col_weights": result.col_weights}
    shown = sampling.added_to(result, chart, **question)
    report(shown, as_json, out, figure, verbose)
