"""Solve each pair's duel once, up to the most hit points, and keep only what balancing needs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations, product

import numpy as np

from evenhand.models.base import languages
from evenhand.problems.duel.duel import Duel, heals, moves_of
from evenhand.problems.duel.fight import Fight
from evenhand.problems.duel.roster import Roster
from evenhand.problems.errors import SolverError
from evenhand.problems.numeric import Floats, Ints, Mask
from evenhand.solvers import auto
from evenhand.solvers.backends import registry
from evenhand.solvers.backends.base import Solver
from evenhand.solvers.backends.settings import Settings
from evenhand.solvers.backends.stages import Stage
from evenhand.solvers.duel.rounds import batch_solver, solve_fight
from evenhand.solvers.duel.usage import used
from evenhand.solvers.parallel.executor import Executor
from evenhand.solvers.parallel.processes import Lost
from evenhand.solvers.progress import count

_LEAST_STATES_IN_PARALLEL = 300_000  # Below this, starting the workers costs more than it saves.


@dataclass(frozen=True, eq=False)
class PairTable:
    """Indexed by the two fighters' candidate hit points."""

    values: Floats
    used: tuple[dict[str, Mask], dict[str, Mask]]  # By move: whether any state up to here plays it.
    only_near_optimal: bool
    gap: float  # The largest of any state.
    stages: tuple[Stage, ...]  # A worker process has no share in the caller's log.


def pair_tables(
    roster: Roster,
    candidates: Mapping[str, Ints],
    solver: str,
    executor: Executor,
) -> dict[tuple[str, str], PairTable]:
    from joblib import cpu_count  # It heeds a container's share of the cores.

    if (solver := str(solver).lower()) == "auto":
        solver = auto.ROSTER_DUELS
    pairs = list(combinations(roster.fighters, 2))
    tasks = [(roster.duel(a, b), candidates[a], candidates[b]) for a, b in pairs]
    states = sum(_states(*task) for task in tasks)
    tables: dict[tuple[str, str], PairTable] = {}

    def keep(index: int, table: PairTable | Lost) -> None:
        if isinstance(table, Lost):
            raise SolverError(
                f"The duel of {' against '.join(pairs[index])} was not solved: {table.cause}. "
                "Try fewer jobs, or another duel solver."
            )
        tables[pairs[index]] = table
        count("Duels", len(tables), len(pairs))

    calls = [partial(_solve, *task, solver, registry.added(solver)) for task in tasks]
    jobs = executor.jobs or (cpu_count() if states >= _LEAST_STATES_IN_PARALLEL else 1)
    if jobs == 1 and executor.scheduler is None:
        for index, call in enumerate(calls):
            keep(index, call())
    else:
        replace(executor, jobs=jobs).run(calls, keep)
    return {pair: tables[pair] for pair in pairs}


def _fights(duel: Duel, row_hp: Ints, col_hp: Ints) -> Iterator[tuple[Fight, Ints, Ints]]:
    """Yield each fight to solve, and the places of the candidates for which it answers.

    One fight answers for fewer hit points too, unless they are also the cap on healing.
    """
    ladders = Fight.of(duel, (row_hp.max(), col_hp.max())).ladders
    sides = []
    for side, hp in enumerate((row_hp, col_hp)):
        caps = ladders[side].rung(hp) if heals(duel, side) else np.zeros_like(hp)
        sides.append([np.flatnonzero(caps == cap) for cap in np.unique(caps)])
    for rows, cols in product(*sides):
        yield Fight.of(duel, (row_hp[rows].max(), col_hp[cols].max())), rows, cols


def _states(duel: Duel, row_hp: Ints, col_hp: Ints) -> int:
    states = 0
    for fight, *_ in _fights(duel, row_hp, col_hp):
        fight.check_size(solved_before=states)
        states += fight.states
    return states


def _solve(duel: Duel, row_hp: Ints, col_hp: Ints, solver: str, added: Solver | None) -> PairTable:
    registry.adopt(added)
    settings = Settings.checked(solver, None, None, False, True)
    values, near_optimal, widest = np.zeros((len(row_hp), len(col_hp))), False, 0.0
    moves = [{move: np.zeros(values.shape, bool) for move in moves_of(duel, k)} for k in (0, 1)]
    for fight, rows, cols in _fights(duel, row_hp, col_hp):
        solution = solve_fight(fight, batch_solver(settings, languages(None), fight))
        at = np.ix_(fight.ladders[0].rung(row_hp[rows]), fight.ladders[1].rung(col_hp[cols]))
        values[np.ix_(rows, cols)] = solution.values()[at]
        for side in (0, 1):
            for move, played in used(solution, side).items():
                so_far = np.logical_or.accumulate(np.logical_or.accumulate(played), axis=1)
                moves[side][move][np.ix_(rows, cols)] = so_far[at]
        near_optimal |= solution.first.near_optimal_states > 0
        widest = max(widest, solution.gap)
    return PairTable(values, (moves[0], moves[1]), near_optimal, widest, settings.log.stages)
