"""The public ways to chart and to balance a roster."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Annotated, Any

import numpy as np

from evenhand.jobs.balance.function import solve_and_report
from evenhand.jobs.inputs.fights import RosterTables
from evenhand.jobs.inputs.limits import RosterLimits
from evenhand.jobs.options import (
    Modeler,
    Processes,
    Refine,
    Scheduler,
    SolverName,
    SolverOptions,
    TimeLimit,
    Verbose,
    weights_option,
)
from evenhand.jobs.roster.result import RosterResult
from evenhand.jobs.statement import Option
from evenhand.models.balance.catalog import formulations
from evenhand.models.base import languages
from evenhand.problems.balance.build import build_problem
from evenhand.problems.balance.knobs import BalanceLimits, balance_limits
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import InputError
from evenhand.problems.game import Game
from evenhand.problems.handicaps.tabulated import MOST_ENTRIES, Tabulated
from evenhand.problems.limits.base import Limit, as_list
from evenhand.problems.limits.continuous import MatchupRange
from evenhand.problems.limits.discrete import Step
from evenhand.problems.numeric import Floats, Ints, number_or_none, whole_number
from evenhand.problems.provenance import remembers_inputs
from evenhand.problems.weights import Weights, target_mix
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.balance.discrete.search import first_solver
from evenhand.solvers.duel.pair_tables import PairTable, pair_tables
from evenhand.solvers.duel.rounds import WIDEST_OPTIMAL
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.progress import Progress, reports_progress

_QUICK_ENTRIES = 10_000_000
_Tables = dict[tuple[str, str], PairTable]


@remembers_inputs
@reports_progress("Duels")
def roster_chart(
    roster: Roster,
    *,
    duel_solver: str = "auto",
    jobs: Processes = None,
    scheduler: Scheduler = None,
    progress: Progress = None,
) -> Game:
    """Find the win rates under optimal play at today's hit points, with a draw as half a win.

    Args:
        roster, duel_solver, jobs, scheduler, progress: As for `balance_roster`.

    Returns:
        A `Game` of each row's win rate against each column, from 0 to 1.

    Raises:
        InputError: An argument is wrong, or a duel has too many states.
        SolverError: The solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> blows = [("hit", "hit", 0.5, 0, 2), ("hit", "hit", 0.5, 1, 0)]  # Ogre deals double.
        >>> roster = eh.Roster({"Ogre": (2, 1, 3), "Imp": (2, 2, 2)}, {("Ogre", "Imp"): blows})
        >>> print(eh.roster_chart(roster))
              Ogre   Imp
        Ogre   0.5  0.75
         Imp  0.25   0.5
    """
    today = {name: np.array([points.hp]) for name, points in _checked(roster).fighters.items()}
    tables = pair_tables(roster, today, duel_solver, Executor.checked(jobs, scheduler))
    chart = _tabulated(roster, today, tables).game
    return Game(chart.payoffs, chart.rows, out_of=1)


@remembers_inputs
@reports_progress("Duels")
def balance_roster(
    roster: RosterTables,
    *,
    step: int = 1,
    weights: Annotated[Weights | None, weights_option()] = None,
    limits: RosterLimits = None,
    objective: Annotated[str | None, Option("NAME", topic="Solving")] = None,
    solver: SolverName = "auto",
    modeler: Modeler = None,
    refine: Refine = True,
    options: SolverOptions = None,
    time_limit: TimeLimit = None,
    verbose: Verbose = False,
    duel_solver: Annotated[str, Option("NAME", topic="Solving")] = "auto",
    jobs: Processes = None,
    scheduler: Scheduler = None,
    progress: Progress = None,
) -> RosterResult:
    """Choose the hit points that bring every fighter's win rate against the field closest to 50%.

    Args:
        roster: From `Roster`, `read_roster` or `example`.
        step: Hit points change by whole multiples of this.
        weights: How often each fighter should be played. The default is evenly.
        limits: As for `balance`, but in hit points. A matchup range is in win rates from 0 to 1.
        objective: "least-squares", the default, or "worst-case".
        solver, modeler, refine, options, verbose: For the choice of hit points, as for `balance`.
        time_limit: The seconds that the choice may take. The default is 5.
        duel_solver: The solver for the duels' stage games. "auto" is "simplex".
        jobs: How many processes solve duels. The default is every core, if that pays.
        scheduler: Instead of `jobs`, the address of a Dask scheduler whose workers solve them.
        progress: Called with the pairs that are solved, and their total.

    Returns:
        A `RosterResult`, with the new hit points and the win rates that they give.

    Raises:
        InputError: An argument is wrong, or a duel has too many states.
        NoSolutionError: The limits contradict each other.
        SolverError: A solver is missing, unsuited or failed.

    Example:
        >>> import evenhand as eh
        >>> blows = [("hit", "hit", 0.5, 0, 2), ("hit", "hit", 0.5, 1, 0)]  # Ogre deals double.
        >>> roster = eh.Roster({"Ogre": (2, 1, 3), "Imp": (2, 2, 2)}, {("Ogre", "Imp"): blows})
        >>> result = eh.balance_roster(roster)  # At 1 hit point, Ogre too falls to one blow.
        >>> result.status, result.fighters, result.hp
        ('balanced', ('Ogre', 'Imp'), (1, 2))
    """
    names, listed = list(_checked(roster).fighters), as_list(limits)
    settings = Settings.checked(solver, options, time_limit, verbose, refine)
    mix = target_mix(weights, names, "fighter")
    asked = _asked_step(step, listed)
    step, is_exact = _affordable_step(roster, asked)
    candidates = {
        name: np.arange(most - (most - hp) % step, least - 1, -step)  # From buff to nerf.
        for name, (hp, least, most) in roster.fighters.items()
    }

    _check_limits(roster, listed, objective)
    first_solver(settings, languages(modeler))  # Refuse an unsuited one before the duels, too.
    tables = pair_tables(roster, candidates, duel_solver, Executor.checked(jobs, scheduler))
    tabulated = _tabulated(roster, candidates, tables)
    settings.log.add(stage for table in tables.values() for stage in table.stages)
    feasible = _feasible_set(roster, tabulated, mix, listed)
    found = solve_and_report(feasible, listed, objective, settings.restarted(), modeler=modeler)
    hp = {
        name: roster.fighters[name].hp - round(cut)
        for name, cut in zip(names, found.row_handicaps.tolist(), strict=True)
    }
    notes = [*roster.notes, *found.notes]
    if step != asked:
        why = "every damage is a multiple of it" if is_exact else "the ranges are too wide for less"
        notes.append(f"Changed hit points in steps of {step}, since {why}.")
    if any(table.only_near_optimal for table in tables.values()):
        notes.append("Some duels have stand-offs with no optimal strategy; theirs are ε-optimal.")
    if (gap := max(table.gap for table in tables.values())) > WIDEST_OPTIMAL:
        notes.append(f"Some duels are hard to solve. Their win rates are proved only to {gap:.1g}.")
    return RosterResult(
        status="balanced" if found.status == "balanced" else "closest",
        fighters=found.rows,
        hp=tuple(hp.values()),
        hp_before=tuple(one.hp for one in roster.fighters.values()),
        min_hp=tuple(one.min_hp for one in roster.fighters.values()),
        max_hp=tuple(one.max_hp for one in roster.fighters.values()),
        weights=found.row_weights,
        chart_before=tabulated.game.payoffs,
        chart=found.payoffs,
        win_rates_before=found.row_before,
        win_rates=found.row_after,
        residual_before=float(np.abs(found.row_before - 0.5).max()),
        residual=found.residual,
        rms=found.rms,
        worst_matchup=_worst_matchup(Game(found.payoffs, names)),
        stuck=_stuck(candidates, hp),
        unused=_unused(candidates, tables, hp),
        objective=found.objective or "least-squares",
        optimal=found.optimal and is_exact,
        bound=found.bound if is_exact else None,
        binding=found.binding,
        refined=found.refined,
        stages=found.stages,
        solver=found.solver,
        notes=tuple(notes),
        _cut_bounds=found._bounds,
    )


def _checked(roster: Any) -> Roster:
    if not isinstance(roster, Roster):
        raise InputError(f"{roster!r} is not a roster. Make one with Roster() or read_roster().")
    return roster


@np.errstate(all="ignore")
def _feasible_set(
    roster: Roster, tables: Tabulated, mix: Floats | None, limits: list[Limit]
) -> BalanceLimits:
    # The tables hold only hit points that keep to the steps.
    limits = [limit for limit in limits if not isinstance(limit, Step)]
    todays = np.array([points.hp for points in roster.fighters.values()], float)
    return balance_limits(build_problem(tables.game, tables, None, mix, mix), limits, todays)


def _check_limits(roster: Roster, limits: list[Limit], objective: str | None) -> None:
    """Find a misspelt name now, on an even chart, and not after minutes of duels."""
    even = Tabulated({pair: [[0.5]] for pair in combinations(roster.fighters, 2)}, [0], total=1)
    formulations(even, objective)
    for limit in limits:
        if isinstance(limit, MatchupRange):
            for end in (limit.low, limit.high):
                if 1 < (number_or_none(end) or 0) <= 100:
                    raise InputError(f"The matchup range has {end}. Give win rates from 0 to 1.")
    _feasible_set(roster, even, None, limits)


def _asked_step(step: int, limits: list[Limit]) -> int:
    steps = [step, *(limit.size for limit in limits if isinstance(limit, Step))]
    return math.lcm(*(whole_number(one, "The step", least=1) for one in steps))


def _affordable_step(roster: Roster, step: int) -> tuple[int, bool]:
    """A multiple of `step` whose tables fit, and whether all that it skips plays alike."""
    widest = max(points.max_hp - points.min_hp for points in roster.fighters.values())

    def entries(size: int) -> int:
        return (len(roster.fighters) * (widest // size + 2)) ** 2

    if entries(step) <= _QUICK_ENTRIES:
        return step, True
    duels = (roster.duel(*pair) for pair in combinations(roster.fighters, 2))
    damages = (damage for duel in duels for one in duel._situations for damage in one.damages.flat)
    factor = math.gcd(*damages) or 1
    step = factor if factor % step == 0 else step
    if entries(step) <= MOST_ENTRIES:
        return step, True
    sizes = (step * digit * 10**power for power in range(16) for digit in (1, 2, 5))
    return next((size for size in sizes if entries(size) <= _QUICK_ENTRIES), widest + 1), False


def _tabulated(roster: Roster, candidates: Mapping[str, Ints], tables: _Tables) -> Tabulated:
    """The duels as a handicap function, whose handicap is the hit points taken away."""
    cuts = {name: (roster.fighters[name].hp - hp).tolist() for name, hp in candidates.items()}
    return Tabulated({pair: table.values for pair, table in tables.items()}, cuts, total=1)


def _worst_matchup(chart: Game) -> dict[str, Any]:
    others = np.where(np.eye(len(chart.rows), dtype=bool), -1, chart.payoffs)
    i, j = np.unravel_index(others.argmax(), others.shape)
    return {"winner": chart.rows[i], "loser": chart.rows[j], "win_rate": float(others[i, j])}


def _stuck(candidates: Mapping[str, Ints], hp: Mapping[str, int]) -> dict[str, str]:
    return {
        name: end
        for name, allowed in candidates.items()
        for end, points in (("max", allowed[0]), ("min", allowed[-1]))
        if hp[name] == points and len(allowed) > 1
    }


def _unused(
    candidates: Mapping[str, Ints], tables: _Tables, hp: Mapping[str, int]
) -> dict[str, tuple[str, ...]]:
    index = {name: allowed.tolist().index(hp[name]) for name, allowed in candidates.items()}
    is_used: dict[str, dict[str, bool]] = {name: {} for name in candidates}
    for pair, table in tables.items():
        for name, moves in zip(pair, table.used, strict=True):
            for move, used in moves.items():
                here = bool(used[index[pair[0]], index[pair[1]]])
                is_used[name][move] = is_used[name].get(move, False) or here
    return {
        name: tuple(move for move, used in moves.items() if not used)
        for name, moves in is_used.items()
    }
