"""The public way to tune a game's stats."""

import os
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, TypeAlias

import numpy as np

from evenhand.jobs.inputs.fights import COLUMNS, load_roster
from evenhand.jobs.inputs.limits import StatLimits
from evenhand.jobs.options import (
    Modeler,
    Processes,
    Scheduler,
    SolverName,
    SolverOptions,
    Verbose,
    number,
    weights_option,
    whole,
)
from evenhand.jobs.statement import Group, Option
from evenhand.jobs.tune.result import TuneResult
from evenhand.models.base import languages
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.examples.built_in import ROSTERS
from evenhand.problems.limits.base import as_list
from evenhand.problems.limits.elements import Elements
from evenhand.problems.messages import listing
from evenhand.problems.numeric import to_positive, whole_number
from evenhand.problems.options import option_name
from evenhand.problems.provenance import remembers_inputs
from evenhand.problems.tune.formula import Formula
from evenhand.problems.tune.lanchester import lanchester
from evenhand.problems.tune.problem import TuneProblem, build_problem
from evenhand.problems.weights import Weights
from evenhand.reading.elements import read_elements_option
from evenhand.reading.stats import read_stats
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.progress import Progress, count, reports_progress
from evenhand.solvers.tune.games.calls import Caller
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.games.roster import MoveTables
from evenhand.solvers.tune.games.simulators import (
    FileFunction,
    Function,
    Program,
    Simulate,
    Simulator,
)

_STATS = Option(
    "STATS",
    "A table of name, stat, value, min, max, step, or a sheet with a column a stat.",
    is_positional=True,
    is_required=True,
)
_SIMULATORS = {
    "simulator": Option(
        "FILE.py:FUNCTION",
        "A function of (stats, a, b, games, rng).",
        lambda text, _: FileFunction.named(text),
        files=lambda text: [text.rpartition(":")[0]],
        is_trusted=True,
    ),
    "command": Option(
        '"PROGRAM ARGS"',
        "A program that answers lines of JSON.",
        files=lambda text: Program.named(text, runs_here=False).files,
        is_trusted=True,
    ),
    "formula": Option("NAME", 'lanchester, or a strength such as "hp * damage / cost^2".'),
    "roster": Option(
        "MOVES", "A roster's move tables, or made-up-roster.", files=lambda name: [name]
    ),
}
_FIGHTERS = Option("FILE", "With `roster`: its fighters, if STATS is not that table.")


def _named_simulator(stats: str, **given: Any) -> Any:
    """Return the simulator that was named, or None for a command, which has its own keyword."""
    named = {key: given.pop(key) for key in _SIMULATORS if key in given}
    if len(named) != 1:
        raise InputError(
            f"Name one simulator: {listing(map(option_name, _SIMULATORS), last='or')}."
        )
    if moves := named.get("roster"):
        fighters = given.pop("fighters", None if moves in ROSTERS else stats)
        return load_roster(moves, fighters, **given)
    if given:
        raise InputError(
            f"{option_name(next(iter(given)))} belongs to a roster. Give its moves with "
            f"{option_name('roster')}."
        )
    return named.get("simulator") or named.get("formula")


StatsGiven: TypeAlias = Annotated[Any, _STATS]
SimulatorGiven: TypeAlias = Annotated[
    Simulate | Roster | str | Simulator | None,
    Group({"stats": _STATS, **_SIMULATORS, "fighters": _FIGHTERS, **COLUMNS}, _named_simulator),
]
Command: TypeAlias = Annotated[
    str | Sequence[str | os.PathLike[str]] | None, _SIMULATORS["command"]
]
Ranges: TypeAlias = Annotated[
    Mapping[str, Any] | None,
    Option(
        "STAT LO,HI[,STEP]",
        "A range, such as 300,900 or 50%,200% or -2,+2.",
        lambda uses, _: dict(uses),
        repeats=True,
    ),
]


@remembers_inputs
@reports_progress("Games")
def tune(
    stats: StatsGiven,
    simulate: SimulatorGiven = None,
    games: Annotated[int, whole()] = 100_000,
    seed: Annotated[int, whole()] = 0,
    elements: Any = None,
    limits: StatLimits = None,
    *,
    command: Command = None,
    vary: Ranges = None,
    sheet: Annotated[str | None, Option("NAME", topic="Reading the input")] = None,
    weights: Annotated[Weights | None, weights_option()] = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    options: SolverOptions = None,
    verbose: Verbose = False,
    jobs: Processes = None,
    scheduler: Scheduler = None,
    timeout: Annotated[float | None, number("SECONDS")] = None,
    save: Annotated[str | os.PathLike[str] | None, Option("FILE", is_output=True)] = None,
    progress: Progress = None,
) -> TuneResult:
    r"""Find the least change to a game's stats that brings every win rate closest to 50%.

    Args:
        stats: A file or a DataFrame. It has the columns `name`, `stat`, `value`, `min`, `max` and
            `step`, or a column of names and one for each stat. A stat without a range stays as it
            is, and the name `*` holds shared stats.
        simulate: A function of `(stats, a, b, games, rng)` that returns the games that `a` wins,
            with a draw as a half. Its `stats` is `{name: {stat: value}}`, and `rng` a NumPy
            generator. Or "lanchester", a unit's strength such as "hp * damage / cost^2", or a
            `Roster` whose hit points and damages are the stats.
        games: The most games to play, with those that measure the patch. The default is 100,000.
        seed: One seed gives one result, at any number of jobs. The default is 0.
        elements: What the strategies are made of, if they are not the names in `stats`: a file, a
            DataFrame, a dict or `Elements`.
        limits: As for `balance`, but in the stats' own units. "Knight:hp" names one stat, "Knight"
            all of the knight's, and "hp" everyone's.
        command: Instead of `simulate`, a program and its arguments. It answers lines of JSON.
        vary: Ranges by stat or by "NAME:STAT", as `(low, high)` or `(low, high, step)`. The ends
            may be shares of today's value, as in `("50%", "200%")`, or changes, as in
            `("-2", "+2")`.
        sheet: The sheet of a workbook.
        weights: How often each strategy should be played. The default is evenly.
        solver, modeler, options, verbose: For the model of each step, as for `balance`.
        jobs: How many processes play. By default a function is called in this one.
        scheduler: Instead of `jobs`, the address of a Dask scheduler whose workers play.
        timeout: The seconds that one call may take. The default is 60, and 0.1 for each game.
        save: A file that keeps the games as they end, so that a run can be resumed.
        progress: Called with the games so far, and the budget.

    Returns:
        A `TuneResult`, with the patch and the win rates of fresh games at it.

    Raises:
        InputError: A table or an argument is wrong, or the games are too few.
        NoSolutionError: The limits contradict each other or the ranges.
        SolverError: The solver failed, or the simulator raised, hung or returned nonsense.

    Example:
        >>> import evenhand as eh
        >>> from pathlib import Path
        >>> _ = Path("stats.csv").write_text(
        ...     "name,stat,value,min,max,step\nOgre,power,9,1,10,1\nImp,power,4,,,"
        ... )
        >>> def duel(stats, a, b, games, rng):
        ...     mine, theirs = stats[a]["power"], stats[b]["power"]
        ...     return rng.binomial(games, mine / (mine + theirs))
        >>> result = eh.tune("stats.csv", duel, games=20_000)
        >>> result.verdict, result.stats
        ('better', {'Ogre': {'power': 4}, 'Imp': {'power': 4}})
    """
    from evenhand.solvers.tune.findings import Findings  # These load SciPy.
    from evenhand.solvers.tune.search import check_budget, search
    from evenhand.solvers.tune.stepping import Stepper

    games = whole_number(games, option_name("games"), least=1)
    seed = whole_number(seed, "The seed")
    seconds = None if timeout is None else to_positive(timeout, "The timeout")
    settings = Settings.checked(solver, options, None, verbose, refine=False)
    executor = Executor.checked(jobs, scheduler)
    listed = [*as_list(limits), *_elements(elements)]
    has_elements = any(isinstance(limit, Elements) for limit in listed)
    problem = build_problem(read_stats(stats, vary, sheet, has_elements), listed, weights)
    simulator, notes = _simulator(simulate, command, problem, executor)
    check_budget(problem, games)
    stepper = Stepper(problem, settings, languages(modeler))

    for_probes, for_games = np.random.default_rng(seed).spawn(2)
    in_workers = simulator.needs_process or jobs is not None or scheduler is not None
    with executor.kept_warm() as warm:
        player = Player(
            problem,
            Caller(simulator, problem.sheet.todays, seconds),
            warm if in_workers else None,
            None if save is None else Path(save),
            for_games,
            lambda done: count("Games", done, games),
        )
        try:
            tuned = search(problem, stepper, player, games, for_probes)
        except KeyboardInterrupt as interrupt:
            if advice := player.rescue():
                interrupt.add_note(advice)
            raise
    notes += player.finish()

    found, before, after = Findings(problem, tuned), tuned.before, tuned.after
    todays, stats = problem.sheet.todays, problem.stats_at(tuned.patch)
    if violated := [f"{a} beats {b} in {rate:.1%}" for a, b, rate in found.violated_matchups]:
        notes.append(f"No patch was found that keeps to the matchup range: {listing(violated, 4)}.")
    if after.repeats_agree and not after.is_exact and after.shows_chance:
        notes.append(
            "The simulator gave the same wins for every seed, so repeats counted once. Draw its "
            "chances from the generator or the seed that it is given. If it is exact, don't round."
        )
    if tuned.is_best:
        notes.append("Every allowed patch was tried, and none does noticeably better.")
    elif tuned.surrogate and tuned.surrogate.is_rough:
        notes.append(
            "Win rates jump as these stats change, so evenhand's own search refined the solver's "
            "steps. Another seed may find a better patch."
        )
    return TuneResult(
        status="balanced" if found.is_balanced else "closest",
        verdict=found.verdict,
        stats=stats,
        changes=tuple(
            {"name": name, "stat": stat, "before": todays[name][stat], "after": value}
            for name, stat, value in problem.changes(tuned.patch)
        ),
        rows=problem.strategies,
        weights=problem.weights,
        win_rates_before=0.5 + before.edges,
        win_rates=0.5 + after.edges,
        win_rate_intervals_before=before.intervals,
        win_rate_intervals=after.intervals,
        chart_before=problem.chart(before.chances),
        chart=problem.chart(after.chances),
        stuck=found.stuck,
        more_games_would_help=found.more_games_would_help,
        worth=found.worth,
        games=player.games,
        fresh_games=after.games_a_pair * len(problem.pairs),
        exact=after.is_exact,
        formula=simulator.formula if isinstance(simulator, Function) else None,
        seed=seed,
        solver=stepper.solver,
        notes=(*problem.notes, *notes, *settings.notes),
        stages=tuple(replace(stage, seconds=None) for stage in settings.log.stages),
        _table=problem.sheet,
        _ranges=np.column_stack(tuned.allowed)[tuned.patch != problem.today],
    )


def _elements(elements: Any) -> list[Elements]:
    if elements is None or isinstance(elements, Elements):
        return [elements] if elements else []
    return [Elements(elements) if isinstance(elements, Mapping) else read_elements_option(elements)]


def _simulator(
    simulate: Any, command: Any, problem: TuneProblem, executor: Executor
) -> tuple[Simulator, list[str]]:
    """Return the simulator, and any notes about it."""
    if (simulate is None) == (command is None):
        raise InputError(f"Give one simulator: either simulate or {option_name('command')}.")
    if command is not None:
        return Program.named(command, runs_here=executor.scheduler is None), []
    if isinstance(simulate, Simulator):
        return simulate, []
    if isinstance(simulate, Roster):
        return MoveTables.of(simulate, problem), []
    if isinstance(simulate, str):
        is_law = simulate.lower() == "lanchester"
        formula = lanchester(problem) if is_law else Formula.written(simulate, problem)
        return Function(formula, formula.text), list(formula.notes)
    if not callable(simulate):
        raise InputError(f"{simulate!r} is no simulator. Give a function of five arguments.")
    return Function(simulate), []
