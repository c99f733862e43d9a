"""The public way to solve a game."""

from typing import TYPE_CHECKING, Annotated, Any

import numpy as np

from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import Chart
from evenhand.jobs.nash.model import NashModel, nash_result, solve_within
from evenhand.jobs.nash.result import Dominance, NashResult
from evenhand.jobs.nash.teams import team_keys
from evenhand.jobs.options import (
    AsObserved,
    Confidence,
    Modeler,
    RatesByName,
    Refine,
    Samples,
    SamplesSeed,
    SolverName,
    SolverOptions,
    TimeLimit,
    Verbose,
    number,
    weights_option,
    whole,
)
from evenhand.jobs.statement import Option
from evenhand.jobs.uncertainty import Sampling
from evenhand.models.base import languages
from evenhand.models.nash.specs import ENTROPY
from evenhand.problems.errors import InputError, SolverError
from evenhand.problems.game import Game
from evenhand.problems.numeric import to_number
from evenhand.problems.options import option, option_name
from evenhand.problems.play_constraints import Names, rate_bounds
from evenhand.problems.teams import pools_of
from evenhand.problems.weights import Weights
from evenhand.results.skill import skill_report
from evenhand.solvers import auto
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.nash.equilibria.dominance import Domination
from evenhand.solvers.nash.equilibria.shared_solver import SharedSolver
from evenhand.solvers.nash.solve import choice_for, solve_nash
from evenhand.solvers.nash.teams import solve_teams
from evenhand.solvers.progress import Progress, reports_progress
from evenhand.solvers.solve import Route, choose

if TYPE_CHECKING:
    from evenhand.solvers.nash.equilibria.analysis import Analysis

_FEW_DIGITS = (
    "The payoffs share so large an offset that rounding may have broken their ties, and hidden "
    "other equilibria. Subtract the offset from every cell."
)


@reports_progress("Samples")
def nash(
    game: Chart,
    ranges: Annotated[bool, Option(label="Every equilibrium")] = False,
    floor: Annotated[float | None, number("X")] = None,
    maxent: Annotated[bool, Option(label="The most even equilibrium")] = False,
    *,
    rates: RatesByName = None,
    team: Annotated[int | None, whole("K", label="Team size")] = None,
    copies: Annotated[int | None, whole("C")] = None,
    costs: Annotated[Weights | None, weights_option(words="C,C,...|FILE", noun="cost")] = None,
    points: Annotated[float | None, number("P")] = None,
    as_observed: AsObserved = False,
    samples: Samples = None,
    seed: SamplesSeed = None,
    confidence: Confidence = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    refine: Refine = True,
    options: SolverOptions = None,
    time_limit: TimeLimit = None,
    verbose: Verbose = False,
    progress: Progress = None,
) -> NashResult:
    """Find the value of a game, and an optimal mix for each side.

    Args:
        game: A `Game`, or anything that `Game` takes.
        ranges: Also find each strategy's lowest and highest play rate over all equilibria,
            whether there is only one, and which strategies are dominated.
        floor: Find the ranges over all the rows' mixes that guarantee this payoff instead. The
            columns' mixes may give up as much, and so concede 2·value − floor. Implies `ranges`.
        maxent: Return the equilibrium of maximum entropy, and each strategy's payoff against it.
        rates: The lowest and highest play rates allowed, as `{"row:Boxer": (0, 0.2)}` or a list of
            `(name, low, high)`. A name without "row:" or "col:" bounds each side that has it.
            They can't be combined with `ranges`, `floor` or `maxent`. `nash_model` takes any
            linear constraint.
        team: Solve the game between teams of this many strategies, which earn the mean of their
            members' matchups. It can't be combined with `ranges`, `floor` or `maxent`.
        copies: The most copies of one strategy in a team. The default is 1.
        costs: Each strategy's cost, by name or in order: the rows, then any other columns.
        points: The most that a team may cost. This needs a MILP solver, and takes no `rates`.
            After `time_limit`, or else 60 seconds, the best teams so far come back with their gap.
        as_observed: Take the observed chart as exact. By default, a game with counts or a log is
            first fitted to its games.
        samples, seed, confidence: For a game with counts, as for `uncertainty`, whose result
            this one then holds. `samples=0` leaves that out, as does a large chart by default.
        solver: Any LP solver of `list_solvers()`. With `maxent` it must take exponential cones.
            "auto" is HiGHS, or PIQP for a large dense game. For the entropy model it is Clarabel,
            or IPOPT in Pyomo.
        modeler: "cvxpy" or "pyomo". The default is the first that reaches the solver.
        refine: Mend an answer that fails the certificate. Without this it is returned as it is,
            with the status "inaccurate".
        options: Handed to the named solver as they are.
        time_limit: The seconds that each stage may take, such as one solver's run, all the range
            LPs, or all the samples.
        verbose: Let the solver print its log.
        progress: Called with the samples that are done, and their total.

    Returns:
        A `NashResult`.

    Raises:
        InputError: An argument is wrong.
        NoSolutionError: The floor is above the value, the rates leave a side no mix, or no team
            fits the points.
        SolverError: The solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> result = eh.nash([[3, 0], [0, 1]])
        >>> round(result.value, 3), result.row_strategy.round(3).tolist()
        (0.75, [0.25, 0.75])
        >>> eh.nash([[3, 0], [0, 1]], floor=0.6).row_ranges.round(3).tolist()
        [[0.2, 0.4], [0.6, 0.8]]
        >>> game = eh.Game([[3, 0], [0, 1]], ["A", "B"], ["X", "Y"])
        >>> round(eh.nash(game, rates={"A": (0.5, 1)}).value, 3)
        0.5
        >>> eh.nash(game, team=3, copies=2).row_teams
        (Team(members={'A': 2, 'B': 1}, weight=1.0),)
    """
    game, sampling = fitted(game, as_observed), Sampling(samples, seed, confidence)
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    floor = None if floor is None else to_number(floor, "The floor")
    ranges = ranges or floor is not None
    names: Names = {"row": game.rows, "col": game.cols}
    constraints, pools = rate_bounds(rates, names), pools_of(names, team, copies, costs, points)
    if (constraints or pools) and (ranges or maxent):
        other = "maxent" if maxent else "ranges" if floor is None else "floor"
        what, given = ("teams", option("team")) if pools else ("constraints", option("rates"))
        raise InputError(
            f"{option(other)} describes the equilibria of the game without {what}, so it can't be "
            f"combined with {given}. Leave one of them out."
        )
    if pools:
        answer, mixes = solve_teams(game.payoffs, pools, constraints, languages(modeler), settings)
        result = nash_result(game, answer, constraints, settings, **team_keys(pools, mixes))
    elif constraints:
        result = solve_within(game, constraints, languages(modeler), settings)[0]
    else:
        result = _solve_freely(game, ranges, floor, maxent, settings, modeler)
        return sampling.added_to(result, game, time_limit=time_limit)
    reason = f"They are for play without {option_name('team' if pools else 'rates')}."
    return sampling.left_out_of(result, game, reason)


def _solve_freely(
    game: Game,
    ranges: bool,
    floor: float | None,
    maxent: bool,
    settings: Settings,
    modeler: str | None,
) -> NashResult:
    """Solve the game with no constraints on play, and describe its equilibria if that is asked."""
    entropy = _entropy_solver(settings, modeler) if maxent else None
    with np.errstate(all="ignore"):
        answer = solve_nash(game.payoffs, languages(modeler), settings)
        shared = SharedSolver(languages(modeler), settings)
        found = answer.equilibrium
        details: dict[str, Any] = {}
        if ranges or entropy:
            from evenhand.solvers.nash.equilibria.analysis import Analysis  # It loads SciPy.

            analysis = Analysis(game.payoffs, found, shared)
            if analysis.is_blurred():
                shared.notes.append(_FEW_DIGITS)
            if ranges:
                details |= _ranges(game, analysis, floor)
            if entropy:
                found = analysis.most_even(*entropy)
                details |= {
                    "row_payoffs": game.payoffs @ found.y,
                    "col_payoffs": found.x @ game.payoffs,
                }
    return NashResult(
        status="optimal" if answer.equilibrium.holds and shared.is_certified else "inaccurate",
        rows=game.rows,
        cols=game.cols,
        value=answer.equilibrium.value,
        row_strategy=found.x,
        col_strategy=found.y,
        gap=found.gap,
        solver="+".join(dict.fromkeys([answer.solver, *shared.credited])),
        modeler=answer.language,
        refined=answer.refined or shared.is_refined,
        maxent=bool(maxent),
        **details,
        notes=(*game.notes, *answer.notes, *shared.notes, *settings.notes),
        stages=settings.log.stages,
        skill=skill_report(game),
        _game=game,
    )


def nash_model(
    game: Chart,
    modeler: Modeler = "cvxpy",
    *,
    rates: RatesByName = None,
    as_observed: AsObserved = False,
) -> NashModel:
    """Declare a game's Nash LP, so that you can read it or constrain how each side plays.

    Args:
        game: A `Game`, or anything that `Game` takes.
        modeler: "cvxpy" or "pyomo".
        rates, as_observed: As for `nash`.

    Returns:
        A `NashModel` that is not yet solved.

    Raises:
        InputError: An argument or a cell is wrong.

    Example:
        >>> import evenhand as eh
        >>> model = eh.nash_model(eh.example("ssf2t"))
        >>> model.add(model.row("Boxer") <= 0.2, model.col("Claw") <= 0.1)
        >>> round(model.solve(solver="highs").value, 6)
        5.1375
    """
    game = fitted(game, as_observed)
    model = NashModel(game, languages(modeler)[0])
    model._add_plain(rate_bounds(rates, {"row": game.rows, "col": game.cols}))
    return model


def _entropy_solver(settings: Settings, modeler: str | None) -> tuple[auto.Choice, Route]:
    choice = choice_for(ENTROPY, "newton", languages(modeler), settings)
    try:
        return choice, choose(ENTROPY, choice.solver, languages(modeler))
    except SolverError as error:
        is_given = {"solver": choice.solver == settings.solver, "modeler": modeler == "pyomo"}
        given = [option(keyword) for keyword in is_given if is_given[keyword]]
        if not given:
            raise
        raise SolverError(
            f"{error} For the most even equilibrium, leave out {' and '.join(given)}: highs then "
            "solves the LPs, and clarabel the entropy model."
        ) from None


def _ranges(game: Game, analysis: "Analysis", floor: float | None) -> dict[str, Any]:
    row_ranges, col_ranges = analysis.ranges(floor)
    dominated_rows, dominated_cols = analysis.dominated()
    return {
        "row_ranges": row_ranges,
        "col_ranges": col_ranges,
        "floor": floor,
        "unique": analysis.is_unique(),
        "dominated_rows": _named(dominated_rows, game.rows),
        "dominated_cols": _named(dominated_cols, game.cols),
    }


def _named(dominated: list[Domination], names: tuple[str, ...]) -> dict[str, Dominance]:
    return {
        names[one.row]: Dominance(
            "strict" if one.is_strict else "weak",
            {names[i]: float(one.by[i]) for i in np.argsort(-one.by, kind="stable") if one.by[i]},
        )
        for one in dominated
    }
