"""The public way to balance a game in one call."""

from dataclasses import replace
from typing import Annotated, Any

import numpy as np
from numpy.typing import ArrayLike

from evenhand.jobs.balance.findings import as_asked, balance_result
from evenhand.jobs.balance.result import BalanceResult
from evenhand.jobs.fitting import fitted
from evenhand.jobs.inputs.charts import Chart, Symmetric
from evenhand.jobs.inputs.limits import Limits
from evenhand.jobs.options import (
    AsObserved,
    ColWeights,
    Confidence,
    Exponent,
    HandicapName,
    Modeler,
    Objective,
    PlayRange,
    RatesByName,
    Refine,
    RowWeights,
    Samples,
    SamplesSeed,
    SolverName,
    SolverOptions,
    TimeLimit,
    Value,
    Verbose,
    Within,
)
from evenhand.jobs.statement import Option
from evenhand.jobs.uncertainty import Sampling
from evenhand.models.balance.base import DeclaredBalance
from evenhand.models.balance.catalog import OBJECTIVES, TOTAL_CHANGE, formulations
from evenhand.problems.balance.band import Band, PatchSize
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import BalanceLimits, balance_limits
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game, as_game
from evenhand.problems.limits.base import Limit, as_list
from evenhand.problems.limits.discrete import has_costs
from evenhand.problems.messages import position
from evenhand.problems.options import option
from evenhand.problems.provenance import made_from
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.core.solution import Solution
from evenhand.solvers.balance.posing import checked_limits
from evenhand.solvers.balance.solve import solve_balance
from evenhand.solvers.balance.within import solve_within
from evenhand.solvers.progress import Progress, reports_progress


@reports_progress("Samples")
def balance(
    game: Chart,
    handicap: HandicapName = None,
    *,
    value: Value = None,
    row_weights: RowWeights = None,
    col_weights: ColWeights = None,
    within: Within = None,
    play_range: PlayRange = None,
    rates: RatesByName = None,
    exponent: Exponent = None,
    symmetric: Symmetric = None,
    limits: Limits = None,
    objective: Objective = None,
    as_observed: AsObserved = False,
    by: Annotated[str | None, Option("COLUMN")] = None,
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
) -> BalanceResult:
    """Find one handicap for each strategy that makes the target mix a Nash equilibrium.

    Args:
        game: A `Game`, or anything that `Game` takes.
        handicap: "multiplicative", "logistic", "additive", "lanchester", "hazard", or your own
            `OneParameter`, `TwoParameter` or `Tabulated`. The default is chosen from the chart,
            and named in the notes.
        value: What every strategy should earn. The default is a symmetric game's even value, and
            any other game's mean payoff under the target weights.
        row_weights, col_weights: The target mix, in order or by name, at any scale. The default
            is even. A weight of 0 puts a strategy at the edge of being played.
        within: A tolerance. The answer is then the least total change of levels after which every
            strategy earns the value, give or take this much. "2%" is two points of win rate, and a
            plain number is in payoffs. It takes no integer limits. It is also the tolerance of the
            verdicts, which is otherwise two points.
        play_range: In place of a target, the lowest and the highest play rate of every strategy.
            The mix within that band is chosen for the least patch.
        rates: Other bands for some strategies, such as `{"Ryu": (0.1, 0.2)}`.
        exponent: The exponent of Lanchester's law. The default is 2.
        symmetric: Whether both sides share one handicap a strategy. The default is to share
            where the chart and the targets allow it.
        limits: What the handicaps may be, such as `[Bounds(-0.5, 0.5), Lock("Ryu")]`.
        objective: What to minimize where the limits forbid exact balance, and so which model to
            declare: "potential", "least-squares" or "worst-case". The default never leaves a
            worse worst edge than today's, if today's game meets the limits.
        as_observed: Take the observed chart as exact. By default, a game with counts or a log is
            first fitted to its games.
        by: A column of the log, such as its ranks or maps, whose parts are fitted and shown side
            by side. The patch is still for the whole log.
        samples, seed, confidence: For a game with counts, as for `uncertainty`, whose result
            this one then holds. `samples=0` leaves that out, as does a large chart by default.
            The confidence is also that of the verdicts.
        solver: Any of `list_solvers()`, or "auto". A named solver is never swapped for another.
        modeler: "cvxpy" or "pyomo". The default is the first that reaches the solver.
        refine: Take the solver's answer to full precision by Newton steps. Without this it is
            returned as it is, with the status "inaccurate" if it fails the certificate.
        options: Handed to the named solver as they are.
        time_limit: The seconds that the call may take. Within limits, it then gives its best
            answer so far, as "closest" and not `optimal`. With integer limits the default is 5.
        verbose: Let the solver print its log. With verdicts, the result then prints in full.
        progress: Called with the samples that are done, and their total.

    Returns:
        A `BalanceResult`, with the handicaps and the chart that they give.

    Raises:
        InputError: An argument or a cell is wrong.
        NoSolutionError: No handicaps can balance the game, or the limits contradict each other.
        SolverError: The solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> game = eh.Game([[0, 4, 5], [-4, 0, 1], [-5, -1, 0]], ["A", "B", "C"])
        >>> result = eh.balance(game, "additive")  # Each handicap is the strategy's mean lead.
        >>> result.status, result.row_handicaps.round(3).tolist()
        ('balanced', [3.0, -1.0, -2.0])
        >>> result = eh.balance(game, "additive", limits=[eh.Bounds(-2, 2)])
        >>> result.status, result.row_handicaps.round(3).tolist()
        ('closest', [2.0, -1.5, -2.0])
    """
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    sampling, listed = Sampling(samples, seed, confidence), as_list(limits)
    game = fitted(game, as_observed)
    settings = started(settings)
    targets = handicap, value, row_weights, col_weights, exponent, symmetric, within
    objective = objective_for(within, objective)
    if play_range is None and not rates:
        feasible = feasible_set(listed, game, *targets)
        result = solve_and_report(feasible, listed, objective, settings, modeler=modeler)
    else:
        band = stated_band(listed, play_range, rates, game, *targets)
        result = solve_band_and_report(
            band, listed, objective, settings, modeler, value is not None
        )
    result = as_asked(result, confidence, by, verbose)
    if play_range is not None or rates:  # The intervals are those for the mix that was chosen.
        row_weights, col_weights = result.row_weights, result.col_weights
        if not (row_weights.all() and col_weights.all()):
            reason = "They are for a mix in which every strategy is played."
            return made_from(sampling.left_out_of(result, game, reason), game, listed)
    result = sampling.added_to(
        result,
        game,
        handicap=handicap,
        value=value,
        row_weights=row_weights,
        col_weights=col_weights,
        within=within,
        exponent=exponent,
        symmetric=symmetric,
        limits=listed,
        objective=objective if within is None else None,
        time_limit=time_limit,
    )
    return made_from(result, game, listed)


def objective_for(within: object, objective: str | None) -> str | None:
    """Return the user's objective, or the one that a tolerance asks for."""
    if objective:
        position(objective, OBJECTIVES, "objective")
    if within is not None and objective:
        raise InputError(
            f"{option('within')} minimizes the total change. Leave out {option('objective')}."
        )
    return objective if within is None else TOTAL_CHANGE


@np.errstate(all="ignore")
def stated_band(
    limits: list[Limit], play_range: Any, rates: Any, game: Game | ArrayLike, *targets: Any
) -> Band:
    _, _, row_weights, col_weights, *_, within = targets
    if within is not None:
        raise InputError(
            "A tolerance is around a fixed mix, and a band of play rates leaves the mix open. Give "
            "only one."
        )
    if row_weights is not None or col_weights is not None:
        raise InputError(
            "Target weights fix the mix, and a band of play rates leaves it open. Give only one."
        )
    problem = build_problem(as_game(game), *targets, sets_prices=has_costs(limits))
    return Band.of(balance_limits(problem, limits), play_range, rates)


@np.errstate(all="ignore")
def solve_band_and_report(
    band: Band,
    limits: list[Limit],
    objective: str | None,
    settings: Settings,
    modeler: str | None,
    is_value_stated: bool,
    model: DeclaredBalance | None = None,
) -> BalanceResult:
    # These load SciPy.
    from evenhand.solvers.balance.band.open_model import solve_open_model
    from evenhand.solvers.balance.band.solve import solve_in_band

    def solve(band: Band) -> tuple[Solution, tuple[PatchSize, ...]]:
        return solve_in_band(band, limits, objective, settings, modeler, is_value_stated)

    formulations(band.problem.function, objective)  # It refuses an objective that does not suit.
    solution, sizes = solve_open_model(band, model, settings, solve) if model else solve(band)
    solution.notes += settings.notes
    feasible = replace(band.limits, knobs=solution.knobs)
    result = balance_result(solution, feasible, limits, settings.log.stages)
    return replace(result, optimal=solution.is_proved_best, patch_sizes=sizes)


def started(settings: Settings) -> Settings:
    """Importing a named solver's libraries takes a second or so, and is not charged to it."""
    if settings.time_limit is not None and settings.solver not in ("auto", auto.SEARCH):
        for backend in registry.find(settings.solver).backends:
            backend.obstacle()
    return settings.restarted()


@np.errstate(all="ignore")
def feasible_set(limits: list[Limit], game: Game | ArrayLike, *targets: Any) -> BalanceLimits:
    problem = build_problem(as_game(game), *targets, sets_prices=has_costs(limits))
    return checked_limits(problem, limits)


@np.errstate(all="ignore")
def solve_and_report(
    feasible: BalanceLimits,
    limits: list[Limit],
    objective: str | None,
    settings: Settings,
    model: DeclaredBalance | None = None,
    modeler: str | None = None,
    is_default: bool = False,
) -> BalanceResult:
    if objective == TOTAL_CHANGE:
        solution = solve_within(feasible, settings, model, modeler)
    else:
        solution = solve_balance(feasible, objective, settings, model, modeler, is_default)
    solution.notes += settings.notes
    return balance_result(solution, feasible, limits, settings.log.stages)
