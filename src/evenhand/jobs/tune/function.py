"""The public way to tune a game's stats."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from evenhand.jobs.inputs.limits import StatLimits
from evenhand.jobs.options import (
    Modeler,
    Processes,
    Scheduler,
    SolverName,
    SolverOptions,
    Verbose,
    number,
    whole,
)
from evenhand.jobs.statement import Option
from evenhand.jobs.tune.history import refuse_with_history, tune_from_history
from evenhand.jobs.tune.options import (
    Challengers,
    Command,
    Ranges,
    Seed,
    Sheet,
    SimulatorGiven,
    StatsGiven,
    StatWeights,
    Within,
)
from evenhand.jobs.tune.result import TuneResult
from evenhand.models.base import languages
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.limits.base import as_list
from evenhand.problems.limits.elements import Elements
from evenhand.problems.numeric import to_positive, whole_number
from evenhand.problems.options import option_name
from evenhand.problems.provenance import remembers_inputs
from evenhand.problems.tune.formula import Formula
from evenhand.problems.tune.lanchester import lanchester
from evenhand.problems.tune.problem import (
    USUAL_TOLERANCE,
    TuneProblem,
    build_problem,
    checked_within,
)
from evenhand.reading.elements import read_elements_option
from evenhand.reading.stats import read_stats
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.progress import Progress, count, reports_progress
from evenhand.solvers.tune.games.calls import Caller
from evenhand.solvers.tune.games.playing import Player
from evenhand.solvers.tune.games.roster import MoveTables
from evenhand.solvers.tune.games.simulators import (
    Function,
    Program,
    Simulator,
)


class _Default(int):
    """A default that can be told from the same number given outright."""


_USUAL_GAMES = _Default(100_000)


@remembers_inputs
@reports_progress("Games")
def tune(
    stats: StatsGiven,
    simulate: SimulatorGiven = None,
    games: Annotated[int, whole()] = _USUAL_GAMES,
    seed: Seed = 0,
    elements: Any = None,
    limits: StatLimits = None,
    *,
    command: Command = None,
    history: Any = None,
    vary: Ranges = None,
    within: Within = None,
    challengers: Challengers = None,
    check: Annotated[bool, Option()] = False,
    sheet: Sheet = None,
    weights: StatWeights = None,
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
            is, and the name `*` holds shared stats. A JSON or YAML file has a record for each name.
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
        history: Instead of a simulator, a log of past patches: a file, a DataFrame, or what
            `read_game` returns. It and `stats` have a column `patch`, and the last patch is today.
            The result is then a `TunePrediction`.
        vary: Ranges by stat or by "NAME:STAT", as `(low, high)` or `(low, high, step)`. The ends
            may be shares of today's value, as in `("50%", "200%")`, or changes, as in
            `("-2", "+2")`.
        within: A tolerance, as "2%" or 0.02. The patch is then the least that brings every win
            rate that near 50%.
        challengers: Strategies in the form of `elements`. They are not in the field and need not
            be viable, but must not beat it by more than `within`, or else 2%.
        check: Change nothing, and spend all the games on measuring. The command exits with code 5
            if a strategy is shown to be outside `within`, which is then 2% by default.
        sheet: The sheet of a workbook, or the path of the records in a JSON or YAML file.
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
    if history is not None:
        refuse_with_history(
            simulate=simulate,
            command=command,
            games=None if isinstance(games, _Default) else games,
            challengers=challengers,
            check=check or None,
            jobs=jobs,
            scheduler=scheduler,
            timeout=timeout,
            save=save,
        )
        return tune_from_history(
            stats,
            history,
            seed,
            [*as_list(limits), *filter(None, [_elements(elements)])],
            vary=vary,
            within=within,
            sheet=sheet,
            weights=weights,
            solver=solver,
            modeler=modeler,
            options=options,
            verbose=verbose,
            progress=progress,
        )
    from evenhand.jobs.tune.findings import result_of  # These load SciPy.
    from evenhand.solvers.tune.search import check_budget, measure_today, search
    from evenhand.solvers.tune.stepping import Stepper

    games = whole_number(games, option_name("games"), least=1)
    seed = whole_number(seed, "The seed")
    seconds = None if timeout is None else to_positive(timeout, "The timeout")
    settings = Settings.checked(solver, options, None, verbose, refine=False)
    executor = Executor.checked(jobs, scheduler)
    listed = [*as_list(limits), *filter(None, [_elements(elements)])]
    has_elements = any(isinstance(limit, Elements) for limit in listed)
    problem = build_problem(
        read_stats(stats, vary, sheet, has_elements),
        listed,
        weights,
        within=checked_within(within) or (USUAL_TOLERANCE if check else None),
        challengers=_elements(challengers),
        needs_ranges=not check,
    )
    simulator, notes = _simulator(simulate, command, problem, executor)
    check_budget(problem, games, searches=not check)
    stepper = None if check else Stepper(problem, settings, languages(modeler))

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
            if stepper:
                tuned = search(problem, stepper, player, games, for_probes)
            else:
                tuned = measure_today(problem, player, games)
        except KeyboardInterrupt as interrupt:
            if advice := player.rescue():
                interrupt.add_note(advice)
            raise
    formula = simulator.formula if isinstance(simulator, Function) else None
    notes += player.finish()
    return result_of(problem, tuned, player, stepper, formula, seed, [*notes, *settings.notes])


def _elements(given: Any) -> Elements | None:
    if given is None or isinstance(given, Elements):
        return given
    return Elements(given) if isinstance(given, Mapping) else read_elements_option(given)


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
